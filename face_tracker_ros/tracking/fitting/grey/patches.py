"""The search with grey patches, and its success test (Caunce et al., sections 4 and 7)."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.shape import POINTS, SEARCHED, ShapeModel
from face_tracker_ros.model.texture import PIXEL_M, MeanTexture
from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.fitting.grey.alignment import Alignment
from face_tracker_ros.tracking.fitting.grey.matching import Matcher, Matches
from face_tracker_ros.tracking.geometry.head import WIDTH_M, Head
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
    """Knows only the mean face."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        self._model, texture = ShapeModel.load(folder), MeanTexture.load(folder)
        self._alignments = [Alignment(self._model, step.stiffness) for step in RESOLUTIONS]
        self._matchers = [Matcher(texture, level, step.toll) for level, step in enumerate(RESOLUTIONS)]

    def fit(self, image: np.ndarray, camera: Camera, start: Head, fresh: bool) -> Fit | None:
        """Section 4.1: refine `start` from coarse to fine. A `fresh` start may be far off, or no face at all."""
        head, matches = start, []
        for step, pixel_m, matcher, alignment in zip(
            RESOLUTIONS, PIXEL_M, self._matchers, self._alignments, strict=True
        ):
            view = View.facing(camera, head, step.size_px, step.size_px * pixel_m)
            if not matcher.look(view.crop(image)):
                return None
            seen, radius_px = view.from_camera(head), step.fresh_radius_px if fresh else TRACKED_RADIUS_PX
            for _ in range(step.fresh_iterations if fresh else step.tracked_iterations):
                found = matcher.match(seen.rotation, *alignment.place(view, seen), view.focal_px, radius_px)
                improvement = np.maximum(found.best - found.here, 0)
                weights = (BASE_WEIGHT + improvement) * np.maximum(found.best, 0) ** 2 * np.sqrt(found.facing)
                seen = alignment.fit(seen, found.targets, weights)
            head = view.to_camera(seen)
            matches.append(found)
        return self._judge(view, seen, matches, fresh) if _scale_holds(view, seen, start) else None

    def _judge(self, view: View, head: Head, matches: list[Matches], fresh: bool) -> Fit | None:
        coarse, middle, fine = matches
        match = (coarse.mean + middle.mean + fine.mean) / 3
        if not match >= (LEAST_FRESH_MATCH if fresh else LEAST_TRACKED_MATCH):
            return None
        quality = min((match - CHANCE_MATCH) / (PERFECT_MATCH - CHANCE_MATCH), 1.0)
        seen = _unit(self._model.normals.dot(-2 * head.rotation[2]))
        confidence = np.full(POINTS, quality / 2)
        confidence[:SEARCHED] = _unit(quality / 2 + (middle.here + fine.here) / 3)
        covariance = (TARGET_SIGMA_PX * PERFECT_MATCH / match) ** 2 * self._alignments[-1].covariance(view, head)
        head = view.to_camera(head)
        points = self._model.points(head.shape).dot(head.rotation.T) + head.translation
        return Fit(head, points, seen * confidence, quality, covariance)


def _scale_holds(view: View, head: Head, start: Head) -> bool:
    distance_m = math.hypot(*head.centre)
    if not 1 / MOST_RESCALING < distance_m / math.hypot(*start.centre) < MOST_RESCALING:
        return False
    width_px = WIDTH_M / distance_m * view.focal_px * view.source_px_per_px
    return LEAST_WIDTH_PX <= width_px <= max(view.camera.width, view.camera.height)


def _unit(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, 0), 1)
