"""Fills the fields of a message, whether its class is rclpy's or one of `offline`.

Constructing a nested message costs more than publishing it, so those of every frame are filled in place.
Every number must be a Python float: rclpy serialises an int or a NumPy float32 as garbage, silently.
"""

import math
from array import array
from typing import Any

import numpy as np

from face_tracker_ros import Attention, Event, Face, Gaze, Pose
from face_tracker_ros.tracking.geometry.gaze_frame import looking_quaternion

Message = Any

_EYES = {None: "UNKNOWN", "open": "OPEN", "closed": "CLOSED"}
_ATTENDING = {None: "UNKNOWN", True: "ATTENDING", False: "NOT_ATTENDING"}
_ZEROS = (0.0, 0.0, 0.0)


def fill_pose(message: Message, pose: Pose) -> None:
    _place(message.pose.position, message.pose.orientation, pose)
    message.covariance[:] = pose.covariance.ravel()


def fill_transform(message: Message, header: Message, child: str, pose: Pose) -> None:
    message.header, message.child_frame_id = header, child
    _place(message.transform.translation, message.transform.rotation, pose)


def fill_face(message: Message, face_id: str, face: Face, state: int) -> None:
    pose = face.pose
    mounted = pose and pose.mounted_angles_deg
    message.id, message.primary, message.state = face_id, bool(face.primary), state
    message.quality = float(face.quality)
    message.landmarks, message.confidence = _floats(face.landmarks), _floats(face.confidence)
    message.points = array("f") if face.points_3d is None else _floats(face.points_3d)
    if pose:
        fill_pose(message.pose, pose)
    elif message.has_pose:
        message.pose = type(message.pose)()
    message.has_pose, message.has_mounted_angles = pose is not None, mounted is not None
    message.yaw, message.pitch, message.roll = map(math.radians, pose.angles_deg if pose else _ZEROS)
    message.mounted_yaw, message.mounted_pitch, message.mounted_roll = map(math.radians, mounted or _ZEROS)
    message.right_eye_openness, message.left_eye_openness, message.mouth_openness = (
        message.UNKNOWN if value is None else float(value) for value in face.openness
    )


def fill_gaze_transform(message: Message, header: Message, child: str, pose: Pose, gaze: Gaze | None) -> None:
    """An optical frame: z along the gaze, and x to the person's right. Without a gaze it follows the head."""
    message.header, message.child_frame_id = header, child
    position, turn = message.transform.translation, message.transform.rotation
    position.x, position.y, position.z = (gaze.origin if gaze else pose.translation).tolist()
    turn.x, turn.y, turn.z, turn.w = looking_quaternion(
        pose.quaternion.tolist(), gaze.direction.tolist() if gaze else None
    )


def fill_attention(message: Message, face_id: str, attention: Attention, face: Face | None) -> None:
    """`face` is None for somebody who is not in view."""
    gaze, eyes = (face.gaze, face.eyes) if face else (None, None)
    message.id, message.primary, message.in_view = face_id, bool(face and face.primary), face is not None
    if gaze or message.has_gaze:
        origin, direction = message.gaze_origin, message.gaze_direction
        origin.x, origin.y, origin.z = gaze.origin.tolist() if gaze else _ZEROS
        direction.x, direction.y, direction.z = gaze.direction.tolist() if gaze else _ZEROS
        message.gaze_error = math.radians(gaze.error_deg) if gaze else 0.0
        message.gaze_to_camera = math.radians(gaze.to_camera_deg) if gaze else 0.0
    message.has_gaze, message.eyes = gaze is not None, getattr(message, _EYES[eyes])
    message.attending = getattr(message, _ATTENDING[attention.attending])
    message.away_s, message.closed_s = attention.away_s, attention.closed_s
    message.has_perclos, message.perclos = attention.perclos is not None, attention.perclos or 0.0


def fill_event(message: Message, header: Message, face_id: str, event: Event, ended: bool) -> None:
    message.header, message.id, message.kind = header, face_id, event.kind
    message.duration_s, message.ended = event.duration_s, ended
    message.start.sec, microseconds = divmod(round(event.start_s * 1e6), 10**6)
    message.start.nanosec = 1000 * microseconds


def _place(position: Message, orientation: Message, pose: Pose) -> None:
    position.x, position.y, position.z = pose.translation.tolist()
    orientation.x, orientation.y, orientation.z, orientation.w = pose.quaternion.tolist()


def _floats(values: np.ndarray) -> array:
    return array("f", values.astype(np.float32, copy=False).tobytes())
