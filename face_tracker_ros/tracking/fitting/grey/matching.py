"""One resolution of the patches and of the image that they search (Caunce et al., sections 3 and 4)."""

from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.model.shape import SEARCHED
from face_tracker_ros.model.texture import PIXEL_M, TEXEL_M, MeanTexture
from face_tracker_ros.tracking.fitting.grey import _match

PATCH_PX = 5
SHADING_PX = 9
"""Brightness is measured against its mean over a square of this side, which takes out soft shadows."""
CROP_BLUR_PX = 0.35
"""The standard deviation of the blur that a crop's anti-aliasing amounts to."""
FLAT_TEXTURE = 0.007
FLAT_IMAGE = 0.1
"""Normalising stops amplifying at these contrasts: a share of the brightness, and of the face's own contrast."""

_LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 8)


class Matches(NamedTuple):
    """For each searched point. All but the target are 0 where it faces away."""

    targets: np.ndarray
    here: np.ndarray
    """The normalised correlation where the point is."""
    best: np.ndarray
    """The same at its target."""
    facing: np.ndarray
    """The cosine between its normal and the view axis."""

    @property
    def mean(self) -> float:
        """The mean share of the image's variance that a patch explains. Each counts as much as it is seen."""
        return float(self.facing.dot(np.maximum(self.here, 0) ** 2) / (self.facing.sum() + 1e-9))


class Matcher:
    """Holds the last crop, so one instance serves one fit at a time."""

    def __init__(self, texture: MeanTexture, level: int, toll: float) -> None:
        texels_per_px = PIXEL_M[level] / TEXEL_M
        blurred = cv2.GaussianBlur(_LOGARITHM[texture.image], (0, 0), CROP_BLUR_PX * texels_per_px)
        self._texture = np.pad((blurred - _box_mean(blurred, int(SHADING_PX * texels_per_px) | 1))[2:-2, 2:-2], 2)
        self._texels, self._tangents = texture.texels, texture.tangents[level].reshape(-1, 3)
        self._toll = toll
        self._patches = np.zeros((SEARCHED, PATCH_PX**2), np.float32)
        self._image = self._gain = np.zeros((1, 1), np.float32)

    def look(self, crop: np.ndarray) -> bool:
        """Take in a crop. False if its middle is blank."""
        image = cv2.LUT(crop, _LOGARITHM)
        self._image = image = image - _box_mean(image, SHADING_PX)
        quarter = len(crop) // 4
        contrast = cv2.meanStdDev(image[quarter:-quarter, quarter:-quarter])[1].item()
        if contrast < 1e-3:
            return False
        variance = _box_mean(image * image, PATCH_PX) - _box_mean(image, PATCH_PX) ** 2
        self._gain = (1 / PATCH_PX) / np.sqrt(abs(variance) + (FLAT_IMAGE * contrast) ** 2)
        return True

    def match(
        self, rotation: np.ndarray, points: np.ndarray, pixels: np.ndarray, focal_px: float, radius_px: int
    ) -> Matches:
        """Redraw each point's patch as this rotation shows it, and search the neighbourhood of its pixel."""
        patches, tangents = self._patches, self._tangents.dot(rotation.T)
        targets, here, best, facing = (
            np.empty((SEARCHED, 2)),
            np.empty(SEARCHED),
            np.empty(SEARCHED),
            np.empty(SEARCHED),
        )
        _match.draw(self._texture, self._texels, tangents, points, focal_px, FLAT_TEXTURE, patches, facing)
        _match.search(self._image, self._gain, patches, facing, pixels, radius_px, self._toll, targets, here, best)
        return Matches(targets, here, best, facing)


def _box_mean(image: np.ndarray, side: int) -> np.ndarray:
    return cv2.blur(image, (side, side))
