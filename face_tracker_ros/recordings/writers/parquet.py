"""Writes the tables of faces and of events as Parquet. A cell that the CSV leaves empty is null."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from face_tracker_ros import Event
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.recordings.writers.columns import COLUMNS, FACE_COLUMNS, POINTS, Columns, face_cells, state_of
from face_tracker_ros.recordings.writers.events import EventList
from face_tracker_ros.tracking.findings import Findings

_GROUP_ROWS = 4096
_TYPES: dict[type | int, Any] = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), str: pa.string()}
_EVENT_COLUMNS: Columns = dict(zip(Event._fields, (int, str, int, int, float, float), strict=True))
_NOT_POINTS = [name for name in COLUMNS if name not in POINTS]
_UNMEASURED = ["" if kind is str else nan for name, kind in FACE_COLUMNS.items() if name not in POINTS][2:]
"""The cells after `face_id` and `state`, in a row with no face."""
_SEARCHED = ("frame", "stamp", "face_id", "state", "quality", "kind", "start_s", "duration_s", "eyes", "attending")
"""These have statistics, by which a reader skips rows. For all columns, those would double a short file."""


class FaceParquet:
    """`labels` are further columns, each with one text in every row."""

    def __init__(self, file: BinaryIO, labels: Mapping[str, str] | None = None) -> None:
        self._file = _File(file, COLUMNS, labels or {})
        self._rows: list[tuple[Any, ...]] = []
        self._points = np.empty((_GROUP_ROWS, len(POINTS)))

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        start = frame.number, frame.file, frame.stamp_ns / 10**9
        for face in found.faces if found else ():
            before, points, after = face_cells(face)
            self._add((*start, *before, *after), points.ravel())
        if not (found and found.faces):
            self._add((*start, nan, state_of(found), *_UNMEASURED), nan)

    def close(self) -> None:
        with self._file.writer:
            self._flush()

    def _add(self, row: tuple[Any, ...], points: np.ndarray | float) -> None:
        self._points[len(self._rows)] = points
        self._rows.append(row)
        if len(self._rows) == _GROUP_ROWS:
            self._flush()

    def _flush(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            cells: dict[str, Any] = dict(zip(_NOT_POINTS, zip(*rows, strict=True), strict=True))
            self._file.write(cells | dict(zip(POINTS, self._points[: len(rows)].T, strict=True)), len(rows))


class EventParquet(EventList):
    def __init__(self, file: BinaryIO, labels: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._file = _File(file, _EVENT_COLUMNS, labels or {})

    def close(self) -> None:
        super().close()
        with self._file.writer:
            cells = {name: [getattr(event, name) for event in self.events] for name in _EVENT_COLUMNS}
            self._file.write(cells, len(self.events))


class _File:
    def __init__(self, file: BinaryIO, columns: Columns, labels: Mapping[str, str]) -> None:
        self._columns, self._labels = columns | dict.fromkeys(labels, str), labels
        self._schema = pa.schema((name, _TYPES.get(kind, pa.float32())) for name, kind in self._columns.items())
        self.writer = pq.ParquetWriter(
            file,
            self._schema,
            compression="zstd",
            compression_level=9,
            use_dictionary=[name for name, kind in self._columns.items() if kind is str],
            use_byte_stream_split=[field.name for field in self._schema if pa.types.is_floating(field.type)],
            write_statistics=[name for name in self._columns if name in _SEARCHED or name in labels],
            store_schema=False,
        )

    def write(self, cells: Mapping[str, Sequence[Any]], count: int) -> None:
        cells = {**cells, **{name: [text] * count for name, text in self._labels.items()}}
        arrays = [_array(cells[name], kind) for name, kind in self._columns.items()]
        self.writer.write_table(pa.Table.from_arrays(arrays, schema=self._schema))


def _array(cells: Sequence[Any], kind: type | int) -> Any:
    if kind is str:
        texts = {cell: cell.encode(errors="backslashreplace") or None for cell in set(cells)}
        return pa.array([texts[cell] for cell in cells], pa.string())
    numbers = np.array(cells, float)
    unknown = np.isnan(numbers)
    numbers[unknown] = 0
    return pa.array(_shortened(numbers, kind) if isinstance(kind, int) else numbers.astype(kind), mask=unknown)


def _shortened(numbers: np.ndarray, decimals: int) -> np.ndarray:
    """The CSV's numbers, in the fewest bits that still round to them. The bits that are left are zeros, and pack."""
    steps = 2.0 ** (10**decimals).bit_length()
    return (np.rint(numbers.round(decimals) * steps) / steps).astype(np.float32)
