"""Message classes that need no ROS. They are made from the definitions, and serialised by the rosbags library."""

from array import array
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

_DEFINITIONS = Path(__file__).with_name("definitions")
"""The files of msg/, wherever the package is installed."""


class OfflineMessage:
    """Like a message of rclpy, it starts with every field at zero, and takes an `array` for a list of numbers."""

    type_name: ClassVar[str]

    def __init__(self) -> None:
        for name, description in _types().fielddefs[self.type_name][1]:
            setattr(self, name, _zero(*description))

    def __setattr__(self, name: str, value: Any) -> None:
        self.__dict__[name] = np.asarray(value) if type(value) is array else value

    def serialised(self) -> bytes:
        return bytes(_types().serialize_cdr(self, self.type_name))

    @classmethod
    def definition(cls) -> str:
        """With those of all the messages within it, as a bag stores it."""
        return _types().generate_msgdef(cls.type_name, ros_version=2)[0]

    @classmethod
    def type_hash(cls) -> str:
        return _types().hash_rihs01(cls.type_name)


@cache
def message_class(name: str) -> Any:
    constants = {constant: value for constant, _, value in _types().fielddefs[name][0]}
    return type(name.rpartition("/")[2], (OfflineMessage,), constants | {"type_name": name})


def _zero(node: Nodetype, details: Any) -> Any:
    if node == Nodetype.NAME:
        return message_class(details)()
    if node == Nodetype.BASE:
        return "" if details[0] == "string" else np.zeros((), details[0]).item()
    (item_node, item), length = details
    return np.zeros(length, item[0]) if item_node == Nodetype.BASE else []


@cache
def _types() -> Typestore:
    """The standard messages among them are the same in every release of ROS 2."""
    types = get_typestore(Stores.ROS2_HUMBLE)
    ours: dict[str, Any] = {}
    for file in sorted(_DEFINITIONS.glob("*.msg")):
        ours |= get_types_from_msg(file.read_text(), f"face_tracker_ros/msg/{file.stem}")
    types.register(ours)
    return types
