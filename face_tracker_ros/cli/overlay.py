"""Writes annotated frames as a video, or as one image."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import replacing

_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
_PICTURES = (".png", ".jpg", ".jpeg")


class Overlay:
    """The first frame sets the size. A later one of another size is scaled to fit, between black bars."""

    def __init__(self, draft: Path, fps: float) -> None:
        self._draft, self._fps = draft, fps
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)
        self._written = 0

    def write(self, image: np.ndarray) -> None:
        suffix = self._draft.suffix.lower()
        if suffix in _PICTURES:
            self._draft.write_bytes(cv2.imencode(suffix, image)[1].tobytes())
            return
        height, width = image.shape[:2]
        if self._writer is None:
            self._size = (width + width % 2, height + height % 2)  # The codecs take even sizes only.
            codec = int.from_bytes(_CODECS[suffix].encode(), "little")
            self._writer = cv2.VideoWriter(str(self._draft), cv2.CAP_FFMPEG, codec, round(self._fps, 2), self._size)
        self._writer.write(image if (width, height) == self._size else _fitted(image, *self._size))
        self._written += 1

    def close(self) -> bool:
        """Whether the file holds every frame. OpenCV's writer reports no errors, not even a full disk."""
        if self._writer is None:
            return True
        self._writer.release()
        return cv2.VideoCapture(str(self._draft), cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FRAME_COUNT) >= self._written


@contextmanager
def open_overlay(path: Path, fps: float, count: int | None = None) -> Iterator[Overlay]:
    """`count` is the number of frames to come, where it is known."""
    suffixes = [*_CODECS, *(_PICTURES if count == 1 else ())]
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The overlay of this input must end in one of {' '.join(suffixes)}, unlike {path}")
    with replacing(path) as draft:
        overlay = Overlay(draft, fps)
        try:
            yield overlay
        finally:
            complete = overlay.close()
        if not complete:
            raise InputError(f"Cannot write {path}: the disk is full, or the frames are too large for the codec")


def _fitted(image: np.ndarray, width: int, height: int) -> np.ndarray:
    scale = min(width / image.shape[1], height / image.shape[0])
    columns, rows = (max(1, round(side * scale)) for side in image.shape[1::-1])
    left, top = (width - columns) // 2, (height - rows) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[top : top + rows, left : left + columns] = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    return canvas
