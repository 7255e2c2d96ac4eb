"""ROS 2 parameter files, read without ROS."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import read_yaml

NODE_NAME = "face_tracker"


def read_values(path: Path, node: str = "") -> dict[str, Any]:
    """The node's values, as text. Other nodes' sections are passed over, and a later section wins, as in rcl.

    `node` is the full name of a running node. Without one, the file must leave no doubt which node is meant.
    """
    sections = list(_sections(read_yaml(path), ""))
    if not sections:
        raise InputError(f"it has no parameters. They go under '/**:' or '{NODE_NAME}:', then 'ros__parameters:'")
    keys = sorted({key for key, _ in sections})
    ours = _keys_of(node, keys) if node else _likely_keys(keys)
    values: dict[str, Any] = {}
    for key, section in sections:
        if key in ours:
            values |= section
    return values


def _keys_of(node: str, keys: list[str]) -> list[str]:
    """Wildcards match as in rcl. Unlike there, the node's bare name also matches it inside a namespace."""
    bare = "/" + node.rpartition("/")[2]
    patterns = {key: re.escape(key).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+") for key in keys}
    ours = [key for key in keys if key == bare or re.fullmatch(patterns[key], node)]
    if not ours:
        raise InputError(f"it has parameters for {', '.join(keys)}, but this node is {node}")
    return ours


def _likely_keys(keys: list[str]) -> list[str]:
    named = [key for key in keys if not key.endswith("*")]
    ours = [key for key in named if fnmatchcase(NODE_NAME, key.rpartition("/")[2])]
    if not ours and named == keys:
        ours = named  # The node has been renamed.
    if len([key for key in ours if "*" not in key]) > 1:
        raise InputError(f"it has parameters for several nodes ({', '.join(ours)}). Keep one of them")
    return [key for key in keys if key in ours or key not in named]


def _sections(mapping: dict[str, Any], node: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in mapping.items():
        if key == "ros__parameters" and (isinstance(value, dict) or not value):
            yield node, value or {}
        elif isinstance(value, dict):
            yield from _sections(value, f"{node}/{key.strip('/')}")
        else:
            raise InputError(f"'{key}' must stand under a node's name or '/**:', then 'ros__parameters:'")
