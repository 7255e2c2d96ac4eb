"""Templates of one person, banked from frames where the 3D fit was sure."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from face_tracker_ros.model.templates import COUNT, FEATURES, PlaneShape, encode, unit
from face_tracker_ros.tracking.templates.frame import Frame, crop_radius, cut_windows
from face_tracker_ros.tracking.templates.selection import best_textures

MAX_VIEWS = 32

_NEIGHBOURS = 4
_SAME_VIEW_PX = 1.0
_SEEN = 0.5
_LEAST_SEEN = 6


@dataclass
class _View:
    crop: np.ndarray
    landmarks: np.ndarray
    seen: np.ndarray

    @cached_property
    def codes(self) -> np.ndarray:
        """Zero where the feature was hidden, so that neither a hand nor the background is ever looked for."""
        return unit(encode(cut_windows(self.crop, self.landmarks[FEATURES]))) * self.seen[:, None]


class PersonalTemplates:
    """Views of a face. The nearest one takes the mean shape's place, so any pose that was seen is likely."""

    least_response = 0.4

    def __init__(self, shape: PlaneShape) -> None:
        self._mean = shape.mean[FEATURES]
        self._size = float(np.linalg.norm(self._mean))
        self._views: list[_View] = []
        self._shapes = np.empty((0, COUNT), complex)
        self._nearest: list[_View] = []

    def __len__(self) -> int:
        return len(self._views)

    def add(self, image: np.ndarray, landmarks: np.ndarray, confidence: np.ndarray) -> None:
        """Keep a crop, in place of a like view that shows no more, or else of the oldest. Patches are cut later."""
        seen, features = confidence[FEATURES] > _SEEN, landmarks[FEATURES]
        turn, origin = Frame.fitted(self._mean, features)
        centred = features - origin
        scale = math.sqrt(np.vdot(centred, centred).real) / self._size
        if np.count_nonzero(seen) < _LEAST_SEEN or not 0 < scale * abs(turn) < math.inf:
            return
        frame = Frame(turn / abs(turn) * scale, origin)
        shape = centred / frame.factor
        alike = np.flatnonzero(self._likeness(shape) > self._size**2 - COUNT * _SAME_VIEW_PX**2 / 2).tolist()
        stale = next((index for index in alike if (seen >= self._views[index].seen).all()), None)
        if stale is not None or len(self._views) == MAX_VIEWS:
            del self._views[stale or 0]
            self._shapes = np.delete(self._shapes, stale or 0, axis=0)
        self._views.append(_View(frame.crop(image, crop_radius(shape)), frame.from_image(landmarks), seen))
        self._shapes = np.concatenate([self._shapes, shape[None]])

    def base(self, features: np.ndarray) -> np.ndarray:
        self._nearest = [self._views[index] for index in np.argsort(-self._likeness(features))[:_NEIGHBOURS]]
        return self._nearest[0].landmarks

    def select(self, coefficients: np.ndarray, texture: np.ndarray) -> np.ndarray:
        return best_textures(np.array([view.codes for view in self._nearest]), texture)

    def latest(self) -> np.ndarray:
        return self._views[-1].codes

    def _likeness(self, features: np.ndarray) -> np.ndarray:
        """The views' shapes are centred and of one size, so this ranks them by Procrustes distance."""
        return np.abs(self._shapes @ features.conj())
