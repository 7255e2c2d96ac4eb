"""Templates of one person, banked from frames where the 3D fit was sure."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from face_tracker_ros.model.templates import COUNT, FEATURES, INNER, PlaneShape, as_pairs, unit
from face_tracker_ros.tracking.fitting.templates.search import SURE_RESPONSE, Match
from face_tracker_ros.tracking.fitting.templates.selection import best_textures
from face_tracker_ros.tracking.fitting.templates.similarity import Similarity, crop_radius, cut_windows

MAX_VIEWS = 32

_SURROUND = {
    19: 19, 24: 24, 2: 2, 14: 14, 6: 6, 10: 10,  # the brows and the jaw
    223: 98, 175: 109, 176: 110, 207: 149, 208: 150, 228: 117, 229: 118,  # the hairline
    178: 1, 177: 15, 214: 0, 213: 16, 166: 1, 165: 15,  # the ears
}  # fmt: skip
"""Landmarks that still show when a hand hides the features, each with a searched one that tells whether it does."""
_TRACKED = np.array([*FEATURES, *_SURROUND])
_SENTINELS = np.array([*FEATURES, *_SURROUND.values()])

_NEIGHBOURS = 4
_SAME_VIEW_PX = 1.0
_SEEN_CONFIDENCE = 0.5
_MARGIN = np.ones((3, 3), np.uint8)
_WITNESSES = 12
"""How many landmarks must show to bank a view, and how many of the best responses decide on a match."""
_RESPONSE = 0.6
_INNER_WITNESSES = 3
_INNER_RESPONSE = 0.6
_OUTLINE_RESPONSE = 0.64
"""With no eye, nose or mouth in sight, more is asked: the back of a head has ears and an outline too."""
_MAX_GROWTH = 1.25
"""A face that seems to have changed its size by more than this since the last view has been misread."""
_DOUBTED_GROWTH = 1.06
"""The same unless features match at `SURE_RESPONSE`: a piece of a face matches at many sizes."""


@dataclass
class _View:
    crop: np.ndarray
    landmarks: np.ndarray
    seen: np.ndarray
    number: int

    @cached_property
    def templates(self) -> np.ndarray:
        """Zero beyond the face and where a feature was hidden: neither background nor a hand is ever looked for."""
        outline = cv2.convexHull((as_pairs(self.landmarks) + len(self.crop) // 2).round().astype(np.int32))
        face = cv2.dilate(cv2.fillConvexPoly(np.zeros_like(self.crop), outline, (1,)), _MARGIN)
        patches = cut_windows(self.crop, self.landmarks[_TRACKED], PersonalTemplates.patch_px, face)
        patches = patches.reshape(len(patches), -1)
        return unit(patches - patches.mean(1, keepdims=True)) * self.seen[:, None]


class PersonalTemplates:
    """Views of a face. The nearest one takes the mean shape's place, so any pose that was seen is likely."""

    tracked = _TRACKED
    patch_px = 13
    """Smaller than the general templates, so that the edge of a hand spoils fewer of them."""
    least_response = 0.35
    share_of_ratio = 0.1

    def __init__(self, shape: PlaneShape) -> None:
        self._mean = shape.mean[FEATURES]
        self._size = float(np.linalg.norm(self._mean))
        self._views: list[_View] = []
        self._shapes = np.zeros((MAX_VIEWS, COUNT), complex)
        """The first shape in each slot. If it followed the refreshed views, a slow turn would use only one."""
        self._added = 0
        self._scale = 1.0

    def __len__(self) -> int:
        return len(self._views)

    def add(self, image: np.ndarray, landmarks: np.ndarray, confidence: np.ndarray) -> None:
        """Keep a crop. Its patches are cut only if the fallback ever needs them."""
        seen, features = confidence[_SENTINELS] > _SEEN_CONFIDENCE, landmarks[FEATURES]
        if np.count_nonzero(seen) < _WITNESSES or not np.isfinite(landmarks).all():
            return
        turn, origin = Similarity.fitted(self._mean, features)
        centred = features - origin
        # Far from frontal, the fit to the mean shape finds too small a scale.
        frame = Similarity(turn / (abs(turn) or 1) * math.sqrt(np.vdot(centred, centred).real) / self._size, origin)
        if frame.is_usable():
            shape, self._added, self._scale = centred / frame.factor, self._added + 1, abs(frame.factor)
            local = frame.from_image(landmarks)
            crop = frame.crop(image, crop_radius(local[_TRACKED], self.patch_px))
            slot = self._slot(shape, seen)
            self._views[slot : slot + 1] = [_View(crop, local, seen, self._added)]

    def expected(self, features: np.ndarray) -> np.ndarray:
        """Each feature's template from the nearest view that shows it, for a frame where the face may have moved."""
        views = self._nearest(features)
        shown = np.argmax([view.seen for view in views], axis=0)
        templates = np.array([views[index].templates[feature] for feature, index in enumerate(shown)])
        return templates.reshape(-1, self.patch_px, self.patch_px)

    def base(self, features: np.ndarray) -> np.ndarray:
        return self._nearest(features)[0].landmarks

    def select(self, features: np.ndarray, texture: np.ndarray) -> np.ndarray:
        candidates = np.array([view.templates for view in self._nearest(features)])
        return best_textures(candidates, texture.reshape(len(texture), -1)).reshape(texture.shape)

    def accepts(self, match: Match) -> bool:
        """By the best responses alone, since most may be hidden."""
        features = match.landmarks[FEATURES]
        growth = np.linalg.norm(features - features.mean()) / (self._size * self._scale)
        inside = np.sort(match.responses[:COUNT][INNER])[-_INNER_WITNESSES:].mean()
        overall = np.sort(match.responses)[-_WITNESSES:].mean()
        least = _RESPONSE if inside >= _INNER_RESPONSE else _OUTLINE_RESPONSE
        limit = _MAX_GROWTH if inside >= SURE_RESPONSE else _DOUBTED_GROWTH
        return bool(1 / limit < growth < limit and overall >= least)

    def _slot(self, shape: np.ndarray, seen: np.ndarray) -> int:
        """That of a like view which shows no more than this one, or else a free one, or else the oldest."""
        for slot in np.flatnonzero(self._likeness(shape) > self._size**2 - COUNT * _SAME_VIEW_PX**2 / 2).tolist():
            if (seen >= self._views[slot].seen).all():
                return slot
        slot = len(self._views)
        if slot == MAX_VIEWS:
            slot = min(range(MAX_VIEWS), key=lambda slot: self._views[slot].number)
        self._shapes[slot] = shape
        return slot

    def _nearest(self, features: np.ndarray) -> list[_View]:
        return [self._views[slot] for slot in np.argsort(-self._likeness(features))[:_NEIGHBOURS]]

    def _likeness(self, features: np.ndarray) -> np.ndarray:
        """The views' shapes are centred and of one size, so this ranks them by Procrustes distance."""
        return np.abs(self._shapes[: len(self._views)] @ features[:COUNT].conj())
