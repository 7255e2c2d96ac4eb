"""The Viola-Jones detector, with OpenCV's stock cascades."""

from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.archive import SHIPPED, load_part
from face_tracker_ros.tracking.detection.scaling import reduced, single_threaded

COARSE_PX = 20
"""The cascades' own window. OpenCV steps it by two pixels, and by one from twice this size on."""
FINE_PX = 40


class ViolaJones:
    """One cascade: "frontal", for upright faces within about 30 degrees of frontal, or "eye"."""

    def __init__(self, folder: Path = SHIPPED, cascade: str = "frontal") -> None:
        text = load_part(folder, "cascades", {cascade: ("bytes",)})[cascade].tobytes()
        self._classifier = cv2.CascadeClassifier()
        try:
            storage = cv2.FileStorage(text.decode(), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            if not self._classifier.read(storage.getFirstTopLevelNode()):
                raise ValueError("no stages")
        except (cv2.error, SystemError, ValueError) as error:
            raise InputError(f"Cannot use the model file {folder / 'cascades.npz'}: '{cascade}' is damaged") from error

    def detect(
        self,
        image: np.ndarray,
        min_px: float = 60,
        max_px: float = 8192,
        window_px: int = FINE_PX,
        step: float = 1.1,
        neighbours: int = 2,
    ) -> np.ndarray:
        """Boxes (x, y, width, height) in a grey or BGR image, the one with the most hits first.

        The image is scaled until a face of `min_px` is `window_px` wide.
        """
        with single_threaded():
            small, factors = reduced(image, min_px / window_px)
            largest = round(max_px * window_px / min_px)
            boxes, hits = self._classifier.detectMultiScale2(
                small, step, neighbours, minSize=(window_px, window_px), maxSize=(largest, largest)
            )
        order = np.argsort(-np.ravel(hits), kind="stable")
        return np.reshape(boxes, (-1, 4))[order] * np.tile(factors, 2)
