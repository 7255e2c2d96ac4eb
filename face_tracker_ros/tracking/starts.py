"""The 3D patch search and the template tracker, each giving a `Sighting`."""

from collections.abc import Iterable

import numpy as np

from face_tracker_ros.config import Config
from face_tracker_ros.tracking.detection.detectors import box_of
from face_tracker_ros.tracking.fitting.patch_search import Patches, fit_head
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.geometry.mounting import quarter_turns, turned
from face_tracker_ros.tracking.geometry.spots import Spot, locate, moved
from face_tracker_ros.tracking.methods import Person
from face_tracker_ros.tracking.tracks.track import Sighting, Track


def start_3d(patches: Patches, frame: Frame, head: Head, distances: Iterable[float]) -> Sighting | None:
    """The best fresh fit from these multiples of the head's distance."""
    starts = (head._replace(translation=head.translation * distance) for distance in distances)
    fits = (fit_head(patches, frame.image, frame.camera, start, fresh=True) for start in starts)
    fit = max(filter(None, fits), key=lambda fit: fit.quality, default=None)
    return Sighting.of(fit.head, fit) if fit else None


def follow_3d(track: Track, frame: Frame) -> Sighting | None:
    patches = track.person.patches
    fit = patches and fit_head(patches, frame.image, frame.camera, track.predicted(frame), fresh=False)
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
