"""Who is who: ids, one track to a face, the limit on faces, and the primary one."""

import math
from itertools import combinations, count

from face_tracker_ros.config import MAX_FACES, Config
from face_tracker_ros.tracking.face import Face, State
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.methods import Person
from face_tracker_ros.tracking.mounting import ahead_from_camera
from face_tracker_ros.tracking.placement import Point, carried, centre_of, separation
from face_tracker_ros.tracking.seat import in_seat
from face_tracker_ros.tracking.track import Sighting, Track

SAME_FACE_WIDTHS = 0.45
"""Two centres that appear closer than this belong to one face, or one hides the other."""
REACH_WIDTHS = (1.0, 2.0)
"""How far from its place a lost face is recognised: at once, and after `REACH_S`."""
REACH_S = 0.3
REACH_LOG_DISTANCE = 0.45
CONVINCING_QUALITY = 0.5
"""A new face of lower quality counts as smaller than it is, and does not end the search."""
CLEARLY_FARTHER = 1.3
DISPLACED_S = 10.0
"""How long a lost face is remembered if a clearly smaller one has taken the last place."""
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
        self._ahead_from_camera = ahead_from_camera(config)

    def restart(self, anybody: Person, frame: Frame) -> None:
        """After a jump, a track goes on only if its face is found again in the very next frame."""
        self.tracks = [track for track in self.tracks if track.state is not State.SEARCHING]
        for track in self.tracks:
            track.restart(anybody.another())
            if frame.camera != frame.last_camera:
                track.head = carried(track.head, frame.last_camera, frame.camera)
                track.centre = centre_of(track.head)

    def missing(self) -> list[Track]:
        return [track for track in self.tracks if track.sighting is None]

    def wants_more(self) -> bool:
        return len(self.tracks) - len(self.missing()) + self._convincing(math.inf) < self._config.max_faces

    def has_newcomer(self) -> bool:
        return bool(self._new)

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
        if sighting and in_seat(self._config, frame.camera, sighting.centre, loosely=True):
            track.sighting = sighting

    def separate(self, frame: Frame) -> None:
        """Where two tracks have met on one face, it stays with the one that was heading there."""
        for a, b in combinations(self.tracks, 2):
            if a.sighting and b.sighting and separation(a.sighting.centre, b.sighting.centre)[0] < SAME_FACE_WIDTHS:
                a_leads = _surprise(a, a.sighting.centre, frame) <= _surprise(b, b.sighting.centre, frame)
                (b if a_leads else a).sighting = None

    def admit(self, sighting: Sighting, person: Person, owner: Track | None, frame: Frame) -> None:
        """Give a face that the search found to the track that lost it, or to a new one.

        `person` made the fit. It is `owner`'s, if the fit started from that track's last pose.
        """
        track = self._returning(sighting.centre, frame)
        just_seen = track is not None and frame.time_s - track.seen_s < REACH_S
        if self._taken(sighting.centre) or not in_seat(self._config, frame.camera, sighting.centre, just_seen):
            return
        if owner is not None and owner is not track:
            person = person.another()
        if track is not None:
            track.sighting = sighting
            if not just_seen:
                track.person = person
        else:
            self._new.append((sighting, person))

    def hold(self, track: Track, sighting: Sighting | None, frame: Frame) -> None:
        """A fallback's sighting, which gives way to any other."""
        if sighting and not self._taken(sighting.centre):
            self.follow(track, sighting, frame)

    def report(self, frame: Frame) -> list[Face]:
        """Close the frame. Tracks end here, and what was learned about their people goes with them."""
        if self._new:
            for sighting, person in sorted(self._new, key=lambda new: -_merit(new[0]))[: self._room(frame)]:
                self.tracks.append(Track(next(self._ids), person, sighting, frame))
            self._new.clear()
        seen = [track for track in self.tracks if track.sighting][: self._config.max_faces]
        if len(seen) < len(self.tracks):
            kept = (seen + [track for track in self.missing() if self._remembered(track, seen, frame)])[:MAX_TRACKS]
            self.tracks = [track for track in self.tracks if track in kept]
        primary = seen[0] if seen and self._may_lead(seen[0], frame) else None
        faces = [track.commit(frame, track is primary, self._ahead_from_camera) for track in self.tracks]
        return [face for face in faces if face]

    def _remembered(self, track: Track, seen: list[Track], frame: Frame) -> bool:
        absent_s = frame.time_s - track.seen_s
        if absent_s <= self._config.memory_s:
            return True
        if absent_s > DISPLACED_S or len(seen) < self._config.max_faces:
            return False
        newest = seen[-1]
        return newest.born_s > track.seen_s and math.hypot(*newest.centre) > CLEARLY_FARTHER * math.hypot(*track.centre)

    def _may_lead(self, track: Track, frame: Frame) -> bool:
        """Somebody who was seen beside the primary person is somebody else. A newcomer may stand in for them."""
        return all(
            senior.seen_s < track.born_s and frame.time_s - senior.seen_s >= self._config.hold_s
            for senior in self.tracks[: self.tracks.index(track)]
        )

    def _room(self, frame: Frame) -> int:
        hold_s = self._config.hold_s
        held = sum(track.sighting is not None or frame.time_s - track.seen_s < hold_s for track in self.tracks)
        return max(self._config.max_faces - held, 0)

    def _convincing(self, within_m: float) -> int:
        return sum(new.fit.quality >= CONVINCING_QUALITY and math.hypot(*new.centre) < within_m for new, _ in self._new)

    def _taken(self, centre: Point) -> bool:
        sightings = [track.sighting for track in self.tracks] + [new for new, _ in self._new]
        return any(other and separation(other.centre, centre)[0] < SAME_FACE_WIDTHS for other in sightings)

    def _returning(self, centre: Point, frame: Frame) -> Track | None:
        """The missing track that best explains a face here. It may have stopped, or kept moving."""

        def reaches(track: Track) -> bool:
            at_once, later = REACH_WIDTHS
            reach = at_once + (later - at_once) * min((frame.time_s - track.seen_s) / REACH_S, 1.0)
            (stopped, depth), (moving, _) = separation(track.centre, centre), separation(track.expected(frame), centre)
            return min(stopped, moving) < reach and depth < REACH_LOG_DISTANCE

        return min(filter(reaches, self.missing()), key=lambda track: _surprise(track, centre, frame), default=None)


def _merit(sighting: Sighting) -> float:
    return min(sighting.fit.quality / CONVINCING_QUALITY, 1.0) ** 3 / math.hypot(*sighting.centre)


def _surprise(track: Track, centre: Point, frame: Frame) -> float:
    aside, depth = separation(track.expected(frame), centre)
    return math.hypot(aside, 2 * depth)
