"""The node's own topics. A message is built only while somebody subscribes to it."""

from importlib import import_module
from typing import TYPE_CHECKING

from rclpy.node import Node
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from face_tracker_ros.config import NodeConfig
from face_tracker_ros.drawing import draw_faces
from face_tracker_ros.errors import InputError
from face_tracker_ros.messages.cdr import Header
from face_tracker_ros.messages.topics import Topics
from face_tracker_ros.ros.endpoints import publisher
from face_tracker_ros.ros.markers import markers
from face_tracker_ros.ros.messages import image_message
from face_tracker_ros.ros.result import Result
from face_tracker_ros.tracking.attention.events import Event
from face_tracker_ros.tracking.findings import Findings

if TYPE_CHECKING:
    from face_tracker_ros.ros.humans import Humans


class Outputs:
    def __init__(self, node: Node, rep155: bool) -> None:
        self._node = node
        humans = _humans_class() if rep155 else None
        self._topics = Topics(lambda kind, topic, depth: publisher(node, _message_class(kind), topic, depth))
        self._markers = publisher(node, MarkerArray, "~/markers", 1)
        self._debug_image = publisher(node, Image, "~/debug_image", 1)
        self._humans = humans(node, self._topics.tf) if humans else None
        self._last: tuple[Header, str] | None = None

    def publish(self, result: Result, frame_prefix: str, options: NodeConfig) -> None:
        """The most urgent first."""
        header, found, id_prefix = result.plain_header, result.found, result.id_prefix
        self._topics.publish_pose(header, found.faces, frame_prefix, options)
        self._last = header, id_prefix
        self._topics.publish_attention(header, found, id_prefix)
        if self._humans:
            self._humans.publish(result, options.face_crop_px)
        self._topics.publish_faces(header, found.faces, id_prefix, result.camera)
        if self._markers.get_subscription_count():
            self._markers.publish(markers(result))
        if self._debug_image.get_subscription_count():
            drawn = draw_faces(result.colour, result.faces, result.camera)
            self._debug_image.publish(image_message(result.header, drawn))

    def clear(self, ended: list[Event]) -> None:
        """The images have stopped, or everybody is forgotten. The last word must not be that somebody attends."""
        if self._last:
            header, id_prefix = self._last
            self._topics.publish_attention(header, Findings([], {}, ended, []), id_prefix)
            self._last = None
        if self._humans:
            self._humans.clear()

    def close(self) -> None:
        if self._humans:
            self._humans.close()
        for topic in (*self._topics.publishers, self._markers, self._debug_image):
            self._node.destroy_publisher(topic)


def _message_class(name: str) -> type:
    module, _, message = name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), message)


def _humans_class() -> "type[Humans]":
    try:
        from face_tracker_ros.ros.humans import Humans
    except ImportError as error:
        raise InputError(f"The parameter 'rep155' needs the ROS package hri_msgs: {error}") from error
    return Humans
