"""Lets the trained model label the photographs, above all the turned faces that the teacher misses or flattens."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from face_tracker_ros import Camera
from face_tracker_ros.model.network import CROP_PX, CROP_SPAN_M
from face_tracker_ros.model.shape import INNER, MODES, SEARCHED
from face_tracker_ros.tracking.detection.detectors import Area, NetworkDetector
from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.fitting.learned import LearnedPatches
from face_tracker_ros.tracking.fitting.learned.shape_prior import ShapePrior
from face_tracker_ros.tracking.geometry.head import CENTRE_M, FRONTAL, MIRRORED, Head
from face_tracker_ros.tracking.geometry.spots import place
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
    """It uses the channel network and the detector alone, which are all that the first rounds have."""

    def __init__(self, data: Path, model: Path) -> None:
        mesh = HeadMesh(data)
        self._patches, self._detector, self._anybody = LearnedPatches(model), NetworkDetector(model), ShapePrior()
        self._fitter = MeshFitter(mesh, mesh.landmarks[:SEARCHED], np.zeros(3), np.array(0.0012))
        self._rng = np.random.default_rng(0)

    def head(self, grey: np.ndarray, start: PhotoFit) -> Head | None:
        """As the tracker fits it."""
        fit = self._patches.fit(grey, *self._start(grey, start, mirrored=False), self._anybody, fresh=True)
        return fit.head if fit else None

    def label(self, grey: np.ndarray, taught: PhotoFit | None) -> PhotoFit | None:
        """The model's label if it is steady, mixed with the teacher's as far as that can be trusted."""
        start = taught
        if start is None and (found := self.find(grey)):
            start = self._fitter.fit(_long_lens(grey).project(found.points[:SEARCHED]), found.head.rotation)[0]
        own = self._steady(grey, start) if start else None
        if own is None:
            return taught if taught and taught.turn_deg < TEACHER_TURNS_DEG[0] else None
        points, rotation = own
        if taught:
            turn_deg = np.degrees(np.arccos(-rotation[2, 0]))
            say = float(np.interp(turn_deg, TEACHER_TURNS_DEG, (1, 0)))
            gaps = taught.points_px - points
            if say and np.linalg.norm(gaps[INNER], axis=1).mean() > MAX_CONFLICT_M * taught.px_per_m:
                return None
            # The teacher saw the features in colour and in more detail. The rest it inferred, as the model does.
            shares = np.full((SEARCHED, 1), say / 2)
            shares[INNER] = say
            points = points + shares * gaps
            rotation = Rotation.from_matrix([rotation, taught.rotation]).mean([1 - 0.4 * say, 0.4 * say]).as_matrix()
        return self._fitter.fit(points, rotation)[0]._replace(points_px=points)

    def find(self, grey: np.ndarray) -> Fit | None:
        """The largest face."""
        camera = _long_lens(grey)
        for face_px in min(grey.shape) / np.array([2, 3, 4, 8]):
            for spot in self._detector.propose(grey, Area(0, 0, camera.width, camera.height, face_px), 0)[:2]:
                start = place(camera, spot, FRONTAL, np.zeros(MODES))
                if fit := self._patches.fit(grey, camera, start, self._anybody, fresh=True):
                    return fit
        return None

    def _start(self, grey: np.ndarray, start: PhotoFit, mirrored: bool) -> tuple[Camera, Head]:
        """A camera that looks straight at the head, and the head a little off its place."""
        (height, width), (x, y), focal = grey.shape, start.project(CENTRE_M).tolist(), DISTANCE_M * start.px_per_m
        rotation = start.rotation * MIRRORED if mirrored else start.rotation.astype(float)
        shift = self._rng.normal(0, (2, 2, 15)) * CROP_SPAN_M / CROP_PX
        head = Head(rotation, (0, 0, DISTANCE_M) - rotation @ CENTRE_M + shift, np.zeros(MODES))
        return Camera(width, height, focal, focal, width - 1 - x if mirrored else x, y), head

    def _steady(self, grey: np.ndarray, start: PhotoFit) -> tuple[np.ndarray, np.ndarray] | None:
        """The mean points and rotation over mirrored and shifted crops, if those agree."""
        points, rotations = [], []
        for mirrored in TRIALS // 2 * (False, True):
            camera, head = self._start(grey, start, mirrored)
            fit = self._patches.fit(grey[:, ::-1] if mirrored else grey, camera, head, self._anybody, fresh=False)
            if fit is None:
                return None
            pixels = camera.project(fit.points)[:SEARCHED]
            points.append(self._patches.shape.mirrored(pixels, camera.width) if mirrored else pixels)
            rotations.append(fit.head.rotation * MIRRORED if mirrored else fit.head.rotation)
        mean, turns = np.mean(points, 0), Rotation.from_matrix(rotations)
        scatter_m = np.linalg.norm(points - mean, axis=2).mean() / start.px_per_m
        scatter_deg = np.degrees((turns * turns.mean().inv()).magnitude().mean())
        return (mean, turns.mean().as_matrix()) if scatter_m < MAX_SCATTER_M and scatter_deg < MAX_SCATTER_DEG else None


def _long_lens(grey: np.ndarray) -> Camera:
    return Camera.default(grey.shape[1], grey.shape[0], 20)


def relabel(data: Path, taught: Mapping[str, PhotoFit], model: Path) -> dict[str, PhotoFit]:
    labeller = Labeller(data, model)
    fits = {
        file: labeller.label(read_image(data / file), taught.get(file))
        for file in tqdm(photo_files(data), "relabelling", disable=None)
    }
    return {file: fit for file, fit in fits.items() if fit}
