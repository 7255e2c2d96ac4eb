"""The three ways to fit a face, behind one interface. Nothing outside this file asks which one is in use."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from face_tracker_ros.config import Config
from face_tracker_ros.files import expanded
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.blends import load_blends
from face_tracker_ros.model.closeups import load_closeups
from face_tracker_ros.model.network import load_looks
from face_tracker_ros.model.shape import INNER
from face_tracker_ros.tracking.blindness import is_black
from face_tracker_ros.tracking.detection.detectors import CascadeDetector, Detector, NetworkDetector, box_of
from face_tracker_ros.tracking.features.closeups import CloseUps
from face_tracker_ros.tracking.features.eye_memory import EyeMemory
from face_tracker_ros.tracking.features.eyes import EyeReader, Eyes
from face_tracker_ros.tracking.features.openness import GREY_LIPS, LEARNED_LIPS, eye_openness, mouth_openness
from face_tracker_ros.tracking.fitting.appearance import Appearance
from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.fitting.grey import START_DISTANCES, GreyPatches
from face_tracker_ros.tracking.fitting.learned import LearnedPatches, quality
from face_tracker_ros.tracking.fitting.learned.shape_prior import ShapePrior
from face_tracker_ros.tracking.fitting.observation import Observation
from face_tracker_ros.tracking.fitting.templates import TemplateTracker
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.geometry.mounting import turned
from face_tracker_ros.tracking.geometry.spots import Spot, locate, moved
from face_tracker_ros.tracking.tracks.looks import Looks
from face_tracker_ros.tracking.tracks.motion import COAST_S

FRESH_FEATURES = 6
"""After a loss, the templates must match this many features of the face itself. An outline could be anything's."""


class Method:
    """No call learns anything about a person."""

    detectors: Sequence[Detector]
    """In the order in which they search. The last also looks round a lost face's place."""
    blends: np.ndarray
    """From a 3D fit's expression to blend shapes."""
    refit_s = 0.0
    """For how long after a loss a fit from the predicted place is still tried."""

    def __init__(self, folder: Path, config: Config, detectors: Sequence[Detector]) -> None:
        self.detectors, self.blends = detectors, load_blends(folder)
        self._templates = TemplateTracker(folder, config.template_method) if config.fallback else None

    def appearance(self) -> Appearance:
        """That of somebody unknown."""
        return Appearance(self._templates and self._templates.for_person())

    def start(self, frame: Frame, head: Head, turns: int) -> Observation | None:
        """Fit from a detector's proposal. `turns` of `np.rot90` set the image upright."""
        raise NotImplementedError

    def follow(
        self, frame: Frame, head: Head, landmarks: np.ndarray, known: Appearance, fresh: bool
    ) -> Observation | None:
        """Fit from a track's predicted head, or from its last landmarks. A `fresh` start must convince anew."""
        raise NotImplementedError

    def fall_back(
        self, frame: Frame, head: Head, landmarks: np.ndarray, known: Appearance, fresh: bool
    ) -> Observation | None:
        """Only on this person's own templates: general ones stick to the background."""
        if known.templates is None or not known.templates.knows_the_person:
            return None
        seen = _follow_templates(frame, head, landmarks, known.templates)
        return None if seen and fresh and seen.fit.confidence[INNER].sum() < FRESH_FEATURES else seen

    def looks(self, frame: Frame, seen: Observation) -> Looks | None:
        return None

    def sharpen(self, frame: Frame, fit: Fit) -> None:
        """Improve an accepted fit's points in place."""

    def read_eyes(self, frame: Frame, fit: Fit, memory: EyeMemory) -> Eyes:
        """Of an accepted fit. Their points may be sharpened in place."""
        return Eyes(openness=eye_openness(fit.points, fit.confidence))

    def read_mouth(self, fit: Fit) -> float | None:
        return mouth_openness(fit.points, fit.confidence, GREY_LIPS)


class LearnedMethod(Method):
    refit_s = COAST_S

    def __init__(self, folder: Path, config: Config) -> None:
        super().__init__(folder, config, [CascadeDetector(folder, thorough=False), NetworkDetector(folder)])
        self._patches, self._anybody = LearnedPatches(folder), ShapePrior()
        closeups, self._looks = load_closeups(folder), load_looks(folder)
        self._closeups = closeups and CloseUps(closeups, self._patches.shape)
        self._eyes = EyeReader(folder, self._patches.shape)

    def appearance(self) -> Appearance:
        return Appearance(self._templates and self._templates.for_person(), self._patches.shape.normals)

    def start(self, frame: Frame, head: Head, turns: int) -> Observation | None:
        return _observed(self._patches.fit(frame.image, frame.camera, head, self._anybody, fresh=True))

    def follow(
        self, frame: Frame, head: Head, landmarks: np.ndarray, known: Appearance, fresh: bool
    ) -> Observation | None:
        def fit_anew(start: Head, crop: np.ndarray | None) -> Fit | None:
            return self._patches.fit(frame.image, frame.camera, start, known.shape, fresh, known.view, crop)

        return _observed(
            known.keyframe.follow(frame, head, fit_anew) if known.keyframe and not fresh else fit_anew(head, None)
        )

    def looks(self, frame: Frame, seen: Observation) -> Looks | None:
        return Looks.of(seen.fit, frame.image, self._looks) if isinstance(seen.fit, Fit) else None

    def sharpen(self, frame: Frame, fit: Fit) -> None:
        if self._closeups and fit.evidence and not fit.evidence.carried:
            self._closeups.sharpen(frame, fit, fit.evidence.precision)

    def read_eyes(self, frame: Frame, fit: Fit, memory: EyeMemory) -> Eyes:
        assert fit.evidence
        return self._eyes.read(frame, fit, fit.evidence.precision, memory)

    def read_mouth(self, fit: Fit) -> float | None:
        return mouth_openness(fit.points, fit.confidence, LEARNED_LIPS)


class GreyMethod(Method):
    """Once lost, grey patches would settle on whatever is there now, so they wait for a detector."""

    def __init__(self, folder: Path, config: Config) -> None:
        super().__init__(folder, config, [CascadeDetector(folder, thorough=True)])
        self._patches = GreyPatches(folder)

    def start(self, frame: Frame, head: Head, turns: int) -> Observation | None:
        starts = (head._replace(translation=head.translation * distance) for distance in START_DISTANCES)
        fits = (self._patches.fit(frame.image, frame.camera, start, fresh=True) for start in starts)
        fit = max(filter(None, fits), key=lambda fit: fit.quality, default=None)
        return fit and Observation.of_fit(fit)

    def follow(
        self, frame: Frame, head: Head, landmarks: np.ndarray, known: Appearance, fresh: bool
    ) -> Observation | None:
        if fresh:
            return self.start(frame, head, 0)
        fit = self._patches.fit(frame.image, frame.camera, head, fresh=False)
        return fit and Observation.of_fit(fit, convincing=False)


class TemplateMethod(Method):
    """The Template Selection Tracker alone, on its general templates."""

    _templates: TemplateTracker

    def __init__(self, folder: Path, config: Config) -> None:
        self.detectors = [CascadeDetector(folder, thorough=True)]
        self._templates = TemplateTracker(folder, config.template_method, alone=True)

    def start(self, frame: Frame, head: Head, turns: int) -> Observation | None:
        upright = np.ascontiguousarray(np.rot90(frame.image, turns))
        spot, _ = locate(frame.camera, head)
        box = box_of(Spot(turned(spot.centre, turns, frame.image.shape), spot.across))
        fit = self._templates.for_person().start(upright, box)
        if fit is None:
            return None
        points = turned(fit.landmarks[:, 0] + 1j * fit.landmarks[:, 1], -turns, upright.shape)
        return Observation.of_templates(fit._replace(landmarks=np.column_stack((points.real, points.imag))), head, True)

    def follow(
        self, frame: Frame, head: Head, landmarks: np.ndarray, known: Appearance, fresh: bool
    ) -> Observation | None:
        return _follow_templates(frame, head, landmarks, known.templates or self._templates)


def load_method(config: Config) -> Method:
    kind = {"learned": LearnedMethod, "grey": GreyMethod, "none": TemplateMethod}[config.patches]
    return kind(expanded(config.model) if config.model else SHIPPED, config)


def same_method(a: Config, b: Config) -> bool:
    return all(getattr(a, name) == getattr(b, name) for name in ("model", "patches", "fallback", "template_method"))


def _observed(fit: Fit | None) -> Observation | None:
    if not (fit and fit.evidence):
        return None
    sure = fit.quality >= quality.SURE and not is_black(fit.evidence.crop)
    return Observation.of_fit(fit, fit.evidence.convincing, sure)


def _follow_templates(
    frame: Frame, head: Head, landmarks: np.ndarray, templates: TemplateTracker
) -> Observation | None:
    fit = templates.follow(frame.image, landmarks)
    return fit and Observation.of_templates(fit, moved(frame.camera, head, landmarks, fit.landmarks), False)
