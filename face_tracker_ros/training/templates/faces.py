"""The labelled faces that the template models are built from."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.shape import SEARCHED
from face_tracker_ros.model.templates import FEATURES, PUPILS, as_complex
from face_tracker_ros.training.heads import HeadMesh
from face_tracker_ros.training.labels.photo_fit import load_fits
from face_tracker_ros.training.labels.photos import held_out, read_image

MAX_TURN_DEG = 60
"""Further round, half the features are hidden."""

HAND_PLACED = {
    68: [0], 69: [1], 36: [18], 45: [27], 39: [22], 42: [23], 17: [71], 26: [82], 21: [75, 76], 22: [77, 78],
    32: [179, 180], 34: [181, 182], 48: [87], 54: [93], 30: [54, 60], 51: [90], 57: [106], 8: [129],
}  # fmt: skip
"""The points of the Face Research Lab's templates whose mean marks a landmark."""


class LabelledFace(NamedTuple):
    path: Path
    landmarks: np.ndarray

    @property
    def features(self) -> np.ndarray:
        return self.landmarks[FEATURES]

    def image(self) -> np.ndarray:
        return read_image(self.path)


class Faces(NamedTuple):
    training: list[LabelledFace]
    """London's hand-placed faces, then the model-labelled ones in a seeded random order."""
    verification: list[LabelledFace]
    """The Canada set, hand-placed."""
    held_out: list[LabelledFace]


def load_faces(data: Path, work: Path) -> Faces:
    labels = _model_labels(data, work)
    london, canada = _hand_placed(data, "london", labels), _hand_placed(data, "webmorph_extras/canada", labels)
    others = [file for file in labels if file not in london and not file.startswith("webmorph_extras")]
    labels = london | {
        others[index]: labels[others[index]] for index in np.random.default_rng(0).permutation(len(others))
    }
    return Faces(
        [LabelledFace(data / file, landmarks) for file, landmarks in labels.items() if not held_out(file)],
        [LabelledFace(data / file, landmarks) for file, landmarks in canada.items()],
        [LabelledFace(data / file, landmarks) for file, landmarks in labels.items() if held_out(file)],
    )


def _model_labels(data: Path, work: Path) -> dict[str, np.ndarray]:
    mesh = HeadMesh(data)
    outer = mesh.landmarks[SEARCHED:]
    return {
        file: as_complex(np.vstack([fit.points_px, fit.project(mesh.vertices(fit.identity, fit.expression)[outer])]))
        for file, fit in load_fits(work / "fits.npz").items()
        if fit.turn_deg < MAX_TURN_DEG
    }


def _hand_placed(data: Path, folder: str, labels: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The labels with hand-placed points in them. The two markups' mean difference is taken out."""
    photo_set = Path(folder).parts[0]
    with np.load(data / photo_set / "landmarks189.npz") as placed:
        templates = dict(zip((f"{photo_set}/{file}" for file in placed["files"]), placed["points"], strict=True))
    files = [file for file in templates if file in labels and file.startswith(folder)]
    if not files:
        raise InputError(f"{data / folder} has no labelled face with a hand-placed template")
    landmarks, marked = np.array([labels[file] for file in files]), list(HAND_PLACED)
    points = as_complex(np.array([[templates[file][own].mean(0) for own in HAND_PLACED.values()] for file in files]))
    eye_lines = np.diff(landmarks[:, FEATURES[PUPILS]])
    landmarks[:, marked] = points - eye_lines * np.mean((points - landmarks[:, marked]) / eye_lines, axis=0)
    return dict(zip(files, landmarks, strict=True))
