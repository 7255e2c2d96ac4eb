"""Fits the shape model to targets: rigid alignment, then the shape (Caunce et al., section 4)."""

import cv2
import numpy as np

from face_tracker_ros.model.shape import IDENTITY_MODES, MODES, SEARCHED, ShapeModel
from face_tracker_ros.tracking.grey import _align
from face_tracker_ros.tracking.head import Head
from face_tracker_ros.tracking.view import View

RIGID = 6
ROUNDS = 2
OUTLIER_PX = 1.2
EXPRESSION_STIFFNESS = 0.5

_PADDED = -(-SEARCHED // 4) * 4
_PIVOT_M = np.array([-0.015, 0.0, -0.04])
"""Amid the searched points, where a turn and a shift are nearly independent."""


class Alignment:
    """Holds the last fit's linear system, so one instance serves one fit at a time."""

    def __init__(self, model: ShapeModel) -> None:
        self._mean = model.mean[:SEARCHED].ravel()
        self._flat_modes = np.ascontiguousarray(model.modes[:, :SEARCHED]).reshape(MODES, -1)
        self._modes = np.zeros((MODES, 3, _PADDED), np.float32)
        self._modes[..., :SEARCHED] = model.modes[:, :SEARCHED].transpose(0, 2, 1)
        self._prior = np.repeat((0, 1, EXPRESSION_STIFFNESS), (RIGID, IDENTITY_MODES, MODES - IDENTITY_MODES))
        self._jacobian = np.zeros((RIGID + MODES, 2, _PADDED), np.float32)
        self._residuals, self._weights = np.zeros((2, 2, _PADDED), np.float32)

    def points(self, head: Head) -> np.ndarray:
        """The searched points, in the frame that the head's pose is in."""
        return (self._mean + head.shape.dot(self._flat_modes)).reshape(-1, 3).dot(head.rotation.T) + head.translation

    def fit(self, view: View, head: Head, targets: np.ndarray, weights: np.ndarray, stiffness: float) -> Head:
        """`stiffness` is what one standard deviation of the shape costs, in weighted squared pixels."""
        points, pivot = self.points(head), head.rotation.dot(_PIVOT_M) + head.translation
        _align.linearise(points, pivot, np.ascontiguousarray(head.rotation), self._modes, view.focal_px, self._jacobian)
        self._residuals[:] = 0
        self._residuals[:, :SEARCHED] = (targets - view.project(points)).T
        values = np.zeros(RIGID + MODES)
        values[RIGID:] = head.shape
        springs = stiffness * self._prior
        _align.solve(self._jacobian, weights, springs, OUTLIER_PX, ROUNDS, self._residuals, self._weights, values)
        rotation = cv2.Rodrigues(values[3:RIGID])[0].dot(head.rotation)
        return Head(rotation, pivot + values[:3] - rotation.dot(_PIVOT_M), values[RIGID:])

    def covariance(self, head: Head, stiffness: float, variance: float) -> np.ndarray:
        """Of the last fit's translation and rotation, whatever the shape, if a unit weight means this variance."""
        rows = self._jacobian.reshape(RIGID + MODES, -1)
        information = (rows * self._weights.ravel()).dot(rows.T) + np.diag(stiffness * self._prior + 1e-6)
        about_pivot = np.linalg.solve(information, np.eye(RIGID + MODES, RIGID))[:RIGID]
        x, y, z = head.rotation.dot(_PIVOT_M).tolist()
        to_origin = np.eye(RIGID)
        to_origin[:3, 3:] = (0, -z, y), (z, 0, -x), (-y, x, 0)
        return variance * to_origin.dot(about_pivot).dot(to_origin.T)
