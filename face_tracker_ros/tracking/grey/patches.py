"""The search with grey patches, and its success test (Caunce et al., sections 4 and 7)."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.shape import POINTS, SEARCHED, ShapeModel
from face_tracker_ros.model.texture import PIXEL_M, MeanTexture
from face_tracker_ros.tracking.grey.alignment import Alignment
from face_tracker_ros.tracking.grey.matching import Matcher, Matches
from face_tracker_ros.tracking.head import CENTRE_M, WIDTH_M, Head
from face_tracker_ros.tracking.patch_search import Fit, Level, Targets
from face_tracker_ros.tracking.view import View


class Resolution(NamedTuple):
    size_px: int
    fresh_iterations: int
    tracked_iterations: int
    radius_px: int
    toll: float
    """The correlation that a target pays for each squared pixel of its distance."""
    stiffness: float
    """What one standard deviation of the shape costs, in weighted squared pixels."""


RESOLUTIONS = (
    Resolution(48, 4, 2, 4, 0.06, 6.0),
    Resolution(80, 8, 3, 5, 0.03, 1.5),
    Resolution(136, 6, 1, 6, 0.02, 1.0),
)
BASE_WEIGHT = 0.4
"""Added to each improvement, so that a point that already sits on its best match holds the model there."""

LEAST_FRESH_MATCH = 0.22
LEAST_TRACKED_MATCH = 0.2
PERFECT_MATCH = 0.5
"""The mean texture never matches anybody much better than this, so it counts as a quality of 1."""
LEAST_WIDTH_PX = 24
MOST_RESCALING = 1.4
"""By how much one search may grow or shrink the head."""
TARGET_SIGMA_PX = 2.0
"""The scatter of a target of unit weight at a perfect match. It is wide, because neighbouring patches err together."""


class GreyPatches:
    """A `Patches` that knows only the mean face."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        self._model, texture = ShapeModel.load(folder), MeanTexture.load(folder)
        self._alignment = Alignment(self._model)
        self._matchers = [Matcher(texture, level, step.radius_px, step.toll) for level, step in enumerate(RESOLUTIONS)]
        self._level, self._start_distance_m = 0, 0.0
        self._matches: dict[int, Matches] = {}

    def for_person(self) -> "GreyPatches":
        """Nothing is learned about a person, so everybody shares one."""
        return self

    def levels(self, fresh: bool) -> Sequence[Level]:
        return [
            Level(step.size_px, step.size_px * pixel_m, step.fresh_iterations if fresh else step.tracked_iterations)
            for step, pixel_m in zip(RESOLUTIONS, PIXEL_M, strict=True)
        ]

    def look(self, crop: np.ndarray, view: View, head: Head) -> Head | None:
        self._level = [step.size_px for step in RESOLUTIONS].index(view.size_px)
        if self._level == 0:
            self._start_distance_m = _distance_m(head)
        return head if self._matchers[self._level].look(crop) else None

    def search(self, view: View, head: Head) -> Targets:
        points = self._alignment.points(head)
        found = self._matchers[self._level].match(head.rotation, view.project(points), view.focal_px / points[:, 2])
        self._matches[self._level] = found
        improvement = np.maximum(found.best - found.here, 0)
        weights = (BASE_WEIGHT + improvement) * np.maximum(found.best, 0) ** 2 * np.sqrt(found.facing)
        return Targets(found.targets, weights, found.here)

    def solve(self, view: View, head: Head, targets: Targets) -> Head:
        return self._alignment.fit(view, head, targets.points, targets.weights, RESOLUTIONS[self._level].stiffness)

    def judge(self, view: View, head: Head, targets: Targets, fresh: bool) -> Fit | None:
        """The coarsest resolution has no say: its patches match something nearly anywhere."""
        _, middle, fine = self._matches.values()
        match = (middle.mean + fine.mean) / 2
        if not (match >= (LEAST_FRESH_MATCH if fresh else LEAST_TRACKED_MATCH) and self._scale_holds(view, head)):
            return None
        quality = min((match / PERFECT_MATCH) ** 1.5, 1.0)
        seen = np.clip(-2 * self._model.normals.dot(head.rotation[2]), 0, 1)
        confidence = np.full(POINTS, quality / 2)
        confidence[:SEARCHED] = np.clip(quality / 2 + (middle.here + fine.here) / 3, 0, 1)
        to_camera = np.zeros((6, 6))
        to_camera[:3, :3] = to_camera[3:, 3:] = view.rotation
        variance = (TARGET_SIGMA_PX * PERFECT_MATCH / match) ** 2
        covariance = self._alignment.covariance(head, RESOLUTIONS[-1].stiffness, variance)
        head = view.to_camera(head)
        points = self._model.points(head.shape).dot(head.rotation.T) + head.translation
        return Fit(head, points, seen * confidence, quality, to_camera.dot(covariance).dot(to_camera.T))

    def _scale_holds(self, view: View, head: Head) -> bool:
        distance_m = _distance_m(head)
        if not self._start_distance_m / MOST_RESCALING < distance_m < self._start_distance_m * MOST_RESCALING:
            return False
        width_px = WIDTH_M / distance_m * view.focal_px * view.source_px_per_px
        return LEAST_WIDTH_PX <= width_px <= max(view.camera.width, view.camera.height)


def _distance_m(head: Head) -> float:
    return math.hypot(*(head.rotation.dot(CENTRE_M) + head.translation).tolist())
