"""When and where to look for faces. It goes by the frames' stamps alone, so every run gives the same result."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from face_tracker_ros.config import Config
from face_tracker_ros.model.shape import MODES
from face_tracker_ros.tracking.detection.detectors import around
from face_tracker_ros.tracking.detection.region import in_region
from face_tracker_ros.tracking.detection.scans import Plan, Scan
from face_tracker_ros.tracking.fitting.observation import Observation
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.head import FRONTAL, Head
from face_tracker_ros.tracking.geometry.mounting import quarter_turns, turn
from face_tracker_ros.tracking.geometry.spots import locate, overlap, place
from face_tracker_ros.tracking.methods import Method
from face_tracker_ros.tracking.tracks.motion import COAST_S

FULL_SEARCH_GAP_S = 1.0
ALERT_S = 30.0
"""For this long after a face went missing, the network's sweep hurries."""
REVISIT_S = 0.1
"""How often a missing face's place is searched, once it has been gone for `COAST_S`. Until then, on every frame."""
SPARE_PROPOSALS = 2
"""How many more than `max_faces` of one scan's proposals are fitted."""
FITS_PER_S = 36
"""Of the sweeps' proposals. The rest wait their turn, so that no frame is slow."""


class Missing(NamedTuple):
    """Somebody whom no fit from their prediction has found."""

    predicted: Head
    absent_s: float


class Search:
    def __init__(self, method: Method, config: Config) -> None:
        self._method, self._config = method, config
        self._turns = quarter_turns(config)
        self._rotation = FRONTAL @ turn(1, config.start_pitch_deg)
        self._per_scan = config.max_faces + SPARE_PROPOSALS
        self._waiting: deque[Head] = deque(maxlen=4 * self._per_scan)
        self._plan: Plan | None = None
        self._searched_s = self._missed_s = -math.inf
        self.was_full = False

    def find(
        self, frame: Frame, known: Sequence[Observation], missing: Sequence[Missing], wanted: int
    ) -> list[Observation]:
        """Faces other than the `known` ones, until `wanted` are sure: first where faces were, then elsewhere."""
        if frame.jumped or self._plan is None:
            self._plan = Plan(self._method.detectors, self._config, frame.camera)
            self._searched_s = self._missed_s = -math.inf
            self._waiting.clear()
        self.was_full = False
        if wanted <= 0:
            self._waiting.clear()
            return []
        seen = list(known)

        def enough() -> bool:
            return sum(new.sure for new in seen[len(known) :]) >= wanted

        for head, absent_s in missing:
            self._missed_s = frame.time_s
            if absent_s <= COAST_S or absent_s % REVISIT_S < frame.step_s:
                nearby = Scan(self._method.detectors[-1], around(locate(frame.camera, head)[0], 1.5, frame.image.shape))
                self._fit(frame, self._scan(frame, [nearby], seen, 1), seen)
        rested = frame.time_s - self._searched_s >= FULL_SEARCH_GAP_S
        just_lost = any(absent_s <= frame.step_s + 1e-6 for _, absent_s in missing)
        if not enough():
            self.was_full = frame.jumped or (rested and just_lost)
            # While templates hold a face, it is lost anew in every frame. Full searches then come in place of a sweep.
            if not (self.was_full or just_lost):
                self._sweep(frame, self._plan, seen)
                # A sweep meets faces in any order, so it may have passed over a larger one.
                self.was_full = rested and enough() and len(self._method.detectors) > 1
        if self.was_full:
            self._searched_s = -math.inf if frame.jumped else frame.time_s
            for _, octave in groupby(self._plan.scans, lambda scan: scan.area.face_px):
                self._fit(frame, self._scan(frame, octave, seen, self._per_scan), seen)
                if enough():
                    break
        return seen[len(known) :]

    def _sweep(self, frame: Frame, plan: Plan, seen: list[Observation]) -> None:
        due = plan.due(frame.step_s, hurry=frame.time_s - self._missed_s < ALERT_S)
        self._waiting += self._scan(frame, due, seen, self._per_scan)
        share = min(math.ceil(FITS_PER_S * frame.step_s), len(self._waiting))
        self._fit(frame, [self._waiting.popleft() for _ in range(share)], seen)

    def _scan(self, frame: Frame, scans: Iterable[Scan], seen: Sequence[Observation], per_scan: int) -> list[Head]:
        """The likeliest free heads of each scan, the nearest first."""
        heads: list[Head] = []
        for detector, area in scans:
            spots = detector.propose(frame.image, area, self._turns)
            found = (place(frame.camera, spot, self._rotation, np.zeros(MODES)) for spot in spots)
            heads += islice((head for head in found if self._is_free(frame, head, seen)), per_scan)
        return sorted(heads, key=lambda head: math.hypot(*head.centre))

    def _fit(self, frame: Frame, heads: Iterable[Head], seen: list[Observation]) -> None:
        """Add the faces that these proposals lead to."""
        for head in heads:
            new = self._is_free(frame, head, seen) and self._method.start(frame, head, self._turns)
            if new and self._is_free(frame, new.head, seen):
                seen.append(new)

    def _is_free(self, frame: Frame, head: Head, seen: Sequence[Observation]) -> bool:
        centre = head.centre
        taken = any(other.sure and overlap(other.centre, centre) for other in seen)
        return not taken and in_region(self._config, frame.camera, centre, loosely=True)
