"""The dots of a depth camera's projector, and what is left of a picture once the tracker has removed them."""

import cv2
import numpy as np

from face_tracker_ros.tracking.dots import width_of, without_dots

DOTS_PX = 192


def dots(spacing_px: float, sigma_px: float, rng: np.random.Generator) -> np.ndarray:
    """A projector's light, where 255 is a dot's peak: a shaken grid, with some of its dots missing."""
    fineness = int(np.ceil(7 / spacing_px))
    side, spacing_px, sigma_px = DOTS_PX * fineness, spacing_px * fineness, sigma_px * fineness
    places = np.mgrid[0:side:spacing_px, 0:side:spacing_px].reshape(2, -1)
    places += rng.uniform(-1, 1, places.shape) * spacing_px * rng.uniform(0.1, 0.5)
    light = np.zeros((side, side), np.float32)
    strengths = (rng.random(places.shape[1]) < rng.choice([0.6, 1, 1])) * (1 - rng.random(places.shape[1]) ** 4 / 2)
    light[tuple(places.astype(int) % side)] = strengths * 2 * np.pi * sigma_px**2
    dots = cv2.resize(cv2.GaussianBlur(light, (0, 0), sigma_px), (DOTS_PX, DOTS_PX), interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(dots, alpha=230)


def once_dotted(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A picture of `DOTS_PX` a side, taken with dots and cleaned. It is mottled, and has lost its fine highlights."""
    spacing_px, exposure = rng.uniform(3.5, 11), np.exp(rng.uniform(-2.3, -0.7))
    sigma_px = spacing_px * rng.uniform(0.1, 0.15)
    light = exposure * (1 + rng.uniform(1.5, 3.5) * dots(spacing_px, sigma_px, rng) / 255)
    taken = cv2.convertScaleAbs((grey * light + rng.normal(0, rng.uniform(0.3, 1.5), grey.shape)).clip(0))
    return without_dots(taken, width_of(sigma_px)) * (0.85 / exposure)
