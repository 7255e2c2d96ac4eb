"""Takes a source through the tracker, into its output files."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from face_tracker_ros import FaceTracker
from face_tracker_ros.errors import log
from face_tracker_ros.recordings.damage import Damage
from face_tracker_ros.recordings.destinations import check_outputs
from face_tracker_ros.recordings.options import Options
from face_tracker_ros.recordings.reading import DecodedFrame, Reading
from face_tracker_ros.recordings.source import Source
from face_tracker_ros.recordings.writers.formats import Output, events_format, overlay_format, result_format
from face_tracker_ros.recordings.writers.table import refuse_labels, state_of
from face_tracker_ros.tracking.findings import Findings


class Summary(NamedTuple):
    states: Counter[str]
    """How many frames were in each."""
    damage: list[Damage]


def track_source(
    source: Source,
    options: Options,
    out: Path,
    overlay: Path | None = None,
    events: Path | None = None,
    on_frame: Callable[[], object] = int,
) -> Summary:
    """Track every frame. An overlay that cannot be written does not cost the results: its error is raised last."""
    config = options.tracker_config()
    check_outputs([out, overlay, events], [*source.files, options.camera, options.config])
    refuse_labels(out)
    results = Output(out, result_format(out), source.live)
    if events:
        refuse_labels(events)
    tables = [results, Output(events, events_format(events), source.live)] if events else [results]
    pictures = Output(overlay, overlay_format(overlay, source), source.live) if overlay else None
    reading = Reading(source, options, config, colour=bool(overlay))
    tracked = _tracked(reading, FaceTracker(config), options.stills)
    tracked = chain([next(tracked)], tracked)  # A source that gives nothing changes no file.
    states: Counter[str] = Counter()
    failure = None
    with ExitStack() as stack:
        if pictures:
            stack.enter_context(pictures)
        if source.live:  # Ctrl-C also ends whatever reads the rows from a pipe.
            stack.enter_context(suppress(BrokenPipeError))
        for table in reversed(tables):
            stack.enter_context(table)
        for frame, found in tracked:
            for table in tables:
                table.write(frame, found)
            if pictures and not failure:
                try:
                    pictures.write(frame, found)
                except OSError as error:
                    failure = error
                    log.warning("%s cannot be written any further. The tracking goes on", overlay)
            states[state_of(found.faces if found else None)] += 1
            on_frame()
    if failure:
        raise failure
    return Summary(states, reading.damage.stretches)


def _tracked(reading: Reading, tracker: FaceTracker, stills: bool) -> Iterator[tuple[DecodedFrame, Findings | None]]:
    for frame in reading:
        if frame.image is None:
            yield frame, None
            continue
        if stills:
            tracker.reset()
        tracker.camera = frame.camera
        yield frame, Findings.of(tracker, tracker.process(frame.image, frame.stamp_ns / 1e9, frame.number))
