"""The node's own topics. A message is built only while somebody subscribes to it."""

from typing import TYPE_CHECKING

from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from face_tracker_ros.config import MAX_FACES, NodeConfig
from face_tracker_ros.drawing import draw_faces
from face_tracker_ros.errors import InputError
from face_tracker_ros.msg import Attention, Event, FaceAttention, Faces, Quality
from face_tracker_ros.msg import Face as FaceMessage
from face_tracker_ros.ros.endpoints import publisher
from face_tracker_ros.ros.markers import markers
from face_tracker_ros.ros.messages import (
    STATES,
    event_message,
    fill_attention,
    fill_face,
    fill_gaze_transform,
    fill_pose,
    fill_transform,
    image_message,
)
from face_tracker_ros.ros.result import Result
from face_tracker_ros.tracking.attention.events import Event as TrackedEvent
from face_tracker_ros.tracking.face import Face
from face_tracker_ros.tracking.findings import Findings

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
        self._attention = publisher(node, Attention, "~/attention")
        self._events = publisher(node, Event, "~/events", 100)
        self._markers = publisher(node, MarkerArray, "~/markers", 1)
        self._debug_image = publisher(node, Image, "~/debug_image", 1)
        self._humans = humans(node, self._tf) if humans else None
        self._pose_message = PoseWithCovarianceStamped()
        self._tf_message = TFMessage()
        self._transforms = TransformStamped(), TransformStamped()
        self._attention_message, self._attention_messages = Attention(), list[FaceAttention]()
        self._last: tuple[Header, str] | None = None
        self._announced: set[tuple[int, str, int]] = set()
        self._faces_message = Faces()
        self._face_messages = [FaceMessage() for _ in range(MAX_FACES)]
        self._quality_message = Quality()

    def publish(self, result: Result, frame_prefix: str, options: NodeConfig) -> None:
        """The most urgent first."""
        primary = result.primary
        if primary and primary.pose:
            if self._pose.get_subscription_count():
                self._pose_message.header = result.header
                fill_pose(self._pose_message.pose, primary.pose)
                self._pose.publish(self._pose_message)
            if self._tf.get_subscription_count():
                head, gaze = self._transforms
                fill_transform(head, result.header, frame_prefix + options.head_frame, primary.pose)
                if primary.gaze:
                    fill_gaze_transform(
                        gaze, result.header, frame_prefix + options.gaze_frame, primary.pose, primary.gaze
                    )
                self._tf_message.transforms = [head, gaze] if primary.gaze else [head]
                self._tf.publish(self._tf_message)
        self._publish_attention(result.header, result.found, result.id_prefix)
        if self._humans:
            self._humans.publish(result, options.face_crop_px)
        if self._faces.get_subscription_count():
            self._publish_faces(result)
        if self._quality.get_subscription_count():
            self._publish_quality(result, primary)
        if self._markers.get_subscription_count():
            self._markers.publish(markers(result))
        if self._debug_image.get_subscription_count():
            drawn = draw_faces(result.colour, result.faces, result.camera)
            self._debug_image.publish(image_message(result.header, drawn))

    def _publish_attention(self, header: Header, found: Findings, prefix: str) -> None:
        self._last = header, prefix
        for event in found.ended:
            self._events.publish(event_message(header, f"{prefix}{event.face_id}", event, ended=True))
        for event in found.ongoing:
            if event[:3] not in self._announced:
                self._events.publish(event_message(header, f"{prefix}{event.face_id}", event, ended=False))
        self._announced = {event[:3] for event in found.ongoing}
        if self._attention.get_subscription_count():
            people = [(face.id, face.attention, face) for face in found.faces]
            people += [(face_id, attention, None) for face_id, attention in found.absent.items()]
            self._attention_messages += [FaceAttention() for _ in people[len(self._attention_messages) :]]
            message = self._attention_message
            message.header, message.faces = header, self._attention_messages[: len(people)]
            for filled, (face_id, attention, face) in zip(message.faces, people, strict=True):
                fill_attention(filled, f"{prefix}{face_id}", attention, face)
            self._attention.publish(message)

    def clear(self, ended: list[TrackedEvent]) -> None:
        """The images have stopped, or everybody is forgotten. The last word must not be that somebody attends."""
        if self._last:
            header, prefix = self._last
            self._publish_attention(header, Findings([], {}, ended, []), prefix)
            self._last = None
        if self._humans:
            self._humans.clear()

    def close(self) -> None:
        if self._humans:
            self._humans.close()
        for topic in (
            self._pose,
            self._tf,
            self._faces,
            self._quality,
            self._attention,
            self._events,
            self._markers,
            self._debug_image,
        ):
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
