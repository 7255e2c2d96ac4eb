"""Serialises the messages of every frame. Each function follows the order of its message's fields.

At a camera's pace, filling and converting rclpy's message objects would take a seventh of the node's time.
"""

import math
import struct
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from face_tracker_ros import Attention, Camera, Event, Face, Gaze, Pose, State
from face_tracker_ros.tracking.geometry.gaze_frame import looking_quaternion

Placement = Sequence[float]
"""A position and a quaternion: x y z, x y z w."""

_ENCAPSULATION = bytes((0, sys.byteorder == "little", 0, 0))
_STATES = {State.SEARCHING: 0, State.TRACKING: 1, State.FALLBACK: 2}
_EYES = {None: 0, "open": 1, "closed": 2}
_ATTENDING = {None: 0, True: 1, False: 2}
_UNKNOWN_OPENNESS = -1.0
_ZEROS = (0.0, 0.0, 0.0)
UNMOVED = (*_ZEROS, *_ZEROS, 1.0)  # The placement that neither shifts nor turns.
_NO_POSE = UNMOVED, bytes(36 * 8)


class Header(NamedTuple):
    sec: int
    nanosec: int
    frame_id: str


class Transform(NamedTuple):
    header: Header
    child_frame_id: str
    placement: Placement


class _Writer:
    """CDR aligns each number to its own size, as `struct` does on 64-bit processors and on Arm."""

    def __init__(self) -> None:
        self._format, self._values = "@", list[object]()

    def add(self, codes: str, *values: object) -> "_Writer":
        self._format += codes
        self._values += values
        return self

    def text(self, text: str) -> "_Writer":
        letters = text.encode()
        return self.add(f"I{len(letters) + 1}s", len(letters) + 1, letters)

    def header(self, header: Header) -> "_Writer":
        return self.add("iI", header.sec, header.nanosec).text(header.frame_id)

    def floats(self, values: np.ndarray) -> "_Writer":
        return self.add(f"I{4 * values.size}s", values.size, values.astype(np.float32).tobytes())

    def pose(self, pose: Pose | None) -> "_Writer":
        place, covariance = (placement(pose), pose.covariance.tobytes()) if pose else _NO_POSE
        return self.add("7d288s", *place, covariance)

    def done(self) -> bytes:
        return _ENCAPSULATION + struct.pack(self._format + "0I", *self._values)


def placement(pose: Pose) -> Placement:
    return pose.translation.tolist() + pose.quaternion.tolist()


def gaze_placement(head: Placement, gaze: Gaze | None) -> Placement:
    """An optical frame: z along the gaze, and x to the person's right. Without a gaze it follows the head."""
    origin, direction = (gaze.origin.tolist(), gaze.direction.tolist()) if gaze else (head[:3], None)
    return (*origin, *looking_quaternion(head[3:], direction))


def pose_message(header: Header, pose: Pose) -> bytes:
    return _Writer().header(header).pose(pose).done()


def tf_message(transforms: Sequence[Transform]) -> bytes:
    writer = _Writer().add("I", len(transforms))
    for header, child, place in transforms:
        writer.header(header).text(child).add("7d", *place)
    return writer.done()


def faces_message(header: Header, camera: Camera, faces: Sequence[Face], id_prefix: str) -> bytes:
    writer = _Writer().header(header).add("III", camera.width, camera.height, len(faces))
    for face in faces:
        pose = face.pose
        mounted = pose and pose.mounted_angles_deg
        writer.text(f"{id_prefix}{face.id}").add("?Bf", face.primary, _STATES[face.state], face.quality)
        writer.floats(face.landmarks).floats(face.confidence)
        writer.floats(np.empty(0) if face.points_3d is None else face.points_3d).add("?", pose is not None).pose(pose)
        writer.add("3f", *map(math.radians, pose.angles_deg if pose else _ZEROS))
        writer.add("?3f", mounted is not None, *map(math.radians, mounted or _ZEROS))
        writer.add("3f", *(_UNKNOWN_OPENNESS if value is None else value for value in face.openness))
    return writer.done()


def quality_message(header: Header, primary: Face | None) -> bytes:
    state, quality = (primary.state, primary.quality) if primary else (State.SEARCHING, 0.0)
    return _Writer().header(header).add("Bf", _STATES[state], quality).done()


def attention_message(header: Header, faces: Sequence[Face], absent: dict[int, Attention], id_prefix: str) -> bytes:
    writer = _Writer().header(header).add("I", len(faces) + len(absent))
    people: list[tuple[int, Attention, Face | None]] = [(face.id, face.attention, face) for face in faces]
    for face_id, (attending, away_s, closed_s, perclos), face in people + [(*pair, None) for pair in absent.items()]:
        gaze, eyes = (face.gaze, face.eyes) if face else (None, None)
        writer.text(f"{id_prefix}{face_id}").add("???", face and face.primary, face is not None, gaze is not None)
        writer.add("6d", *(gaze.origin.tolist() + gaze.direction.tolist() if gaze else 2 * _ZEROS))
        writer.add("2f", *map(math.radians, (gaze.error_deg, gaze.to_camera_deg) if gaze else (0, 0)))
        writer.add("BBff?f", _EYES[eyes], _ATTENDING[attending], away_s, closed_s, perclos is not None, perclos or 0)
    return writer.done()


def event_message(header: Header, event: Event, ended: bool, id_prefix: str) -> bytes:
    seconds, microseconds = divmod(round(event.start_s * 1e6), 10**6)
    writer = _Writer().header(header).text(f"{id_prefix}{event.face_id}").text(event.kind)
    return writer.add("iIf?", seconds, 1000 * microseconds, event.duration_s, ended).done()
