"""The ending of an output's name picks its format, and a format is one writer."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from face_tracker_ros import InputError
from face_tracker_ros.config import NodeConfig
from face_tracker_ros.recordings.destinations import open_output
from face_tracker_ros.recordings.extras import require_fleet
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.recordings.source import Source
from face_tracker_ros.recordings.writers.events import EventTable
from face_tracker_ros.recordings.writers.table import Table
from face_tracker_ros.tracking.findings import Findings


class Writer(Protocol):
    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        """`found` is None for a frame that could not be read."""

    def close(self) -> None:
        """Finish the format. The file is the caller's to close."""


Format = Callable[[BinaryIO], Writer]

_CSV = (".csv", ".txt", "")


def result_format(path: Path, source: Source, node_config: NodeConfig) -> Format:
    ending = path.suffix.lower()
    if ending == ".parquet":
        _check_parquet(path, source)
        from face_tracker_ros.recordings.writers.parquet import FaceParquet

        return FaceParquet
    if ending == ".mcap":
        from face_tracker_ros.recordings.writers.mcap import Mcap

        return partial(Mcap, options=node_config, camera_name=source.topic)
    if ending not in _CSV:
        raise InputError(f"Cannot write {path}: the name must end in .csv, .parquet or .mcap")
    return Table


def events_format(path: Path, source: Source) -> Format:
    if path.suffix.lower() == ".parquet":
        _check_parquet(path, source)
        from face_tracker_ros.recordings.writers.parquet import EventParquet

        return EventParquet
    if path.suffix.lower() not in _CSV:
        raise InputError(f"Cannot write {path}: the name of the events must end in .csv or .parquet")
    return EventTable


def _check_parquet(path: Path, source: Source) -> None:
    require_fleet("Parquet", "pyarrow")
    if source.live:
        raise InputError(
            f"Will not write {path}: a Parquet file is lost unless it is finished, "
            f"and {source.name} cannot be read again. Write a .csv file"
        )


def overlay_format(path: Path, source: Source) -> Format:
    from face_tracker_ros.recordings.writers.overlay import PICTURES, VIDEOS, Picture, Video

    formats: dict[str, Format] = {ending: partial(Video, ending=ending, fps=source.fps) for ending in VIDEOS}
    if source.count == 1:
        formats |= {ending: partial(Picture, ending=ending) for ending in PICTURES}
    if path.suffix.lower() not in formats:
        raise InputError(f"The overlay of this input must end in one of {' '.join(formats)}, unlike {path}")
    return formats[path.suffix.lower()]


class Output:
    """A writer and its file, as a context. After a failed write, the file ends as that of a failed run does."""

    def __init__(self, path: Path, output_format: Format, live: bool) -> None:
        self.path, self._format, self._live = path, output_format, live
        self._stack = ExitStack()

    def __enter__(self) -> "Output":
        with self._naming_errors(), ExitStack() as stack:
            self._writer = self._format(stack.enter_context(open_output(self.path, self._live)))
            stack.callback(self._writer.close)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        with suppress(OSError) if failure[0] else self._naming_errors():  # The first error is the one to report.
            self._stack.__exit__(*failure)

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        try:
            self._writer.write(frame, found)
        except OSError as error:
            self.__exit__(type(error), error, error.__traceback__)
            error.filename = str(self.path)
            raise

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error.filename = str(self.path)
            raise
