"""Between a face's place in the image and a head's in space."""

import math
from typing import NamedTuple

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.tracking.geometry.head import CENTRE_M, WIDTH_M, Head, Point
from face_tracker_ros.tracking.geometry.view import View

OVERLAP_WIDTHS = 0.45
_ACROSS = np.array([(-WIDTH_M / 2, 0.0, 0.0), (WIDTH_M / 2, 0.0, 0.0)])


class Spot(NamedTuple):
    """A face in the image, in pixels as complex numbers."""

    centre: complex
    across: complex
    """From one side of the face to the other: its width, at the angle of its roll."""


def place(camera: Camera, spot: Spot, rotation: np.ndarray, shape: np.ndarray) -> Head:
    """The head that fills a spot. `rotation` is `view_from_face`, for the view that faces the spot."""
    ends = np.array([spot.centre - spot.across / 2, spot.centre + spot.across / 2])
    left, right = camera.rays(ends.view(float).reshape(2, 2))
    x, z = right - left, right + left
    chord, length = max(math.hypot(*x), 1e-9), max(math.hypot(*z), 1e-9)
    x, z = x / chord, z / length
    y = (z[1] * x[2] - z[2] * x[1], z[2] * x[0] - z[0] * x[2], z[0] * x[1] - z[1] * x[0])
    rotation = np.array((x, y, z)).T.dot(rotation)
    return Head(rotation, z * (WIDTH_M / 2 * length / chord) - rotation.dot(CENTRE_M), shape)


def locate(camera: Camera, head: Head) -> tuple[Spot, np.ndarray]:
    """The inverse of `place`: a head's spot, and its `view_from_face`."""
    view = View.facing(camera, head, 1, 1.0)
    left, right = camera.project(_ACROSS.dot(view.rotation.T) + head.centre).view(complex).ravel().tolist()
    return Spot((left + right) / 2, right - left), view.rotation.T.dot(head.rotation)


def moved(camera: Camera, head: Head, before: np.ndarray, after: np.ndarray) -> Head:
    """The head, shifted, scaled and rolled as its landmarks were."""
    source, target = (points[:, 0] + 1j * points[:, 1] for points in (before, after))
    origin = source.mean()
    similarity = np.vdot(source - origin, target) / np.vdot(source - origin, source - origin)
    spot, rotation = locate(camera, head)
    spot = Spot(target.mean() + similarity * (spot.centre - origin), similarity * spot.across)
    return place(camera, spot, rotation, head.shape)


def carried(head: Head, old: Camera, new: Camera) -> Head:
    """The head that takes the same part of the picture, once the calibration or the image's size has changed."""
    spot, rotation = locate(old, head)
    scale, corner = new.width / old.width, 0.5 + 0.5j
    return place(new, Spot((spot.centre + corner) * scale - corner, spot.across * scale), rotation, head.shape)


def overlap(a: Point, b: Point) -> bool:
    """Whether two heads' centres appear so close that they are one face, or one hides the other."""
    (ax, ay, az), (bx, by, bz) = a, b
    p, q = math.hypot(ax, ay, az) or 1e-9, math.hypot(bx, by, bz) or 1e-9
    return math.hypot(ax / p - bx / q, ay / p - by / q, az / p - bz / q) * min(p, q) < OVERLAP_WIDTHS * WIDTH_M
