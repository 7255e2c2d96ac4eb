"""The labelled faces that the template models are built from."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.templates import FEATURES, PUPILS, as_complex
from face_tracker_ros.training.photos import held_out, read_image
from face_tracker_ros.training.teacher import IBUG_70

MAX_DISAGREEMENT = 0.015

HAND_PLACED = {
    68: [0], 69: [1], 36: [18], 45: [27], 39: [22], 42: [23], 17: [71], 26: [82], 21: [75, 76], 22: [77, 78],
    48: [87], 54: [93], 0: [109], 16: [112], 4: [125], 12: [133], 51: [90], 57: [106], 8: [129],
}  # fmt: skip
"""The points of the Face Research Lab's templates that mark each feature. They have none on the nose."""


class LabelledFace(NamedTuple):
    path: Path
    features: np.ndarray

    def image(self) -> np.ndarray:
        return read_image(self.path)


class Faces(NamedTuple):
    training: list[LabelledFace]
    """The hand-placed ones, then the model-labelled ones in a seeded random order."""
    verification: list[LabelledFace]
    """The Canada set, hand-placed."""
    held_out: list[LabelledFace]


def load_faces(data: Path, work: Path) -> Faces:
    """The teacher's labels are moved by their mean offset from the hand-placed ones, to share one convention."""
    with np.load(work / "teacher.npz") as teacher:
        sure = teacher["disagreement"] < MAX_DISAGREEMENT
        points = as_complex(teacher["points"][:, IBUG_70[FEATURES]][sure])
        labels = dict(zip(map(str, teacher["files"][sure]), points, strict=True))
    london, canada = _hand_placed(data, "london", labels), _hand_placed(data, "webmorph_extras/canada", labels)
    offset = np.mean([(london[file] - labels[file]) / _eye_line(labels[file]) for file in london], axis=0)
    others = [file for file in labels if file not in london and not file.startswith("webmorph_extras")]
    np.random.default_rng(0).shuffle(others)
    labels = london | {file: labels[file] + offset * _eye_line(labels[file]) for file in others}
    return Faces(
        [LabelledFace(data / file, features) for file, features in labels.items() if not held_out(file)],
        [LabelledFace(data / file, features) for file, features in canada.items()],
        [LabelledFace(data / file, features) for file, features in labels.items() if held_out(file)],
    )


def _eye_line(features: np.ndarray) -> np.ndarray:
    return np.diff(features[PUPILS])


def _hand_placed(data: Path, folder: str, labels: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    photo_set = Path(folder).parts[0]
    with np.load(data / photo_set / "landmarks189.npz") as placed:
        files, templates = [f"{photo_set}/{file}" for file in placed["files"]], as_complex(placed["points"])
    faces = {
        file: np.array([
            template[HAND_PLACED[feature]].mean() if feature in HAND_PLACED else labelled
            for feature, labelled in zip(FEATURES, labels[file], strict=True)
        ])
        for file, template in zip(files, templates, strict=True)
        if file in labels and file.startswith(folder)
    }  # fmt: skip
    if not faces:
        raise InputError(f"{data / folder} has no labelled face with a hand-placed template")
    return faces
