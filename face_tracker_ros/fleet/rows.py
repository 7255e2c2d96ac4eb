"""What became of one recording, and summary.csv, which has a row for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import BinaryIO

from face_tracker_ros.recordings.writers.table import text_cell


@dataclass(frozen=True)
class Row:
    input: str
    camera: str
    status: str
    frames: int = 0
    duration_s: float | None = None
    tracked_pct: float | None = None
    blinks: int | None = None
    closures: int | None = None
    yawns: int | None = None
    away_s: float | None = None
    closed_s: float | None = None
    trouble_pct: float | None = None
    reason: str = ""
    warnings: str = ""
    recording: str = ""
    lanes: dict[str, str] = field(default_factory=dict)
    """For the page. By kind of trouble, a digit for each equal slice of the recording: 0 for none, up to 9 for all."""
    worst: Sequence[tuple[str, float, float]] = ()
    """For the page. The longest stretches of trouble: kind, seconds from the start, and duration."""


_COLUMNS = [column.name for column in fields(Row) if column.name not in ("lanes", "worst")]


def write_summary(file: BinaryIO, rows: Sequence[Row]) -> None:
    table = [_COLUMNS, *([_cell(getattr(row, name)) for name in _COLUMNS] for row in rows)]
    file.write("".join(f"{','.join(cells)}\n" for cells in table).encode(errors="backslashreplace"))


def _cell(value: str | float | None) -> str:
    return text_cell(value) if isinstance(value, str) else "" if value is None else str(value)
