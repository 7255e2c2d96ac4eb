"""Small grey copies of an image for the detectors, and OpenCV kept to the calling thread while they run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from face_tracker_ros.tracking.geometry._resample import shrink

_MAX_BLOCK = 64
_THREADS_LOCK = threading.RLock()


@contextmanager
def single_threaded() -> Iterator[None]:
    """OpenCV's workers spin between jobs, which on small images costs more than it saves.

    The setting belongs to the whole process, so it is put back, and one thread at a time changes it.
    """
    with _THREADS_LOCK:
        threads = cv2.getNumThreads()
        cv2.setNumThreads(1)
        try:
            yield
        finally:
            cv2.setNumThreads(threads)


def reduced(image: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """A grey copy about `factor` times smaller, and the exact factors in x and y."""
    block = max(1, min(int(factor), _MAX_BLOCK, *image.shape[:2]))
    blocks = shrink(image, block)
    height, width = blocks.shape
    size = max(1, round(width * block / factor)), max(1, round(height * block / factor))
    return cv2.resize(blocks, size), np.array((width * block / size[0], height * block / size[1]))
