"""The mean unwrapped texture, and where each searched point lies on it (Caunce et al., section 3)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from face_tracker_ros.model.archive import SHIPPED, Layout, load_part
from face_tracker_ros.model.shape import SEARCHED

PIXEL_M = (0.007, 0.0035, 0.00175)
"""What one pixel of a patch covers on the face at each resolution, coarse to fine."""
TEXEL_M = 0.0011
"""What a texel covers in the middle of the face."""

LAYOUT: Layout = {
    "image": ("height", "width"),
    "texels": (SEARCHED, 2),
    "tangents": (len(PIXEL_M), SEARCHED, 2, 3),
}


@dataclass(frozen=True)
class MeanTexture:
    image: np.ndarray
    """Grey, in 8 bits. Its rows and columns are latitude and longitude."""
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
            np.ascontiguousarray(arrays["image"], np.uint8),
            np.ascontiguousarray(arrays["texels"], float),
            np.ascontiguousarray(arrays["tangents"], float),
        )
