"""The Template Selection Tracker (Cristinacce and Cootes), alone or as the 3D tracker's fallback."""

import copy
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_tracker_ros.model.shape import POINTS
from face_tracker_ros.model.templates import (
    FEATURES,
    PictorialModel,
    PlaneShape,
    TemplateBank,
    as_complex,
    as_pairs,
)
from face_tracker_ros.tracking.detection.viola_jones import ViolaJones
from face_tracker_ros.tracking.fitting.templates.person import PersonalTemplates
from face_tracker_ros.tracking.fitting.templates.pictorial import match_structures
from face_tracker_ros.tracking.fitting.templates.search import SURE_RESPONSE, Match, Selection, complete, converge
from face_tracker_ros.tracking.fitting.templates.selection import FixedTemplates, NearestTemplates
from face_tracker_ros.tracking.fitting.templates.similarity import Similarity

_START_ITERATIONS = 3
_FOLLOW_ITERATIONS = 2


class TemplateFit(NamedTuple):
    landmarks: np.ndarray
    confidence: np.ndarray
    """Rises with each feature's response. It is 0 for the landmarks that are only filled in from the shape."""
    quality: float


class _Models:
    """Shared by everyone tracked. The fallback needs only the shape, so the rest is read on first use.

    Where the method runs `alone`, all is read at once: a damaged file must stop the start, not the first face.
    """

    def __init__(self, folder: Path, alone: bool) -> None:
        self._folder = folder
        self.shape = PlaneShape.load(folder)
        if alone:
            _ = self.pictorial, self.eye_cascade, self.bank

    @cached_property
    def pictorial(self) -> PictorialModel:
        return PictorialModel.load(self._folder)

    @cached_property
    def eye_cascade(self) -> ViolaJones:
        return ViolaJones(self._folder, "eye")

    @cached_property
    def bank(self) -> TemplateBank:
        return TemplateBank.load(self._folder, self.shape)

    @cached_property
    def nearest(self) -> NearestTemplates:
        return NearestTemplates(self.shape, self.bank)

    @cached_property
    def fixed(self) -> FixedTemplates:
        return FixedTemplates(self.shape, self.bank)


class TemplateTracker:
    """Follows one face in grey or BGR images."""

    _retained: np.ndarray | None
    """The last frame's templates, with which the next search begins."""

    def __init__(self, model_folder: Path, method: str = "tst", alone: bool = False) -> None:
        self._models, self._method = _Models(model_folder, alone), method
        self._forget()

    def for_person(self) -> "TemplateTracker":
        """A tracker that shares the models, and knows nobody."""
        other = copy.copy(self)
        other._forget()
        return other

    def start(self, image: np.ndarray, box_xywh: np.ndarray) -> TemplateFit | None:
        """Fit the face in a frontal Viola-Jones box, if it holds one."""
        box, models = Similarity.of_box(box_xywh), self._models
        if not box.is_usable():
            return None
        starts = match_structures(image, box, models.pictorial, models.eye_cascade)
        matches = [converge(image, features, models.shape, models.nearest, _START_ITERATIONS) for features in starts]
        match = max(matches, key=lambda match: match.score)
        features = box.to_image(models.pictorial.structures[0].places) if self._method == "avg" else starts[0]
        return self._judge(self._as_configured(match, image, features), models.nearest)

    def remember(self, image: np.ndarray, landmarks: np.ndarray, confidence: np.ndarray) -> None:
        """Bank this person's templates from a sure fit. Once any are held, `follow` keeps to them."""
        self._person.add(image, as_complex(landmarks), confidence)
        self._retained = None

    @property
    def knows_the_person(self) -> bool:
        return bool(self._person)

    def follow(self, image: np.ndarray, landmarks: np.ndarray) -> TemplateFit | None:
        """Find the face again from its landmarks in the last frame. None means that it is lost."""
        points, models = as_complex(landmarks), self._models
        if not (
            np.isfinite(points).all() and Similarity.fitted(models.shape.mean[FEATURES], points[FEATURES]).is_usable()
        ):
            return None
        if not self._person and self._method in ("avg", "psm"):
            return None
        selection = self._person or models.nearest
        features = points[selection.tracked]
        if self._person and self._retained is None:
            self._retained = self._person.expected(features)
        match = converge(image, features, models.shape, selection, _FOLLOW_ITERATIONS, self._retained)
        return self._judge(match if self._person else self._as_configured(match, image, features), selection)

    def _forget(self) -> None:
        self._person = PersonalTemplates(self._models.shape)
        self._retained = None

    def _as_configured(self, match: Match, image: np.ndarray, features: np.ndarray) -> Match:
        """A baseline gives its own points, and leaves the judging to the full method: all report the same faces."""
        if self._method == "tst":
            return match
        if self._method == "fixed":
            landmarks = converge(image, features, self._models.shape, self._models.fixed, _START_ITERATIONS).landmarks
        else:
            landmarks = complete(features, self._models.shape)
        return match._replace(landmarks=landmarks)

    def _judge(self, match: Match, selection: Selection) -> TemplateFit | None:
        self._retained = match.templates if selection.accepts(match) else None
        if self._retained is None:
            return None
        confidence = np.zeros(POINTS)
        confidence[selection.tracked] = np.interp(match.responses, (selection.least_response, SURE_RESPONSE), (0, 1))
        return TemplateFit(as_pairs(match.landmarks), confidence, min(max(match.score, 0.0), 1.0))
