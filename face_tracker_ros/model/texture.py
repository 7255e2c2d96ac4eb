"""The mean unwrapped texture, and where each searched point lies on it (Caunce et al., section 3)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from face_tracker_ros.model.archive import SHIPPED, Layout, load_part
from face_tracker_ros.model.shape import SEARCHED

PIXEL_M = (0.008, 0.004, 0.002)
"""What one pixel of a patch covers on the face at each resolution, coarse to fine."""

LAYOUT: Layout = {
    "images": (len(PIXEL_M), "height", "width"),
    "texels": (SEARCHED, 2),
    "tangents": (len(PIXEL_M), SEARCHED, 2, 3),
}


@dataclass(frozen=True)
class MeanTexture:
    images: np.ndarray
    """The grey texture, blurred for each resolution. Its rows and columns are latitude and longitude."""
    texels: np.ndarray
    """Each point's column and row."""
    tangents: np.ndarray
    """The surface's step in metres for one column and for one row, averaged over what a patch covers.

    They span the tangent plane: their cross product is the inward normal.
    """

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> "MeanTexture":
        arrays = load_part(folder, "texture", LAYOUT)
        return cls(
            np.ascontiguousarray(arrays["images"], np.float32),
            np.ascontiguousarray(arrays["texels"], float),
            np.ascontiguousarray(arrays["tangents"], float),
        )
