"""Learns the blend shapes' weights from the fitted modes of expression, with MediaPipe's as the labels."""

from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit
from tqdm import tqdm

from face_tracker_ros.model.archive import save_part
from face_tracker_ros.model.blends import NAMES
from face_tracker_ros.model.shape import IDENTITY_MODES
from face_tracker_ros.training.labels.photo_fit import load_fits
from face_tracker_ros.training.labels.photos import held_out, read_image
from face_tracker_ros.training.labels.relabel import Labeller
from face_tracker_ros.training.labels.tags import shown_points


def examples(data: Path, work: Path, model: Path, validation: bool = False) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """For each uncovered face: its fitted modes and a 1, and by name, the teacher's blend shapes."""
    taught, fits, labeller = dict(np.load(work / "teacher.npz")), load_fits(work / "fits.npz"), Labeller(data, model)
    rows, modes = [], []
    for row, file in enumerate(tqdm(taught["files"].tolist(), "fitting", disable=None)):
        usable = file in fits and held_out(file) == validation and shown_points(file).min() == 1
        if usable and (head := labeller.head(read_image(data / file), fits[file])):
            rows.append(row)
            modes.append([*head.shape[IDENTITY_MODES:], 1])
    return np.array(modes), dict(zip(taught["blend_names"].tolist(), taught["blends"][rows].T, strict=True))


def regress(modes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return least_squares(lambda row: np.r_[expit(modes @ row) - weights, 0.3 * row[:-1]], np.zeros(modes.shape[1])).x


def build(data: Path, work: Path, out: Path) -> None:
    modes, blends = examples(data, work, out)
    save_part(out, "blends", {"weights": np.array([regress(modes, blends[name]) for name in NAMES], np.float32)})
