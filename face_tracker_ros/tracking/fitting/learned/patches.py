"""Learned patches, with a robust perspective fit that says how far it can be trusted."""

import cmath
import copy
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.closeups import load_closeups
from face_tracker_ros.model.network import CROP_PX, CROP_SPAN_M, PatchModel
from face_tracker_ros.model.shape import IDENTITY_MODES, ShapeModel
from face_tracker_ros.tracking.fitting.learned._match import Matcher
from face_tracker_ros.tracking.fitting.learned._solver import Solver
from face_tracker_ros.tracking.fitting.learned.closeups import CloseUps
from face_tracker_ros.tracking.fitting.learned.identity import Identity
from face_tracker_ros.tracking.fitting.learned.summary import Summary, read_summary
from face_tracker_ros.tracking.fitting.patch_search import Fit, Level, Targets
from face_tracker_ros.tracking.geometry.head import CENTRE_M, MIRRORED, Head
from face_tracker_ros.tracking.geometry.view import View

LEVEL = Level(CROP_PX, CROP_SPAN_M, 1)
MIDDLE_PX = (CROP_PX - 1) / 2
MAX_LOOKS = 4

# These were chosen on held-out photographs, backgrounds and renders: see `face-tracker validate`.
TRUST = 0.25
"""How much of an independent measurement each target counts as. Neighbours err together."""
SUMMARY_TRUST = 0.5
OUTLIER_SIGMAS = 3.0
MAX_STEPS = 3
DOUBT_PX = 2.5
"""A point that is this uncertain has a confidence of one half."""
WIDENING = 4.0
"""From the normal equations' standard deviations to the real ones, at a misfit of 1 and a summary good to 3 degrees."""
HALF_QUALITY_DEG = 7.0
MAX_ERROR_DEG = 13.0
LEARN_QUALITY = 0.45


class Bar(NamedTuple):
    """What a fit must reach to count."""

    faceness: float
    misframing: float
    """Above this, it looks again."""


START = Bar(faceness=5.5, misframing=0.2)
KEEP = Bar(faceness=0.5, misframing=1.0)
"""A face that is being followed need convince less than a new one."""
LAST_LOOK_MISFRAMING = 0.4
"""A fresh look whose summary is framed worse than this will not be the last."""
HOPELESS_FACENESS = -3.0
HOLD_MISFRAMING = 0.3
HOLD_TURN_RAD = math.radians(1)


class LearnedPatches:
    """The `Patches` of the default configuration."""

    sees_cover = True

    _fresh: bool
    _crop: np.ndarray
    _channels: np.ndarray
    _summary: Summary
    _solved: bool
    _placing: tuple[complex, complex]

    def __init__(self, folder: Path = SHIPPED) -> None:
        model, shape = PatchModel.load(folder), ShapeModel.load(folder)
        self._network, self._shape = model.network, shape
        self._matcher = Matcher(model.patches, model.readers, shape.normals)
        self._solver = Solver(shape.mean, shape.modes)
        self._targets = Targets(self._matcher.targets, self._matcher.weights, self._matcher.visibility)
        closeups = load_closeups(folder)
        self._closeups = closeups and CloseUps(closeups, shape)
        self._identity = Identity()
        self._held: View | None = None
        self._last_rotation = np.zeros((3, 3))

    def for_person(self) -> "LearnedPatches":
        """Shares the model and its working arrays, so the two take turns. It knows nothing of this person."""
        other = copy.copy(self)
        other._identity, other._held = Identity(), None
        return other

    def levels(self, fresh: bool) -> Iterator[Level]:
        """One crop, and another for as long as the face sat badly in the last."""
        self._fresh = fresh
        for _ in range(MAX_LOOKS):
            yield LEVEL
            if misframing(*self._placing) < (START if fresh else KEEP).misframing:
                return

    def aim(self, camera: Camera, head: Head, level: Level) -> View:
        """A head that has barely moved keeps its crop: each new framing errs a little differently."""
        held, self._held = self._held, None
        if held and held.camera == camera and misframing(*placing(held, held.from_camera(head))) < HOLD_MISFRAMING:
            return held
        return View.facing(camera, head, level.size_px, level.span_m)

    def look(self, crop: np.ndarray, view: View, head: Head) -> Head | None:
        self._crop = crop
        self._channels, summary = self._network(crop)
        self._summary = read_summary(summary, view.focal_px)
        return self._summary.head if self._summary.faceness > HOPELESS_FACENESS else None

    def search(self, view: View, head: Head) -> Targets:
        """A new face has no past to steady it, so its mirror image is searched too, and the targets averaged."""
        self._solver.project(*head, view.focal_px, MIDDLE_PX)
        expected, matcher, second = self._solver.pixels, self._matcher, None
        new_face = self._fresh and self._summary.faceness > START.faceness
        if new_face and misframing(*placing(view, head)) < LAST_LOOK_MISFRAMING:
            channels, _ = self._network(np.ascontiguousarray(self._crop[:, ::-1]))
            matcher.search(channels, self._shape.mirrored(expected, CROP_PX), head.rotation * MIRRORED)
            second = self._shape.mirrored(matcher.targets, CROP_PX)
        matcher.search(self._channels, expected, head.rotation)
        if second is not None:
            matcher.targets[:] = (matcher.targets + second) / 2
        return self._targets

    def solve(self, view: View, head: Head, targets: Targets) -> Head:
        """The summary's rotation and expression count as one more measurement: they also see shading and outline."""
        prior = self._identity
        prior.mean[IDENTITY_MODES:] = head.shape[IDENTITY_MODES:]
        fitted = Head(head.rotation.copy(), head.translation.copy(), prior.mean.copy())
        self._solved = self._solver.fit(
            *fitted, view.focal_px, MIDDLE_PX, targets.points, targets.weights, prior.precision, prior.mean,
            SUMMARY_TRUST / self._summary.rotation_error**2, TRUST, OUTLIER_SIGMAS, MAX_STEPS,
        )  # fmt: skip
        head = fitted if self._solved else head
        self._placing = placing(view, head)
        return head

    def judge(self, view: View, head: Head, targets: Targets, fresh: bool) -> Fit | None:
        """The covariance widens with the targets' misfit and the network's own doubt. Quality follows from it."""
        solver, summary, bar = self._solver, self._summary, START if fresh else KEEP
        if not (self._solved and summary.faceness > bar.faceness):
            return None
        if self._closeups:
            _, across = self._placing
            self._closeups.sharpen(self._crop, targets, across, -head.rotation[2, 0])
        points, confidence, misfit = self._matcher.settle(
            solver.points, solver.misfit, head.rotation, view.rotation, view.focal_px, MIDDLE_PX, DOUBT_PX
        )
        widening = WIDENING * max(misfit, 0.4) * (math.degrees(summary.rotation_error) / 3) ** 0.4
        covariance = solver.pose_covariance(view.rotation, widening)
        error_deg = math.degrees(math.sqrt(covariance[3, 3] + covariance[4, 4] + covariance[5, 5]))
        if not error_deg < MAX_ERROR_DEG:
            return None
        quality = 1 / (1 + (error_deg / HALF_QUALITY_DEG) ** 2)
        if quality > LEARN_QUALITY:
            self._identity.learn(head.rotation, head.shape, solver.normal)
        head = view.to_camera(head)
        if fresh or np.vdot(self._last_rotation, head.rotation) > 3 - HOLD_TURN_RAD**2:
            self._held = view
        self._last_rotation = head.rotation
        return Fit(head, points, confidence, quality, covariance)


def placing(view: View, head: Head) -> tuple[complex, complex]:
    """In pixels of the crop: the head's centre from the middle, and a metre across the upright head."""
    x, y, z = (head.rotation.dot(CENTRE_M) + head.translation).tolist()
    (_, side_x, up_x), (_, side_y, up_y), _ = head.rotation.tolist()
    px_per_m = view.focal_px / max(z, 1e-3)
    return complex(x, y) * px_per_m, cmath.rect(px_per_m, math.atan2(2 * up_x + side_y, side_x - 2 * up_y))


def misframing(centre: complex, across: complex) -> float:
    """0 for a head that is centred, upright and to scale in the crop. Above 1, a new crop gives a better fit."""
    turn = cmath.log(across * CROP_SPAN_M / CROP_PX)
    return math.hypot(abs(centre) / 9, turn.real / 0.22, turn.imag / 0.3)
