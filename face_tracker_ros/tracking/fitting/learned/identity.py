"""What a track has shown of one person's shape."""

import math

import cv2
import numpy as np

from face_tracker_ros.model.shape import IDENTITY_MODES, MODES

VIEW_STEP = 0.3
"""Directions to the camera that differ by this much, in radians, count as separate views."""
EAGER_FRAMES = 2
LAZY_PERIOD = 24
MEMORY = 12

_IDENTITY = slice(IDENTITY_MODES)
_OTHERS = slice(IDENTITY_MODES, MODES + 6)


class Identity:
    """A Gaussian prior on the shape, which each new view of the person narrows.

    Frames from one direction repeat the same error, so they are averaged. Only different views add up.
    The prior changes only while the head turns, since each change nudges the pose.
    """

    def __init__(self) -> None:
        self.precision = np.eye(MODES)
        self.mean = np.zeros(MODES)
        self._total = self._in_use = np.eye(IDENTITY_MODES, IDENTITY_MODES + 1)
        self._views: dict[tuple[int, int], tuple[int, np.ndarray]] = {}
        self._frames = 0
        self._changed_at: list[float] = []

    def learn(self, rotation: np.ndarray, shape: np.ndarray, normal: np.ndarray) -> None:
        """From a fit under this prior, and its normal equations as `Solver.normal` gives them."""
        _, side, up = direction = rotation[2].tolist()
        view = round(side / VIEW_STEP), round(up / VIEW_STEP)
        count, known = self._views.get(view) or (0, np.zeros_like(self._total))
        self._frames += 1
        if count < EAGER_FRAMES or self._frames % LAZY_PERIOD == 0:
            change = (_information(shape, normal) - self._in_use - known) / min(count + 1, MEMORY)
            self._views[view], self._total = (count + 1, known + change), self._total + change
        self._changed_at = self._changed_at or direction
        if math.dist(direction, self._changed_at) > VIEW_STEP / 2:
            self._changed_at, self._in_use = direction, self._total
            self.precision[_IDENTITY, _IDENTITY] = self._total[:, :-1]
            self.mean[_IDENTITY] = _solve(self._total[:, :-1], self._total[:, -1:])[:, 0]


def _information(shape: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """The identity's precision, whatever the pose and expression, and beside it its product with the identity."""
    normal = normal[:, :-1]
    normal = normal + normal.T - np.diag(normal.diagonal())
    coupling = normal[_OTHERS, _IDENTITY]
    precision = normal[_IDENTITY, _IDENTITY] - coupling.T @ _solve(normal[_OTHERS, _OTHERS], coupling)
    return np.column_stack([precision, precision @ shape[_IDENTITY]])


def _solve(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """NumPy's would wake the threads of an older OpenBLAS, which then spin."""
    return cv2.solve(matrix, right, flags=cv2.DECOMP_CHOLESKY)[1]
