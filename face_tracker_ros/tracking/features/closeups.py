"""Crops of the eyes and the lips, from the image's own pixels, which sharpen a fit's points there."""

import math
from collections.abc import Sequence

import numpy as np

from face_tracker_ros.model import closeups as spec
from face_tracker_ros.model.network import MAX_LOG_WEIGHT
from face_tracker_ros.model.shape import SEARCHED, ShapeModel
from face_tracker_ros.tracking.features._closeups import Framer
from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry._resample import warp

SAY = 1.5
"""How much a close-up's precision counts beside a patch's. Chosen on held-out photographs."""


class Cropper:
    """Cuts each feature on the person's right, and then on their left as a mirror shows it."""

    def __init__(
        self, features: Sequence[spec.Feature], shape: ShapeModel, size_px: tuple[int, int], px_per_m: float
    ) -> None:
        rows, most = [point for feature in features for point in feature.points], 4
        crops = [(feature, side) for feature in features for side in (np.arange(SEARCHED), shape.mirror)]
        anchors = [side[np.resize(feature.anchors, most)] for feature, side in crops]
        points = [np.where(np.isin(rows, feature.points), side[rows], -1) for feature, side in crops]
        self.framer, self._size_px = Framer(anchors, points, SEARCHED, size_px, px_per_m, MAX_LOG_WEIGHT), size_px

    def cut(self, frame: Frame, fit: Fit) -> np.ndarray:
        """The crops, stacked."""
        return warp(
            frame.image, frame.camera.project(self.framer.frame(fit.points, fit.head.rotation)), 1, *self._size_px
        )


class CloseUps:
    def __init__(self, model: spec.CloseUpModel, shape: ShapeModel) -> None:
        self._model = model
        self._cropper = Cropper(model.features, shape, (model.size_px, model.size_px), model.px_per_m)

    def sharpen(self, frame: Frame, fit: Fit, precision: np.ndarray) -> None:
        """Change the fit's points and confidences in place."""
        model, (unused, used), sellion = self._model, spec.FACING, fit.head.translation
        facing = -sellion.dot(fit.head.rotation[:, 0]) / math.hypot(*sellion.tolist())
        say = SAY * min(max((facing - unused) / (used - unused), 0), 1) ** 2
        if not (say or model.always_judges):
            return
        (rows,) = model.network(self._cropper.cut(frame, fit))
        seen, step = rows.reshape(2 * len(model.features), -1), rows.shape[1]
        columns = 0, step, 3 if step > 3 else -1, step
        self._cropper.framer.blend(seen, columns, fit.points, precision, fit.confidence, say, model.always_judges)
