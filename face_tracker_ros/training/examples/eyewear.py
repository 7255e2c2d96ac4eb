"""Draws spectacles and sunglasses on a photographed or rendered head."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.synthetic.raster import uncovered

Projection = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From points of the face frame to their pixels and depths."""
SHIFT_BITS = 4


class Glazed(NamedTuple):
    grey: np.ndarray
    frame: np.ndarray
    """How much of each pixel the glasses hide."""
    clarity: np.ndarray
    """How well each pixel shows what is behind them, from 0 to 1."""


def draw_glasses(
    grey: np.ndarray,
    depth: np.ndarray,
    points: np.ndarray,
    project: Projection,
    px_per_m: float,
    scene: np.ndarray,
    dark: bool,
    rng: np.random.Generator,
    shrinking: float = 0.0,
) -> Glazed:
    """`points` are the head's landmarks, `depth` is its z-buffer, and `scene` is what the lenses reflect.

    Lenses for short sight make what is behind them smaller, by the share `shrinking`, and have thick edges.
    """
    width = rng.uniform(0.026, 0.034) if dark else rng.uniform(0.021, 0.029)
    height = rng.uniform(0.015, 0.029) if dark else rng.uniform(0.012, 0.029)
    squareness, droop, wrap = min(rng.uniform(0.45, 1.15), 1), rng.uniform(0, 0.3), rng.uniform(1.5, 7 if dark else 3.5)
    # Glasses that have slipped down the nose, or are seen from above, must not be taken for the place of the eyes.
    slip = rng.uniform(0, 0.016) * (not dark and rng.random() < 0.45)
    front = points[27, 0] + rng.uniform(0.005, 0.014) + 0.7 * slip
    level, tilt = points[68:70, 2].mean() - rng.uniform(-0.001, 0.009) - slip, rng.uniform(-0.12, 0.22)
    angles, steps = np.linspace(0, 2 * np.pi, 41), np.linspace(0, 1, 24)[:, None]
    across, up = (np.sign(wave) * abs(wave) ** squareness for wave in (np.cos(angles), np.sin(angles)))
    up = up * np.where(up < 0, 1 + droop * across, 1 - droop)
    frame, lenses = np.zeros((2, *grey.shape), np.uint8)
    thickness = max(1, round(px_per_m * rng.choice([0.0004, 0.001, 0.002, 0.003, 0.004, 0.006 if dark else 0.0006])))
    rimmed, gap = 41 if rng.random() < 0.75 else 22, rng.uniform(0.004, 0.009)
    for side in (-1, 1):
        y = gap + width * (1 + across)
        rim = np.column_stack([front - wrap * y**2 + tilt * height * up, side * y, level + height * up])
        hinge = np.array([rim[3, 0] - 0.006, side * max(abs(points[0, 1]) - 0.002, y.max()), level + height / 2])
        ear = points[0 if side < 0 else 16] + (-0.025, side * 0.008, 0.008)
        joints = ((rim[3], hinge), (hinge, ear), (rim[17], rim[17] * (1, 0, 1)))
        for line in (rim[:rimmed], *(start + steps * (end - start) for start, end in joints)):
            pixels, distance = project(line)
            shown = uncovered(pixels, distance, depth, 0.004)
            pieces = np.rint(np.stack([pixels[:-1], pixels[1:]], 1)[shown[1:]] * 2**SHIFT_BITS).astype(np.int32)
            cv2.polylines(frame, list(pieces), False, (255,), thickness, cv2.LINE_AA, SHIFT_BITS)
        pixels, distance = project(rim)
        outline = np.rint(pixels * 2**SHIFT_BITS).astype(np.int32)
        lens = cv2.fillPoly(np.zeros_like(frame), [outline], (255,), cv2.LINE_AA, SHIFT_BITS)
        lens *= depth > distance.min() - 0.004
        lenses = np.maximum(lenses, lens)
        if shrinking:
            grey = grey + lens / 255 * (_refracted(grey, pixels, shrinking, px_per_m, rng) - grey)
    rows = (np.arange(len(grey))[:, None] - project(points[68:70])[0][:, 1].mean()) / px_per_m
    passed = rng.uniform(0, 0.3) ** 2 * 1.3 if dark else 1 - rng.choice([0.15, 0.15, 0.6]) * rng.random()
    passed = passed * (1 + rng.choice([0, 25]) * rows).clip(0.5, 3 if dark else 1)
    level_grey = float(np.average(grey, weights=lenses + 1e-6)) + 5
    reflection = level_grey * _reflection(scene, grey.shape, px_per_m, dark, rng)
    glass, cover = lenses / 255, frame / 255 * rng.uniform(0.7 if dark else 0.5, 1)
    grey = grey + glass * (reflection + (passed - 1) * grey)
    grey += cover * (level_grey * rng.choice([0.08, 0.08, 0.25, 0.6, 1.6]) * (1 + reflection / level_grey / 2) - grey)
    clarity = 1 - glass * (1 - (passed / 0.3).clip(0, 1) * (1.8 - reflection / level_grey).clip(0, 1))
    return Glazed(grey, np.maximum(cover, glass * dark), clarity)


def _refracted(
    grey: np.ndarray, rim_px: np.ndarray, shrinking: float, px_per_m: float, rng: np.random.Generator
) -> np.ndarray:
    """The view through one lens, whose ground edge shows as a pale ring."""
    middle = rim_px[1:].mean(0)
    warp = cv2.getRotationMatrix2D(middle.tolist(), 0, 1 - shrinking)
    seen = cv2.warpAffine(grey.astype(np.float32), warp, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    ring = np.rint((middle + 0.93 * (rim_px - middle)) * 2**SHIFT_BITS).astype(np.int32)
    edge, thickness = np.zeros(grey.shape, np.uint8), max(1, round(0.015 * shrinking * px_per_m))
    cv2.polylines(
        edge, [np.vstack([ring[20:], ring[: rng.integers(8)]])], False, (255,), thickness, cv2.LINE_AA, SHIFT_BITS
    )
    return seen + edge / 255 * rng.random() * (rng.uniform(150, 255) - seen)


def _reflection(
    scene: np.ndarray, shape: tuple[int, ...], px_per_m: float, dark: bool, rng: np.random.Generator
) -> np.ndarray:
    """In units of the skin's grey: a sheen, the surroundings, and the glare of lamps and windows."""
    warp = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 15), px_per_m * np.exp(rng.uniform(-8.3, -6.3)))
    warp[:, 2] = rng.uniform(-200, 0, 2)
    seen = cv2.warpAffine(scene, warp, shape[::-1], borderMode=cv2.BORDER_REFLECT) / 255
    cells = [max(2, round(side / px_per_m / 0.012)) for side in shape]
    glare = cv2.resize(rng.normal(0, 1, cells), shape[::-1], interpolation=cv2.INTER_CUBIC)
    glare = ((glare - rng.uniform(1.2, 2.4)) * rng.uniform(1, 6)).clip(0, 1.2) * (rng.random() < 0.45)
    mirror = rng.choice([0.05, 0.2, 0.5, 1.4]) if dark else rng.choice([0, 0.15, 0.6])
    return rng.random() ** 2 * 0.35 + mirror * rng.random() * 1.5 * seen ** rng.uniform(1, 3) + glare
