"""Pixels from `sensor_msgs/Image`, `sensor_msgs/CompressedImage` and image files, without ROS.

Messages are read by their field names, so those of rclpy and of rosbags both do.
"""

import io
import re
import warnings
from typing import Any, NamedTuple

import cv2
import numpy as np

from face_tracker_ros.config import MAX_SIDE_PX
from face_tracker_ros.errors import DepthImageError, InputError
from face_tracker_ros.gain import Gain

MAX_IMAGE_BYTES = 8 * MAX_SIDE_PX**2 + (1 << 20)
"""No image file or message within the limit of size is larger."""


class Packing(NamedTuple):
    """How an encoding lays out a pixel, and OpenCV's conversions of it (None: take it as it is)."""

    channels: int
    sample_bytes: int
    to_grey: int | None
    to_bgr: int | None
    least_side_px: int = 1


_ORDERS = {
    "mono": (1, None, cv2.COLOR_GRAY2BGR),
    "bgr": (3, None, None),
    "rgb": (3, cv2.COLOR_RGB2GRAY, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2GRAY, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2GRAY, cv2.COLOR_RGBA2BGR),
}
# OpenCV names a mosaic by its second row's second and third pixels, ROS by its top-left square.
_MOSAICS = {
    "bayer_rggb": (cv2.COLOR_BayerBG2GRAY, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (cv2.COLOR_BayerRG2GRAY, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (cv2.COLOR_BayerGR2GRAY, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (cv2.COLOR_BayerGB2GRAY, cv2.COLOR_BayerGB2BGR),
}
PACKED = {
    **{f"{name}{8 * size}": Packing(n, size, grey, bgr) for name, (n, grey, bgr) in _ORDERS.items() for size in (1, 2)},
    **{
        f"{name}{8 * size}": Packing(1, size, grey, bgr, 4) for name, (grey, bgr) in _MOSAICS.items() for size in (1, 2)
    },
    "uyvy": Packing(2, 1, cv2.COLOR_YUV2GRAY_UYVY, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": Packing(2, 1, cv2.COLOR_YUV2GRAY_YUY2, cv2.COLOR_YUV2BGR_YUY2),
}
PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21, "nv24": None}
ALIASES = {
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc1": "mono16",
    "16uc3": "bgr16",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
}
_CODECS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "JPEG2000")
_JPEG_START = b"\xff\xd8\xff"
_DEPTH_NAMES = r"(depth|depth_registered|(aligned_)?depth_to_\w+)/image\w*|(\w+_)?(depth|disparity)(_\w+)?"
_DEPTH_TOPICS = {
    "mono16": re.compile(rf"(^|/)({_DEPTH_NAMES})(/compressed)?$"),
    "16uc1": re.compile(rf"(^|/)({_DEPTH_NAMES}|stereo/image\w*)(/compressed)?$"),  # The last is DepthAI's.
}
# BT.601 with black at 16, as in OpenCV's other YUV conversions. Columns: Y, U, V, 1.
_BGR_FROM_YUV = np.array([[1.164, 2.018, 0, -276.9], [1.164, -0.391, -0.813, 135.5], [1.164, 0, 1.596, -222.9]])


def decode(message: Any, colour: bool = False, topic: str = "", gain: Gain | None = None) -> np.ndarray:
    """The message's pixels as uint8: BGR if `colour`, else grey or BGR, whichever is the least work.

    The result may share the message's memory. 16-bit grey carries both brightness and depth (REP-118):
    only the name of the `topic` tells them apart. A stream's `gain` keeps the scale of 16-bit samples steady.
    """
    return (gain or Gain()).to_8_bits(_samples(message, colour, topic))


def decode_bytes(data: bytes | np.ndarray, colour: bool = False, gain: Gain | None = None) -> np.ndarray:
    """An image file's pixels as uint8, BGR if `colour` and else grey, turned upright as its EXIF tag says."""
    return (gain or Gain()).to_8_bits(_read(data, cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE))


def check_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE_PX and 0 < height <= MAX_SIDE_PX):
        raise InputError(f"The image is {width}x{height} pixels; each side must be from 1 to {MAX_SIDE_PX}")


def _samples(message: Any, colour: bool, topic: str) -> np.ndarray:
    compressed = hasattr(message, "format")
    name = message.format if compressed else message.encoding
    encoding = name.partition(";")[0].strip().lower()
    if (
        "compressedDepth" in name
        or encoding in ("32fc1", "64fc1")
        or (encoding in _DEPTH_TOPICS and _DEPTH_TOPICS[encoding].search(topic))
    ):
        raise DepthImageError(f"'{name:.60}' is a depth image; use the camera's colour or infrared topic")
    encoding = ALIASES.get(encoding, encoding)
    data = np.frombuffer(message.data, np.uint8) if len(message.data) else np.empty(0, np.uint8)
    if compressed:
        return _decompress(data, name, colour)
    if _is_jpeg(data):
        return _decompress(data, "jpeg", colour)
    if encoding not in PACKED and encoding not in PLANAR:
        raise InputError(f"The image encoding '{name:.60}' is not supported")
    check_size(message.width, message.height)
    if encoding in PLANAR:
        return _from_planes(message, data, encoding, colour)
    packing = PACKED[encoding]
    if packing.channels == 2 and message.width % 2:
        raise InputError(f"A '{name}' image must have an even width, not {message.width}")
    pixels = _rows(data, message.height, message.width * packing.channels * packing.sample_bytes, message.step, name)
    if packing.sample_bytes == 2:
        pixels = pixels.view(">u2" if message.is_bigendian else "<u2").astype(np.uint16, copy=False)
    if packing.channels > 1:
        pixels = pixels.reshape(message.height, message.width, packing.channels)
    return _convert(pixels, packing, colour)


def _is_jpeg(data: np.ndarray) -> bool:
    """usb_cam's `raw_mjpeg` sends a JPEG file under a pixel encoding. Pixels may begin like one, by chance."""
    if data[:3].tobytes() != _JPEG_START:
        return False
    try:
        _claimed_size(data)
    except InputError:
        return False
    return True


def _rows(data: np.ndarray, count: int, row_bytes: int, step: int, name: str) -> np.ndarray:
    """`count` rows without their padding."""
    if step < row_bytes:
        raise InputError(f"The '{name}' image has a step of {step} bytes, but one row needs {row_bytes}")
    if len(data) < count * step:
        raise InputError(f"The '{name}' image is cut short: {len(data)} bytes where {count} rows need {count * step}")
    return np.ascontiguousarray(data[: count * step].reshape(count, step)[:, :row_bytes])


def _from_planes(message: Any, data: np.ndarray, encoding: str, colour: bool) -> np.ndarray:
    """A plane of luma, then one of interleaved chroma: at half the resolution, or in full for NV24."""
    width, height, step = message.width, message.height, message.step
    full = encoding == "nv24"
    if not full and (width % 2 or height % 2):
        raise InputError(f"An '{encoding}' image must have even sides, not {width}x{height}")
    rows = 3 * height if full else 3 * height // 2
    if len(data) == rows * width:  # Drivers disagree on whether `step` counts the chroma too.
        step = width
    planes = _rows(data, rows, width, step, encoding)
    if not colour:
        return planes[:height]
    conversion = PLANAR[encoding]
    if conversion is not None:
        return cv2.cvtColor(planes, conversion)
    chroma = _rows(data[height * step :], height, 2 * width, 2 * step, encoding).reshape(height, width, 2)
    return cv2.transform(np.dstack([planes[:height], chroma]), _BGR_FROM_YUV)


def _decompress(data: np.ndarray, name: str, colour: bool) -> np.ndarray:
    """`name` is the message's format: "ORIGINAL ENCODING; CODEC compressed STORED ENCODING", or just the codec."""
    stored = (name.partition(" compressed")[2].strip() or name.partition(";")[0].strip()).lower()
    if stored in PACKED and stored.startswith("bayer"):
        flags, packing = cv2.IMREAD_GRAYSCALE, PACKED[stored]
    elif colour:
        flags, packing = cv2.IMREAD_COLOR, PACKED["rgb8" if "compressed rgb" in name else "bgr8"]
    else:
        flags, packing = cv2.IMREAD_GRAYSCALE, PACKED["mono8"]
    try:
        return _convert(_read(data, flags | cv2.IMREAD_IGNORE_ORIENTATION), packing, colour)
    except InputError as error:
        raise InputError(f"{error} (format '{name:.60}')") from None


def _claimed_size(data: bytes | np.ndarray) -> tuple[int, int]:
    """OpenCV allocates whatever a header claims, and has no call that reads the header alone."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Image.open(io.BytesIO(bytes(data)), formats=_CODECS).size
    except Image.DecompressionBombError:
        raise InputError(f"The image claims more than {MAX_SIDE_PX} pixels a side") from None
    except Exception:  # Pillow's parsers raise many types.
        raise InputError(f"The data is not an image of 8 or 16 bits in one of {', '.join(_CODECS)}") from None


def _read(data: bytes | np.ndarray, flags: int) -> np.ndarray:
    check_size(*_claimed_size(data))
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError("The image data is damaged")
    if pixels.dtype not in (np.uint8, np.uint16):
        raise DepthImageError(f"The image holds {pixels.dtype} values, as a depth image does; 8 or 16 bits are needed")
    return pixels


def _convert(pixels: np.ndarray, packing: Packing, colour: bool) -> np.ndarray:
    if min(pixels.shape[:2]) < packing.least_side_px:
        raise InputError(f"A Bayer image must have at least {packing.least_side_px} pixels a side")
    conversion = packing.to_bgr if colour else packing.to_grey
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
