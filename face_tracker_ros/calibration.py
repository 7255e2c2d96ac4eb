"""Which camera an image gets, in the node and in the command alike."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from face_tracker_ros.camera import Camera
from face_tracker_ros.config import Config
from face_tracker_ros.errors import InputError


class Calibration:
    """For one stream of images: the calibration file if there is one, else `camera_info`, else the default view."""

    def __init__(self, file: str | Path | None = None) -> None:
        self._from_file = {flag: Camera.from_yaml(file, flag) for flag in (False, True)} if file else {}
        self._info: Any = None
        self._lens: tuple = ()
        self._served_frame = ""
        self._key: tuple = ()
        self._camera: Camera
        self.problem = ""
        """Why the last image got the default view, if it did."""
        self.assumption = ""

    def camera(
        self, size: tuple[int, int], config: Config, info: Any, frame_id: str, topic: str, pixel_aspect: float = 1.0
    ) -> Camera:
        """The camera of an image of this width and height, which came on `topic`.

        `info` is the latest `sensor_msgs/CameraInfo`. It is read again only when it is another object.
        `pixel_aspect` is that of the stored image, which has been stretched to square pixels.
        """
        rectified = config.rectified or names_rectified_images(topic)
        key = (size, frame_id, topic, rectified, config.horizontal_fov_deg, pixel_aspect)
        if info is not self._info or key != self._key:
            self._info, self._key = info, key
            try:
                calibrated = self._from_file.get(rectified) or self._from_info(info, frame_id, rectified)
                self._camera, self.problem = _fitted(calibrated, size, pixel_aspect), ""
            except InputError as error:
                self._camera, self.problem = Camera.default(*size, config.horizontal_fov_deg), str(error)
                self.assumption = f"A field of view of {config.horizontal_fov_deg:g} degrees is assumed"
        return self._camera

    def _from_info(self, info: Any, frame_id: str, rectified: bool) -> Camera:
        """Some drivers give camera_info another frame than the images, so it also holds for those it first served."""
        if info is None:
            raise InputError("No camera_info has come")
        lens = (info.header.frame_id, *info.k)
        if lens != self._lens:
            self._lens, self._served_frame = lens, frame_id
        if frame_id not in (info.header.frame_id, self._served_frame):
            raise InputError(
                f"The camera_info is that of '{self._served_frame:.80}', and the images now come from '{frame_id:.80}'"
            )
        camera = Camera.from_info(info, rectified)
        if camera is None:
            raise InputError("The matrices in camera_info are all zeros")
        return camera


def _fitted(camera: Camera, size: tuple[int, int], pixel_aspect: float) -> Camera:
    """A calibration may have been made from the stored pixels, or from the square ones."""
    with suppress(InputError):
        return camera.for_image(*size)
    return camera.widened(pixel_aspect).for_image(*size)


def info_topic_of(image_topic: str) -> str:
    """Where image_transport expects the calibration of a raw or compressed image topic."""
    namespace, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{namespace}{slash}camera_info"


def names_rectified_images(image_topic: str) -> bool:
    """No message says whether an image is rectified. image_proc and the drivers say so in the topic's name."""
    return "image_rect" in image_topic


def same_but_for_stamp(message: bytes, other: bytes) -> bool:
    """Of two serialised messages that begin with a header. The stamp ends at byte 12, in ROS 1 as in ROS 2."""
    return message[12:] == other[12:]
