"""The detectors, behind one interface. They only propose: the fit accepts or rejects."""

import cmath
import math
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from face_tracker_ros.tracking.detection.proposal_network import ProposalNetwork
from face_tracker_ros.tracking.detection.scaling import reduced, single_threaded
from face_tracker_ros.tracking.detection.viola_jones import COARSE_PX, FINE_PX, ViolaJones
from face_tracker_ros.tracking.geometry.mounting import turned
from face_tracker_ros.tracking.geometry.spots import Spot

BOX_WIDTHS = 1.13
"""A Viola-Jones box's side, in face widths. This and the next are medians over training photographs."""
BOX_DROP = 0.08
"""How far the face's centre lies below the box's, in sides of the box."""


class Area(NamedTuple):
    """A part of the image, and the faces to look for in it: from `face_px` to twice that wide."""

    left: int
    top: int
    right: int
    bottom: int
    face_px: float

    def of(self, image: np.ndarray) -> np.ndarray:
        return image[self.top : self.bottom, self.left : self.right]


def around(spot: Spot, reach: float, shape: tuple[int, ...]) -> Area:
    """The area within `reach` face widths of a spot, for faces of about its size. It may be empty."""
    width = abs(spot.across)
    left, right = (int(min(max(spot.centre.real + side * reach * width, 0), shape[1])) for side in (-1, 1))
    top, bottom = (int(min(max(spot.centre.imag + side * reach * width, 0), shape[0])) for side in (-1, 1))
    return Area(left, top, right, bottom, width * 0.7)


def box_of(spot: Spot) -> np.ndarray:
    """The Viola-Jones box of an upright face."""
    side = abs(spot.across) * BOX_WIDTHS
    return np.array([spot.centre.real + 0.5 - side / 2, spot.centre.imag + 0.5 - side * (0.5 + BOX_DROP), side, side])


class Detector(Protocol):
    reach: float
    """The share of an area's `face_px` down to which it still finds faces."""
    tile_faces: float
    """The side, in the smallest faces, of the largest area that one frame's share of a search may cover."""
    most_across: tuple[float, float, float]
    """How many of the smallest faces fit the image's shorter side: in a full search, any sweep, and the quick one."""

    def propose(self, image: np.ndarray, area: Area, turns: int) -> list[Spot]:
        """The likeliest first. `turns` of `np.rot90` set the image upright."""


class CascadeDetector:
    """Viola-Jones: quickly beside the network, or thoroughly where it is the only detector."""

    reach = 1.0

    def __init__(self, folder: Path, thorough: bool) -> None:
        self._detector = ViolaJones(folder)
        self._thorough = thorough
        self.tile_faces = 9.0 if thorough else 6.0
        self.most_across = (math.inf, math.inf, 0.0) if thorough else (7.0, 4.0, 0.0)

    def propose(self, image: np.ndarray, area: Area, turns: int) -> list[Spot]:
        if not self._thorough:
            return self._detect(image, area, turns, COARSE_PX, 1.2, 1)
        window_px = FINE_PX if area.face_px * 7 >= min(image.shape[:2]) else COARSE_PX
        # A second look, at all the sizes round a hit, gives a box that does not depend on the area's limits.
        return [
            spot
            for hit in self._detect(image, area, turns, window_px, 1.1, 1)
            for spot in self._detect(image, around(hit, 0.95, image.shape), turns, FINE_PX, 1.1, 2)[:1]
        ]

    def _detect(self, image: np.ndarray, area: Area, turns: int, window_px: int, step: float, hits: int) -> list[Spot]:
        part, side = area.of(image), area.face_px * BOX_WIDTHS
        if min(part.shape[:2]) < area.face_px:
            return []
        # The cascade cannot see a box that sticks out of the image, so the image's own edges are continued.
        margin = round(0.3 * side) if self._thorough else 0
        top, left = margin * (area.top == 0), margin * (area.left == 0)
        bottom, right = margin * (area.bottom == image.shape[0]), margin * (area.right == image.shape[1])
        if top or bottom or left or right:
            part = cv2.copyMakeBorder(part, top, bottom, left, right, cv2.BORDER_REPLICATE)
        part = np.rot90(part, turns)
        x, y, width, height = self._detector.detect(part, side, 2.2 * side, window_px, step, hits).T
        centres = turned(x + width / 2 - 0.5 + 1j * (y + height * (0.5 + BOX_DROP) - 0.5), -turns, part.shape)
        centres += complex(area.left - left, area.top - top)
        return list(map(Spot, centres, (width + height) / 2 / BOX_WIDTHS * 1j**turns))


class NetworkDetector:
    """The learned proposals: any pose and any roll."""

    reach, tile_faces = 0.65, 20.0
    most_across = (math.inf, math.inf, 20.0)
    _FACE_PX = 16

    def __init__(self, folder: Path) -> None:
        self._network = ProposalNetwork(folder)

    def propose(self, image: np.ndarray, area: Area, turns: int) -> list[Spot]:
        part = area.of(image)
        if min(part.shape[:2]) < area.face_px / 2:
            return []
        with single_threaded():
            small, (across, down) = reduced(part, area.face_px / self._FACE_PX)
            found = self._network.propose(small).tolist()
        return [
            Spot(
                complex(area.left + (x + 0.5) * across - 0.5, area.top + (y + 0.5) * down - 0.5),
                cmath.rect(width * across, roll),
            )
            for _, x, y, width, roll in sorted(found, reverse=True)
        ]
