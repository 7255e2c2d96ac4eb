"""Reads landmarks, poses and gazes, a user's labels and a tracker's results alike."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, compress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from face_tracker_ros.errors import InputError
from face_tracker_ros.pts import NAMED_POINTS, labels_by_stem, read_pts
from face_tracker_ros.recordings.folder import IMAGE_SUFFIXES, list_files
from face_tracker_ros.recordings.writers.columns import ANGLES, GAZE, QUATERNION
from face_tracker_ros.recordings.writers.table import header_columns, is_result
from face_tracker_ros.tracking.geometry.head import FRONTAL

_POINTS = tuple(f"{axis}{index}" for index in range(NAMED_POINTS) for axis in "xy")
_NUMBERS = (*_POINTS, *QUATERNION, *ANGLES, "scale", "quality", *GAZE, "gaze_error_deg")
_MISSING = ("", "na", "n/a", "null", "none")


class Rows(NamedTuple):
    """A face in each row. NaN stands for whatever a row does not give."""

    path: Path
    key: str
    """The column that tells frames apart: `file` or `frame`."""
    keys: list[str]
    points: np.ndarray
    quaternions: np.ndarray
    scale: np.ndarray
    quality: np.ndarray
    gazes: np.ndarray
    gaze_error_deg: np.ndarray


def find_labels(source: Path) -> Path:
    """The CSV file named like an input, or else the folder that holds its images' .pts files."""
    if not source.exists():
        raise InputError(f"There is no file or folder {source}")
    beside = source.absolute().parent / f"{source.absolute().stem}.csv"
    if source.suffix.lower() == ".csv":
        raise InputError(f"INPUT is the images or the video. Give {source} with --labels or --result")
    if beside.is_file() and not is_result(beside):
        return beside
    folder = source if source.is_dir() else source.parent
    if not labels_by_stem(folder):
        found = f"{beside} is a tracker's result, not labels" if beside.is_file() else f"There is no {beside}"
        raise InputError(f"{found}, and {folder} has no .pts files. Name the labels with --labels")
    return folder


def read_labels(path: Path, source: Path, pts_origin: int) -> Rows:
    if not path.is_dir():
        rows = read_rows(path)
    else:
        files = labels_by_stem(path)
        images = list_files(source, IMAGE_SUFFIXES) if source.is_dir() else [source]
        pairs = {image.name: files[image.stem.lower()] for image in images if image.stem.lower() in files}
        points = np.array([read_pts(file, pts_origin) for file in pairs.values()]).reshape(-1, NAMED_POINTS, 2)
        unknown = np.full((len(points), 4), np.nan)
        rows = Rows(
            path, "file", list(pairs), points, unknown, unknown[:, 0], unknown[:, 0], unknown[:, :3], unknown[:, 0]
        )
    labelled = np.isfinite(rows.points).all(2).any(1) | np.isfinite(rows.quaternions).all(1)
    labelled |= np.isfinite(rows.gazes).all(1)
    if not labelled.any():
        raise InputError(
            f"{path} labels nothing of {source}. It needs .pts files named like the images, "
            "or the columns x0 y0 ..., qx qy qz qw, yaw pitch roll, or gaze_x gaze_y gaze_z"
        )
    return Rows(path, rows.key, list(compress(rows.keys, labelled)), *(column[labelled] for column in rows[3:]))


def read_rows(path: Path, key: str | None = None) -> Rows:
    """Without a `key`, rows go by `file` if that tells them apart, and by `frame` otherwise."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            names, frames, values = [], [], []
            for name, frame, numbers in _parse(file):
                names.append(name)
                frames.append(frame)
                values.append(numbers)
        key = key or ("file" if any(names) and (len(set(names)) > 1 or not any(frames)) else "frame")
        keys = names if key == "file" else frames
        if not values or not all(keys):
            raise ValueError(f"it must have rows, each with a '{key}'")
        columns = np.split(np.array(values), np.cumsum([len(_POINTS), 4, 3, 1, 1, 3]), 1)
        points, quaternions, angles, scale, quality, gazes, gaze_error = columns
        if (abs(np.linalg.norm(gazes, axis=1) - 1) > 0.05).any():
            raise ValueError("gaze_x gaze_y gaze_z must be a vector of unit length")
        quaternions = _rotations(quaternions, angles)
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"Cannot use the table {path}: {error}") from error
    return Rows(
        path,
        key,
        keys,
        points.reshape(len(keys), -1, 2),
        quaternions,
        scale[:, 0],
        quality[:, 0],
        gazes,
        gaze_error[:, 0],
    )


def _parse(lines: Iterable[str]) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each row's file name, frame and numbers. The header is the first line that has a `file` or `frame` column."""
    lines, skipped = iter(lines), 0
    for header in lines:
        if header_columns(header):
            break
        skipped += 1
    else:
        raise ValueError("it has no header with a 'file' or a 'frame' column")
    delimiter = max(",;\t", key=header.count)
    reader = csv.reader(chain([header], lines), delimiter=delimiter, skipinitialspace=True)
    columns = [name.strip().lower() for name in next(reader)]
    used = [(index, name) for index, name in enumerate(_NUMBERS) if name in columns]
    for cells in reader:
        line = reader.line_num + skipped
        if not "".join(cells).strip():
            continue
        if "".join(cells[len(columns) :]).strip():
            raise ValueError(f"line {line} has more cells than the header")
        row = dict(zip(columns, cells, strict=False))
        numbers = np.full(len(_NUMBERS), np.nan)
        for index, name in used:
            numbers[index] = _number(row.get(name, ""), name, line)
        frame = _number(row.get("frame", ""), "frame", line)
        file_name = PureWindowsPath(re.sub("^'(?=[-=+@])", "", row.get("file", "").strip())).name
        yield file_name, "" if np.isnan(frame) else f"{frame:.0f}", numbers


def _number(cell: str, column: str, line: int) -> float:
    try:
        number = np.nan if cell.strip().lower() in _MISSING else float(cell.replace(",", "."))
    except ValueError:
        number = np.inf
    if abs(number) > 1e15:
        raise ValueError(f"'{cell:.40}' in line {line}, column {column}, is not a number")
    return number


def _rotations(quaternions: np.ndarray, angles_deg: np.ndarray) -> np.ndarray:
    """Quaternions as given, and from the angles in the rows that have none."""
    from_angles = np.isnan(quaternions).any(1) & ~np.isnan(angles_deg).any(1)
    if from_angles.any():
        turn = Rotation.from_euler("ZYX", angles_deg[from_angles], degrees=True)
        quaternions[from_angles] = (Rotation.from_matrix(FRONTAL) * turn).as_quat()
    if (abs(np.linalg.norm(quaternions, axis=1) - 1) > 0.05).any():
        raise ValueError("qx qy qz qw must be a quaternion of unit length")
    return quaternions
