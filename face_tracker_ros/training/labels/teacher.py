"""Model-labels the photographs with MediaPipe's FaceLandmarker, offline."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from tqdm import tqdm

from face_tracker_ros.files import replacing
from face_tracker_ros.training.labels.photos import photo_files, read_image

MESH_POINTS = 478

IBUG_70 = np.array([
    127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356,  # jaw
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300,  # brows
    168, 197, 5, 4, 75, 97, 2, 326, 305,  # nose
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,  # eyes
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87,  # lips
    468, 473,  # pupils
])  # fmt: skip
"""The mesh points nearest to our first 70 landmarks."""


def label(data: Path, work: Path, task_file: Path) -> None:
    """Write `teacher.npz`: the mean of each photograph's mesh and its mirror image's, and their disagreement.

    The blend shapes, by ARKit's names, are those of the photograph itself.
    """
    import mediapipe as mp

    vision = mp.tasks.vision
    options = vision.FaceLandmarkerOptions(
        base_options=mp.tasks.BaseOptions(model_asset_path=str(task_file)), output_face_blendshapes=True
    )
    files = photo_files(data)
    meshes = np.full((2, len(files), MESH_POINTS, 2), np.nan, np.float32)
    blends: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(files), np.nan, np.float32))
    with vision.FaceLandmarker.create_from_options(options) as landmarker:
        for index, file in enumerate(tqdm(files, "labelling")):
            rgb = cv2.cvtColor(read_image(data / file, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)
            for mirrored, image in enumerate((rgb, cv2.flip(rgb, 1))):
                found = landmarker.detect(mp.Image(mp.ImageFormat.SRGB, image))
                for blend in found.face_blendshapes[0] if found.face_blendshapes and not mirrored else ():
                    blends[blend.category_name][index] = blend.score
                for face in found.face_landmarks:
                    mesh = np.array([(1 - mark.x if mirrored else mark.x, mark.y) for mark in face])
                    meshes[mirrored, index] = mesh * rgb.shape[1::-1] - 0.5
    direct, flipped = meshes
    both = np.isfinite(meshes).all((0, 2, 3))
    mirror = linear_sum_assignment(cdist(direct[both].mean(0), flipped[both].mean(0), "sqeuclidean"))[1]
    flipped = flipped[:, mirror]
    disagreement = np.linalg.norm(direct - flipped, axis=2).mean(1) / np.ptp(direct[..., 1], axis=1)
    work.mkdir(parents=True, exist_ok=True)
    with replacing(work / "teacher.npz") as path:
        np.savez(
            path, files=files, points=(direct + flipped) / 2, mirror=mirror, disagreement=disagreement,
            blend_names=list(blends), blends=np.column_stack(list(blends.values())),
        )  # fmt: skip
