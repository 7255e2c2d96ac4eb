"""What a worker does. It writes only drafts, which the command puts in place."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from face_tracker_ros.errors import InputError, log
from face_tracker_ros.fleet.cluster import report_progress
from face_tracker_ros.fleet.fingerprints import Settings, name_of
from face_tracker_ros.fleet.results import table_path
from face_tracker_ros.fleet.rows import Row
from face_tracker_ros.fleet.tally import Tally
from face_tracker_ros.recordings.bags.files import is_bag
from face_tracker_ros.recordings.options import Options
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.tracking.findings import Findings

_FRAMES_A_REPORT = 256
_MOST_NOTES = 3


class Recording(NamedTuple):
    """One camera of an input."""

    path: Path
    topic: str | None = None
    stream: int | None = None
    length: int = 0
    """About how many frames it has."""

    @property
    def camera(self) -> str:
        return self.topic or ("" if self.stream is None else f"stream {self.stream}")

    @property
    def name(self) -> str:
        return name_of(self.path, self.camera)

    def failed(self, reason: str) -> Row:
        return Row(str(self.path), self.camera, "failed", reason=" ".join(reason.split()))


def survey(path: Path, options: Options) -> list[Recording]:
    """The cameras of an input. `options.topic` chooses among those of a bag, and `options.stream` of a video."""
    if is_bag(path):
        from face_tracker_ros.recordings.bags.camera import topic_lengths

        return [Recording(path, topic, None, length) for topic, length in topic_lengths(path, options.topic).items()]
    if not path.is_file():
        raise InputError(f"There is no readable file {path} on the worker's machine")
    from face_tracker_ros.recordings.video.container import stream_lengths

    lengths = stream_lengths(path, options.stream)
    return [Recording(path, None, number, length) for number, length in lengths.items()]


def track(recording: Recording, settings: Settings, fingerprint: str, drafts: Path) -> Row:
    """It stops soon after the folder `drafts` has gone, which is how a run that has ended calls its workers off."""
    from face_tracker_ros.recordings.inputs import open_source
    from face_tracker_ros.recordings.track import track_into
    from face_tracker_ros.recordings.writers.formats import Output
    from face_tracker_ros.recordings.writers.parquet import EventParquet, FaceParquet

    def check_drafts() -> None:
        if not drafts.is_dir():
            raise InputError(f"The worker cannot see {drafts}. The results must go to storage that all workers share")

    def on_frame(frame: DecodedFrame, found: Findings | None) -> None:
        tally.write(frame, found)
        if len(tally) % _FRAMES_A_REPORT == 0:
            check_drafts()
            report_progress(str(drafts), (name, len(tally)))

    check_drafts()
    if settings.fingerprint() != fingerprint:
        raise InputError("The worker has another version, model or calibration file than the command")
    cv2.setNumThreads(1)
    name, options = recording.name, replace(settings.options, topic=recording.topic, stream=recording.stream)
    labels: dict[str, Any] = {"input": str(recording.path), "camera": recording.camera, "recording": name}
    tables = [
        Output(table_path(drafts, table, name), partial(writer, labels=labels), live=False)
        for table, writer in (("faces", FaceParquet), ("events", EventParquet))
    ]
    with _warnings() as warnings, open_source(recording.path, options) as source:
        tally = Tally(source.fps)
        damage = [
            str(stretch) for stretch in track_into(source, options, settings.config, tables, None, on_frame).damage
        ]
    tally.close()
    others = [warning for warning in warnings if warning not in damage]
    status = "damaged" if damage else "ok"
    return Row(**labels, status=status, **tally.figures(), reason=_joined(damage), warnings=_joined(others))


def _joined(notes: list[str]) -> str:
    more = len(notes) - _MOST_NOTES
    return " | ".join(notes[:_MOST_NOTES] + [f"and {more} more"] * (more > 0))


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Those of this thread. A worker may track several recordings at once."""
    handler = _Collector()
    log.addHandler(handler)
    try:
        yield handler.messages
    finally:
        log.removeHandler(handler)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._thread = threading.get_ident()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())
