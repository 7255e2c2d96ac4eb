"""A user's own images, each with a .pts file of the same name."""

from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.pts import labels_by_stem, read_pts
from face_tracker_ros.training.heads import HeadMesh
from face_tracker_ros.training.labels.mesh_fitter import MeshFitter
from face_tracker_ros.training.labels.photo_fit import PhotoFit

CHIN, FIRST_BROW = 8, 17
MIN_POINTS = 12
MAX_MISS_M = 0.005


def fit_labelled(mesh: HeadMesh, folder: Path, origin: int = 0) -> dict[str, PhotoFit]:
    """By absolute path. The jaw is left out: people mark its outline, which is no fixed place on the head."""
    labels = labels_by_stem(folder)
    if not labels:
        raise InputError(f"{folder} has no .pts files")
    images = {path.stem.lower(): path for path in folder.iterdir() if path.is_file() and cv2.haveImageReader(str(path))}
    fitters: dict[bytes, MeshFitter] = {}
    fits = {}
    for stem, path in labels.items():
        if stem not in images:
            raise InputError(f"{path} has no readable image of the same name")
        points = read_pts(path, origin)
        used = np.flatnonzero(np.isfinite(points).all(1))
        used = used[(used >= FIRST_BROW) | (used == CHIN)]
        if len(used) < MIN_POINTS or not np.ptp(points[used], axis=0).all():
            raise InputError(f"{path} needs at least {MIN_POINTS} different points inside the face")
        if used.tobytes() not in fitters:
            fitters[used.tobytes()] = MeshFitter(mesh, mesh.landmarks[used], np.zeros(3), np.array(0.0015))
        fit, miss_m = fitters[used.tobytes()].fit(points[used])
        if not miss_m < MAX_MISS_M:
            raise InputError(f"No head fits the points in {path}. Are they in iBUG order, from the image's left?")
        fits[str(images[stem].resolve())] = fit
    return fits
