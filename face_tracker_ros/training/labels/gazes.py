"""The photographs in which it is known where the eyes look."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from face_tracker_ros.training.labels.tags import has_tag

MAX_MARKER_DEG = 60


def known_gazes(data: Path, files: Iterable[str]) -> dict[str, np.ndarray]:
    """Unit vectors in the camera's frame.

    Pointing'04's people were asked to face markers. Their heads fall well short of those, and their eyes do the rest.
    """
    gazes = {file: np.array([0.0, 0.0, -1.0]) for file in files if has_tag(file, "lens")}
    for labels in data.glob("pointing04/labels.csv"):
        with labels.open(encoding="utf-8-sig", newline="") as table:
            for row in csv.DictReader(table):
                pan, tilt = angles = np.radians([float(row["pan"]), float(row["tilt"])])
                if abs(angles).max() <= np.radians(MAX_MARKER_DEG):
                    way = np.sin(pan) * np.cos(tilt), np.sin(tilt), np.cos(pan) * np.cos(tilt)
                    gazes[f"pointing04/{row['file']}"] = -np.array(way)
    return gazes
