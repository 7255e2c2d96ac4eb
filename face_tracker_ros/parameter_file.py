"""ROS 2 parameter files, read without ROS."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import read_yaml

NODE_NAME = "face_tracker"


def read_values(path: Path) -> dict[str, Any]:
    """The node's values, as text. Other nodes' sections are passed over, and a later section wins, as in rcl."""
    sections = list(_sections(read_yaml(path), ""))
    if not sections:
        raise InputError(f"it has no parameters. They go under '/**:' or '{NODE_NAME}:', then 'ros__parameters:'")
    named = sorted({node for node, _ in sections if not node.endswith("*")})
    ours = [node for node in named if fnmatchcase(NODE_NAME, node.rpartition("/")[2])]
    if not ours and len(named) == len(sections):
        ours = named  # The node has been renamed.
    if len({node for node in ours if "*" not in node}) > 1:
        raise InputError(f"it has parameters for several nodes ({', '.join(ours)}). Keep one of them")
    values: dict[str, Any] = {}
    for node, section in sections:
        if node in ours or node not in named:
            values |= section
    return values


def _sections(mapping: dict[str, Any], node: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in mapping.items():
        if key == "ros__parameters" and (isinstance(value, dict) or not value):
            yield node, value or {}
        elif isinstance(value, dict):
            yield from _sections(value, f"{node}/{key.strip('/')}")
        else:
            raise InputError(f"'{key}' must stand under a node's name or '/**:', then 'ros__parameters:'")
