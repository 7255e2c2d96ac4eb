"""Trains the feature detectors and the tree of Pictorial Structure Matching."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import expit

from face_tracker_ros.model.templates import (
    COUNT,
    INNER,
    PATCH_PX,
    PictorialModel,
    encode,
    mirrored,
    mirrored_codes,
    unit,
)
from face_tracker_ros.tracking.templates.frame import Frame, crop_radius, cut_windows
from face_tracker_ros.tracking.viola_jones import ViolaJones
from face_tracker_ros.training.templates.faces import LabelledFace

_NEGATIVES = 8
_NEGATIVE_PX = (2.0, 12.0)
_WINDOW_PX = PATCH_PX + 2 * int(_NEGATIVE_PX[1])
_TURNED_ONE_IN = 10
_RIDGE = 0.3
_LABEL_VARIANCE = 0.25


def face_box(detector: ViolaJones, image: np.ndarray, features: np.ndarray) -> np.ndarray | None:
    """The detector's box round a labelled face."""
    height = np.ptp(features.imag)
    boxes = detector.detect(image, min_px=0.9 * height, max_px=2.2 * height)
    return next((box for box in boxes if abs(Frame.of_box(box).origin - features.mean()) < 0.3 * box[2]), None)


def build_pictorial(faces: Iterable[LabelledFace], detector: ViolaJones) -> list[PictorialModel]:
    """A model of all the faces that the detector finds, then of those turned furthest to either side."""
    random = np.random.default_rng(0)
    places, samples = [], []
    for face in faces:
        image = face.image()
        if (box := face_box(detector, image, face.features)) is not None:
            frame = Frame.of_box(box)
            places.append(frame.from_image(face.features))
            samples.append(_samples(frame.crop(image, crop_radius(places[-1], _WINDOW_PX)), places[-1], random))
    codes = np.concatenate([samples, mirrored_codes(np.array(samples))])
    both = np.concatenate([places, mirrored(np.array(places))])
    by_turn, turned = np.argsort((both[:, INNER].mean(1) - both[:, ~INNER].mean(1)).real), len(both) // _TURNED_ONE_IN
    return [_model(both[chosen], codes[chosen]) for chosen in (by_turn, by_turn[:turned], by_turn[-turned:])]


def _model(places: np.ndarray, codes: np.ndarray) -> PictorialModel:
    detectors = np.array([_logistic_regression(codes[:, :, feature]) for feature in range(COUNT)], np.float16)
    return PictorialModel(places.mean(0), detectors, *_tree(places))


def _samples(crop: np.ndarray, features: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Unit codes at each feature, then at places round it."""
    size = _NEGATIVES, COUNT
    shifts = random.uniform(*_NEGATIVE_PX, size) * np.exp(2j * np.pi * random.random(size))
    codes = unit(encode(cut_windows(crop, np.vstack([features, features + shifts]).ravel(), PATCH_PX)))
    return codes.reshape(1 + _NEGATIVES, COUNT, -1)


def _logistic_regression(samples: np.ndarray) -> np.ndarray:
    """Newton's method, to tell each face's first sample from its others."""
    positive = np.tile(np.arange(samples.shape[1]) == 0, len(samples))
    design = np.pad(samples.reshape(len(positive), -1), ((0, 0), (0, 1)), constant_values=1)
    weights = np.zeros(design.shape[1], np.float32)
    for _ in range(8):
        chance = expit(design @ weights)
        curvature = (design.T * (chance * (1 - chance))) @ design + _RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, design.T @ (positive - chance) - _RIDGE * weights)
    return weights[:-1]


def _tree(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest tree of Gaussian springs. Its root is the feature that the box fixes best."""
    stretches = places[:, :, None] - places[:, None]
    variances = np.stack([stretches.real.var(0), stretches.imag.var(0)], axis=-1) + _LABEL_VARIANCE
    root = int(places.var(0).argmin())
    order, parents = breadth_first_order(minimum_spanning_tree(variances.prod(-1)), root, directed=False)
    parents[root] = root
    variances[root, root] = places[:, root].real.var(), places[:, root].imag.var()
    children = order[::-1]
    return np.column_stack([children, parents[children]]), 0.5 / variances[children, parents[children]]
