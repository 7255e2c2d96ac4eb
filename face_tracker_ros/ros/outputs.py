"""The node's own topics. A message is built only while somebody subscribes to it."""

from typing import TYPE_CHECKING

from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from rclpy.node import Node
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from face_tracker_ros.config import MAX_FACES
from face_tracker_ros.drawing import draw_faces
from face_tracker_ros.errors import InputError
from face_tracker_ros.msg import Face as FaceMessage
from face_tracker_ros.msg import Faces, Quality
from face_tracker_ros.ros.endpoints import publisher
from face_tracker_ros.ros.markers import markers
from face_tracker_ros.ros.messages import STATES, fill_face, fill_pose, fill_transform, image_message
from face_tracker_ros.ros.result import Result
from face_tracker_ros.tracking.face import Face

if TYPE_CHECKING:
    from face_tracker_ros.ros.humans import Humans


class Outputs:
    def __init__(self, node: Node, rep155: bool) -> None:
        self._node = node
        humans = _humans_class() if rep155 else None
        self._pose = publisher(node, PoseWithCovarianceStamped, "~/pose")
        self._tf = publisher(node, TFMessage, "/tf", 100)
        self._faces = publisher(node, Faces, "~/faces")
        self._quality = publisher(node, Quality, "~/quality")
        self._markers = publisher(node, MarkerArray, "~/markers", 1)
        self._debug_image = publisher(node, Image, "~/debug_image", 1)
        self._humans = humans(node, self._tf) if humans else None
        self._pose_message = PoseWithCovarianceStamped()
        self._tf_message = TFMessage(transforms=[TransformStamped()])
        self._faces_message = Faces()
        self._face_messages = [FaceMessage() for _ in range(MAX_FACES)]
        self._quality_message = Quality()

    def publish(self, result: Result, head_frame: str, crop_px: int) -> None:
        """The most urgent first."""
        primary = result.primary
        if primary and primary.pose:
            if self._pose.get_subscription_count():
                self._pose_message.header = result.header
                fill_pose(self._pose_message.pose, primary.pose)
                self._pose.publish(self._pose_message)
            if self._tf.get_subscription_count():
                fill_transform(self._tf_message.transforms[0], result.header, head_frame, primary.pose)
                self._tf.publish(self._tf_message)
        if self._humans:
            self._humans.publish(result, crop_px)
        if self._faces.get_subscription_count():
            self._publish_faces(result)
        if self._quality.get_subscription_count():
            self._publish_quality(result, primary)
        if self._markers.get_subscription_count():
            self._markers.publish(markers(result))
        if self._debug_image.get_subscription_count():
            drawn = draw_faces(result.colour, result.faces, result.camera)
            self._debug_image.publish(image_message(result.header, drawn))

    def clear(self) -> None:
        """The images have stopped."""
        if self._humans:
            self._humans.clear()

    def close(self) -> None:
        if self._humans:
            self._humans.close()
        for topic in (self._pose, self._tf, self._faces, self._quality, self._markers, self._debug_image):
            self._node.destroy_publisher(topic)

    def _publish_faces(self, result: Result) -> None:
        message = self._faces_message
        message.header = result.header
        message.image_width, message.image_height = result.camera.width, result.camera.height
        message.faces = self._face_messages[: len(result.faces)]
        for filled, face in zip(message.faces, result.faces, strict=True):
            fill_face(filled, result.id_of(face), face)
        self._faces.publish(message)

    def _publish_quality(self, result: Result, primary: Face | None) -> None:
        message = self._quality_message
        message.header = result.header
        message.state = STATES[primary.state] if primary else Quality.SEARCHING
        message.quality = float(primary.quality) if primary else 0.0
        self._quality.publish(message)


def _humans_class() -> "type[Humans]":
    try:
        from face_tracker_ros.ros.humans import Humans
    except ImportError as error:
        raise InputError(f"The parameter 'rep155' needs the ROS package hri_msgs: {error}") from error
    return Humans
