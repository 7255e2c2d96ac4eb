"""Starting and stopping: the lifecycle, signals, the launch file and the demo."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing

import cv2
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from ros_rig import Rig, frames, noisy, portrait
from std_srvs.srv import Trigger

from face_tracker_ros.ros.replay import running
from face_tracker_ros.ros.transport import shipped


def change(node, transition):
    request = Transition(id=getattr(Transition, f"TRANSITION_{transition}"))
    success = node.call(ChangeState, "change_state", transition=request).success
    return success, node.call(GetState, "get_state").current_state.label


def test_it_starts_itself_and_survives_a_transition_that_it_does_not_have(start):
    node = start()
    assert change(node, "CONFIGURE") == (False, "active")
    faces = node.hold(portrait())
    assert node.wait(node.transforms)[-1].child_frame_id == "tracked_head" and faces.faces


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


def test_the_launch_file(tmp_path):
    pytest.importorskip("launch_ros", reason="launch_ros comes with a ROS installation, and has no wheel")
    launch = [shutil.which("ros2"), "launch", "--noninteractive", "face_tracker_ros", "face_tracker.launch.py"]
    command = [*launch, "image:=/cam/image_raw", "config:=in_car.yaml", "namespace:=cab"]
    log = tmp_path / "log"
    with (
        log.open("w") as file,
        running(command, stdout=file, stderr=file) as process,
        closing(Rig("cab", process, log)) as node,
    ):
        node.plug("/cam/image_raw", info_topic="/cam/camera_info")
        node.stream(
            noisy(portrait()), lambda: node.tf and node.statuses() and node.statuses()[-1].message == "tracking"
        )
        assert node.transforms()[0].child_frame_id == "cab/tracked_head" and node.get("memory_s") == 10
    assert "process has finished cleanly" in log.read_text()


def demo(*arguments):
    command = [sys.executable, "-m", "face_tracker_ros.ros.demo", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def test_the_demo(tmp_path):
    result = demo("--out", tmp_path)
    assert "With a pose: 100.0%; with a TF: 100.0%" in result.stdout, result.stdout + result.stderr
    assert float(re.search(r"Pose error: median (\S+)", result.stdout)[1]) < 6
    assert cv2.VideoCapture(str(tmp_path / "annotated.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 300
    assert cv2.imread(str(tmp_path / "pose.png")).std() > 5


def test_the_demo_on_a_users_recording(tmp_path):
    for index, frame in enumerate(frames()[:10]):
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), frame.image)
    (tmp_path / "4.jpg").write_text("damaged")
    result = demo(tmp_path, "--out", tmp_path / "out")
    assert "Frames: 9\nWith a pose: 100.0%" in result.stdout and "Passing over frame 4" in result.stderr
    missing = demo(tmp_path / "missing.mp4", "--out", tmp_path / "out")
    assert missing.returncode == 1 and missing.stderr.count("\n") == 1 and "missing.mp4" in missing.stderr
