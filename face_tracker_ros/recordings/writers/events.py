"""Writes the table of events."""

from collections.abc import Iterable
from typing import BinaryIO

from face_tracker_ros import Event
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.tracking.findings import Findings


class EventWriter:
    """Adds each event once: as it ends, or last if it is still open."""

    _ongoing: Iterable[Event] = ()

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        if found:
            self._ongoing = found.ongoing
            self._add_all(found.ended)

    def close(self) -> None:
        self._add_all(self._ongoing)

    def add(self, event: Event) -> None:
        raise NotImplementedError

    def _add_all(self, events: Iterable[Event]) -> None:
        for event in events:
            self.add(event._replace(start_s=round(event.start_s, 6), duration_s=round(event.duration_s, 3)))


class EventList(EventWriter):
    def __init__(self) -> None:
        self.events: list[Event] = []

    def add(self, event: Event) -> None:
        self.events.append(event)


class EventTable(EventWriter):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.write(f"{','.join(Event._fields)}\n".encode())

    def add(self, event: Event) -> None:
        self._file.write(("{},{},{},{},{:.6f},{:.3f}\n".format(*event)).encode())
