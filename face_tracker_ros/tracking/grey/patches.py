"""The search with grey patches, and its success test (Caunce et al., sections 4 and 7)."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.shape import POINTS, SEARCHED, ShapeModel
from face_tracker_ros.model.texture import PIXEL_M, MeanTexture
from face_tracker_ros.tracking.grey import _match
from face_tracker_ros.tracking.grey.alignment import Alignment
from face_tracker_ros.tracking.head import WIDTH_M, Head
from face_tracker_ros.tracking.patch_search import Fit, Level, Targets
from face_tracker_ros.tracking.view import View

PATCH_PX = 5
SIZES_PX = (44, 72, 120)
RADII_PX = (4, 5, 6)
FRESH_ITERATIONS = (8, 6, 4)
TRACKED_ITERATIONS = (3, 3, 2)
TOLL = (0.02, 0.02, 0.02)
STIFFNESS = (1.0, 1.0, 1.0)
BASE_WEIGHT = 0.3
FLAT_TEXTURE = 4.0
FLAT_IMAGE = 0.05
POWER = 1
LEAST_MATCH = 0.0
LEAST_WIDTH_PX = 24


class GreyPatches:
    """A `Patches` that knows only the mean face, and learns nothing of a person."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        self._model, self._texture = ShapeModel.load(folder), MeanTexture.load(folder)
        self._tangents = self._texture.tangents.reshape(len(PIXEL_M), -1, 3)
        self._alignment = Alignment(self._model)
        self._patches = np.zeros((SEARCHED, PATCH_PX**2), np.float32)

    def for_person(self) -> "GreyPatches":
        return copy(self)

    def levels(self, fresh: bool) -> Sequence[Level]:
        iterations = FRESH_ITERATIONS if fresh else TRACKED_ITERATIONS
        return [Level(size, size * pixel_m, n) for size, pixel_m, n in zip(SIZES_PX, PIXEL_M, iterations, strict=True)]

    def look(self, crop: np.ndarray, view: View, head: Head) -> Head | None:
        self._level = SIZES_PX.index(view.size_px)
        quarter = view.size_px // 4
        contrast = cv2.meanStdDev(crop[quarter:-quarter, quarter:-quarter])[1].item()
        if contrast < 0.5:
            return None
        self._image = image = crop.astype(np.float32)
        mean = cv2.blur(image, (PATCH_PX, PATCH_PX))
        variance = cv2.blur(image * image, (PATCH_PX, PATCH_PX)) - mean * mean
        self._gain = (1 / PATCH_PX) / np.sqrt(variance + (0.1 + (FLAT_IMAGE * contrast) ** 2))
        return head

    def search(self, view: View, head: Head) -> Targets:
        level, points = self._level, self._alignment.points(head)
        tangents = self._tangents[level].dot(head.rotation.T)
        texture, px_per_m = self._texture, view.focal_px / points[:, 2]
        _match.draw(texture.images[level], texture.texels, tangents, px_per_m, FLAT_TEXTURE, self._patches)
        targets, matches = np.empty((2, SEARCHED, 2))
        pixels = view.project(points)
        _match.search(self._image, self._gain, self._patches, pixels, RADII_PX[level], TOLL[level], targets, matches)
        here, best = matches.T
        weights = np.maximum(best, 0) ** POWER * (BASE_WEIGHT + np.maximum(best - here, 0))
        return Targets(targets, weights, here)

    def solve(self, view: View, head: Head, targets: Targets) -> Head:
        return self._alignment.fit(view, head, targets.points, targets.weights, STIFFNESS[self._level])

    def judge(self, view: View, head: Head, targets: Targets, fresh: bool) -> Fit | None:
        searched = targets.weights > 0
        match = float(targets.confidence.sum() / max(searched.sum(), 20))
        if not (match >= LEAST_MATCH and 0.05 < head.translation[2] < 100):
            return None
        confidence = np.zeros(POINTS)
        confidence[:SEARCHED] = targets.confidence.clip(0, 1)
        to_camera = np.kron(np.eye(2), view.rotation)
        covariance = to_camera.dot(self._alignment.covariance(head, STIFFNESS[-1], 1.0)).dot(to_camera.T)
        head = view.to_camera(head)
        return Fit(head, self._model.points(head.shape).dot(head.rotation.T) + head.translation, confidence, match, covariance)
