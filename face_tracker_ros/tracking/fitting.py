"""The 3D patch search and the template tracker, each giving a `Sighting`."""

import numpy as np

from face_tracker_ros.config import Config
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.head import Head
from face_tracker_ros.tracking.methods import Person
from face_tracker_ros.tracking.mounting import quarter_turns, turned
from face_tracker_ros.tracking.patch_search import fit_head
from face_tracker_ros.tracking.placement import Spot, locate, moved
from face_tracker_ros.tracking.proposers import box_of
from face_tracker_ros.tracking.track import Sighting, Track


def fit_3d(person: Person, frame: Frame, start: Head, fresh: bool) -> Sighting | None:
    fit = person.patches and fit_head(person.patches, frame.image, frame.camera, start, fresh)
    return Sighting.of(fit.head, fit) if fit else None


def start_2d(person: Person, frame: Frame, head: Head, config: Config) -> Sighting | None:
    """The template tracker's own start, which needs the face upright."""
    turns = quarter_turns(config)
    upright = np.ascontiguousarray(np.rot90(frame.image, turns))
    spot, _ = locate(frame.camera, head)
    box = box_of(Spot(turned(spot.centre, turns, frame.image.shape), spot.across))
    fit = person.templates and person.templates.start(upright, box)
    if not fit:
        return None
    points = turned(fit.landmarks[:, 0] + 1j * fit.landmarks[:, 1], -turns, upright.shape)
    return Sighting.of(head, fit._replace(landmarks=np.column_stack((points.real, points.imag))))


def follow_2d(track: Track, frame: Frame) -> Sighting | None:
    fit = track.person.templates and track.person.templates.follow(frame.image, track.landmarks)
    return Sighting.of(moved(frame.camera, track.head, track.landmarks, fit.landmarks), fit) if fit else None
