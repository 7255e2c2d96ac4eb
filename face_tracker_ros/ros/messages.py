"""Pixels as a ROS message."""

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header


def image_message(header: Header, pixels: np.ndarray) -> Image:
    """Of a uint8 grey or BGR image."""
    height, width = pixels.shape[:2]
    encoding = "mono8" if pixels.ndim == 2 else "bgr8"
    message = Image(header=header, height=height, width=width, encoding=encoding, step=pixels.size // height)
    message.data.frombytes(np.ascontiguousarray(pixels).data.cast("B"))
    return message
