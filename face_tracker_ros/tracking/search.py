"""When and where to look for faces. It goes by the frames' stamps alone, so every run gives the same result."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.config import Config
from face_tracker_ros.model.shape import MODES
from face_tracker_ros.tracking.face import State
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.head import FRONTAL, Head
from face_tracker_ros.tracking.methods import Methods
from face_tracker_ros.tracking.mounting import quarter_turns, turn
from face_tracker_ros.tracking.people import People
from face_tracker_ros.tracking.placement import centre_of, locate, place
from face_tracker_ros.tracking.proposers import around
from face_tracker_ros.tracking.scans import Scan, Sweep, octaves, tiles
from face_tracker_ros.tracking.track import Track

QUICK_PERIOD_S = 0.2
SLOW_PERIOD_S = 0.8
QUICK_FACES_ACROSS = 20
"""The network's quick sweep is for faces of which no more than this fit across the image."""
CASCADE_FACES_ACROSS = 7
"""Beside the network, Viola-Jones leaves smaller faces alone: they are nearly all of its cost."""
FULL_SEARCH_GAP_S = 1.0
EAGER_S = 0.5
"""For this long, a missing face's place is searched on every frame. After that, once in `REVISIT_S`."""
REVISIT_S = 0.1
SPARE_PROPOSALS = 2
"""How many more than `max_faces` of one scan's proposals are fitted."""


class Proposal(NamedTuple):
    head: Head
    track: Track | None = None
    """Whose last pose this is, if no detector proposed it."""


class Plan:
    """The scans of one camera's images: all of them from large faces to small, and the same as sweeps."""

    def __init__(self, methods: Methods, config: Config, camera: Camera) -> None:
        self.scans: list[Scan] = []
        cascade: list[Scan] = []
        quick: list[Scan] = []
        slow: list[Scan] = []
        for face_px in octaves(config, camera):
            across = min(camera.width, camera.height) / face_px
            if methods.network is None or across <= CASCADE_FACES_ACROSS:
                scans = tiles(methods.cascade, config, camera, face_px)
                self.scans += scans
                cascade += scans
            if methods.network is not None:
                scans = tiles(methods.network, config, camera, face_px)
                self.scans += scans
                (quick if across <= QUICK_FACES_ACROSS else slow).extend(scans)
        self.sweeps = Sweep(cascade, SLOW_PERIOD_S), Sweep(quick, QUICK_PERIOD_S), Sweep(slow, SLOW_PERIOD_S)


class Search:
    def __init__(self, methods: Methods, config: Config) -> None:
        self._methods = methods
        self._config = config
        self._turns = quarter_turns(config)
        self._rotation = FRONTAL @ turn(1, config.start_pitch_deg)
        self._plan: Plan | None = None
        self._searched_s = -math.inf
        self.was_full = False

    def proposals(self, frame: Frame, people: People) -> Iterator[Proposal]:
        """Heads to start a fit from, for as long as `people` wants more: first where faces were, then elsewhere."""
        self.was_full = False
        if frame.jumped:
            self._plan, self._searched_s = None, -math.inf
        for track in people.missing():
            yield from self._where_it_was(track, frame, people)
        if people.wants_more():
            for _, octave in groupby(self._due(frame, people), lambda scan: scan.area.face_px):
                if people.wants_more():
                    yield from self._scanned(octave, frame, people)

    def _due(self, frame: Frame, people: People) -> list[Scan]:
        """Everything after a jump or a loss, and otherwise this frame's share."""
        self._plan = self._plan or Plan(self._methods, self._config, frame.camera)
        just_lost = any(track.state is not State.SEARCHING and not self._held(track) for track in people.missing())
        if just_lost and frame.time_s - self._searched_s >= FULL_SEARCH_GAP_S:
            self._searched_s = frame.time_s
        self.was_full = frame.jumped or self._searched_s == frame.time_s
        if self.was_full:
            return self._plan.scans
        return [scan for sweep in self._plan.sweeps for scan in sweep.due(frame.step_s)]

    def _held(self, track: Track) -> bool:
        return track.state is State.FALLBACK and self._config.patches != "none"

    def _where_it_was(self, track: Track, frame: Frame, people: People) -> Iterator[Proposal]:
        absent_s = 0.0 if frame.jumped else frame.time_s - track.seen_s
        if track.sighting or (absent_s > EAGER_S and absent_s % REVISIT_S >= frame.step_s):
            return
        # Grey patches would settle on whatever is there now, so once lost they start from a detection only.
        refit = self._methods.network or self._held(track) or (frame.jumped and track.person.patches)
        if refit and people.wants(track.centre, frame):
            yield Proposal(track.head, track)
        if not track.sighting:
            spot, _ = locate(frame.camera, track.predicted(frame))
            nearby = Scan(self._methods.network or self._methods.cascade, around(spot, 1.5, frame.image.shape))
            yield from self._scanned([nearby], frame, people)

    def _scanned(self, scans: Iterable[Scan], frame: Frame, people: People) -> Iterator[Proposal]:
        """The nearest first, so that the largest face wins."""
        heads: list[Head] = []
        for proposer, area in scans:
            spots = proposer.propose(frame.image, area, self._turns)
            found = (place(frame.camera, spot, self._rotation, np.zeros(MODES)) for spot in spots)
            wanted = [head for head in found if people.wants(centre_of(head), frame)]
            heads += wanted[: self._config.max_faces + SPARE_PROPOSALS]
        for head in sorted(heads, key=lambda head: math.hypot(*centre_of(head))):
            if people.wants(centre_of(head), frame):
                yield Proposal(head)
