"""Tracks faces on a live camera or a bag, with rviz on request."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from face_tracker_ros.ros.transport import large_segment, shipped

ARGUMENTS = {
    "image": ("image", "The camera's image topic, raw or compressed."),
    "camera_info": ("", "Its calibration topic. By default, the camera_info beside the images."),
    "config": ("default.yaml", "A parameter file: a path, or the name of one in the package's config folder."),
    "namespace": ("", "The node's namespace. Give each camera its own."),
    "bag": ("", "A bag to play. The node then runs on the bag's clock."),
    "rviz": ("false", "Whether to open rviz."),
    "fixed_frame": ("", "rviz's fixed frame. By default the head's, which needs no knowledge of the camera."),
}


def actions(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    config, bag = (Path(given[name]).expanduser() for name in ("config", "bag"))
    if not config.exists() and shipped(config).exists():
        config = shipped(config)
    if given["bag"] and not bag.exists():
        raise FileNotFoundError(f"There is no bag {bag}")
    namespace = given["namespace"].strip("/")
    shared = {"namespace": namespace or None, "parameters": [{"use_sim_time": True}] if given["bag"] else []}

    # rviz comes first: if it is not installed, launch gives up without stopping what it has started.
    yield Node(
        package="rviz2",
        executable="rviz2",
        arguments=[
            *("--display-config", str(shipped("face_tracker.rviz"))),
            *("--fixed-frame", given["fixed_frame"] or f"{namespace}/tracked_head".lstrip("/")),
        ],
        condition=IfCondition(given["rviz"]),
        **shared,
    )
    # The file goes in as an argument: launch_ros would pass over a missing one, and the node reports it.
    yield Node(
        package="face_tracker_ros",
        executable="face_tracker_node",
        ros_arguments=["--params-file", str(config)],
        remappings=[(name, given[name]) for name in ("image", "camera_info") if given[name]],
        output="screen",
        **shared,
    )
    if given["bag"]:
        yield ExecuteProcess(
            cmd=["ros2", "bag", "play", str(bag.resolve()), "--delay", "3", "--clock"],
            additional_env=large_segment(),
            output="screen",
        )


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=lambda context: list(actions(context)))])
