"""ROS 2 parameter files, read without ROS."""

import re
from collections.abc import Callable, Iterator, Set
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import expanded, read_yaml

NODE_NAME = "face_tracker"
_PRESETS = Path(__file__).with_name("presets")
"""The files of config/, wherever the package is installed."""


def read_values(path: Path, node: str, for_a_tracker: Callable[[Set[str]], bool]) -> dict[str, Any]:
    """The node's values, as text. Other nodes' sections are passed over, and a later section wins, as in rcl.

    `node` is the full name of a running node. Without one, the file must leave no doubt which node is meant.
    A file with nothing for this node is refused if `for_a_tracker` says so of a section's names.
    """
    if not expanded(path).exists() and path.name == str(path) and (_PRESETS / path).is_file():
        path = _PRESETS / path
    sections = list(_sections(read_yaml(path), ""))
    if not sections:
        raise InputError(f"it has no parameters. They go under '/**:' or '{NODE_NAME}:', then 'ros__parameters:'")
    keys = sorted({key for key, _ in sections})
    ours = _keys_of(node, keys) if node else _likely_keys(keys)
    if not ours and any(for_a_tracker(section.keys()) for _, section in sections):
        raise InputError(f"it has parameters for {', '.join(keys)}, but this node is {node or NODE_NAME}")
    values: dict[str, Any] = {}
    for key, section in sections:
        if key in ours:
            values |= section
    return values


def _keys_of(node: str, keys: list[str]) -> list[str]:
    """Wildcards match as in rcl. Unlike there, the node's bare name also matches it inside a namespace."""
    bare = "/" + node.rpartition("/")[2]
    patterns = {key: re.escape(key).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+") for key in keys}
    return [key for key in keys if key == bare or re.fullmatch(patterns[key], node)]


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
