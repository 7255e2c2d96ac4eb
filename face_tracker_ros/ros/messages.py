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

from face_tracker_ros.msg import Face as FaceMessage
from face_tracker_ros.msg import Quality
from face_tracker_ros.tracking.face import Face, Pose, State

STATES = {
    State.SEARCHING: Quality.SEARCHING,
    State.TRACKING: Quality.TRACKING,
    State.FALLBACK: Quality.FALLBACK,
}
_NO_ANGLES = (0.0, 0.0, 0.0)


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
    message.yaw, message.pitch, message.roll = map(math.radians, pose.angles_deg if pose else _NO_ANGLES)
    message.mounted_yaw, message.mounted_pitch, message.mounted_roll = map(math.radians, mounted or _NO_ANGLES)
    message.right_eye_openness, message.left_eye_openness, message.mouth_openness = (
        FaceMessage.UNKNOWN if value is None else float(value) for value in face.openness
    )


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
