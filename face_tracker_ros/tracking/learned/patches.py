"""Learned patches, with a robust perspective fit that says how far it can be trusted."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.network import CROP_PX, CROP_SPAN_M, PatchModel
from face_tracker_ros.model.shape import IDENTITY_MODES, ShapeModel
from face_tracker_ros.tracking.head import Head
from face_tracker_ros.tracking.learned._match import Matcher
from face_tracker_ros.tracking.learned._solver import Solver
from face_tracker_ros.tracking.learned.identity import Identity
from face_tracker_ros.tracking.learned.summary import Summary, read_summary
from face_tracker_ros.tracking.patch_search import Fit, Level, Targets
from face_tracker_ros.tracking.view import View

LEVEL = Level(CROP_PX, CROP_SPAN_M, 1)
MIDDLE_PX = (CROP_PX - 1) / 2
MAX_LOOKS = 3

# Chosen on held-out photographs and renders; `training.learned.validate` measures the result.
TRUST = 0.25
OUTLIER = 3.0
STEPS = 2
SUMMARY_TRUST = 1.0
DOUBT_PX = 2.5
LOOK_FACENESS = -3.0
KEEP_FACENESS = -0.5
START_FACENESS = 3.0
KEEP_ERROR_DEG = 13.0
START_ERROR_DEG = 10.0
MAX_MISFIT = 2.0
HALF_QUALITY_DEG = 6.0
LEARN_QUALITY = 0.45


class LearnedPatches:
    """The `Patches` of the default configuration."""

    _channels: np.ndarray
    _summary: Summary

    def __init__(self, folder: Path = SHIPPED) -> None:
        model, shape = PatchModel.load(folder), ShapeModel.load(folder)
        self._network = model.network
        self._matcher = Matcher(model.patches, model.readers, shape.normals)
        self._solver = Solver(shape.mean, shape.modes)
        self._targets = Targets(self._matcher.targets, self._matcher.weights, self._matcher.visibility)
        self._identity = Identity()
        self._solved = False

    def for_person(self) -> "LearnedPatches":
        """Shares the model and its working arrays, so the two take turns. It knows nothing of this person."""
        other = copy.copy(self)
        other._identity = Identity()
        return other

    def levels(self, fresh: bool) -> Iterator[Level]:
        """One crop, and another for as long as the face sat badly in the last."""
        yield LEVEL
        for look in range(1, MAX_LOOKS):
            if self._summary.misframing > 1 or (fresh and look == 1):
                yield LEVEL

    def look(self, crop: np.ndarray, view: View, head: Head) -> Head | None:
        self._channels, summary = self._network(crop)
        self._summary = read_summary(summary, view.focal_px)
        return self._summary.head if self._summary.faceness > LOOK_FACENESS else None

    def search(self, view: View, head: Head) -> Targets:
        self._solver.project(*head, view.focal_px, MIDDLE_PX)
        self._matcher.search(self._channels, self._solver.pixels, head.rotation)
        return self._targets

    def solve(self, view: View, head: Head, targets: Targets) -> Head:
        """The summary's rotation and expression count as one more measurement: they also see shading and outline."""
        prior = self._identity
        prior.mean[IDENTITY_MODES:] = head.shape[IDENTITY_MODES:]
        fitted = Head(head.rotation.copy(), head.translation.copy(), prior.mean.copy())
        self._solved = self._solver.fit(
            *fitted, view.focal_px, MIDDLE_PX, targets.points, targets.weights, prior.precision, prior.mean,
            SUMMARY_TRUST / self._summary.rotation_error**2, TRUST, OUTLIER, STEPS,
        )  # fmt: skip
        return fitted if self._solved else head

    def judge(self, view: View, head: Head, targets: Targets, fresh: bool) -> Fit | None:
        """A new face must convince more than one that is being followed."""
        solver, summary = self._solver, self._summary
        if not (self._solved and summary.faceness > (START_FACENESS if fresh else KEEP_FACENESS)):
            return None
        points, confidence, misfit = self._matcher.settle(
            solver.points, solver.misfit, head.rotation, view.rotation, view.focal_px, MIDDLE_PX, DOUBT_PX
        )
        error_deg = math.degrees(summary.rotation_error)
        if not (misfit < MAX_MISFIT and error_deg < (START_ERROR_DEG if fresh else KEEP_ERROR_DEG)):
            return None
        covariance = solver.pose_covariance()
        self.debug = (summary.faceness, error_deg, misfit, math.degrees(math.sqrt(covariance[3:, 3:].trace())))
        turn = np.zeros((6, 6))
        turn[:3, :3] = turn[3:, 3:] = view.rotation
        quality = 1 / (1 + (error_deg / HALF_QUALITY_DEG) ** 2)
        if quality > LEARN_QUALITY:
            self._identity.learn(head.rotation, head.shape, solver.normal)
        return Fit(view.to_camera(head), points, confidence, quality, turn.dot(covariance).dot(turn.T))
