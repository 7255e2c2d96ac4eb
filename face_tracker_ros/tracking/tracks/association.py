"""Which observation belongs to which track: one assignment, by place and by looks."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from face_tracker_ros.tracking.tracks._assignment import best_pairs
from face_tracker_ros.tracking.tracks.looks import Gallery, Looks
from face_tracker_ros.tracking.tracks.motion import LOG_RATIO_AFTER_GAP, Motion, Place

LEAST_LOG_RATIO = 1.5
"""A wrong id is worse than a new one, so the same person must be this much likelier than somebody else."""


class Known(Protocol):
    id: int
    motion: Motion
    gallery: Gallery


class Seen(Protocol):
    @property
    def place(self) -> Place: ...
    @property
    def looks(self) -> Looks | None: ...
    @property
    def first_places(self) -> Mapping[int, float] | None:
        """For a face that is already followed without an id: by id, the log ratio of its place when it appeared.

        Where it goes afterwards is no evidence, or a passer-by would become whoever they step in front of.
        """


def surplus(track: Known, seen: Seen) -> float:
    """Positive if the evidence that they are one person is enough."""
    if not track.gallery:  # The paper configurations have no looks to wait for, so a likely place must do.
        return track.motion.log_ratio(seen.place) + LEAST_LOG_RATIO / 2
    first = seen.first_places if track.id else None
    by_place = track.motion.log_ratio(seen.place) if first is None else first.get(track.id, -math.inf)
    return by_place + track.gallery.log_ratio(seen.looks) - LEAST_LOG_RATIO


def first_places(tracks: Iterable[Known], seen: Seen) -> dict[int, float]:
    return {track.id: min(track.motion.log_ratio(seen.place), LOG_RATIO_AFTER_GAP) for track in tracks}


def associate(tracks: Sequence[Known], observations: Sequence[Seen]) -> dict[int, int]:
    """From the index of each observation that is somebody known to that of their track."""
    if not (tracks and observations):
        return {}
    return best_pairs([[surplus(track, seen) for track in tracks] for seen in observations])


def could_be(track: Known, seen: Seen) -> bool:
    """Whether a better look might yet show them to be one person."""
    return seen.looks is not None and track.gallery.log_ratio(seen.looks) > -2 * LEAST_LOG_RATIO
