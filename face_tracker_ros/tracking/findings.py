"""All that a tracker has to tell after one frame, for those who write or publish it."""

from typing import NamedTuple

from face_tracker_ros.tracking.attention.events import Event
from face_tracker_ros.tracking.attention.monitor import Attention
from face_tracker_ros.tracking.face import Face
from face_tracker_ros.tracking.tracker import FaceTracker


class Findings(NamedTuple):
    faces: list[Face]
    absent: dict[int, Attention]
    ended: list[Event]
    ongoing: list[Event]

    @classmethod
    def of(cls, tracker: FaceTracker, faces: list[Face]) -> "Findings":
        return cls(faces, tracker.absent, tracker.events, tracker.ongoing_events)
