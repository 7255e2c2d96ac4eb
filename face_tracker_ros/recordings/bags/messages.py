"""The few message types that matter here, from their serialised form."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from face_tracker_ros.errors import InputError
from face_tracker_ros.images import MAX_IMAGE_BYTES
from face_tracker_ros.recordings.bags.storage import Message, Topic

INFO = "sensor_msgs/msg/CameraInfo"
_VIDEO = "foxglove_msgs/msg/CompressedVideo"
_VIDEO_FIELDS = "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage", _VIDEO)
_STORES = {"cdr": Stores.ROS2_HUMBLE, "ros1": Stores.ROS1_NOETIC}
"""These messages are the same in every release of ROS 2."""


def has_images(topic: Topic) -> bool:
    return topic.kind in _IMAGES and topic.encoding in _STORES


def deserialised(message: Message) -> Any:
    """With the fields of ROS 2. A CompressedVideo comes as a CompressedImage."""
    (_, kind, encoding), data = message.topic, message.data
    try:
        if data.startswith(zstandard.FRAME_HEADER) and encoding == "cdr":
            if zstandard.frame_content_size(data) > MAX_IMAGE_BYTES:
                raise ValueError
            data = zstandard.decompress(data, MAX_IMAGE_BYTES)
        types = _types(encoding)
        fields: Any = (types.deserialize_cdr if encoding == "cdr" else types.deserialize_ros1)(data, kind)
    except Exception:  # The generated code fails in many ways.
        raise InputError("A message is cut off or damaged") from None
    if kind == _VIDEO:
        header = SimpleNamespace(stamp=fields.timestamp, frame_id=fields.frame_id)
        return SimpleNamespace(header=header, format=fields.format, data=fields.data)
    if kind == INFO and encoding == "ros1":
        return SimpleNamespace(**{name.lower(): getattr(fields, name) for name in fields.__dataclass_fields__})
    return fields


@cache
def _types(encoding: str) -> Typestore:
    types = get_typestore(_STORES[encoding])
    types.register(get_types_from_msg(_VIDEO_FIELDS, _VIDEO))
    return types
