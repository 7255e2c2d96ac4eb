"""A closer look at each eye and each half of the mouth, which sharpens the patches' targets there."""

import numpy as np

from face_tracker_ros.model import closeups as spec
from face_tracker_ros.model.shape import SEARCHED, ShapeModel
from face_tracker_ros.tracking.fitting.learned._closeups import Framer
from face_tracker_ros.tracking.fitting.patch_search import Targets
from face_tracker_ros.tracking.geometry._resample import warp

SAY = 1.5
"""How much a close-up's precision counts beside a patch's. Chosen on held-out photographs."""


class CloseUps:
    def __init__(self, model: spec.CloseUpModel, shape: ShapeModel) -> None:
        sides = np.arange(SEARCHED), shape.mirror
        rows = [point for feature in model.features for point in feature.points]
        anchors = [side[feature.anchors] for feature in model.features for side in sides]
        points = [
            np.where(np.isin(rows, feature.points), side[rows], -1)
            for feature in model.features
            for side in sides
        ]
        self._network, self._framer = model.network, Framer(anchors, points, SEARCHED, spec.SIZE_PX)

    def sharpen(self, crop: np.ndarray, targets: Targets, across: complex, facing: float) -> None:
        """Move the targets in place. `across` is a metre across the upright head, in pixels of the head's crop."""
        unused, used = spec.FACING
        if facing > unused:
            corners = self._framer.frame(targets.points, across.real / spec.PX_PER_M, across.imag / spec.PX_PER_M)
            (seen,) = self._network(warp(crop, corners, 1, spec.SIZE_PX, 1))
            self._framer.blend(seen, *targets, SAY * min((facing - unused) / (used - unused), 1) ** 2)
