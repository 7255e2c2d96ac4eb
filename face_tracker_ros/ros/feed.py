"""The camera as the node receives it: images, and the calibration that goes with them (REP-104)."""

from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from face_tracker_ros.calibration import Calibration, info_topic_of, same_but_for_stamp
from face_tracker_ros.camera import Camera
from face_tracker_ros.config import Config
from face_tracker_ros.gain import Gain
from face_tracker_ros.images import decode
from face_tracker_ros.ros.endpoints import Input
from face_tracker_ros.ros.receiving import Receiver
from face_tracker_ros.ros.serialised import read_image


class Feed:
    """Calls `on_image` for every image, which is still serialised."""

    def __init__(self, node: Node, on_image: Receiver, calibration: Calibration) -> None:
        self._node, self._calibration = node, calibration
        topic = node.resolve_topic_name("image")
        if topic.endswith("/compressed"):
            self.images = Input(node, [topic], [CompressedImage, Image], on_image)
        else:
            self.images = Input(node, [topic, f"{topic}/compressed"], [Image, CompressedImage], on_image)
        self._infos = Input(node, _info_topics(node, topic), [CameraInfo])
        self._info: CameraInfo | None = None
        self._info_data = b""
        self._stream = ("", "")
        self._gains = Gain(), Gain()

    def follow(self) -> None:
        self.images.follow()
        self._infos.follow()

    def close(self) -> None:
        self.images.close()
        self._infos.close()

    def read(self, data: bytes, default_frame: str) -> Any:
        return read_image(data, self.images.offer.message_type is CompressedImage, default_frame)

    def pixels(self, message: Any, colour: bool = False) -> np.ndarray:
        """The scale of 16-bit samples starts afresh with another camera or encoding."""
        stream = message.header.frame_id, getattr(message, "encoding", None) or getattr(message, "format", "")
        if stream != self._stream:
            self._stream, self._gains = stream, (Gain(), Gain())
        return decode(message, colour, self.images.offer.topic, self._gains[colour])

    def camera(self, image: np.ndarray, frame_id: str, config: Config) -> Camera:
        if (data := self._infos.take()) and not same_but_for_stamp(data, self._info_data):
            self._info, self._info_data = deserialize_message(data, CameraInfo), data
        size = image.shape[1], image.shape[0]
        return self._calibration.camera(size, config, self._info, frame_id, self.images.offer.topic)

    def why_uncalibrated(self) -> str:
        problem = self._calibration.problem
        return problem and f"{problem}. {self._calibration.assumption}. The node listens on {self._infos.offer.topic}"

    def why_silent(self) -> str:
        if self.images.publishers:
            return "it has a publisher, which sends nothing"
        names = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
        others = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if types[0] in names
            and self._node.count_publishers(topic)
            and not topic.startswith("/humans/")
            and not topic.endswith("/debug_image")
        ]
        return "nobody publishes images there" + (f". These have some: {', '.join(others[:8])}" if others else "")


def _info_topics(node: Node, image_topic: str) -> list[str]:
    """Unless it is remapped, `camera_info` is first looked for beside the images, where image_transport puts it."""
    plain, remapped = (node.resolve_topic_name("camera_info", only_expand=only) for only in (True, False))
    return [remapped] if remapped != plain else list(dict.fromkeys([info_topic_of(image_topic), plain]))
