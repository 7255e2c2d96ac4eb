"""The tracks, and their life: who gets an id, a place among `max_faces` and the primary role, and who is forgotten."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import count, product

from face_tracker_ros.config import MAX_FACES, Config
from face_tracker_ros.tracking.fitting.appearance import Appearance
from face_tracker_ros.tracking.fitting.observation import Observation
from face_tracker_ros.tracking.tracks.association import could_be, pasts_after
from face_tracker_ros.tracking.tracks.track import Track, TrackState

DOUBT_S = 0.5
"""How long a new face waits for an id while it might be somebody who is lost."""
SETTLE_S, SEAT_M = (1.0, 3.0), 0.2
"""Whoever stays so long so near to a missing person's place has replaced them. A look-alike waits longer."""
MAX_TRACKS = 3 * MAX_FACES


class Roster:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.tracks: list[Track] = []
        """Those with an id, from the oldest to the newest."""
        self.tentative: list[Track] = []
        self._ids = count(1)

    def clear(self) -> None:
        self.tracks, self.tentative = [], []

    def expire(self, time_s: float, step_s: float) -> list[Track]:
        """Forget, and return, whoever has not been seen for `memory_s`. Those of the last frame get one more."""
        limit_s = max(self.config.memory_s, step_s) + 1e-6
        gone = [track for track in self.tracks if time_s - track.seen_s > limit_s] + self.tracks[MAX_TRACKS:]
        if gone:
            self.tracks = [track for track in self.tracks if track not in gone]
        return gone

    def wanted(self, followed: Mapping[Track, Observation]) -> int:
        """How many more faces are worth a search. Somebody who is missing outranks those who came after them."""
        ranked = [track for track in self.tracks if track.sure][: self.config.max_faces]
        sure = sum(track.sure or seen.sure for track, seen in followed.items() if track.id)
        return max(self.config.max_faces - sure, sum(track not in followed for track in ranked))

    def admit(
        self,
        matched: Mapping[Track, Observation],
        strangers: Sequence[tuple[Observation, Track | None]],
        appearance: Callable[[], Appearance],
        time_s: float,
    ) -> dict[Track, Observation]:
        """Everybody who is seen. Each track's state says whether they are reported.

        `strangers` are the observations of nobody with an id, each with the tentative track that it continues.
        """
        strangers = sorted(strangers, key=lambda pair: (not pair[0].sure, math.hypot(*pair[0].centre)))
        missing = [track for track in self.tracks if track not in matched]
        # Nobody is in two places.
        possible = [track for track in self.tracks if not (track in matched and matched[track].sure)]
        unknown = {
            track or Track(seen, appearance(), time_s): seen for seen, track in strangers[: self.config.max_faces]
        }
        for track, observation in unknown.items():
            track.pasts = pasts_after(observation, possible)
        seen = {**matched, **unknown}
        ready = [
            track
            for track, observation in unknown.items()
            if time_s - track.born_s >= DOUBT_S
            or not any(other.sure and could_be(other, observation) for other in missing)
        ]
        for (track, observation), other in product(unknown.items(), missing):
            settled = time_s - track.born_s >= SETTLE_S[could_be(other, observation)]
            if settled and math.dist(other.head.centre, observation.centre) < SEAT_M:
                other.seen_s = -math.inf
        holding = [track for track in missing if track.holds(time_s, self.config.hold_s)]
        claims = [track for track in self.tracks if track in matched or track in holding] + ready
        # A face that may be no face gives way to one that surely is. Otherwise the oldest comes first.
        claims.sort(key=lambda track: (not (track.sure or seen[track].sure), track.state is TrackState.TENTATIVE))
        placed = claims[: self.config.max_faces]
        for track in ready:
            if track in placed:
                track.id, track.named_s = next(self._ids), time_s
                self.tracks.append(track)
        for track in self.tracks:
            track.state = TrackState.CONFIRMED if track in placed and track in seen else TrackState.LOST
        self.tentative = [track for track in unknown if not track.id]
        return seen

    def primary(self, time_s: float) -> Track | None:
        """The oldest track. While it is missing, a newcomer may stand in, but nobody who was seen beside it."""
        seniors, hold_s = list[Track](), self.config.hold_s
        for track in self.tracks:
            if track.state is TrackState.CONFIRMED:
                free = all(other.seen_s < track.named_s and not other.holds(time_s, hold_s) for other in seniors)
                return track if free else None
            seniors += [track] * track.sure
        return None
