"""One search of the image, cut into scans that each take a few milliseconds at most."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from face_tracker_ros.camera import Camera
from face_tracker_ros.config import Config
from face_tracker_ros.tracking.detection.detectors import Area, Detector
from face_tracker_ros.tracking.geometry.head import WIDTH_M

MAX_FACES_ACROSS = 72
"""Past 4K, the smallest face grows with the image, which bounds the cost of a search."""
HURRIED_PERIOD_S = 0.2
QUICK_PERIOD_S = 0.4
SLOW_PERIOD_S = 0.8
_OVERLAP_FACES = 2.2


class Scan(NamedTuple):
    detector: Detector
    area: Area


def octaves(config: Config, camera: Camera, reach: float) -> list[float]:
    """The smallest face of each octave of widths that the image and the distance range allow, largest first."""
    near_m, far_m = config.distance_range_m
    at_one_metre = WIDTH_M * camera.focal_px
    smallest = max(
        config.min_face_px / reach,
        math.sqrt(camera.width * camera.height) / MAX_FACES_ACROSS,
        0.7 * at_one_metre / far_m,
    )
    largest = min(camera.width, camera.height, 1.5 * at_one_metre / max(near_m, 1e-3))
    return [smallest * 2**octave for octave in range(math.floor(math.log2(largest / smallest)), -1, -1)]


def tiles(detector: Detector, config: Config, camera: Camera, face_px: float) -> list[Scan]:
    """Overlapping areas that hold every face of one octave whose centre is in the search region."""
    left, top, right, bottom = config.search_region
    return [
        Scan(detector, Area(x0, y0, x1, y1, face_px))
        for y0, y1 in _spans(top, bottom, camera.height, face_px, detector.tile_faces)
        for x0, x1 in _spans(left, right, camera.width, face_px, detector.tile_faces)
    ]


def _spans(low: float, high: float, size: int, face_px: float, tile_faces: float) -> Iterator[tuple[int, int]]:
    overlap = _OVERLAP_FACES * face_px
    start, end = max(low * size - overlap / 2, 0), min(high * size + overlap / 2, size)
    count = max(1, math.ceil((end - start - overlap) / (tile_faces * face_px - overlap)))
    stride = (end - start - overlap) / count
    for index in range(count):
        yield round(start + index * stride), round(start + (index + 1) * stride + overlap)


class Sweep:
    """Scans that take turns."""

    def __init__(self) -> None:
        self.scans: list[Scan] = []
        self._progress = 0.0

    def advance(self, share: float) -> list[Scan]:
        """The scans in the next share of a whole round."""
        count, first = len(self.scans), int(self._progress)
        self._progress += count * min(share, 1.0)
        scans = [self.scans[index % count] for index in range(first, int(self._progress))]
        self._progress %= count or 1
        return scans


class Plan:
    """The scans of one camera's images, from large faces to small, with the detectors in turn in each octave."""

    def __init__(self, detectors: Sequence[Detector], config: Config, camera: Camera) -> None:
        self.scans: list[Scan] = []
        self._quick, self._slow = Sweep(), Sweep()
        for face_px in octaves(config, camera, detectors[-1].reach):
            across = min(camera.width, camera.height) / face_px
            for detector in detectors:
                scans, (ever, swept, quickly) = tiles(detector, config, camera, face_px), detector.most_across
                self.scans += scans if across <= ever else []
                (self._quick if across <= quickly else self._slow).scans += scans if across <= swept else []

    def due(self, step_s: float, hurry: bool) -> list[Scan]:
        """One frame's share of a search that is spread over time."""
        quick_period_s = HURRIED_PERIOD_S if hurry else QUICK_PERIOD_S
        return self._slow.advance(step_s / SLOW_PERIOD_S) + self._quick.advance(step_s / quick_period_s)
