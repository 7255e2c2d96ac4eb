"""One person, followed from frame to frame."""

import math
from typing import NamedTuple

import numpy as np

from face_tracker_ros.tracking.face import Face, Pose, State
from face_tracker_ros.tracking.fitting.patch_search import Fit
from face_tracker_ros.tracking.fitting.templates import TemplateFit
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.geometry.spots import Point, centre_of
from face_tracker_ros.tracking.methods import Person
from face_tracker_ros.tracking.ranging import Range
from face_tracker_ros.tracking.tracks.pose_filter import PoseFilter

CONVINCING_QUALITY = 0.6
VELOCITY_S = 0.15
"""The time over which velocity is averaged."""
COAST_S = 1.0
"""How long a hidden head is expected to keep moving."""
MIN_LEAD_M = 0.008
"""A smaller expected step is ignored: the fit covers it anyway, and a still head must not be fed its own noise."""
RETRY_S = 0.4
"""How long the fallback keeps trying after it has missed."""
BANK_PERIOD_S = (0.2, 1.0)
"""Templates are banked no oftener than the first, and wait for the second unless the head has turned."""
BANK_TURN = 0.15
BANK_QUALITY = 0.5


class Sighting(NamedTuple):
    """A face in this frame. After a template fit, the head is only a guess from which to start a 3D one."""

    head: Head
    centre: Point
    fit: Fit | TemplateFit

    @classmethod
    def of(cls, head: Head, fit: Fit | TemplateFit) -> "Sighting":
        return cls(head, centre_of(head), fit)


class Track:
    """`sighting` belongs to the frame in hand. All else describes earlier frames, until `commit`."""

    def __init__(self, face_id: int, person: Person, sighting: Sighting, frame: Frame) -> None:
        self.id = face_id
        self.born_s = frame.time_s
        self.best_quality = sighting.fit.quality
        self.head, self.centre = sighting.head, sighting.centre
        self.home = sighting.head
        """The last convincing fit. Those just before a loss often stray, and people come back to their seats."""
        self.restart(person)
        self.sighting: Sighting | None = sighting

    def restart(self, person: Person) -> None:
        """Forget everything but the id and the place."""
        self.person = person
        self.state = State.SEARCHING
        self.sighting = None
        self.landmarks = np.empty((0, 2))
        self.seen_s = self.fitted_s = self._banked_s = -math.inf
        self._velocity: Point = (0.0, 0.0, 0.0)
        self._has_templates = False
        self._banked_direction = [0.0, 0.0, 0.0]
        self._filter = PoseFilter()
        self._range = Range()

    def admits(self, sighting: Sighting, frame: Frame) -> bool:
        """Whether this person can be at the sighting's distance."""
        fit = sighting.fit
        return not isinstance(fit, Fit) or self._range.admits(math.hypot(*sighting.centre), fit, frame)

    def may_fall_back(self, frame: Frame, limit_s: float) -> bool:
        """Only on this person's own templates: general ones stick to the background."""
        recent = frame.time_s - self.seen_s < RETRY_S + frame.step_s
        return self._has_templates and recent and frame.time_s - self.fitted_s <= limit_s

    def expected(self, frame: Frame) -> Point:
        """Where the centre is now, if it has kept its velocity."""
        (x, y, z), (u, v, w) = self.centre, self._velocity
        elapsed_s = min(frame.time_s - self.seen_s, COAST_S)
        return x + u * elapsed_s, y + v * elapsed_s, z + w * elapsed_s

    def predicted(self, frame: Frame) -> Head:
        expected = self.expected(frame)
        if math.dist(expected, self.centre) < MIN_LEAD_M:
            return self.head
        return self.head._replace(translation=self.head.translation + np.subtract(expected, self.centre))

    def commit(self, frame: Frame, primary: bool, ahead_from_camera: np.ndarray | None) -> Face | None:
        """Take in this frame's sighting, and return what is reported of it."""
        sighting, self.sighting = self.sighting, None
        if sighting is None:
            self.state = State.SEARCHING
            return None
        self._move(self._ranged(sighting, frame), frame.time_s)
        fit = sighting.fit
        if isinstance(fit, TemplateFit):
            self.state, self.landmarks = State.FALLBACK, fit.landmarks
            return Face(self.id, primary, self.state, fit.landmarks.copy(), fit.confidence, fit.quality)
        if self.state is not State.TRACKING:
            self._filter = PoseFilter()
        if fit.quality >= CONVINCING_QUALITY:
            self.home = fit.head
        self.best_quality = max(self.best_quality, fit.quality)
        fit = self._filter.update(fit, frame.time_s)
        self.state, self.fitted_s, self.landmarks = State.TRACKING, frame.time_s, frame.camera.project(fit.points)
        self._bank(frame, fit)
        # Copies, because the caller may write to what it is given.
        pose = Pose(fit.head.rotation.copy(), fit.head.translation.copy(), fit.covariance, ahead_from_camera)
        return Face(self.id, primary, self.state, self.landmarks.copy(), fit.confidence, fit.quality, pose, fit.points)

    def _ranged(self, sighting: Sighting, frame: Frame) -> Sighting:
        """The sighting at the distance that is believed, where the next fit starts."""
        (head, centre, fit), patches = sighting, self.person.patches
        if not (isinstance(fit, Fit) and patches and patches.sees_cover):
            return sighting
        distance_m = math.hypot(*centre)
        excess = self._range.update(distance_m, fit, frame) / distance_m - 1
        if abs(excess) < 1e-9:
            return sighting
        return Sighting.of(head._replace(translation=head.translation + np.multiply(centre, excess)), fit)

    def _bank(self, frame: Frame, fit: Fit) -> None:
        elapsed_s, (soonest_s, latest_s) = frame.time_s - self._banked_s, BANK_PERIOD_S
        if elapsed_s >= soonest_s and fit.quality >= BANK_QUALITY and self.person.templates:
            direction = fit.head.rotation[2].tolist()
            if elapsed_s >= latest_s or math.dist(direction, self._banked_direction) > BANK_TURN:
                self._has_templates = self.person.templates.remember(frame.image, self.landmarks, fit.confidence)
                self._banked_s, self._banked_direction = frame.time_s, direction

    def _move(self, sighting: Sighting, time_s: float) -> None:
        """The velocity leaves out the part along the line of sight, which is mostly the distance's noise."""
        (x, y, z), (a, b, c), (u, v, w) = sighting.centre, self.centre, self._velocity
        elapsed_s = time_s - self.seen_s
        if elapsed_s < COAST_S:
            scale = math.hypot(x, y, z) / math.hypot(a, b, c)
            gain, keep = 1 / (VELOCITY_S + elapsed_s), VELOCITY_S / (VELOCITY_S + elapsed_s)
            self._velocity = (
                u * keep + (x - a * scale) * gain,
                v * keep + (y - b * scale) * gain,
                w * keep + (z - c * scale) * gain,
            )
        else:
            self._velocity = (0.0, 0.0, 0.0)
        self.head, self.centre, self.seen_s = sighting.head, sighting.centre, time_s
