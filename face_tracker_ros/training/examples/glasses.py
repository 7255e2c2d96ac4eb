"""Draws spectacles and sunglasses over a rendered head."""

from collections.abc import Callable

import cv2
import numpy as np

from face_tracker_ros.synthetic.raster import uncovered

Projection = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
SHIFT_BITS = 4


def draw_glasses(
    grey: np.ndarray, depth: np.ndarray, points: np.ndarray, project: Projection, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, bool]:
    """`points` are the head's landmarks. Returns the image, the frame's coverage, and whether the eyes show."""
    width, height, squareness = rng.uniform(0.022, 0.029), rng.uniform(0.012, 0.024), rng.uniform(0.45, 1)
    front, level = points[27, 0] + rng.uniform(0.005, 0.012), points[68:70, 2].mean() - rng.uniform(0, 0.009)
    tint = rng.uniform(0.6, 0.97) if rng.random() < 0.25 else rng.uniform(0, 0.25)
    angles, steps = np.linspace(0, 2 * np.pi, 41), np.linspace(0, 1, 24)[:, None]
    across, up = (np.sign(wave) * abs(wave) ** squareness for wave in (np.cos(angles), np.sin(angles)))
    frame, lenses = np.zeros((2, *grey.shape), np.uint8)
    thickness = int(rng.choice([1, 1, 2, 3]))
    for side in (-1, 1):
        y = 0.008 + width * (1 + across)
        rim = np.column_stack([front - 2.5 * y**2, side * y, level + height * up])
        hinge = np.array([front - 0.014, side * (abs(points[0, 1]) - 0.002), level + height / 2])
        ear = points[0 if side < 0 else 16] + (-0.025, side * 0.008, 0.008)
        joints = ((rim[3], hinge), (hinge, ear), (rim[17], rim[17] * (1, 0, 1)))
        for line in (rim, *(start + steps * (end - start) for start, end in joints)):
            pixels, distance = project(line)
            shown = uncovered(pixels, distance, depth, 0.004)
            pieces = np.rint(np.stack([pixels[:-1], pixels[1:]], 1)[shown[1:]] * 2**SHIFT_BITS).astype(np.int32)
            cv2.polylines(frame, list(pieces), False, (255,), thickness, cv2.LINE_AA, SHIFT_BITS)
        pixels, distance = project(rim)
        lens = cv2.fillPoly(np.zeros_like(frame), [np.rint(pixels).astype(np.int32)], (255,))
        lenses |= lens * (depth > distance.min())
    glare = cv2.resize(rng.normal(0, 1, (24, 24)), grey.shape, interpolation=cv2.INTER_CUBIC).clip(0.5) - 0.5
    grey = grey + lenses / 255 * (rng.choice([0, 40, 200]) * glare - tint * grey)
    cover = frame / 255 * rng.uniform(0.5, 1)
    return grey + cover * (rng.choice([10, 30, 80, 200]) - grey), cover, tint < 0.75
