"""Lets the trained model label the photographs, above all the turned faces that the teacher misses or flattens."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from face_tracker_ros import Camera, Config, FaceTracker
from face_tracker_ros.model.network import CROP_PX, CROP_SPAN_M
from face_tracker_ros.model.shape import MODES, SEARCHED, ShapeModel
from face_tracker_ros.tracking.fitting.learned import LearnedPatches
from face_tracker_ros.tracking.fitting.patch_search import fit_head
from face_tracker_ros.tracking.geometry.head import CENTRE_M, MIRRORED, Head
from face_tracker_ros.training.heads import HeadMesh
from face_tracker_ros.training.labels.mesh_fitter import MeshFitter
from face_tracker_ros.training.labels.photo_fit import DISTANCE_M, PhotoFit
from face_tracker_ros.training.labels.photos import photo_files, read_image

TRIALS = 6
MAX_SCATTER_M = 0.002
MAX_SCATTER_DEG = 3.0
TEACHER_TURNS_DEG = (30, 55)
"""Over this range of turn, the teacher's say falls to nothing."""
MAX_CONFLICT_M = 0.005


class Labeller:
    def __init__(self, mesh: HeadMesh, model: Path) -> None:
        self._finder = FaceTracker(Config(model=str(model), fallback=False, horizontal_fov_deg=20.0))
        self._patches = LearnedPatches(model)
        self._shape = ShapeModel.load(model)
        self._fitter = MeshFitter(mesh, mesh.landmarks[:SEARCHED], np.zeros(3), np.array(0.0012))
        self._rng = np.random.default_rng(0)

    def label(self, grey: np.ndarray, taught: PhotoFit | None) -> PhotoFit | None:
        """The model's label if it is steady, mixed with the teacher's as far as that can be trusted."""
        start = taught or self._find(grey)
        own = self._steady(grey, start) if start else None
        if own is None:
            return taught if taught and taught.turn_deg < TEACHER_TURNS_DEG[0] else None
        points, rotation = own
        if taught:
            turn_deg = np.degrees(np.arccos(-rotation[2, 0]))
            say = float(np.interp(turn_deg, TEACHER_TURNS_DEG, (1, 0)))
            gaps = taught.points_px - points
            if say and np.linalg.norm(gaps[17:70], axis=1).mean() > MAX_CONFLICT_M * taught.px_per_m:
                return None
            # The teacher saw the features in colour and in more detail. The rest it inferred, as the model does.
            points = points + say * np.where(np.isin(np.arange(SEARCHED), range(17, 70)), 1, 0.5)[:, None] * gaps
            rotation = Rotation.from_matrix([rotation, taught.rotation]).mean([1 - 0.4 * say, 0.4 * say]).as_matrix()
        return self._fitter.fit(points, rotation)[0]._replace(points_px=points)

    def _find(self, grey: np.ndarray) -> PhotoFit | None:
        self._finder.reset()
        for face in self._finder.process(grey, 0):
            assert face.pose is not None
            return self._fitter.fit(face.landmarks[:SEARCHED], face.pose.matrix)[0]
        return None

    def _steady(self, grey: np.ndarray, start: PhotoFit) -> tuple[np.ndarray, np.ndarray] | None:
        """The mean points and rotation over mirrored and shifted crops, if those agree."""
        height, width = grey.shape
        (x, y), focal = start.project(CENTRE_M).tolist(), DISTANCE_M * start.px_per_m
        points, rotations = [], []
        for trial in range(TRIALS):
            mirrored = trial % 2
            camera = Camera(width, height, focal, focal, width - 1 - x if mirrored else x, y)
            rotation = start.rotation * MIRRORED if mirrored else start.rotation.astype(float)
            shift = self._rng.normal(0, (2, 2, 15)) * CROP_SPAN_M / CROP_PX
            head = Head(rotation, (0, 0, DISTANCE_M) - rotation @ CENTRE_M + shift, np.zeros(MODES))
            image = np.ascontiguousarray(grey[:, ::-1]) if mirrored else grey
            fit = fit_head(self._patches.for_person(), image, camera, head, fresh=False)
            if fit is None:
                return None
            pixels = camera.project(fit.points)[:SEARCHED]
            points.append(self._shape.mirrored(pixels, width) if mirrored else pixels)
            rotations.append(fit.head.rotation * MIRRORED if mirrored else fit.head.rotation)
        mean, turns = np.mean(points, 0), Rotation.from_matrix(rotations)
        scatter_m = np.linalg.norm(points - mean, axis=2).mean() / start.px_per_m
        scatter_deg = np.degrees((turns * turns.mean().inv()).magnitude().mean())
        return (mean, turns.mean().as_matrix()) if scatter_m < MAX_SCATTER_M and scatter_deg < MAX_SCATTER_DEG else None


def relabel(data: Path, taught: Mapping[str, PhotoFit], model: Path) -> dict[str, PhotoFit]:
    labeller = Labeller(HeadMesh(data), model)
    fits = {
        file: labeller.label(read_image(data / file), taught.get(file))
        for file in tqdm(photo_files(data), "relabelling")
    }
    return {file: fit for file, fit in fits.items() if fit}
