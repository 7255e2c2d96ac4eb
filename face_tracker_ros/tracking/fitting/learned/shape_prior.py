"""What a track has shown of one person's shape."""

import math

import cv2
import numpy as np

from face_tracker_ros.model.shape import IDENTITY_MODES, MODES
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.geometry.sides import MEMORY, VIEW_STEP, side_of

EAGER_FRAMES = 2
LAZY_PERIOD = 24

_IDENTITY = slice(IDENTITY_MODES)
_OTHERS = slice(IDENTITY_MODES, MODES + 6)


class ShapePrior:
    """A Gaussian prior on the shape, which each new view of the person narrows.

    Frames from one direction repeat the same error, so they are averaged. Only different views add up.
    The prior changes only while the head turns, since each change nudges the pose.
    """

    def __init__(self) -> None:
        self.precision = np.eye(MODES)
        self.mean = np.zeros(IDENTITY_MODES)
        self._total = self._in_use = np.eye(IDENTITY_MODES, IDENTITY_MODES + 1)
        self._views: dict[tuple[int, int], tuple[int, np.ndarray]] = {}
        self._frames = 0
        self._changed_at: list[float] = []

    def information(self, head: Head, normal: np.ndarray) -> np.ndarray | None:
        """What a fit under this prior adds to it, unless this view is known well. `normal` is `Solver.normal`."""
        count, _ = self._views.get(side_of(head.rotation[2].tolist()), (0, None))
        if count >= EAGER_FRAMES and self._frames % LAZY_PERIOD:
            return None
        return _information(head.shape, normal) - self._in_use

    def learn(self, direction: list[float], information: np.ndarray | None) -> None:
        """From a fit that was accepted. `direction` is the camera's line of sight, in the face frame."""
        self._frames += 1
        if information is not None:
            count, known = self._views.get(side_of(direction)) or (0, np.zeros_like(self._total))
            change = (information - known) / min(count + 1, MEMORY)
            self._views[side_of(direction)], self._total = (count + 1, known + change), self._total + change
        self._changed_at = self._changed_at or direction
        if math.dist(direction, self._changed_at) > VIEW_STEP / 2:
            self._changed_at, self._in_use = direction, self._total
            self.precision[_IDENTITY, _IDENTITY] = self._total[:, :-1]
            self.mean = _solve(self._total[:, :-1], self._total[:, -1:])[:, 0]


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
