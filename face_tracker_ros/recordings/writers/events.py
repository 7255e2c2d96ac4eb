"""Writes the table of events."""

from collections.abc import Iterable
from typing import BinaryIO

from face_tracker_ros import Event
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.tracking.findings import Findings


class EventTable:
    """A row for each event as it ends. Those that are still open come last."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._ongoing: Iterable[Event] = ()
        file.write(f"{','.join(Event._fields)}\n".encode())

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        if found:
            self._ongoing = found.ongoing
            self._write(found.ended)

    def close(self) -> None:
        self._write(self._ongoing)

    def _write(self, events: Iterable[Event]) -> None:
        for event in events:
            self._file.write(("{},{},{},{},{:.6f},{:.3f}\n".format(*event)).encode())
