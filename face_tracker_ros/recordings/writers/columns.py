"""The columns of the table of faces, which CSV and Parquet share."""

from math import nan
from typing import Any

import numpy as np

from face_tracker_ros import Face, State
from face_tracker_ros.pts import NAMED_POINTS
from face_tracker_ros.tracking.findings import Findings

Columns = dict[str, type | int]
"""The type of each, or for a measurement its number of decimals."""

QUATERNION = ("qx", "qy", "qz", "qw")
GAZE = ("gaze_x", "gaze_y", "gaze_z")
ANGLES = ("yaw", "pitch", "roll")

POINT_DECIMALS = {"x": 2, "y": 2, "c": 3}
POINTS = {f"{axis}{index}": decimals for index in range(NAMED_POINTS) for axis, decimals in POINT_DECIMALS.items()}
FACE_COLUMNS: Columns = {
    "face_id": int,
    "state": str,
    "quality": 4,
    **dict.fromkeys(("tx", "ty", "tz"), 5),
    **dict.fromkeys(QUATERNION, 8),
    **dict.fromkeys(ANGLES, 4),
    **POINTS,
    "primary": bool,
    **dict.fromkeys(("right_eye_openness", "left_eye_openness", "mouth_openness"), 3),
    **{f"mounted_{angle}": 3 for angle in ANGLES},
    **dict.fromkeys(GAZE, 5),
    "gaze_error_deg": 2,
    "gaze_to_camera_deg": 2,
    "eyes": str,
    "attending": bool,
}
COLUMNS: Columns = {"frame": int, "file": str, "stamp": float, **FACE_COLUMNS}


def face_cells(face: Face) -> tuple[list[Any], np.ndarray, list[Any]]:
    """The cells before the points, a row of x, y and c for each point, and the cells after them.

    What was not measured is NaN, or empty text.
    """
    pose, gaze, attending = face.pose, face.gaze, face.attention.attending
    placed = [*pose.translation.tolist(), *pose.quaternion.tolist(), *pose.angles_deg] if pose else [nan] * 10
    points = np.concatenate([face.landmarks[:NAMED_POINTS], face.confidence[:NAMED_POINTS, None]], 1)
    after = [
        face.primary,
        *(nan if value is None else value for value in face.openness),
        *((pose and pose.mounted_angles_deg) or [nan] * 3),
        *([*gaze.direction.tolist(), gaze.error_deg, gaze.to_camera_deg] if gaze else [nan] * 5),
        face.eyes or "",
        nan if attending is None else attending,
    ]
    return [face.id, face.state.value, face.quality, *placed], points, after


def state_of(found: Findings | None) -> str:
    """The state in a frame's first row."""
    return "unreadable" if found is None else (found.faces[0].state if found.faces else State.SEARCHING).value
