"""The messages' definitions, as a bag stores them."""

from functools import cache
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

_DEFINITIONS = Path(__file__).with_name("definitions")
"""The files of msg/, wherever the package is installed."""


def definition(type_name: str) -> str:
    """With those of all the messages within it."""
    return _types().generate_msgdef(type_name, ros_version=2)[0]


def type_hash(type_name: str) -> str:
    return _types().hash_rihs01(type_name)


@cache
def _types() -> Typestore:
    """The standard messages among them are the same in every release of ROS 2."""
    types = get_typestore(Stores.ROS2_HUMBLE)
    ours: dict[str, Any] = {}
    for file in sorted(_DEFINITIONS.glob("*.msg")):
        ours |= get_types_from_msg(file.read_text(), f"face_tracker_ros/msg/{file.stem}")
    types.register(ours)
    return types
