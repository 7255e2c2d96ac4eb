"""The 3D shape model: 238 points, linear in identity and expression (Caunce et al., section 2)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.archive import SHIPPED, Layout, load_part

POINTS = 238
SEARCHED = 155
IDENTITY_MODES = 33
EXPRESSION_MODES = 21
MODES = IDENTITY_MODES + EXPRESSION_MODES

INNER = slice(17, 70)
"""The points of the brows, nose, eyes and lips."""
RIGHT_EYE, LEFT_EYE = [*range(36, 42), 68], [*range(42, 48), 69]
EYES = RIGHT_EYE + LEFT_EYE
LIPS = [*range(48, 68)]

LAYOUT: Layout = {
    "mean": (POINTS, 3),
    "modes": (MODES, POINTS, 3),
    "normals": (POINTS, 3),
    "mirror": (POINTS,),
}


@dataclass(frozen=True)
class ShapeModel:
    """Points in the face frame, in metres. The first `SEARCHED` are looked for in the image."""

    mean: np.ndarray
    modes: np.ndarray
    """Identity, then expression, each scaled to one standard deviation."""
    normals: np.ndarray
    mirror: np.ndarray
    """The index of each point's counterpart on the other side of the face."""

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> "ShapeModel":
        arrays = load_part(folder, "shape", LAYOUT)
        mirror = arrays.pop("mirror").astype(np.intp)
        if sorted(mirror) != list(range(POINTS)) or mirror[:SEARCHED].max() >= SEARCHED:
            raise InputError(f"Cannot use the model file {folder / 'shape.npz'}: 'mirror' does not pair the points")
        return cls(**{name: np.ascontiguousarray(array, float) for name, array in arrays.items()}, mirror=mirror)

    def points(self, shape: np.ndarray) -> np.ndarray:
        """Equation 2: the points for these `MODES` coefficients."""
        return self.mean + np.einsum("m,mpc->pc", shape, self.modes)  # `@` would wake OpenBLAS's spinning threads

    def mirrored(self, pixels: np.ndarray, width_px: int) -> np.ndarray:
        """The searched points, as the mirror image of a picture this wide shows them."""
        return pixels[self.mirror[:SEARCHED]] * (-1, 1) + (width_px - 1, 0)
