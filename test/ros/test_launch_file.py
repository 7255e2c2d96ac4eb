"""The launch file under the real `ros2 launch`, alone and included in a robot's."""

import os
import shutil
from contextlib import closing, contextmanager

import pytest
from ros_rig import Rig, noisy, portrait

from face_tracker_ros.demo.replay import running
from face_tracker_ros.ros.transport import shipped

pytest.importorskip("launch_ros", reason="launch_ros comes with a ROS installation, and has no wheel")

PARENT = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, LogInfo
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import PushRosNamespace, SetParameter

def tracker(**arguments):
    return IncludeLaunchDescription(PythonLaunchDescriptionSource({file!r}), launch_arguments=arguments.items())

def generate_launch_description():
    return LaunchDescription([{actions}])
"""


@contextmanager
def launched(tmp_path, namespace, *arguments, actions="", **options):
    if actions:
        file = shipped("").parent / "launch" / "face_tracker.launch.py"
        (tmp_path / "robot.launch.py").write_text(PARENT.format(file=str(file), actions=actions))
    what = [str(tmp_path / "robot.launch.py")] if actions else ["face_tracker_ros", "face_tracker.launch.py"]
    command, log = [shutil.which("ros2"), "launch", "--noninteractive", *what, *arguments], tmp_path / "log"
    with (
        log.open("w") as output,
        running(command, stdout=output, stderr=output, **options) as process,
        closing(Rig(namespace, process, log)) as node,
    ):
        yield node
    assert "process has finished cleanly" in log.read_text() and "process has died" not in log.read_text()


def test_alone(tmp_path):
    with launched(tmp_path, "cab", "image:=/cam/image_raw", "config:=in_car.yaml", "namespace:=cab") as node:
        node.plug("/cam/image_raw", info_topic="/cam/camera_info")
        node.stream(
            noisy(portrait()), lambda: node.tf and node.statuses() and node.statuses()[-1].message == "tracking"
        )
        assert node.transforms()[0].child_frame_id == "cab/tracked_head" and node.get("memory_s") == 30


def test_included_twice_each_camera_gets_only_its_own_arguments(tmp_path):
    actions = """
        SetParameter("robot_model", "burger"),
        tracker(namespace="cab", image="/cab/image", camera_info="/cab/lens", config="in_car.yaml"),
        tracker(namespace="door", image="/door/image"),
        tracker(namespace="rear", config=LaunchConfiguration("config")),
        DeclareLaunchArgument("bag", default_value="own"),
        LogInfo(msg=["The parent has ", LaunchConfiguration("bag")]),
    """
    with launched(tmp_path, "door", actions=actions) as door:
        door.plug("/door/image", info_topic="/door/camera_info")
        door.diagnosis("tracking", noisy(portrait()))
        assert "no calibration" not in door.statuses()[-1].message and door.get("memory_s") == 2
        for namespace in ("cab", "rear"):
            with closing(Rig(namespace, door.process, tmp_path / "log")) as other:
                assert other.get("memory_s") == 30
        assert "The parent has own" in door.log()


def test_an_argument_on_the_command_line_holds_for_every_camera(tmp_path):
    actions = 'tracker(namespace="cab"), tracker(namespace="door")'
    with launched(tmp_path, "door", "config:=in_car.yaml", actions=actions) as door:
        assert door.get("memory_s") == 30
        with closing(Rig("cab", door.process, tmp_path / "log")) as cab:
            assert cab.get("memory_s") == 30


@pytest.mark.parametrize(("parent", "frame"), [("", "driver"), ('SetParameter("head_frame", "pilot"),', "pilot")])
def test_rviz_is_given_the_frame_that_the_node_publishes(tmp_path, parent, frame):
    """rviz needs a screen, so a program that prints its arguments comes before it."""
    (tmp_path / "share/ament_index/resource_index/packages").mkdir(parents=True)
    (tmp_path / "share/ament_index/resource_index/packages/rviz2").touch()
    (tmp_path / "lib/rviz2").mkdir(parents=True)
    (tmp_path / "lib/rviz2/rviz2").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/arguments\n')
    (tmp_path / "lib/rviz2/rviz2").chmod(0o755)
    (tmp_path / "own.yaml").write_text("/robot/cab/face_tracker:\n  ros__parameters: {head_frame: driver}")
    included = f'tracker(namespace="cab", rviz="true", config="{tmp_path}/own.yaml")'
    actions = f'GroupAction([PushRosNamespace("robot"), {parent} {included}])'
    environment = os.environ | {"AMENT_PREFIX_PATH": f"{tmp_path}:{os.environ['AMENT_PREFIX_PATH']}"}
    with launched(tmp_path, "robot/cab", actions=actions, env=environment) as node:
        node.plug()
        node.stream([portrait()], lambda: node.tf)
        assert node.transforms()[0].child_frame_id == f"robot/cab/{frame}"
    assert f"--fixed-frame robot/cab/{frame} " in (tmp_path / "arguments").read_text()
