"""Opens an input: images, a video or a camera here, and a bag through its own module."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.cli.frames import Frame, Source, warn
from face_tracker_ros.cli.options import Options
from face_tracker_ros.config import MAX_SIDE_PX
from face_tracker_ros.errors import InputError
from face_tracker_ros.images import decode_bytes

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp")
BAG_SUFFIXES = (".mcap", ".db3")
_MAX_IMAGE_BYTES = 8 * MAX_SIDE_PX**2 + (1 << 20)


def open_source(path: Path, options: Options, rectified: bool = False) -> AbstractContextManager[Source]:
    if str(path).isdecimal() and not path.exists():
        path = Path(f"/dev/video{path}")
    if not path.exists():
        raise InputError(f"There is no file, folder or camera {path}")
    if path.name == "metadata.yaml":
        path = path.parent
    if path.suffix in BAG_SUFFIXES or (path / "metadata.yaml").is_file():
        from face_tracker_ros.cli.bag import open_bag

        return open_bag(path, options.topic, rectified)
    if options.topic:
        raise InputError(f"--topic is for bags, and {path} is none")
    if path.is_dir():
        return nullcontext(_images(list_images(path), options.fps))
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return nullcontext(_images([path], options.fps))
    return _open_video(path, options.fps)


def list_images(folder: Path) -> list[Path]:
    """In natural order, so that 2.png comes before 10.png. Hidden files and other kinds are passed over."""
    visible = [path for path in folder.iterdir() if not path.name.startswith(".") and not path.is_dir()]
    files = [path for path in visible if path.suffix.lower() in IMAGE_SUFFIXES]
    if not files:
        bags = sorted(path.name for path in visible if path.suffix in BAG_SUFFIXES)
        hint = f"For a bag without its metadata.yaml, name {bags[0]} itself" if bags else " ".join(IMAGE_SUFFIXES)
        raise InputError(f"The folder {folder} holds no images ({hint})")
    return sorted(files, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[tuple[str, int | float]], str]:
    if re.fullmatch(r"\d{9,}\.\d+", path.stem):  # A Unix time, whose digits after the point are a fraction.
        return [("", float(path.stem))], path.name
    parts = re.findall(r"(\D*)(\d*)", path.stem.casefold())
    return [(text, int(digits or -1)) for text, digits in parts], path.name


def _images(files: list[Path], fps: float) -> Source:
    frames = (Frame(path.name, round(i * 1e9 / fps), partial(_read_image, path)) for i, path in enumerate(files))
    return Source(frames, len(files), fps, files)


def _read_image(path: Path, colour: bool) -> np.ndarray:
    try:
        if path.stat().st_size > _MAX_IMAGE_BYTES:
            raise InputError(f"The file is larger than any image of {MAX_SIDE_PX} pixels a side, the limit")
        return decode_bytes(path.read_bytes(), colour)
    except OSError as error:
        raise InputError(error.strerror) from error


@contextmanager
def _open_video(path: Path, default_fps: float) -> Iterator[Source]:
    camera = path.is_char_device()
    capture = cv2.VideoCapture(
        bytes(path.absolute()).decode(errors="replace"), cv2.CAP_V4L2 if camera else cv2.CAP_FFMPEG
    )
    try:
        # FFmpeg would play a text file as a film of a terminal.
        if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == int.from_bytes(b"ansi", "little"):
            cause = "it is no camera, or is in use" if camera else "it is damaged, or is no video, image or ROS 2 bag"
            raise InputError(f"Cannot read {path}: {cause}")
        width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        if max(width, height) > MAX_SIDE_PX:
            raise InputError(f"{path} has {width:.0f}x{height:.0f} pixels, and the limit is {MAX_SIDE_PX} a side")
        fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        fps = fps if 0 < fps <= 1000 else default_fps
        live = camera or path.is_fifo()
        announced = int(count) if 0 < count < 2**31 and not live else None
        yield Source(_video_frames(capture, path, fps, announced), announced, fps, [path], live)
    finally:
        capture.release()


def _video_frames(capture: cv2.VideoCapture, path: Path, fps: float, announced: int | None) -> Iterator[Frame]:
    """A file's frames carry their own times, where those advance. A camera's get the time of day."""
    camera, period_ns = path.is_char_device(), round(1e9 / fps)
    last_ns, count = -period_ns, 0
    while True:
        grabbed, image = capture.read()
        if not grabbed:
            break
        position_ms = capture.get(cv2.CAP_PROP_POS_MSEC)
        stamp_ns = time.time_ns() if camera else round(position_ms * 1e6) if math.isfinite(position_ms) else 0
        last_ns = stamp_ns if stamp_ns > last_ns else last_ns + period_ns
        count += 1
        yield Frame(path.name, last_ns, partial(_decoded, image))
    if count and camera:
        warn(f"{path} stopped giving frames")
    elif count and announced and last_ns < (announced * 0.98 - 3) * period_ns and count < announced:
        warn(f"{path} ends after {count} of the {announced} frames that it announces. It may be cut off or damaged")


def _decoded(image: np.ndarray, colour: bool) -> np.ndarray:
    return image
