"""Which observation belongs to which track: one assignment, by place and by looks."""

from collections.abc import Sequence
from typing import Protocol

from face_tracker_ros.tracking.tracks._assignment import best_pairs
from face_tracker_ros.tracking.tracks.looks import Gallery, Looks
from face_tracker_ros.tracking.tracks.motion import Motion, Place

LEAST_LOG_RATIO = 1.5
"""A wrong id is worse than a new one, so the same person must be this much likelier than somebody else."""


class Known(Protocol):
    motion: Motion
    gallery: Gallery


class Seen(Protocol):
    @property
    def place(self) -> Place: ...
    @property
    def looks(self) -> Looks | None: ...


def surplus(track: Known, seen: Seen) -> float:
    """Positive if the evidence that they are one person is enough."""
    return track.motion.log_ratio(seen.place) + track.gallery.log_ratio(seen.looks) - LEAST_LOG_RATIO


def associate(tracks: Sequence[Known], observations: Sequence[Seen]) -> dict[int, int]:
    """From the index of each observation that is somebody known to that of their track."""
    if not (tracks and observations):
        return {}
    return best_pairs([[surplus(track, seen) for track in tracks] for seen in observations])


def could_be(track: Known, seen: Seen) -> bool:
    """Whether a better look might yet show them to be one person."""
    return seen.looks is not None and track.gallery.log_ratio(seen.looks) > -LEAST_LOG_RATIO
