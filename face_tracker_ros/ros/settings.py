"""The declarations of `Config` and `NodeConfig` as ROS parameters."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter as RosParameter

from face_tracker_ros.config import SIM_TIME, Config, NodeConfig, check_names, foreign_names, read_parameter_file
from face_tracker_ros.errors import InputError
from face_tracker_ros.parameters import Parameter

DECLARED = Config.declared() | NodeConfig.declared()


def split_parameter_files(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Take each `--params-file FILE` out of the command line, for the reader that the command uses too.

    rcl's own reader refuses `[0, 0.5]`, and silently passes over the node's name once it is in a namespace.
    """
    kept: list[str] = []
    files: list[str] = []
    words = iter(arguments)
    for word in words:
        if word != "--params-file":
            kept.append(word)
        elif file := next(words, ""):
            files.append(file)
        else:
            raise InputError("--params-file needs the name of a file")
    return kept, files


def declare(node: Node, files: Sequence[str]) -> tuple[Config, NodeConfig]:
    """Declare every parameter, with its value from the files in order and then from `-p`."""
    values: dict[str, Any] = {}
    for file in files:
        values |= read_parameter_file(file, node.get_fully_qualified_name())
    values |= values_of(list(node._parameter_overrides.values()))  # rclpy has no public way to see a misspelt one.
    if foreign := foreign_names(values):
        node.get_logger().warning(f"These are no parameters of this node, and are passed over: {', '.join(foreign)}")
    groups = Config().updated(values), NodeConfig().updated(values)
    for group in groups:
        for name, declared in group.declared().items():
            node.declare_parameter(name, _for_ros(getattr(group, name)), _descriptor(declared), ignore_override=True)
    if SIM_TIME.name in values:
        node.set_parameters([RosParameter(SIM_TIME.name, value=SIM_TIME.check(values[SIM_TIME.name]))])
    return groups


def values_of(parameters: Sequence[RosParameter]) -> Mapping[str, Any]:
    return {parameter.name: parameter.value for parameter in parameters}


def in_declared_types(parameters: Sequence[RosParameter]) -> list[RosParameter]:
    """Checked, and with 1 turned into 1.0 where a float is declared."""
    check_names(values_of(parameters))
    return [
        RosParameter(given.name, value=_for_ros(DECLARED[given.name].check(given.value)))
        if given.name in DECLARED
        else given
        for given in parameters
    ]


def _for_ros(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _descriptor(declared: Parameter) -> ParameterDescriptor:
    unit = f" Unit: {declared.unit}." if declared.unit else ""
    descriptor = ParameterDescriptor(
        description=declared.description + unit, additional_constraints=declared.allowed, read_only=not declared.live
    )
    if declared.type in (int, float) and (declared.low, declared.high) != (None, None):
        largest = 2**63 - 1 if declared.type is int else sys.float_info.max
        low = declared.type(-largest if declared.low is None else declared.low)
        high = declared.type(largest if declared.high is None else declared.high)
        if declared.type is int:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
