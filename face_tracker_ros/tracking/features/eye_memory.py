"""What is kept of one person's eyes from frame to frame."""

import math
from collections.abc import Callable

import numpy as np

from face_tracker_ros.model import eyes as spec
from face_tracker_ros.tracking.blindness import is_black
from face_tracker_ros.tracking.features._likeness import likeness
from face_tracker_ros.tracking.frame import Frame

SAME_LIKENESS = 0.99
"""The network's readings of crops that are so alike differ by about its own noise."""
READING_LIFE_S = 0.21
VISIBLE_LOGITS = (5.0, 1.0)
"""To count as seen, and to go on counting. A dark lens can resemble an eye, and a shut eye may hardly do so."""
VISIBLE_S = 0.2
"""The time over which those logits are averaged."""
HIDDEN_LOGIT = -3.0
_CORNERS = ((1, 1), (0, 0), (0, 2), (2, 0), (2, 2))

Reader = Callable[[np.ndarray], np.ndarray]
"""From both crops, stacked, to rows that its next call overwrites."""


class EyeMemory:
    def __init__(self) -> None:
        self._crops, self._rows, self._until_s = np.empty(0), np.empty(0), -math.inf
        self._means: list[float] = []
        self._seen = [False, False]

    def read(self, frame: Frame, crops: np.ndarray, network: Reader) -> np.ndarray:
        """A row for each eye, whose `VISIBLE` is positive if it is seen. The network runs when the eyes change."""
        if is_black(crops):  # Under a pulsed lamp this is every second frame, so it says nothing of the others.
            rows: np.ndarray = np.zeros((2, spec.OUTPUTS), np.float32)
            rows[:, spec.VISIBLE] = HIDDEN_LOGIT
            return rows
        if frame.time_s > self._until_s or likeness(crops, self._crops, 2) < SAME_LIKENESS:
            self._rows = network(crops).copy() if self._means else _first_reading(crops, network)
            self._crops, self._until_s = crops, frame.time_s + READING_LIFE_S
        rows, share = self._rows.copy(), 1 - math.exp(-frame.step_s / VISIBLE_S)
        logits = rows.item(0, spec.VISIBLE), rows.item(1, spec.VISIBLE)
        means = zip(self._means or logits, logits, strict=True)
        self._means = [max(mean + share * (logit - mean), 0) for mean, logit in means]
        self._seen = [mean > VISIBLE_LOGITS[seen] for mean, seen in zip(self._means, self._seen, strict=True)]
        for eye, seen in enumerate(self._seen):
            if not seen:
                rows[eye, spec.VISIBLE] = min(logits[eye], HIDDEN_LOGIT)
        return rows


def _first_reading(crops: np.ndarray, network: Reader) -> np.ndarray:
    """A new face has no past to steady it, so five crops a pixel apart are averaged. Their shifts cancel."""
    height, width = spec.HEIGHT_PX, spec.WIDTH_PX
    padded = np.pad(crops.reshape(2, height, width), ((0, 0), (1, 1), (1, 1)), "edge")
    shifted = (padded[:, top : top + height, left : left + width] for top, left in _CORNERS)
    return np.mean([network(pair.reshape(crops.shape)).copy() for pair in shifted], 0)
