"""Trains a small classifier for each feature, to tell its patch from those round it."""

import numpy as np
from scipy.special import softmax
from tqdm import trange

from face_tracker_ros.model.templates import COUNT, PATCH_PX, Detectors, encode, mirrored_codes, unit
from face_tracker_ros.tracking.fitting.templates.similarity import Similarity, crop_radius, cut_windows

UNITS = 48
STEPS = 5000

_COPIES = 3
_NEGATIVES = 7
_NEGATIVE_PX = 2, 14
_JITTER = 0.04, 0.08
"""Of the box's log scale, and of its roll in radians."""
_LEVELS = 127
_BATCH = 24
_RATE = 0.04
_DECAY = 0.02


def sample_face(
    image: np.ndarray, box: Similarity, features: np.ndarray, random: np.random.Generator
) -> list[np.ndarray]:
    """For a few varied copies of a face: 8-bit unit codes at each feature, then at places round it."""
    samples = []
    for copy in range(_COPIES):
        frame = Similarity(box.factor * np.exp(complex(*random.normal(0, _JITTER))), box.origin)
        size, places = (_NEGATIVES, COUNT), frame.from_image(features)
        shifts = random.uniform(*_NEGATIVE_PX, size) * np.exp(2j * np.pi * random.random(size))
        centres = np.vstack([places, places + shifts]).ravel()
        crop = frame.crop(image, crop_radius(centres, PATCH_PX))
        codes = unit(encode(cut_windows(_relit(crop, random) if copy else crop, centres, PATCH_PX)))
        samples.append(np.round(_LEVELS * codes).astype(np.int8).reshape(1 + _NEGATIVES, COUNT, -1))
    return samples


def _relit(crop: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Lit from one side, wrongly exposed, and noisy."""
    side = 1 + random.uniform(-0.6, 0.6) * np.tanh((np.arange(len(crop)) - len(crop) // 2) / 10)
    lit = crop * side * np.exp(random.uniform(-1, 0.5)) + random.normal(0, 1.5, crop.shape)
    return lit.clip(0, 255).astype(np.uint8)


def train_detectors(samples: np.ndarray, random: np.random.Generator, steps: int = STEPS) -> Detectors:
    """Adam on the cross-entropy of picking each face's first sample from among its others."""
    frequencies = samples.shape[-1]
    detectors = Detectors(
        random.standard_normal((COUNT, frequencies, UNITS), np.float32),
        np.zeros((COUNT, 1, UNITS), np.float32),
        0.2 * random.standard_normal((COUNT, UNITS, 1), np.float32),
    )
    moments = [np.zeros((2, *weights.shape), np.float32) for weights in detectors]
    for step in trange(steps, desc="feature detectors"):
        batch = samples[random.integers(len(samples), size=_BATCH)]
        batch = (mirrored_codes(batch) if step % 2 else batch).reshape(-1, COUNT, frequencies)
        codes = np.ascontiguousarray(batch.swapaxes(0, 1)) / np.float32(_LEVELS)
        units = detectors.units(codes)
        errors = softmax((units @ detectors.votes).reshape(COUNT, _BATCH, -1), axis=-1)
        errors[..., 0] -= 1
        errors = errors.reshape(COUNT, -1, 1)
        inner = errors * detectors.votes.swapaxes(1, 2) * (units > 0)
        gradients = codes.swapaxes(1, 2) @ inner, -inner.sum(1, keepdims=True), units.swapaxes(1, 2) @ errors
        for weights, gradient, (mean, square) in zip(detectors, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights -= _RATE * (1 - step / steps) * (mean / (np.sqrt(square) + 1e-6) + _DECAY * weights)
    return detectors
