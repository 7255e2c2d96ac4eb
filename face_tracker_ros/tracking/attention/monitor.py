"""One person's attention, from their gaze, head, lids and mouth in each frame."""

import math
from typing import NamedTuple

from face_tracker_ros.config import Config
from face_tracker_ros.tracking.attention.ahead import USABLE_S, Ahead, is_below
from face_tracker_ros.tracking.attention.blinks import PartialBlinks
from face_tracker_ros.tracking.attention.events import Event, Kind, Spell
from face_tracker_ros.tracking.attention.perclos import Perclos
from face_tracker_ros.tracking.features.eyes import Eyes, angle_deg
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.head import Head, Point

HEAD_SHARE = 0.6
"""Of a glance from the learned "ahead", the head makes about this much, and the eyes the rest."""
HYSTERESIS = 0.1
"""The share of the attention angle by which a look must pass its edge to change the verdict."""
MARGIN_ERRORS = 1.5
"""So many of its expected errors, added in quadrature, must leave a gaze on its side of that edge."""
YAWN_OPENNESS = 0.45
"""Talking and laughing stay below this, or pass it only for a moment."""


class Attention(NamedTuple):
    attending: bool | None = None
    """Whether they look at the target. None if that is not known."""
    away_s: float = 0.0
    """How long they have been looking away."""
    closed_s: float = 0.0
    """How long their eyes have been closed."""
    perclos: float | None = None
    """The share of the last minute with closed eyes, of the time in which that was known."""


class Sight(NamedTuple):
    """What a frame shows of a person who has a pose."""

    head: Head
    eyes: Eyes
    mouth: float | None
    fingerprint: object
    """It changes whenever the face's pixels do."""
    sure: bool = True
    """Whether the pose can be relied on."""


class _Look(NamedTuple):
    """Of the head or of the eyes."""

    direction: Point
    target: Point
    off: float
    """The angle between the two, over the one that still counts as attentive."""

    @classmethod
    def of(cls, direction: Point, target: Point, limit_deg: float) -> "_Look":
        return cls(direction, target, angle_deg(direction, target) / limit_deg)


class Monitor:
    def __init__(self) -> None:
        self._gaze_ahead, self._head_ahead = Ahead(USABLE_S / 2), Ahead(USABLE_S)
        self._away, self._closed, self._yawn = Spell(), Spell(), Spell()
        self._blinks, self._perclos = PartialBlinks(), Perclos()
        self._away_now: bool | None = None
        self._looking_down = self._faced_target = False
        self._unopened_s = 0.0
        """For how long the eyes have been in sight, and not clearly open."""

    def update(
        self, frame: Frame, face_id: int, config: Config, mounted: Point | None, sight: Sight | None, gone: bool = False
    ) -> tuple[Attention, list[Event]]:
        """Also returns the events that have just ended. `mounted` is "ahead" if the mounting gives it.

        Without a `sight`, nothing is known, unless a working camera shows that they are `gone`.
        """
        away: bool | None = gone or None
        closed = yawning = None
        if sight:
            closed = None if sight.eyes.state is None else sight.eyes.state == "closed"
            unopened = sight.eyes.closed_logit is not None and closed is not False
            self._unopened_s = self._unopened_s + frame.period_s if unopened else 0.0
            target, gaze_target = self._targets(sight, config, mounted, frame.period_s)
            limit_deg = config.attention_angle_deg * (1 if gaze_target is target else HEAD_SHARE)
            head = _Look.of(sight.head.rotation[:, 0].tolist(), target, limit_deg) if target else None
            facing = head is not None and head.off <= 1 + HYSTERESIS
            if closed and self._looking_down:  # The lids have followed the eyes.
                closed, away = None, True
            elif not closed:
                away, self._faced_target = head and self._is_away(sight, config, head, gaze_target), facing
            elif self._faced_target and not facing:
                self._away_now = True  # The head has dropped or turned away since the eyes closed.
            yawning = None if sight.mouth is None else sight.mouth > YAWN_OPENNESS
        ended = self._blinks.update(frame, face_id, sight.eyes if sight else Eyes(), closed)
        for spell, holds in ((self._away, away), (self._closed, closed), (self._yawn, yawning)):
            if (holds or spell.duration_s) and spell.update(frame, holds):
                ended += self._events(spell, face_id, config)
                spell.end()
        if closed:  # A blink alone changes nothing.
            away = self._closed.duration_s >= config.min_closure_s or self._away_now
        else:
            self._away_now = away
        perclos = self._perclos.update(frame.time_s, frame.period_s, closed)
        away_s = self._away.duration_s if away is not False else 0.0
        return Attention(
            None if away is None else not away, away_s, self._closed.duration_s if closed else 0.0, perclos
        ), ended

    def ongoing(self, face_id: int, config: Config) -> list[Event]:
        """The events that are certain by now. A blink is not, until it is over."""
        spells = (spell for spell in (self._away, self._closed, self._yawn) if spell.duration_s)
        return [event for spell in spells for event in self._events(spell, face_id, config) if event.kind != "blink"]

    def interrupt(self, face_id: int, config: Config) -> list[Event]:
        """End whatever goes on, and return its events."""
        events = self.ongoing(face_id, config)
        for spell in (self._away, self._closed, self._yawn):
            spell.end()
        self._away_now, self._unopened_s, self._blinks = None, 0.0, PartialBlinks()
        self._looking_down = self._faced_target = False
        return events

    def _events(self, spell: Spell, face_id: int, config: Config) -> list[Event]:
        duration_s = spell.duration_s + 1e-6
        kind: Kind
        if spell is self._closed:
            kind = "closure" if duration_s >= config.min_closure_s else "blink"
        elif spell is self._away and duration_s >= config.min_away_s:
            kind = "away"
        elif spell is self._yawn and duration_s >= config.min_yawn_s:
            kind = "yawn"
        else:
            return []
        return [spell.event(face_id, kind)]

    def _targets(
        self, sight: Sight, config: Config, mounted: Point | None, period_s: float
    ) -> tuple[Point | None, Point | None]:
        """That of the head, and that of the gaze. They differ only if "ahead" is learned, which happens here."""
        if config.attention_target == "camera":
            x, y, z = sight.head.translation.tolist()
            distance = math.hypot(x, y, z)
            lens = -x / distance, -y / distance, -z / distance
            return lens, lens
        if mounted:
            return mounted, mounted
        if self._closed.duration_s < config.min_closure_s:
            facing, _, up = sight.head.rotation.T.tolist()
            if sight.sure or not self._head_ahead.direction:
                self._head_ahead.learn(facing, up, period_s)
            if (gaze := sight.eyes.gaze) and gaze.error_deg <= config.attention_angle_deg:
                self._gaze_ahead.learn(gaze.direction.tolist(), up, period_s)
        return self._head_ahead.direction, self._gaze_ahead.direction

    def _is_away(self, sight: Sight, config: Config, head: _Look, gaze_target: Point | None) -> bool | None:
        """By a gaze that is clear of the edge, else by the head. Doubtful evidence tells only that they look away."""
        edge = 1 if self._away_now is None else 1 - HYSTERESIS if self._away_now else 1 + HYSTERESIS
        look, gaze, straying = head, sight.eyes.gaze, False
        if gaze and gaze_target:
            eyes = _Look.of(gaze.direction.tolist(), gaze_target, config.attention_angle_deg)
            margin, straying = MARGIN_ERRORS * gaze.error_deg / config.attention_angle_deg, eyes.off > edge
            look = eyes if abs(eyes.off**2 - edge**2) > margin**2 else head
        away = look.off > edge
        self._looking_down = (
            away and self._away.duration_s > 0.15 and is_below(*look[:2], sight.head.rotation[:, 2].tolist())
        )
        sharp = gaze is not None and gaze.error_deg < config.attention_angle_deg / 2
        vouched = not straying and (sharp or (sight.sure and self._unopened_s < config.min_closure_s))
        return away if away or vouched else None
