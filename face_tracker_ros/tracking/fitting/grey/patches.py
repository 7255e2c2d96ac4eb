"""The search with grey patches, and its success test (Caunce et al., sections 4 and 7)."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.shape import POINTS, SEARCHED, ShapeModel
from face_tracker_ros.model.texture import PIXEL_M, MeanTexture
from face_tracker_ros.tracking.fitting.grey.alignment import Alignment
from face_tracker_ros.tracking.fitting.grey.matching import Matcher, Matches
from face_tracker_ros.tracking.fitting.patch_search import Fit, Level, Targets
from face_tracker_ros.tracking.geometry.head import CENTRE_M, WIDTH_M, Head
from face_tracker_ros.tracking.geometry.view import View


class Resolution(NamedTuple):
    size_px: int
    fresh_iterations: int
    tracked_iterations: int
    fresh_radius_px: int
    toll: float
    """The correlation that a target pays for each squared pixel of its distance."""
    stiffness: float


RESOLUTIONS = (
    Resolution(44, 4, 1, 4, 0.05, 20.0),
    Resolution(76, 8, 2, 5, 0.02, 1.5),
    Resolution(120, 6, 2, 6, 0.02, 1.0),
)
TRACKED_RADIUS_PX = 3
START_DISTANCES = (1.0, 1.18, 0.87)
"""A fresh search is run from each of these multiples of the proposed distance, and the best match wins.

A box that is a little too large or small would otherwise put the model's nose on the mouth, or its mouth on the nose.
"""
BASE_WEIGHT = 0.4
"""Added to each improvement, so that a point that already sits on its best match holds the model there."""

LEAST_FRESH_MATCH = 0.16
LEAST_TRACKED_MATCH = 0.14
CHANCE_MATCH = 0.1
PERFECT_MATCH = 0.38
"""The quality runs from 0, for what a search finds in any background, to 1, for the best that the mean face reaches."""
LEAST_WIDTH_PX = 24
MOST_RESCALING = 1.4
"""By how much one search may grow or shrink the head."""
TARGET_SIGMA_PX = 1.5
"""The scatter of a target of unit weight at a perfect match. It is wide, because neighbouring patches err together."""


class GreyPatches:
    """A `Patches` that knows only the mean face."""

    sees_cover = False

    def __init__(self, folder: Path = SHIPPED) -> None:
        self._model, texture = ShapeModel.load(folder), MeanTexture.load(folder)
        self._alignments = [Alignment(self._model, step.stiffness) for step in RESOLUTIONS]
        self._matchers = [Matcher(texture, level, step.toll) for level, step in enumerate(RESOLUTIONS)]
        self._fresh, self._level, self._start_distance_m = True, -1, 0.0
        self._matches: dict[int, Matches] = {}

    def for_person(self) -> "GreyPatches":
        """Nothing is learned about a person, so everybody shares one."""
        return self

    def levels(self, fresh: bool) -> Sequence[Level]:
        """Begins a search."""
        self._fresh, self._level = fresh, -1
        return [
            Level(step.size_px, step.size_px * pixel_m, step.fresh_iterations if fresh else step.tracked_iterations)
            for step, pixel_m in zip(RESOLUTIONS, PIXEL_M, strict=True)
        ]

    def aim(self, camera: Camera, head: Head, level: Level) -> View:
        return View.facing(camera, head, level.size_px, level.span_m)

    def look(self, crop: np.ndarray, view: View, head: Head) -> Head | None:
        self._level += 1
        if self._level == 0:
            self._start_distance_m = _distance_m(head)
        return head if self._matchers[self._level].look(crop) else None

    def search(self, view: View, head: Head) -> Targets:
        points, pixels = self._alignments[self._level].place(view, head)
        radius_px = RESOLUTIONS[self._level].fresh_radius_px if self._fresh else TRACKED_RADIUS_PX
        found = self._matchers[self._level].match(head.rotation, points, pixels, view.focal_px, radius_px)
        self._matches[self._level] = found
        improvement = np.maximum(found.best - found.here, 0)
        weights = (BASE_WEIGHT + improvement) * np.maximum(found.best, 0) ** 2 * np.sqrt(found.facing)
        return Targets(found.targets, weights, found.here)

    def solve(self, view: View, head: Head, targets: Targets) -> Head:
        return self._alignments[self._level].fit(head, targets.points, targets.weights)

    def judge(self, view: View, head: Head, targets: Targets, fresh: bool) -> Fit | None:
        coarse, middle, fine = self._matches.values()
        match = (coarse.mean + middle.mean + fine.mean) / 3
        if not (match >= (LEAST_FRESH_MATCH if fresh else LEAST_TRACKED_MATCH) and self._scale_holds(view, head)):
            return None
        quality = min((match - CHANCE_MATCH) / (PERFECT_MATCH - CHANCE_MATCH), 1.0)
        seen = _unit(self._model.normals.dot(-2 * head.rotation[2]))
        confidence = np.full(POINTS, quality / 2)
        confidence[:SEARCHED] = _unit(quality / 2 + (middle.here + fine.here) / 3)
        covariance = (TARGET_SIGMA_PX * PERFECT_MATCH / match) ** 2 * self._alignments[-1].covariance(view, head)
        head = view.to_camera(head)
        points = self._model.points(head.shape).dot(head.rotation.T) + head.translation
        return Fit(head, points, seen * confidence, quality, covariance)

    def _scale_holds(self, view: View, head: Head) -> bool:
        distance_m = _distance_m(head)
        if not self._start_distance_m / MOST_RESCALING < distance_m < self._start_distance_m * MOST_RESCALING:
            return False
        width_px = WIDTH_M / distance_m * view.focal_px * view.source_px_per_px
        return LEAST_WIDTH_PX <= width_px <= max(view.camera.width, view.camera.height)


def _unit(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, 0), 1)


def _distance_m(head: Head) -> float:
    return math.hypot(*(head.rotation.dot(CENTRE_M) + head.translation).tolist())
