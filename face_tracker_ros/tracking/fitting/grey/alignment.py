"""Fits the shape model to targets: rigid alignment, then the shape (Caunce et al., section 4)."""

import cv2
import numpy as np

from face_tracker_ros.model.shape import EXPRESSION_MODES, IDENTITY_MODES, MODES, SEARCHED, ShapeModel
from face_tracker_ros.tracking.fitting.grey._align import Aligner
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.geometry.view import View

RIGID = 6
OUTLIER_PX = 1.2

_PRIOR = np.repeat((0, 1, 0.7), (RIGID, IDENTITY_MODES, EXPRESSION_MODES))
_PIVOT_M = np.array([-0.015, 0.0, -0.04])
"""Amid the searched points, where a turn and a shift are nearly independent."""


class Alignment:
    """Holds the last linear system, so one instance serves one fit at a time.

    `stiffness` is what one standard deviation of the identity costs, in weighted squared pixels.
    """

    def __init__(self, model: ShapeModel, stiffness: float) -> None:
        self._aligner = Aligner(model.mean[:SEARCHED], model.modes[:, :SEARCHED])
        self._springs = stiffness * _PRIOR

    def place(self, view: View, head: Head) -> tuple[np.ndarray, np.ndarray]:
        """The searched points in the view's frame, and their pixels. The next call overwrites both."""
        self._aligner.place(head.rotation, head.translation, head.shape, view.focal_px, (view.size_px - 1) / 2)
        return self._aligner.points, self._aligner.pixels

    def fit(self, head: Head, targets: np.ndarray, weights: np.ndarray) -> Head:
        """One step from the head that was last placed."""
        pivot = head.rotation.dot(_PIVOT_M) + head.translation
        values = np.zeros(RIGID + MODES)
        values[RIGID:] = head.shape
        self._aligner.solve(targets, weights, pivot, self._springs, OUTLIER_PX, values)
        rotation = cv2.Rodrigues(values[3:RIGID])[0].dot(head.rotation)
        return Head(rotation, pivot + values[:3] - rotation.dot(_PIVOT_M), values[RIGID:])

    def covariance(self, view: View, head: Head) -> np.ndarray:
        """Of the last fit's pose in the camera's frame, whatever the shape, if a unit weight means one pixel."""
        rows = self._aligner.jacobian.reshape(RIGID + MODES, -1) * np.sqrt(self._aligner.weights.ravel())
        # NumPy's product of this size would wake OpenBLAS's threads, which then spin.
        information = cv2.mulTransposed(rows, False) + np.diag(self._springs + 1e-6)
        x, y, z = head.rotation.dot(_PIVOT_M).tolist()
        pose_from_values = np.zeros((RIGID, RIGID + MODES))
        pose_from_values[:3, :3] = pose_from_values[3:, 3:RIGID] = view.rotation
        pose_from_values[:3, 3:RIGID] = view.rotation.dot(((0, -z, y), (z, 0, -x), (-y, x, 0)))
        return pose_from_values.dot(cv2.solve(information, pose_from_values.T, flags=cv2.DECOMP_CHOLESKY)[1])
