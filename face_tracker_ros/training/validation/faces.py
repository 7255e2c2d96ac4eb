"""Whether faces are found, and only faces, and how near their landmarks and expression come to the labels."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros import Face, FaceTracker
from face_tracker_ros.model.blends import NAMES
from face_tracker_ros.training.examples.pack import Pack
from face_tracker_ros.training.labels.photo_fit import PhotoFit
from face_tracker_ros.training.validation.stills import Found, Groups, median, percent, still, table

PUPILS_APART_M = 0.063
_COLUMNS = ("Photographs", "Found, %", "Median landmark error, %")


def on_own_images(tracker: FaceTracker, pack: Pack) -> Iterator[str]:
    own = [(still(tracker, photo.grey), photo.fit) for photo in pack.photos if Path(photo.file).is_absolute()]
    yield table(("", *_COLUMNS), [("Your own", *_cells(own))]) if own else "No image of your own was held out."


def by_group(found: Found, groups: Groups, taught: Mapping[str, PhotoFit]) -> Iterator[str]:
    """Against the teacher's labels, which no model of ours has touched, where it has any."""
    rows = ((name, *_cells([(found[file], taught.get(file)) for file in files])) for name, files in groups.items())
    yield table(("FairFace group", *_COLUMNS), rows)


def on_backgrounds(tracker: FaceTracker, pack: Pack) -> Iterator[str]:
    scenes = [cv2.resize(scene, None, fx=zoom, fy=zoom) for scene in pack.scenes for zoom in (1, 1.67)]
    faces = sum(still(tracker, scene) is not None for scene in scenes)
    yield f"\nFaces reported in {len(pack.scenes)} backgrounds, each at two sizes: {faces}"


def expression(found: Found, work: Path) -> Iterator[str]:
    with np.load(work / "teacher.npz") as teacher:
        names, blends = teacher["blend_names"].tolist(), dict(zip(teacher["files"], teacher["blends"], strict=True))
    ours = {file: face.expression for file, face in found.items() if face and np.isfinite(blends[file]).all()}
    rows = []
    for name in sorted((*NAMES, "eyeBlinkLeft", "eyeBlinkRight")):
        column = names.index(name)
        pairs = [(values[name], blends[file][column]) for file, values in ours.items() if values and name in values]
        rows.append((name, len(pairs), f"{np.corrcoef(np.transpose(pairs))[0, 1]:.2f}"))
    yield table(("Expression", "Photographs", "Correlation with MediaPipe's"), rows)


def _cells(pairs: Sequence[tuple[Face | None, PhotoFit | None]]) -> tuple[int, str, str]:
    errors = [
        np.linalg.norm(face.landmarks[17:70] - fit.points_px[17:70], axis=1).mean() / (PUPILS_APART_M * fit.px_per_m)
        for face, fit in pairs
        if face and fit
    ]
    return len(pairs), percent([face is not None for face, _ in pairs]), median([100 * error for error in errors])
