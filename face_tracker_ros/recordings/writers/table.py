"""Writes the tracker's CSV."""

import re
from decimal import Decimal
from pathlib import Path
from typing import BinaryIO

from face_tracker_ros import Face, InputError
from face_tracker_ros.recordings.destinations import is_stream
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.recordings.writers.columns import COLUMNS, FACE_COLUMNS, face_cells, state_of
from face_tracker_ros.tracking.findings import Findings

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_FACE = ",".join("%s" if kind is str else f"%.{0 if kind in (int, bool) else kind}f" for kind in FACE_COLUMNS.values())
_NO_FACE = "," * (len(COLUMNS) - list(COLUMNS).index("quality"))
_OWN_COLUMNS = {"frame", "file", "stamp", "face_id", "state", "quality"}
_HEAD_BYTES = 64 << 10


class Table:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._write([",".join(COLUMNS)])

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        """A row for each face, or one empty row."""
        faces = found.faces if found else ()
        start = f"{frame.number},{text_cell(frame.file)},{Decimal(frame.stamp_ns).scaleb(-9):f}"
        self._write([f"{start},{_cells(face)}" for face in faces] or [f"{start},,{state_of(found)}{_NO_FACE}"])

    def close(self) -> None:
        """CSV has no ending of its own."""

    def _write(self, rows: list[str]) -> None:
        self._file.write("".join(f"{row}\n" for row in rows).encode(errors="backslashreplace"))


def header_columns(line: str) -> set[str]:
    """The names in a table's header, which is a line with a `file` or a `frame` column. None in any other line."""
    names = {cell.strip(' "\r\n').lower() for cell in re.split("[,;\t]", line)}
    return names if names & {"file", "frame"} else set()


def is_result(path: Path) -> bool:
    """Whether a tracker wrote this table, where a person would have written labels."""
    return _columns(path) >= _OWN_COLUMNS


def refuse_labels(path: Path) -> None:
    foreign = path.is_file() and not is_stream(path) and not is_result(path)
    if foreign and any(re.fullmatch(r"[xy]\d+|qx|yaw|gaze_x", name) for name in _columns(path)):
        raise InputError(f"Will not write {path}: it holds labels, which would be lost. Choose another name")


def _columns(path: Path) -> set[str]:
    with path.open("rb") as file:
        lines = file.read(_HEAD_BYTES).decode("utf-8-sig", "replace").splitlines()
    return next(filter(None, map(header_columns, lines)), set())


def _cells(face: Face) -> str:
    before, points, after = face_cells(face)
    return (_FACE % (*before, *points.ravel().tolist(), *after)).replace("nan", "")


def text_cell(name: str) -> str:
    """A cell that a spreadsheet shows as text, and never runs as a formula."""
    if name.startswith(_FORMULA_STARTS):
        name = f"'{name}"
    return '"{}"'.format(name.replace('"', '""')) if any(mark in name for mark in ',;"\t\r\n') else name
