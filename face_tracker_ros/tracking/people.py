"""Who is who: ids, one track to a face, the limit on faces, and the primary one."""

import math
from itertools import combinations, count

from face_tracker_ros.config import MAX_FACES, Config
from face_tracker_ros.tracking.detection.region import in_seat
from face_tracker_ros.tracking.face import Face, State
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.mounting import ahead_from_camera
from face_tracker_ros.tracking.geometry.spots import Point, carried, centre_of, separation
from face_tracker_ros.tracking.methods import Person
from face_tracker_ros.tracking.ranging import shown_share
from face_tracker_ros.tracking.tracks.track import CONVINCING_QUALITY, Sighting, Track

SAME_FACE_WIDTHS = 0.45
"""Two centres that appear closer than this belong to one face, or one hides the other."""
REACH_WIDTHS = (1.0, 2.0)
"""How far from its place a lost face is recognised: at once, and after `REACH_S`."""
REACH_S = 0.3
REACH_LOG_DISTANCE = 0.45
WEAK_QUALITY = 0.45
"""A face that was never better may be no face. It reserves no place, and gives way to a convincing one."""
GLIMPSE = 0.25
"""A fit that shows less of the features than this is of a covered face."""
CLEARLY_FARTHER = 1.3
DISPLACED_MEMORIES = 5
"""How many times longer a lost face is remembered if a clearly smaller one has taken the last place."""
MAX_TRACKS = 2 * MAX_FACES


class People:
    """The tracks, lost ones included, from the oldest to the newest. New faces compete until the frame closes."""

    def __init__(self, config: Config) -> None:
        self.tracks: list[Track] = []
        self._new: list[tuple[Sighting, Person]] = []
        self._ids = count(1)
        self.configure(config)

    def configure(self, config: Config) -> None:
        self._config = config
        self._weak_quality = WEAK_QUALITY if config.patches == "learned" else 0.0  # the others' scales differ
        self._ahead_from_camera = ahead_from_camera(config)

    def restart(self, anybody: Person, frame: Frame) -> None:
        """After a jump, a track goes on only if its face is found again in the very next frame."""
        self.tracks = [track for track in self.tracks if track.state is not State.SEARCHING]
        for track in self.tracks:
            track.restart(anybody.another())
            if frame.camera != frame.last_camera:
                track.head = track.home = carried(track.head, frame.last_camera, frame.camera)
                track.centre = centre_of(track.head)

    def missing(self) -> list[Track]:
        return [track for track in self.tracks if track.sighting is None]

    def wants_more(self, besides: int = 0) -> bool:
        """A doubtful new face does not end the search."""
        return besides + len(self._trusted()) + self._convincing(math.inf) < self._config.max_faces

    def has_newcomer(self) -> bool:
        return self._convincing(math.inf) > 0

    def wants(self, centre: Point, frame: Frame) -> bool:
        """Whether a fit from here is worth its cost."""
        return (
            in_seat(self._config, frame.camera, centre, loosely=True)
            and not self._taken(centre)
            and (
                self._room(frame) > self._convincing(math.hypot(*centre) / CLEARLY_FARTHER)
                or self._returning(centre, frame) is not None
            )
        )

    def follow(self, track: Track, sighting: Sighting | None, frame: Frame) -> None:
        if sighting is None:
            return
        if in_seat(self._config, frame.camera, sighting.centre, loosely=True) and track.admits(sighting, frame):
            track.sighting = sighting

    def separate(self, frame: Frame) -> None:
        """Where two tracks have met on one face, it stays with the one that was heading there."""
        for a, b in combinations(self.tracks, 2):
            if a.sighting and b.sighting and _same_face(a.sighting.centre, b.sighting.centre):
                a_leads = _surprise(a, a.sighting.centre, frame) <= _surprise(b, b.sighting.centre, frame)
                (b if a_leads else a).sighting = None

    def admit(self, sighting: Sighting, person: Person, owner: Track | None, frame: Frame) -> None:
        """Give a face that the search found to the track that lost it, or to a new one.

        `person` made the fit. It is `owner`'s, if the fit started from that track's last pose.
        """
        track = self._returning(sighting.centre, frame)
        if track is not None:
            admitted, fit = track.admits(sighting, frame), sighting.fit
            # A glimpse is no proof of somebody else, and if weak, no proof of anything.
            if (not admitted or fit.quality < self._weak_quality) and shown_share(fit.confidence) < GLIMPSE:
                return
            track = track if admitted else None
        unbroken = (
            track is not None
            and frame.time_s - track.seen_s < REACH_S
            and _same_face(track.expected(frame), sighting.centre)
        )
        if self._taken(sighting.centre) or not in_seat(self._config, frame.camera, sighting.centre, loosely=unbroken):
            return
        if owner is not None and owner is not track:
            person = person.another()
        if track is not None:
            track.sighting = sighting
            if not unbroken:
                track.person = person
            self.separate(frame)
        else:
            self._new.append((sighting, person))
            self._new.sort(key=lambda new: -_merit(new[0]))

    def hold(self, track: Track, sighting: Sighting | None, frame: Frame) -> None:
        """A fallback's sighting, which gives way to any other."""
        if sighting and not self._taken(sighting.centre):
            self.follow(track, sighting, frame)
            self.separate(frame)

    def report(self, frame: Frame) -> list[Face]:
        """Close the frame. Tracks end here, and what was learned about their people goes with them."""
        while self._new:
            self._enrol(*self._new.pop(0), frame)
        seen = [track for track in self.tracks if track.sighting][: self._config.max_faces]
        if len(seen) < len(self.tracks):
            kept = (seen + [track for track in self.missing() if self._remembered(track, seen, frame)])[:MAX_TRACKS]
            self.tracks = [track for track in self.tracks if track in kept]
        primary = seen[0] if seen and self._may_lead(seen[0], frame) else None
        faces = [track.commit(frame, track is primary, self._ahead_from_camera) for track in self.tracks]
        return [face for face in faces if face]

    def _enrol(self, sighting: Sighting, person: Person, frame: Frame) -> None:
        """Start a track, if need be in place of a weak one that is on the same spot or has the last place."""
        if not self._room(frame):
            return
        seen = {track: track.sighting for track in self.tracks if track.sighting}
        rivals = [track for track, other in seen.items() if _same_face(other.centre, sighting.centre)]
        if not rivals and len(seen) >= self._config.max_faces:
            rivals = [min(seen, key=lambda track: track.best_quality)]
        convincing = sighting.fit.quality >= CONVINCING_QUALITY
        if all(convincing and self._weak(track) and _merit(seen[track]) < _merit(sighting) for track in rivals):
            self.tracks = [track for track in self.tracks if track not in rivals]
            self.tracks.append(Track(next(self._ids), person, sighting, frame))

    def _weak(self, track: Track) -> bool:
        return track.best_quality < self._weak_quality

    def _trusted(self) -> list[Sighting]:
        return [track.sighting for track in self.tracks if track.sighting and not self._weak(track)]

    def _remembered(self, track: Track, seen: list[Track], frame: Frame) -> bool:
        absent_s = frame.time_s - track.seen_s
        if self._weak(track):
            return absent_s <= min(self._config.memory_s, self._config.hold_s)
        if absent_s <= self._config.memory_s:
            return True
        if absent_s > DISPLACED_MEMORIES * self._config.memory_s or len(seen) < self._config.max_faces:
            return False
        newest, distance_m = seen[-1], math.hypot(*centre_of(track.home))
        return newest.born_s > track.seen_s and math.hypot(*newest.centre) > CLEARLY_FARTHER * distance_m

    def _may_lead(self, track: Track, frame: Frame) -> bool:
        """Somebody who was seen beside the primary person is somebody else. A newcomer may stand in for them."""
        hold_s = self._config.hold_s
        return all(
            self._weak(senior) or (senior.seen_s < track.born_s and frame.time_s - senior.seen_s >= hold_s)
            for senior in self.tracks[: self.tracks.index(track)]
        )

    def _room(self, frame: Frame) -> int:
        absences_s = [frame.time_s - track.seen_s for track in self.missing() if not self._weak(track)]
        held = sum(absent_s < self._config.hold_s for absent_s in absences_s)
        return max(self._config.max_faces - len(self._trusted()) - held, 0)

    def _convincing(self, within_m: float) -> int:
        return sum(new.fit.quality >= CONVINCING_QUALITY and math.hypot(*new.centre) < within_m for new, _ in self._new)

    def _taken(self, centre: Point) -> bool:
        new = [sighting for sighting, _ in self._new if sighting.fit.quality >= self._weak_quality]
        return any(_same_face(other.centre, centre) for other in self._trusted() + new)

    def _returning(self, centre: Point, frame: Frame) -> Track | None:
        """The missing track that best explains a face here. It may have stopped, kept moving, or gone home."""

        def reaches(track: Track) -> bool:
            at_once, later = REACH_WIDTHS
            reach = at_once + (later - at_once) * min((frame.time_s - track.seen_s) / REACH_S, 1.0)
            gaps = (separation(place, centre) for place in (track.centre, track.expected(frame), centre_of(track.home)))
            return any(aside < reach and depth < REACH_LOG_DISTANCE for aside, depth in gaps)

        return min(filter(reaches, self.missing()), key=lambda track: _surprise(track, centre, frame), default=None)


def _same_face(a: Point, b: Point) -> bool:
    return separation(a, b)[0] < SAME_FACE_WIDTHS


def _merit(sighting: Sighting) -> float:
    """The face's size, cut down where its quality is under a half."""
    return min(2 * sighting.fit.quality, 1.0) ** 3 / math.hypot(*sighting.centre)


def _surprise(track: Track, centre: Point, frame: Frame) -> float:
    aside, depth = separation(track.expected(frame), centre)
    return math.hypot(aside, 2 * depth)
