"""Reads an image message where it lies. rclpy's own deserialising would copy the pixels twice more."""

from struct import error, unpack_from
from typing import NamedTuple

from face_tracker_ros.errors import InputError
from face_tracker_ros.messages.cdr import Header


class RawImage(NamedTuple):
    header: Header
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: memoryview


class CompressedImage(NamedTuple):
    header: Header
    format: str
    data: memoryview


def read_image(message: bytes, compressed: bool, default_frame: str) -> RawImage | CompressedImage:
    """From plain CDR. An empty `frame_id` becomes `default_frame`."""
    try:
        order = "<" if message[1] & 1 else ">"
        (sec, nanosec), (frame_id, at) = unpack_from(f"{order}iI", message, 4), _text(message, order, 12)
        header = Header(sec, nanosec, frame_id or default_frame)
        if compressed:
            name, at = _text(message, order, at)
            return CompressedImage(header, name, _sequence(message, order, at)[0])
        at += -at % 4
        height, width = unpack_from(f"{order}II", message, at)
        name, at = _text(message, order, at + 8)
        is_bigendian, at = message[at], at + 4 - at % 4
        (step,) = unpack_from(f"{order}I", message, at)
        return RawImage(header, height, width, name, is_bigendian, step, _sequence(message, order, at + 4)[0])
    except (error, IndexError):
        raise InputError("The message is cut off or damaged") from None


def _sequence(message: bytes, order: str, at: int) -> tuple[memoryview, int]:
    start = at + -at % 4 + 4
    end = start + unpack_from(f"{order}I", message, start - 4)[0]
    return memoryview(message)[start:end], end


def _text(message: bytes, order: str, at: int) -> tuple[str, int]:
    letters, end = _sequence(message, order, at)
    return str(letters[:-1], "utf-8", "replace"), end
