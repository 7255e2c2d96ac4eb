"""Takes a source through the tracker, into its output files."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from face_tracker_ros import Config, FaceTracker
from face_tracker_ros.errors import log
from face_tracker_ros.recordings.damage import Damage
from face_tracker_ros.recordings.destinations import check_outputs
from face_tracker_ros.recordings.options import Options
from face_tracker_ros.recordings.reading import DecodedFrame, Reading
from face_tracker_ros.recordings.source import Source
from face_tracker_ros.recordings.writers.columns import state_of
from face_tracker_ros.recordings.writers.formats import Output, events_format, overlay_format, result_format
from face_tracker_ros.recordings.writers.table import refuse_labels
from face_tracker_ros.tracking.findings import Findings

OnFrame = Callable[[DecodedFrame, Findings | None], object]


class Summary(NamedTuple):
    states: Counter[str]
    """How many frames were in each."""
    damage: list[Damage]


def track_source(
    source: Source, options: Options, out: Path, overlay: Path | None, events: Path | None, on_frame: OnFrame
) -> Summary:
    """Into files that a user has named, each in the format of its ending."""
    config, node_config = options.configs()
    check_outputs([out, overlay, events], [*source.files, options.camera, options.config])
    refuse_labels(out)
    tables = [Output(out, result_format(out, source, node_config), source.live)]
    if events:
        refuse_labels(events)
        tables.append(Output(events, events_format(events, source), source.live))
    pictures = Output(overlay, overlay_format(overlay, source), source.live) if overlay else None
    return track_into(source, options, config, tables, pictures, on_frame)


def track_into(
    source: Source,
    options: Options,
    config: Config,
    tables: Sequence[Output],
    pictures: Output | None,
    on_frame: OnFrame,
) -> Summary:
    """Track every frame. An overlay that cannot be written does not cost the results: its error is raised last."""
    reading = Reading(source, options, config, colour=bool(pictures))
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
                    log.warning("%s cannot be written any further. The tracking goes on", pictures.path)
            states[state_of(found)] += 1
            on_frame(frame, found)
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
        yield frame, Findings.of(tracker, tracker.process(frame.image, frame.stamp_ns / 10**9, frame.number))
