"""One person, followed from frame to frame."""

import math
from enum import Enum

import numpy as np

from face_tracker_ros.tracking.features.eye_memory import EyeMemory
from face_tracker_ros.tracking.features.eyes import Eyes
from face_tracker_ros.tracking.fitting.appearance import Appearance
from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.fitting.observation import Observation
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.geometry.spots import carried
from face_tracker_ros.tracking.tracks._filters import GazeFilter, PoseFilter
from face_tracker_ros.tracking.tracks.association import Past, by_looks
from face_tracker_ros.tracking.tracks.looks import Gallery
from face_tracker_ros.tracking.tracks.motion import Motion, Place

ANYWHERE = 1.0
"""The variance of each coordinate of a head that could be anywhere."""


class TrackState(Enum):
    TENTATIVE = "tentative"
    """Followed, but it has no id yet: there is no room for it, or it may be somebody who is lost."""
    CONFIRMED = "confirmed"
    """It has an id, and was reported in the last frame."""
    LOST = "lost"


class Track:
    def __init__(self, seen: Observation, appearance: Appearance, time_s: float) -> None:
        self.id, self.state = 0, TrackState.TENTATIVE
        self.pasts: dict[int, Past] = {}
        """While it is tentative: whose id it may yet get, and the evidence for each."""
        self.born_s = self.named_s = self.seen_s = time_s
        self.fitted_s = self.looked_s = -math.inf
        """When it last had a 3D fit, and when its looks were last taken."""
        self.sure = False
        """Whether any of its fits was certainly of a face."""
        self._jumped = False
        self.head, self.landmarks = seen.head, np.empty((0, 2))
        self.motion, self.gallery, self.appearance = Motion(seen.place), Gallery(), appearance
        self.pose_filter, self.gaze_filter, self.eye_memory = PoseFilter(), GazeFilter(), EyeMemory()

    @property
    def predicted(self) -> Head:
        rotation, translation, shape = self.head
        (x, y, z), (a, b, c), (u, v, w) = translation.tolist(), self.motion.centre, self.head.centre
        return Head(rotation, np.array((x + a - u, y + b - v, z + c - w)), shape)

    def holds(self, time_s: float, hold_s: float) -> bool:
        """Whether it keeps its place from others while it is missing. After a jump, nobody need still be there."""
        return self.sure and not self._jumped and time_s - self.seen_s < hold_s

    def restart(self, frame: Frame, appearance: Appearance) -> None:
        """After a jump, only the id and the looks go on. If time ran backwards, the place proves nothing either."""
        self.appearance, self.pose_filter, self.gaze_filter = appearance, PoseFilter(), GazeFilter()
        self.eye_memory = EyeMemory()
        self.fitted_s, self.looked_s, self._jumped = -math.inf, -math.inf, True
        if frame.camera != frame.last_camera:
            self.head = carried(self.head, frame.last_camera, frame.camera)
            self.landmarks = self.landmarks * (frame.camera.width / frame.last_camera.width)
            self.motion = Motion(Place.of(self.head.centre, 1e-3, 1e-2))
        if frame.rewound:
            self.motion = Motion(
                Place.of(self.motion.centre)._replace(bearing_variance=ANYWHERE, distance_variance=ANYWHERE)
            )

    def learn(self, frame: Frame, seen: Observation, landmarks: np.ndarray) -> None:
        """Take in an observation that was accepted as this person."""
        if self.born_s < frame.time_s:
            self.motion.update(seen.place)
        self.head, self.landmarks, self.seen_s, self._jumped = seen.head, landmarks, frame.time_s, False
        if seen.looks:
            self.looked_s = frame.time_s
            if by_looks(self, seen) >= 0 and (seen.sure or not self.sure):
                self.gallery.learn(seen.looks)
        self.sure |= seen.sure
        if isinstance(seen.fit, Fit):
            self.fitted_s = frame.time_s
            self.appearance.learn(frame, seen.fit, landmarks, seen.sure)

    def steadied(self, fit: Fit, eyes: Eyes, time_s: float) -> Head:
        """The pose is new arrays. The gaze is steadied in place."""
        if eyes.gaze:
            self.gaze_filter.update(eyes.gaze.direction, math.radians(eyes.gaze.error_deg), time_s)
        rotation, translation = fit.head.rotation.copy(), fit.head.translation.copy()
        self.pose_filter.update(rotation, translation, fit.covariance, time_s)
        return Head(rotation, translation, fit.head.shape)
