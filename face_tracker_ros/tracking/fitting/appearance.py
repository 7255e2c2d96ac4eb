"""What fitting has learned of one person: their shape and their templates. It goes when their track ends."""

import math

import numpy as np

from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.fitting.learned.keyframe import Keyframe
from face_tracker_ros.tracking.fitting.learned.shape_prior import ShapePrior
from face_tracker_ros.tracking.fitting.templates import TemplateTracker
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.sides import VIEW_STEP
from face_tracker_ros.tracking.geometry.view import View

BANK_PERIOD_S = (0.2, 1.0)
"""Templates are banked no oftener than the first, and wait for the second unless the head has turned."""


class Appearance:
    def __init__(self, templates: TemplateTracker | None, normals: np.ndarray | None = None) -> None:
        """With the shape model's `normals`, it also keeps a keyframe."""
        self.shape, self.templates, self._normals = ShapePrior(), templates, normals
        self.keyframe: Keyframe | None = None
        self.view: View | None = None
        self._banked_direction = [0.0, 0.0, 0.0]
        self._banked_s = -math.inf

    def learn(self, frame: Frame, fit: Fit, landmarks: np.ndarray, sure: bool) -> None:
        """From a fit that was accepted as this person's."""
        if (evidence := fit.evidence) and evidence.carried:
            return
        direction = fit.head.rotation[2].tolist()
        self.keyframe = Keyframe(fit, self._normals, frame.time_s) if sure and self._normals is not None else None
        self.view = evidence.view if evidence else None
        if not sure:
            return
        if evidence:
            self.shape.learn((evidence.view.rotation[:, 2] @ fit.head.rotation).tolist(), evidence.shape)
        turned = math.dist(direction, self._banked_direction) > VIEW_STEP / 2
        if self.templates and frame.time_s - self._banked_s >= BANK_PERIOD_S[0 if turned else 1]:
            self.templates.remember(frame.image, landmarks, fit.confidence)
            self._banked_s, self._banked_direction = frame.time_s, direction
