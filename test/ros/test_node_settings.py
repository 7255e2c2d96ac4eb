"""Parameters: declared, changed live, refused with a reason, and read from files as people save them."""

import subprocess

import pytest
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import DescribeParameters
from ros_rig import distance_m, portrait
from sensor_msgs.msg import CameraInfo

from face_tracker_ros.demo.replay import node_command
from face_tracker_ros.ros.settings import DECLARED
from face_tracker_ros.ros.transport import shipped


def test_every_parameter_is_described(node):
    described = {
        d.name: d for d in node.call(DescribeParameters, "describe_parameters", names=list(DECLARED)).descriptors
    }
    assert described.keys() == DECLARED.keys()
    assert all(item.description and item.additional_constraints for item in described.values())
    faces, view = described["max_faces"], described["horizontal_fov_deg"]
    assert (faces.integer_range[0].from_value, faces.integer_range[0].to_value) == (1, 16)
    assert view.type == ParameterType.PARAMETER_DOUBLE and view.floating_point_range and "deg" in view.description
    assert described["model"].read_only and not faces.read_only


def test_live_changes_take_effect_and_keep_the_track(node):
    node.info = CameraInfo()
    before = node.hold(portrait())
    assert node.set(horizontal_fov_deg=90, head_frame="driver").successful
    assert repr(node.get("horizontal_fov_deg")) == "90.0"
    after = node.hold(portrait())
    assert distance_m(after) == pytest.approx(distance_m(before) * 3**-0.5, rel=0.12)
    assert after.faces[0].id == before.faces[0].id
    assert node.wait(lambda: node.tf[-1].transforms[0].child_frame_id == "shared/driver")


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("max_faces", 17, "'max_faces' must be a whole number from 1 to 16, not 17"),
        ("max_faces", "many", "'max_faces' must be a whole number"),
        ("horizontal_fov_deg", float("nan"), "must be a number from"),
        ("search_region", [0.9, 0.0, 0.1, 1.0], "left, top, right, bottom"),
        ("head_frame", "", "'head_frame' must be a name"),
        ("head_frame", None, "'head_frame' must be text"),
        ("patches", "none", "read-only"),
    ],
)
def test_a_bad_value_is_refused_with_the_reason(node, name, value, reason):
    before, result = node.get(name), node.set(**{name: value}, fallback=False)
    assert not result.successful and reason in result.reason
    assert node.get(name) == before and node.get("fallback") is True
    assert node.send(portrait()).faces


def test_a_misspelt_name_is_refused_live(node):
    assert "Did you mean 'max_faces'?" in node.set(max_face=2).reason


@pytest.mark.parametrize("key", ["/**", "face_tracker", "/cab/face_tracker", "/*/face_tracker"])
def test_a_file_as_people_save_it(start, tmp_path, key):
    lines = [
        f"\ufeff{key}:",
        "  ros__parameters:",
        "    horizontal_fov_deg: 70",
        "    search_region: [0, 0.1, 1, 1]",
        "    max_faces: 2",
        "    use_sim_time: true",
        "/door/face_tracker:",
        "  ros__parameters: {horizontal_fov_deg: 20}",
        "usb_cam:",
        "  ros__parameters: {framerate: 30}",
    ]
    file = tmp_path / "my settings.yaml"
    file.write_bytes("\r\n".join(lines).encode())
    node = start("--params-file", file, "-p", "max_faces:=3.0", namespace="cab", connect=False)
    values = [node.get(name) for name in ("horizontal_fov_deg", "search_region", "max_faces", "use_sim_time")]
    assert repr(values) == "[70.0, [0.0, 0.1, 1.0, 1.0], 3, True]"


def test_parameters_that_a_launch_file_gives_to_every_node_are_passed_over(start, tmp_path):
    (tmp_path / "all.yaml").write_text("/**:\n  ros__parameters: {base_frame: base, wheels: {count: 4}, max_faces: 2}")
    (tmp_path / "other.yaml").write_text("manager:\n  ros__parameters: {autostart: false, node_names: [amcl]}")
    files = [word for name in ("all", "other") for word in ("--params-file", tmp_path / f"{name}.yaml")]
    node = start(*files, "-p", "robot_model:=burger", connect=False)
    assert (node.get("max_faces"), node.get("autostart")) == (2, True)
    assert "passed over: base_frame, wheels, robot_model" in node.log()


@pytest.mark.parametrize("name", ["default", "in_car", "paper_3d", "paper_tst"])
def test_every_shipped_file_tracks(start, name):
    assert start("--params-file", shipped(f"{name}.yaml")).hold(portrait()).faces


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--params-file", "/**:\n  ros__parameters:\n    max_face: 2"], "no parameter 'max_face'. Did you mean"),
        (["--params-file", "face_traker:\n  ros__parameters:\n    max_faces: 2"], "but this node is /face_tracker"),
        (["--params-file", "/**:\n  ros__parameters:\n    max_faces: [2"], "not valid YAML"),
        (["-p", "fallbak:=false"], "Did you mean 'fallback'?"),
        (["-p", "max_faces:=17"], "from 1 to 16"),
        (["-p", "model:=nowhere"], "nowhere"),
        (["-p", "calibration_file:=missing.yaml"], "missing.yaml"),
        (["-p", "max_faces"], "Cannot use the ROS arguments"),
    ],
)
def test_a_bad_start_gets_one_message(tmp_path, arguments, words):
    if arguments[0] == "--params-file":
        (tmp_path / "bad.yaml").write_text(arguments[1])
        arguments = ["--params-file", "bad.yaml"]
    result = subprocess.run(node_command(*arguments), cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1 and words in result.stderr and "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith("Error: ")
