"""The 3D patch search (Caunce et al., section 4.1) on learned channels, with a robust perspective fit."""

import math
from pathlib import Path

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.network import CROP_PX, FACENESS, MAX_LOG_WEIGHT, PatchModel
from face_tracker_ros.model.shape import IDENTITY_MODES, INNER, ShapeModel
from face_tracker_ros.tracking.fitting.fit import Evidence, Fit
from face_tracker_ros.tracking.fitting.learned import quality
from face_tracker_ros.tracking.fitting.learned._match import Matcher
from face_tracker_ros.tracking.fitting.learned._solver import Solver
from face_tracker_ros.tracking.fitting.learned.framing import MAX_CROPS, TO_HOLD, TO_KEEP, TO_START, misframing
from face_tracker_ros.tracking.fitting.learned.shape_prior import ShapePrior
from face_tracker_ros.tracking.fitting.learned.summary import Summary, read_summary
from face_tracker_ros.tracking.geometry.head import MIRRORED, Head
from face_tracker_ros.tracking.geometry.view import View

MIDDLE_PX = (CROP_PX - 1) / 2

# These were chosen on held-out photographs, backgrounds and renders: see `face-tracker validate`.
TRUST = 0.25
"""How much of an independent measurement each target counts as. Neighbours err together."""
SUMMARY_TRUST = 0.5
OUTLIER_SIGMAS = 3.0
MAX_STEPS = 3


class LearnedPatches:
    """Knows nobody, and changes nothing but its working arrays, so one instance serves every face in turn."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        model, self.shape = PatchModel.load(folder), ShapeModel.load(folder)
        self._network, self._span_m = model.network, model.span_m
        self._matcher = Matcher(model.patches, model.readers, self.shape.normals, MAX_LOG_WEIGHT)
        self._solver = Solver(self.shape.mean, self.shape.modes)

    def fit(
        self,
        image: np.ndarray,
        camera: Camera,
        start: Head,
        prior: ShapePrior,
        fresh: bool,
        view: View | None = None,
        crop: np.ndarray | None = None,
    ) -> Fit | None:
        """Refine `start`. A `fresh` start may be far off, or no face at all.

        `view` is an earlier fit's, and `crop` what it sees of this image, if that is at hand. A head that has barely
        moved keeps its view: each framing errs a little differently. Without one, nobody is known to be there.
        """
        stranger = view is None
        if view is None or misframing(view, view.from_camera(start)) > TO_HOLD:
            view, crop = View.facing(camera, start, CROP_PX, self._span_m), None
        crop, tolerance = view.crop(image) if crop is None else crop, TO_START if fresh else TO_KEEP
        for attempt in range(1, MAX_CROPS + 1):
            channels, numbers = self._network(crop)
            summary = read_summary(numbers, view)
            if summary.faceness < quality.HOPELESS_FACENESS:
                return None
            mirrored = None
            if fresh and summary.faceness > quality.START_FACENESS and misframing(view, summary.head) < 2 * TO_START:
                # A new face has no past to steady it, so its mirror image is searched too.
                channels = channels.copy()  # The next run overwrites them.
                mirrored, numbers = self._network(np.ascontiguousarray(crop[:, ::-1]))
                if stranger:  # Clutter that resembles a face seldom does so both ways.
                    summary = summary._replace(faceness=(summary.faceness + numbers.item(FACENESS)) / 2)
            self._search(channels, mirrored, summary.head, view)
            head = self._solve(summary, prior, view)
            if attempt == MAX_CROPS or misframing(view, head or summary.head) < tolerance:
                break
            view = View.facing(camera, view.to_camera(head or summary.head), CROP_PX, self._span_m)
            crop = view.crop(image)
        if head is None or summary.faceness < (quality.START_FACENESS if fresh else quality.KEEP_FACENESS):
            return None
        return self._report(head, summary, prior, view, crop)

    def _search(self, channels: np.ndarray, mirrored: np.ndarray | None, head: Head, view: View) -> None:
        """Set the matcher's targets. With the channels of the `mirrored` crop, they are the mean of both searches."""
        self._solver.project(*head, view.focal_px, MIDDLE_PX)
        expected, matcher, second = self._solver.pixels, self._matcher, None
        if mirrored is not None:
            matcher.search(mirrored, self.shape.mirrored(expected, CROP_PX), head.rotation * MIRRORED)
            second = self.shape.mirrored(matcher.targets, CROP_PX)
        matcher.search(channels, expected, head.rotation)
        if second is not None:
            matcher.targets[:] = (matcher.targets + second) / 2

    def _solve(self, summary: Summary, prior: ShapePrior, view: View) -> Head | None:
        """The summary's rotation and expression count as one more measurement: they also see shading and outline."""
        rotation, translation, expected = summary.head
        expected[:IDENTITY_MODES] = prior.mean
        head = Head(rotation.copy(), translation.copy(), expected.copy())
        solved = self._solver.fit(
            *head, view.focal_px, MIDDLE_PX, self._matcher.targets, self._matcher.weights, prior.precision, expected,
            SUMMARY_TRUST / summary.rotation_error**2, TRUST, OUTLIER_SIGMAS, MAX_STEPS,
        )  # fmt: skip
        return head if solved else None

    def _report(self, head: Head, summary: Summary, prior: ShapePrior, view: View, crop: np.ndarray) -> Fit | None:
        solver = self._solver
        points, confidence, precision, misfit = self._matcher.settle(
            solver.points, solver.misfit, head.rotation, view.rotation, view.focal_px, MIDDLE_PX, quality.DOUBT_PX
        )
        covariance = solver.pose_covariance(view.rotation, quality.widening(misfit, summary.rotation_error))
        error_deg = math.degrees(math.sqrt(covariance[3, 3] + covariance[4, 4] + covariance[5, 5]))
        inner = confidence[INNER].tolist()
        if not (error_deg < quality.MAX_ERROR_DEG and sum(inner) > quality.LEAST_CONFIDENCE * len(inner)):
            return None
        shape = prior.information(head, solver.normal)
        evidence = Evidence(view, crop, precision, shape, summary.faceness > quality.START_FACENESS)
        return Fit(view.to_camera(head), points, confidence, quality.of_error(error_deg), covariance, evidence)
