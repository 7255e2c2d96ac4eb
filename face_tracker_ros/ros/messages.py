"""The tracker's results as ROS messages.

Constructing a nested message costs more than publishing it, so those of every frame are filled in place.
Every number must be a Python float: rclpy serialises an int or a NumPy float32 as garbage, silently.
"""

import math
from array import array

import numpy as np
from geometry_msgs.msg import PoseWithCovariance, Quaternion, TransformStamped, Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from face_tracker_ros import Attention, Event, Gaze
from face_tracker_ros.msg import Event as EventMessage
from face_tracker_ros.msg import Face as FaceMessage
from face_tracker_ros.msg import FaceAttention, Quality
from face_tracker_ros.tracking.face import Face, Pose, State
from face_tracker_ros.tracking.geometry.gaze_frame import looking_quaternion

STATES = {
    State.SEARCHING: Quality.SEARCHING,
    State.TRACKING: Quality.TRACKING,
    State.FALLBACK: Quality.FALLBACK,
}
_EYES = {None: FaceAttention.UNKNOWN, "open": FaceAttention.OPEN, "closed": FaceAttention.CLOSED}
_ATTENDING = {None: FaceAttention.UNKNOWN, True: FaceAttention.ATTENDING, False: FaceAttention.NOT_ATTENDING}
_ZEROS = (0.0, 0.0, 0.0)


def fill_pose(message: PoseWithCovariance, pose: Pose) -> None:
    _place(message.pose.position, message.pose.orientation, pose)
    message.covariance[:] = pose.covariance.ravel()


def fill_transform(message: TransformStamped, header: Header, child: str, pose: Pose) -> None:
    message.header, message.child_frame_id = header, child
    _place(message.transform.translation, message.transform.rotation, pose)


def fill_face(message: FaceMessage, face_id: str, face: Face) -> None:
    pose = face.pose
    mounted = pose and pose.mounted_angles_deg
    message.id, message.primary, message.state = face_id, bool(face.primary), STATES[face.state]
    message.quality = float(face.quality)
    message.landmarks, message.confidence = _floats(face.landmarks), _floats(face.confidence)
    message.points = array("f") if face.points_3d is None else _floats(face.points_3d)
    if pose:
        fill_pose(message.pose, pose)
    elif message.has_pose:
        message.pose = PoseWithCovariance()
    message.has_pose, message.has_mounted_angles = pose is not None, mounted is not None
    message.yaw, message.pitch, message.roll = map(math.radians, pose.angles_deg if pose else _ZEROS)
    message.mounted_yaw, message.mounted_pitch, message.mounted_roll = map(math.radians, mounted or _ZEROS)
    message.right_eye_openness, message.left_eye_openness, message.mouth_openness = (
        FaceMessage.UNKNOWN if value is None else float(value) for value in face.openness
    )


def fill_gaze_transform(message: TransformStamped, header: Header, child: str, pose: Pose, gaze: Gaze | None) -> None:
    """An optical frame: z along the gaze, and x to the person's right. Without a gaze it follows the head."""
    message.header, message.child_frame_id = header, child
    position, turn = message.transform.translation, message.transform.rotation
    position.x, position.y, position.z = (gaze.origin if gaze else pose.translation).tolist()
    turn.x, turn.y, turn.z, turn.w = looking_quaternion(
        pose.quaternion.tolist(), gaze.direction.tolist() if gaze else None
    )


def fill_attention(message: FaceAttention, face_id: str, attention: Attention, face: Face | None) -> None:
    """`face` is None for somebody who is not in view."""
    gaze, eyes = (face.gaze, face.eyes) if face else (None, None)
    message.id, message.primary, message.in_view = face_id, bool(face and face.primary), face is not None
    if gaze or message.has_gaze:
        origin, direction = message.gaze_origin, message.gaze_direction
        origin.x, origin.y, origin.z = gaze.origin.tolist() if gaze else _ZEROS
        direction.x, direction.y, direction.z = gaze.direction.tolist() if gaze else _ZEROS
        message.gaze_error = math.radians(gaze.error_deg) if gaze else 0.0
        message.gaze_to_camera = math.radians(gaze.to_camera_deg) if gaze else 0.0
    message.has_gaze, message.eyes, message.attending = gaze is not None, _EYES[eyes], _ATTENDING[attention.attending]
    message.away_s, message.closed_s = attention.away_s, attention.closed_s
    message.has_perclos, message.perclos = attention.perclos is not None, attention.perclos or 0.0


def event_message(header: Header, face_id: str, event: Event, ended: bool) -> EventMessage:
    message = EventMessage(header=header, id=face_id, kind=event.kind, duration_s=event.duration_s, ended=ended)
    message.start.sec, microseconds = divmod(round(event.start_s * 1e6), 10**6)
    message.start.nanosec = 1000 * microseconds
    return message


def image_message(header: Header, pixels: np.ndarray) -> Image:
    """Of a uint8 grey or BGR image."""
    height, width = pixels.shape[:2]
    encoding = "mono8" if pixels.ndim == 2 else "bgr8"
    message = Image(header=header, height=height, width=width, encoding=encoding, step=pixels.size // height)
    message.data.frombytes(np.ascontiguousarray(pixels).data.cast("B"))
    return message


def _place(position: Vector3, orientation: Quaternion, pose: Pose) -> None:
    position.x, position.y, position.z = pose.translation.tolist()
    orientation.x, orientation.y, orientation.z, orientation.w = pose.quaternion.tolist()


def _floats(values: np.ndarray) -> array:
    return array("f", values.astype(np.float32, copy=False).tobytes())
