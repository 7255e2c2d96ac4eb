"""Image files as the frames of a recording."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from face_tracker_ros.config import MAX_SIDE_PX
from face_tracker_ros.errors import InputError
from face_tracker_ros.gain import Gain
from face_tracker_ros.images import MAX_IMAGE_BYTES, decode_bytes
from face_tracker_ros.recordings.source import RecordedFrame, Source

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp")


def image_source(path: Path, files: list[Path], fps: float) -> Source:
    frames = (RecordedFrame(file.name, round(i * 1e9 / fps), partial(_read, file)) for i, file in enumerate(files))
    return Source(str(path), frames, len(files), fps, files)


def list_files(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """In natural order, so that 2.png comes before 10.png. Hidden files and subfolders are passed over."""
    named = (path for path in folder.iterdir() if path.name.lower().endswith(endings) and path.name[0] != ".")
    return sorted((path for path in named if not path.is_dir()), key=natural_order)


def natural_order(path: Path) -> tuple[list[tuple[str, int | float]], str]:
    if re.fullmatch(r"\d{9,}\.\d+", path.stem):  # A Unix time, whose digits after the point are a fraction.
        return [("", float(path.stem))], path.name
    parts = re.findall(r"(\D*)(\d*)", path.stem.casefold())
    return [(text, int(digits or -1)) for text, digits in parts], path.name


def _read(path: Path, colour: bool, gain: Gain) -> np.ndarray:
    try:
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise InputError(f"The file is larger than any image of {MAX_SIDE_PX} pixels a side, the limit")
        return decode_bytes(path.read_bytes(), colour, gain)
    except OSError as error:
        raise InputError(error.strerror) from error
