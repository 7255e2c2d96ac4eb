"""When and where to look for faces. It goes by the frames' stamps alone, so every run gives the same result."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from face_tracker_ros.config import Config
from face_tracker_ros.model.shape import MODES
from face_tracker_ros.tracking.detection.detectors import around
from face_tracker_ros.tracking.detection.scans import Plan, Scan
from face_tracker_ros.tracking.face import State
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.head import FRONTAL, Head
from face_tracker_ros.tracking.geometry.mounting import quarter_turns, turn
from face_tracker_ros.tracking.geometry.spots import centre_of, locate, place
from face_tracker_ros.tracking.methods import Methods
from face_tracker_ros.tracking.people import People
from face_tracker_ros.tracking.tracks.track import Track

FULL_SEARCH_GAP_S = 1.0
ALERT_S = 30.0
"""For this long after a face went missing, the network's sweep hurries."""
EAGER_S = 0.5
"""For this long, a missing face's place is searched on every frame. After that, once in `REVISIT_S`."""
REVISIT_S = 0.1
SPARE_PROPOSALS = 2
"""How many more than `max_faces` of one scan's proposals are fitted."""
FITS_PER_S = 36
"""Of the sweeps' proposals. The rest wait their turn, so that no frame is slow."""


class Proposal(NamedTuple):
    head: Head
    track: Track | None = None
    """Whose last pose this is, if no detector proposed it."""


class Search:
    def __init__(self, methods: Methods, config: Config) -> None:
        self._methods = methods
        self._config = config
        self._turns = quarter_turns(config)
        self._rotation = FRONTAL @ turn(1, config.start_pitch_deg)
        self._per_scan = config.max_faces + SPARE_PROPOSALS
        self._waiting: deque[Head] = deque(maxlen=4 * self._per_scan)
        self._plan: Plan | None = None
        self._searched_s = self._missed_s = -math.inf
        self.was_full = False

    def proposals(self, frame: Frame, people: People) -> Iterator[Proposal]:
        """Heads to start a fit from, for as long as `people` wants more: first where faces were, then elsewhere."""
        if frame.jumped or self._plan is None:
            self._plan = Plan(self._methods, self._config, frame.camera)
            self._searched_s = self._missed_s = -math.inf
            self._waiting.clear()
        self.was_full = False
        for track in people.missing():
            yield from self._where_it_was(track, frame, people)
        if not people.wants_more():
            self._waiting.clear()
            return
        rested = frame.time_s - self._searched_s >= FULL_SEARCH_GAP_S
        self.was_full = frame.jumped or (rested and any(map(self._just_lost, people.missing())))
        held = sum(track.state is State.FALLBACK for track in people.missing())
        if not self.was_full and people.wants_more(besides=held):
            yield from self._swept(self._plan, frame, people)
            # A sweep meets faces in any order, so it may have passed over a larger one.
            self.was_full = rested and people.has_newcomer() and self._methods.network is not None
        if self.was_full:
            self._searched_s = -math.inf if frame.jumped else frame.time_s
            yield from self._everywhere(self._plan, frame, people)

    def _where_it_was(self, track: Track, frame: Frame, people: People) -> Iterator[Proposal]:
        self._missed_s = frame.time_s
        absent_s = 0.0 if frame.jumped else frame.time_s - track.seen_s
        if track.sighting or (absent_s > EAGER_S and absent_s % REVISIT_S >= frame.step_s):
            return
        if absent_s <= EAGER_S and self._refits(track, frame) and people.wants(track.centre, frame):
            yield Proposal(track.head, track)
        if not track.sighting:
            at_home = absent_s > EAGER_S and absent_s // REVISIT_S % 2
            spot, _ = locate(frame.camera, track.home if at_home else track.predicted(frame))
            nearby = Scan(self._methods.network or self._methods.cascade, around(spot, 1.5, frame.image.shape))
            yield from map(Proposal, self._scanned([nearby], frame, people, 1))

    def _swept(self, plan: Plan, frame: Frame, people: People) -> Iterator[Proposal]:
        due = plan.due(frame.step_s, hurry=frame.time_s - self._missed_s < ALERT_S)
        self._waiting += self._scanned(due, frame, people, self._per_scan)
        waiting = (self._waiting.popleft() for _ in range(len(self._waiting)))
        yield from islice(_wanted(waiting, frame, people), math.ceil(FITS_PER_S * frame.step_s))

    def _everywhere(self, plan: Plan, frame: Frame, people: People) -> Iterator[Proposal]:
        for _, octave in groupby(plan.scans, lambda scan: scan.area.face_px):
            yield from _wanted(self._scanned(octave, frame, people, self._per_scan), frame, people)
            if not people.wants_more():
                return

    def _scanned(self, scans: Iterable[Scan], frame: Frame, people: People, per_scan: int) -> list[Head]:
        """The likeliest wanted heads of each scan, the nearest first."""
        heads: list[Head] = []
        for proposer, area in scans:
            spots = proposer.propose(frame.image, area, self._turns)
            found = (place(frame.camera, spot, self._rotation, np.zeros(MODES)) for spot in spots)
            heads += (proposal.head for proposal in islice(_wanted(found, frame, people), per_scan))
        return sorted(heads, key=lambda head: math.hypot(*centre_of(head)))

    def _refits(self, track: Track, frame: Frame) -> bool:
        """Whether to start from the last pose. Once lost, grey patches would settle on whatever is there now."""
        if track.state is State.TRACKING or not track.person.patches:
            return False
        return frame.jumped or track.state is State.FALLBACK or self._methods.network is not None

    def _just_lost(self, track: Track) -> bool:
        return track.state is (State.TRACKING if track.person.patches else State.FALLBACK)


def _wanted(heads: Iterable[Head], frame: Frame, people: People) -> Iterator[Proposal]:
    """Lazily, because each fit changes what is still wanted."""
    return (Proposal(head) for head in heads if people.wants(centre_of(head), frame))
