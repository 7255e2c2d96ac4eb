"""Everybody's attention and events, and whether the camera can be believed."""

import numpy as np

from face_tracker_ros.config import Config
from face_tracker_ros.tracking.attention.events import Event
from face_tracker_ros.tracking.attention.monitor import Attention, Monitor, Sight
from face_tracker_ros.tracking.blindness import blindness
from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry.mounting import ahead_from_camera

FROZEN_S = 0.5
"""A live camera's noise never leaves its picture unchanged for so long."""


class Watch:
    def __init__(self, config: Config) -> None:
        self.ended: list[Event] = []
        self.absent: dict[int, Attention] = {}
        self._started = self._jumped = False
        self._monitors: dict[int, Monitor] = {}
        self._still_s: dict[int, tuple[object, float]] = {}
        self.configure(config)

    def configure(self, config: Config) -> None:
        mounting = ahead_from_camera(config)
        self._config, self._mounted = config, None if mounting is None else mounting[0].tolist()

    @property
    def ongoing(self) -> list[Event]:
        return [event for key, monitor in self._monitors.items() for event in monitor.ongoing(key, self._config)]

    def begin(self, frame: Frame) -> None:
        self.ended, self.absent = [], {}
        self._jumped, self._started = frame.jumped and self._started, True
        if self._jumped:
            self.interrupt()

    def interrupt(self) -> None:
        self.ended = [
            event for key, monitor in self._monitors.items() for event in monitor.interrupt(key, self._config)
        ]
        self.absent = {}

    def see(self, frame: Frame, face_id: int, sight: Sight | None) -> Attention:
        """For somebody who is reported. They have no `sight` in fallback."""
        if sight and (self._jumped or self._frozen(frame, face_id, sight.fingerprint)):
            sight = None
        return self._update(frame, face_id, sight, False)

    def miss(self, frame: Frame, face_ids: list[int], thumbnail: np.ndarray | None) -> None:
        """For those who are remembered, and not seen."""
        working = not frame.jumped and not blindness(frame.image)
        for face_id in face_ids:
            gone = not self._frozen(frame, face_id, thumbnail is not None and thumbnail.tobytes()) and working
            self.absent[face_id] = self._update(frame, face_id, None, gone)

    def forget(self, face_id: int) -> None:
        self._still_s.pop(face_id, None)
        if monitor := self._monitors.pop(face_id, None):
            self.ended += monitor.interrupt(face_id, self._config)

    def clear(self) -> None:
        self.ended, self.absent, self._started = [], {}, False
        for face_id in list(self._monitors):
            self.forget(face_id)

    def _update(self, frame: Frame, face_id: int, sight: Sight | None, gone: bool) -> Attention:
        monitor = self._monitors.get(face_id) or self._monitors.setdefault(face_id, Monitor())
        attention, ended = monitor.update(frame, face_id, self._config, self._mounted, sight, gone)
        self.ended += ended
        return attention

    def _frozen(self, frame: Frame, face_id: int, fingerprint: object) -> bool:
        """`fingerprint` changes whenever the pixels that matter do. A clock in the picture's corner is not of those."""
        last, since_s = self._still_s.get(face_id, (None, 0.0))
        if fingerprint != last:
            self._still_s[face_id] = fingerprint, since_s = fingerprint, frame.time_s
        return frame.time_s - since_s > FROZEN_S
