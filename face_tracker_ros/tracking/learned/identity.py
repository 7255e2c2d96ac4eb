"""What a track has shown of one person's shape."""

import numpy as np

from face_tracker_ros.model.shape import IDENTITY_MODES, MODES

VIEW_STEP = 0.3
"""Directions to the camera that differ by this much, in radians, count as separate views."""
VIEW_WEIGHT = 0.5
EAGER_FRAMES = 2
LAZY_PERIOD = 24
MEMORY = 12

_IDENTITY = slice(IDENTITY_MODES)
_OTHERS = slice(IDENTITY_MODES, MODES + 6)


class Identity:
    """A Gaussian prior on the shape, which each new view of the person narrows.

    Frames from one direction repeat the same error, so they are averaged. Only different views add up.
    """

    def __init__(self) -> None:
        self.precision = np.eye(MODES)
        self.mean = np.zeros(MODES)
        self._total = np.eye(IDENTITY_MODES, IDENTITY_MODES + 1)
        self._views: dict[tuple[int, int], tuple[int, np.ndarray]] = {}
        self._frames = 0

    def learn(self, rotation: np.ndarray, shape: np.ndarray, normal: np.ndarray) -> None:
        """From a fit under this prior, and its normal equations as `Solver.normal` gives them."""
        _, side, up = rotation[2].tolist()
        key = round(side / VIEW_STEP), round(up / VIEW_STEP)
        count, known = self._views.get(key) or (0, np.zeros_like(self._total))
        self._frames += 1
        if count >= EAGER_FRAMES and self._frames % LAZY_PERIOD:
            return
        normal = normal[:, :-1]
        normal = normal + normal.T - np.diag(normal.diagonal())
        coupling = normal[_OTHERS, _IDENTITY]
        marginal = normal[_IDENTITY, _IDENTITY] - coupling.T @ np.linalg.solve(normal[_OTHERS, _OTHERS], coupling)
        evidence = np.column_stack([marginal, marginal @ shape[_IDENTITY]]) - self._total
        change = (VIEW_WEIGHT * evidence - known) / min(count + 1, MEMORY)
        self._views[key] = count + 1, known + change
        self._total += change
        self.precision[_IDENTITY, _IDENTITY] = self._total[:, :-1]
        self.mean[_IDENTITY] = np.linalg.solve(self._total[:, :-1], self._total[:, -1])
