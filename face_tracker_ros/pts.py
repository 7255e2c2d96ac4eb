"""Landmark labels in the .pts format of iBUG, menpo and BioID."""

from pathlib import Path

import numpy as np

from face_tracker_ros.errors import InputError

NAMED_POINTS = 70
MAX_BYTES = 64 << 10

# BioID's FGnet markup in our numbering. The temples have no counterpart, and the nostrils stand in for 32 and 34.
_FGNET_20 = [68, 69, 48, 54, 17, 21, 22, 26, -1, 36, 39, 42, 45, -1, 30, 32, 34, 51, 57, 8]
_MARKUPS = {20: np.array(_FGNET_20), 68: np.arange(68), NAMED_POINTS: np.arange(NAMED_POINTS)}


def read_pts(path: Path, origin: int = 0) -> np.ndarray:
    """The (70, 2) named landmarks, NaN where the file has none. `origin` is its number for the first pixel."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            points = _parse(file.read(MAX_BYTES))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use the labels {path}: {error}") from error
    indices = _MARKUPS[len(points)]
    landmarks = np.full((NAMED_POINTS, 2), np.nan)
    landmarks[indices[indices >= 0]] = points[indices >= 0] - origin
    return landmarks


def labels_by_stem(folder: Path) -> dict[str, Path]:
    """A folder's .pts files under their lower-case stems: BioID_0000.pgm comes with bioid_0000.pts."""
    files = (path for path in folder.iterdir() if path.suffix.lower() == ".pts" and not path.name.startswith("."))
    return {path.stem.lower(): path for path in sorted(files)}


def _parse(text: str) -> np.ndarray:
    header, _, rest = text.partition("{")
    body, closed, after = rest.partition("}")
    if not closed or "{" in after:
        raise ValueError("it must hold one list of points, between { and }")
    rows = [line.split() for line in body.splitlines() if line.strip()]
    for row in rows:
        if len(row) != 2:
            raise ValueError(f"'{' '.join(row):.40}' is not an x and a y with a space between them")
    points = np.array([[float(value) for value in row] for row in rows])
    claimed = header.replace(":", " ").partition("n_points")[2].split()[:1]
    if claimed and int(claimed[0]) != len(points):
        raise ValueError(f"it announces {claimed[0]} points and holds {len(points)}")
    if len(points) not in _MARKUPS:
        raise ValueError(f"it has {len(points)} points. The markups are 68 (iBUG), 70 (with pupils) and 20 (BioID)")
    if np.isinf(points).any():
        raise ValueError("a point is infinite")
    return points
