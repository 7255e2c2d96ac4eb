"""The camera as the node receives it: images, and the calibration that goes with them (REP-104)."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from face_tracker_ros.camera import Camera, info_topic_of, names_rectified_images
from face_tracker_ros.config import Config
from face_tracker_ros.errors import InputError
from face_tracker_ros.ros.endpoints import Input

_STAMP_END = 12
"""A serialised message starts with four bytes of encapsulation, then the eight of its stamp."""


class Feed:
    """Calls `on_image(message, info)` for every image. `info` is the middleware's, and is empty on Humble."""

    def __init__(self, node: Node, on_image: Callable[[Any, dict], None], calibration_file: str) -> None:
        self._node, self._file = node, calibration_file
        topic = node.resolve_topic_name("image")
        callback = on_image if hasattr(Subscription, "CallbackType") else lambda message: on_image(message, {})
        if topic.endswith("/compressed"):
            self.images = Input(node, [topic], [CompressedImage, Image], callback)
        else:
            self.images = Input(node, [topic, f"{topic}/compressed"], [Image, CompressedImage], callback)
        self._infos = Input(node, _info_topics(node, topic), [CameraInfo])
        self._info = b""
        self._key: tuple = ()
        self._camera: Camera
        self.uncalibrated = ""
        """Why the last image got the default view, if it did."""

    def follow(self) -> None:
        self.images.follow()
        self._infos.follow()

    def close(self) -> None:
        self.images.close()
        self._infos.close()

    def camera(self, width: int, height: int, config: Config) -> Camera:
        """The calibration for an image of this size, or else the default view."""
        if not self._file:
            self._info = self._infos.take() or self._info
        key = (self._info[_STAMP_END:], width, height, config.rectified, config.horizontal_fov_deg)
        if key != self._key:
            self._key = key
            try:
                self._camera, self.uncalibrated = self._calibration(config.rectified).for_image(width, height), ""
            except InputError as error:
                self._camera = Camera.default(width, height, config.horizontal_fov_deg)
                self.uncalibrated = f"{error}. A view of {config.horizontal_fov_deg:g} degrees is assumed"
        return self._camera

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

    def _calibration(self, rectified: bool) -> Camera:
        rectified = rectified or names_rectified_images(self.images.offer.topic)
        if self._file:
            return Camera.from_yaml(self._file, rectified)
        if not self._info:
            raise InputError(f"Nothing has come on {self._infos.offer.topic}")
        camera = Camera.from_info(deserialize_message(self._info, CameraInfo), rectified)
        if camera is None:
            raise InputError(f"The matrices on {self._infos.offer.topic} are all zeros")
        return camera


def _info_topics(node: Node, image_topic: str) -> list[str]:
    """Unless it is remapped, `camera_info` is first looked for beside the images, where image_transport puts it."""
    plain, remapped = (node.resolve_topic_name("camera_info", only_expand=only) for only in (True, False))
    return [remapped] if remapped != plain else list(dict.fromkeys([info_topic_of(image_topic), plain]))
