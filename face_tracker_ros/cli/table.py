"""Writes the tracker's CSV."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TextIO

import numpy as np

from face_tracker_ros.cli.frames import Frame
from face_tracker_ros.files import replacing
from face_tracker_ros.pts import NAMED_POINTS
from face_tracker_ros.tracking.face import Face, State

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

QUATERNION = ("qx", "qy", "qz", "qw")
ANGLES = ("yaw", "pitch", "roll")
COLUMNS = (
    *("frame", "file", "stamp", "face_id", "state", "quality", "tx", "ty", "tz"),
    *QUATERNION,
    *ANGLES,
    *(f"{axis}{index}" for index in range(NAMED_POINTS) for axis in "xyc"),
    *("primary", "right_eye_openness", "left_eye_openness", "mouth_openness"),
    *(f"mounted_{angle}" for angle in ANGLES),
)
_POSE = ",".join(["%.5f"] * 3 + ["%.8f"] * 4 + ["%.4f"] * 3)
_POINTS = ",".join(["%.2f,%.2f,%.3f"] * NAMED_POINTS)
_NO_FACE = "," * (len(COLUMNS) - COLUMNS.index("quality"))


class Table:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        file.write(",".join(COLUMNS) + "\n")

    def write(self, index: int, frame: Frame, faces: Sequence[Face] | None) -> None:
        """A row for each face, or one empty row. None stands for a frame that could not be decoded."""
        start = f"{index},{_text(frame.file)},{Decimal(frame.stamp_ns).scaleb(-9):f}"
        if not faces:
            self._file.write(f"{start},,{state_of(faces)}{_NO_FACE}\n")
        for face in faces or ():
            self._file.write(f"{start},{_cells(face)}\n")


@contextmanager
def open_table(path: Path) -> Iterator[Table]:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield Table(file)


def state_of(faces: Sequence[Face] | None) -> str:
    """The state in a frame's first row."""
    return "unreadable" if faces is None else (faces[0].state if faces else State.SEARCHING).value


def _cells(face: Face) -> str:
    pose = face.pose
    placed = _POSE % (*pose.translation.tolist(), *pose.quaternion.tolist(), *pose.angles_deg) if pose else "," * 9
    points = np.concatenate([face.landmarks[:NAMED_POINTS], face.confidence[:NAMED_POINTS, None]], 1)
    optional = _optional([*face.openness, *((pose and pose.mounted_angles_deg) or (None,) * 3)])
    return (
        f"{face.id},{face.state.value},{face.quality:.4f},{placed},"
        f"{_POINTS % tuple(points.ravel().tolist())},{face.primary:d},{optional}"
    )


def _optional(values: Iterable[float | None]) -> str:
    return ",".join("" if value is None else f"{value:.3f}" for value in values)


def _text(name: str) -> str:
    """A cell that a spreadsheet shows as text, and never runs as a formula."""
    if name.startswith(FORMULA_STARTS):
        name = f"'{name}"
    return '"{}"'.format(name.replace('"', '""')) if any(mark in name for mark in ',;"\t\r\n') else name
