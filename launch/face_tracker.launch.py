"""Tracks faces on a live camera or a bag, with rviz on request. Include it once for each camera."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, GroupAction, OpaqueFunction
from launch.conditions import IfCondition
from launch_ros.actions import Node

from face_tracker_ros.config import NodeConfig, read_parameter_file
from face_tracker_ros.parameter_file import NODE_NAME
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


class Used(str):
    """A value that an earlier inclusion of this file has taken.

    launch leaves an inclusion's arguments set, so the next would inherit them. They cannot be removed, as the parent
    may have arguments of the same names. Setting one again replaces it with plain text.
    """

    used = True


def mark_used(context):
    values = context.launch_configurations
    values.update({name: Used(values[name]) for name in ARGUMENTS if name in values})


def argument(context, name):
    """What stands on the command line holds for every inclusion."""
    value = context.launch_configurations[name]
    inherited = hasattr(value, "used") and f"{name}:={value}" not in context.argv
    return ARGUMENTS[name][0] if inherited else str(value)


def head_frame(context, namespace, config):
    """As the node will name it, under a parent's PushRosNamespace, SetParameter and SetParametersFromFile."""
    pushed = context.launch_configurations.get("ros_namespace") or ""
    prefix = "".join(f"{part}/" for part in f"{pushed}/{namespace}".split("/") if part)
    inherited = context.launch_configurations.get("global_params") or []
    values = {}
    for file in [config, *(item for item in inherited if not isinstance(item, tuple))]:
        values |= read_parameter_file(file, f"/{prefix}{NODE_NAME}")
    values |= dict(item for item in inherited if isinstance(item, tuple))
    return prefix + NodeConfig().updated(values).head_frame


def actions(context):
    given = {name: argument(context, name) for name in ARGUMENTS}
    config, bag = (Path(given[name]).expanduser() for name in ("config", "bag"))
    if given["bag"] and not bag.exists():
        raise FileNotFoundError(f"There is no bag {bag}")
    namespace = given["namespace"].strip("/")
    shared = {"namespace": namespace or None, "parameters": [{"use_sim_time": True}] if given["bag"] else []}

    # rviz comes first: if it is not installed, launch gives up without stopping what it has started.
    if IfCondition(given["rviz"]).evaluate(context):
        yield Node(
            package="rviz2",
            executable="rviz2",
            arguments=[
                *("--display-config", str(shipped("face_tracker.rviz"))),
                *("--fixed-frame", given["fixed_frame"] or head_frame(context, namespace, config)),
            ],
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
    # The group keeps the defaults from whatever the parent includes next.
    group = GroupAction([*declared, OpaqueFunction(function=lambda context: list(actions(context)))])
    return LaunchDescription([group, OpaqueFunction(function=mark_used)])
