"""Starting and stopping: the lifecycle, signals and the demo."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from ros_rig import frames, noisy, portrait
from std_srvs.srv import Trigger

from face_tracker_ros.demo.replay import node_command
from face_tracker_ros.ros.transport import PROFILES, shipped


def change(node, transition):
    request = Transition(id=getattr(Transition, f"TRANSITION_{transition}"))
    success = node.call(ChangeState, "change_state", transition=request).success
    return success, node.call(GetState, "get_state").current_state.label


def test_it_starts_itself_and_survives_a_transition_that_it_does_not_have(start):
    node = start()
    assert change(node, "CONFIGURE") == (False, "active")
    faces = node.hold(portrait())
    assert node.wait(node.transforms)[0].child_frame_id == "tracked_head" and faces.faces


def test_a_manager_can_take_it_through_every_state(start):
    node = start("-p", "autostart:=false", connect=False)
    assert node.diagnosis("inactive").level == DiagnosticStatus.WARN
    assert not node.call(Trigger, "reset").success
    ids = set()
    for _ in range(2):
        assert change(node, "CONFIGURE") == (True, "inactive")
        assert change(node, "ACTIVATE") == (True, "active")
        node.plug()
        ids.add(node.send(portrait()).faces[0].id)
        assert change(node, "DEACTIVATE") == (True, "inactive")
        node.clear()
        node.diagnosis("inactive", [portrait()])
        assert not node.faces and node.wait(lambda: not node.images.get_subscription_count())
        assert change(node, "CLEANUP") == (True, "unconfigured")
        assert node.wait(lambda: "/face_tracker/faces" not in node.topics())
    assert len(ids) == 2 and change(node, "UNCONFIGURED_SHUTDOWN") == (True, "finalized")


def test_configuring_fails_on_a_missing_model(start):
    node = start("-p", "autostart:=false", "-p", "model:=nowhere", connect=False)
    assert change(node, "CONFIGURE") == (False, "unconfigured") and "nowhere" in node.log()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_exits_cleanly_in_mid_stream_and_writes_no_file(start, tmp_path, stop):
    places = dict.fromkeys(("HOME", "ROS_HOME", "ROS_LOG_DIR", "TMPDIR", "XDG_CACHE_HOME"), str(tmp_path))
    node = start("--params-file", shipped("in_car.yaml"), process_options={"cwd": tmp_path, "env": os.environ | places})
    node.stream(noisy(portrait()), lambda: len(node.poses) > 5)
    for _ in range(2):
        node.publish(portrait())
        node.process.send_signal(stop)
    assert node.process.wait(30) == 0
    assert not list(tmp_path.iterdir())


def test_the_node_needs_neither_pyav_nor_the_bag_libraries_nor_hri_msgs(start, tmp_path):
    for name in ("av", "rosbags", "zstandard", "lz4", "hri_msgs"):
        (tmp_path / f"{name}.py").write_text("raise ImportError('It is not installed')")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    assert start(process_options={"env": environment}).hold(portrait()).faces
    ended = subprocess.run(node_command("-p", "rep155:=true"), env=environment, capture_output=True, text=True)
    assert ended.returncode == 1 and "'rep155' needs the ROS package hri_msgs" in ended.stderr


def test_the_shipped_profile_gives_the_node_a_large_segment(start):
    node = start(process_options={"env": {name: value for name, value in os.environ.items() if name not in PROFILES}})
    locks = (path.readlink() for path in Path(f"/proc/{node.process.pid}/fd").iterdir() if path.exists())
    segments = [Path(str(lock).removesuffix("_el")) for lock in locks if lock.match("/dev/shm/*_el")]
    assert max(segment.stat().st_size for segment in segments) > 16 << 20
    assert "deprecated" not in node.log()


def demo(*arguments):
    """For a user whose own middleware needs a router, or is not there at all."""
    environment = os.environ | {"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}
    command = [sys.executable, "-m", "face_tracker_ros.demo", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, env=environment)


def test_the_demo(tmp_path):
    result = demo("--out", tmp_path)
    assert "With a pose: 100.0%; with a TF: 100.0%" in result.stdout, result.stdout + result.stderr
    assert float(re.search(r"Pose error: median (\S+)", result.stdout)[1]) < 6
    assert cv2.VideoCapture(str(tmp_path / "annotated.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 600
    assert cv2.imread(str(tmp_path / "pose.png")).std() > 5


def test_the_demo_on_a_users_recording(tmp_path):
    for index, frame in enumerate(frames()[:10]):
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), frame.image)
    (tmp_path / "4.jpg").write_text("damaged")
    result = demo(tmp_path, "--out", tmp_path / "out")
    assert "Frames: 9\nWith a pose: 100.0%" in result.stdout and "4.jpg is damaged" in result.stderr
    assert result.returncode == 3
    missing = demo(tmp_path / "missing.mp4", "--out", tmp_path / "out")
    assert missing.returncode == 1 and missing.stderr.count("\n") == 1 and "missing.mp4" in missing.stderr
