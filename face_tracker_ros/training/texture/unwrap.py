"""Unfolds photographs from the fitted head, so that they correspond texel for texel (Caunce et al., section 3)."""

from copy import copy

import cv2
import numpy as np

from face_tracker_ros.model.shape import POINTS
from face_tracker_ros.synthetic.raster import Surface, rasterise, uncovered
from face_tracker_ros.training.heads import HeadMesh
from face_tracker_ros.training.labels.photo_fit import PhotoFit, PhotoProjector
from face_tracker_ros.training.texture.bust import GLOBE_CENTRE_M, Bust, globe


class Unwrapper:
    def __init__(self, mesh: HeadMesh, bust: Bust, size_px: int) -> None:
        self._mesh = copy(mesh)
        self._mesh.neutral, self._mesh.landmarks = bust.mean, np.arange(POINTS)
        self._mesh.identity, self._mesh.expression = mesh.identity[:, bust.source], mesh.expression[:, bust.source]
        self._projector = PhotoProjector(self._mesh)
        self._surface = Surface(bust.skin, len(bust.mean))
        self.texels = globe(bust.mean) * (size_px - 1)
        self._size = size_px, size_px
        self._off_seam = bust.skin[np.ptp(self.texels[bust.skin, 0], axis=1) < size_px / 2]
        self._inwardness = 1 / np.linalg.norm(bust.mean - GLOBE_CENTRE_M, axis=1)
        offsets = bust.mean[:, None] - bust.mean[bust.skin].mean(1)
        self._smoothing = np.exp(-(offsets**2).sum(2) / 0.015**2).astype(np.float32)

    def spread(self, attributes: np.ndarray) -> np.ndarray:
        """The vertices' attributes at each texel, from the outermost surface. They are 0 where there is none."""
        return rasterise(self.texels, self._inwardness, self._off_seam, attributes, self._size)[0]

    def unwrap(self, photo: np.ndarray, fit: PhotoFit) -> tuple[np.ndarray, np.ndarray]:
        """The texture, and how squarely the camera saw each texel: 1 head on, 0 not at all."""
        vertices = self._mesh.vertices(fit.identity, fit.expression)
        posed, pixels = fit.posed(vertices), self._projector.pixels(fit, vertices)
        drawn = rasterise(pixels, posed[:, 2], self._surface.triangles, pixels[:, :1], photo.shape[:2])[1]
        a, b, c = posed[self._surface.triangles.T].astype(np.float32)
        normals = self._smoothing @ np.cross(b - a, c - a)
        facing = (-normals[:, 2] / (np.linalg.norm(normals, axis=1) + 1e-20)).clip(0)
        x, y, seen = cv2.split(
            self.spread(np.column_stack([pixels, facing * uncovered(pixels, posed[:, 2], drawn, 0.02)]))
        )
        return cv2.remap(photo, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE).astype(np.float32), seen


def filled(texture: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A texture (H, W, C) whose gaps take the colour of their surroundings. `known` is in 0..1."""
    total, weight = np.zeros_like(texture), np.zeros_like(known)
    for level, side in enumerate((64, 32, 16, 8, 4, 2)):
        both = cv2.resize(np.dstack([texture * known[..., None], known]), (side, side), interpolation=cv2.INTER_AREA)
        both = cv2.resize(cv2.GaussianBlur(both, (0, 0), 1), known.shape[::-1]) / 30**level
        total, weight = total + both[..., :-1], weight + both[..., -1]
    return known[..., None] * texture + ((1 - known) / weight)[..., None] * total
