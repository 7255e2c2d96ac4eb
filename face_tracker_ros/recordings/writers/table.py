"""Writes the tracker's CSV."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import BinaryIO

import numpy as np

from face_tracker_ros import Face, InputError, State
from face_tracker_ros.pts import NAMED_POINTS
from face_tracker_ros.recordings.destinations import is_stream
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.tracking.findings import Findings

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

QUATERNION = ("qx", "qy", "qz", "qw")
GAZE = ("gaze_x", "gaze_y", "gaze_z")
ANGLES = ("yaw", "pitch", "roll")
COLUMNS = (
    *("frame", "file", "stamp", "face_id", "state", "quality", "tx", "ty", "tz"),
    *QUATERNION,
    *ANGLES,
    *(f"{axis}{index}" for index in range(NAMED_POINTS) for axis in "xyc"),
    *("primary", "right_eye_openness", "left_eye_openness", "mouth_openness"),
    *(f"mounted_{angle}" for angle in ANGLES),
    *GAZE,
    *("gaze_error_deg", "gaze_to_camera_deg", "eyes", "attending"),
)
_POSE = ",".join(["%.5f"] * 3 + ["%.8f"] * 4 + ["%.4f"] * 3)
_POINTS = ",".join(["%.2f,%.2f,%.3f"] * NAMED_POINTS)
_GAZE = "%.5f,%.5f,%.5f,%.2f,%.2f"
_NO_FACE = "," * (len(COLUMNS) - COLUMNS.index("quality"))
_OWN_COLUMNS = {"frame", "file", "stamp", "face_id", "state", "quality"}
_HEAD_BYTES = 64 << 10


class Table:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._write([",".join(COLUMNS)])

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        """A row for each face, or one empty row."""
        faces = found.faces if found else None
        start = f"{frame.number},{_text(frame.file)},{Decimal(frame.stamp_ns).scaleb(-9):f}"
        self._write([f"{start},{_cells(face)}" for face in faces or ()] or [f"{start},,{state_of(faces)}{_NO_FACE}"])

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


def state_of(faces: Sequence[Face] | None) -> str:
    """The state in a frame's first row."""
    return "unreadable" if faces is None else (faces[0].state if faces else State.SEARCHING).value


def _cells(face: Face) -> str:
    pose = face.pose
    placed = _POSE % (*pose.translation.tolist(), *pose.quaternion.tolist(), *pose.angles_deg) if pose else "," * 9
    points = np.concatenate([face.landmarks[:NAMED_POINTS], face.confidence[:NAMED_POINTS, None]], 1)
    optional = _optional([*face.openness, *((pose and pose.mounted_angles_deg) or (None,) * 3)])
    gaze, attending = face.gaze, face.attention.attending
    looking = _GAZE % (*gaze.direction.tolist(), gaze.error_deg, gaze.to_camera_deg) if gaze else "," * 4
    return (
        f"{face.id},{face.state.value},{face.quality:.4f},{placed},"
        f"{_POINTS % tuple(points.ravel().tolist())},{face.primary:d},{optional},"
        f"{looking},{face.eyes or ''},{'' if attending is None else int(attending)}"
    )


def _optional(values: Iterable[float | None]) -> str:
    return ",".join("" if value is None else f"{value:.3f}" for value in values)


def _text(name: str) -> str:
    """A cell that a spreadsheet shows as text, and never runs as a formula."""
    if name.startswith(FORMULA_STARTS):
        name = f"'{name}"
    return '"{}"'.format(name.replace('"', '""')) if any(mark in name for mark in ',;"\t\r\n') else name
