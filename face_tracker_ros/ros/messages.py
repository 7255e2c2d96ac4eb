"""What the node builds besides the messages of its results."""

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from face_tracker_ros.messages.fields import fill_gaze_transform, fill_transform

__all__ = ["fill_gaze_transform", "fill_transform", "image_message"]


def image_message(header: Header, pixels: np.ndarray) -> Image:
    """Of a uint8 grey or BGR image."""
    height, width = pixels.shape[:2]
    encoding = "mono8" if pixels.ndim == 2 else "bgr8"
    message = Image(header=header, height=height, width=width, encoding=encoding, step=pixels.size // height)
    message.data.frombytes(np.ascontiguousarray(pixels).data.cast("B"))
    return message
