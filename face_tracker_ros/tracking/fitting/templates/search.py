"""The tracker's loop (Cristinacce and Cootes, sections 3.3 and 3.4), for any source of templates."""

from typing import NamedTuple, Protocol

import numpy as np

from face_tracker_ros.model.templates import COUNT, FEATURES, PlaneShape
from face_tracker_ros.tracking.fitting.templates._responses import correlate, spread
from face_tracker_ros.tracking.fitting.templates._simplex import Objective
from face_tracker_ros.tracking.fitting.templates.similarity import Similarity, central_patches

SURE_RESPONSE = 0.75
"""A feature that responds this well is fully believed."""

_NOISE = 0.05
"""Less contrast than this, in a window whose light is flattened, correlates with nothing."""

_REACH_PX = 12
_FIRST_REACH_PX = 20
_CONVERGED_PX = 0.5
_SHIFT_COST = 0.004
_POSE_STEPS = np.array([0.04, 0.04, 1.0, 1.0])
_SHAPE_STEP_PX = 3.0
_TOLERANCE = 0.01
_MAX_EVALUATIONS = 1000


class Match(NamedTuple):
    landmarks: np.ndarray
    """All of them, as complex pixels."""
    responses: np.ndarray
    score: float
    """Equation 4, over the number of features."""
    templates: np.ndarray


class Selection(Protocol):
    """A source of templates."""

    tracked: np.ndarray
    """The landmarks that have templates: the `FEATURES`, then any more."""
    patch_px: int
    least_response: float
    """A weaker response says nothing about where its feature is."""
    share_of_ratio: float
    """How much of the paper's R weighs the shape. All of it holds a face too near the base shape."""

    def base(self, features: np.ndarray) -> np.ndarray:
        """The likeliest shape of all the landmarks, given the features in the image. Its own are centred."""

    def select(self, features: np.ndarray, texture: np.ndarray) -> np.ndarray:
        """A zero-mean unit template for each feature, given the features in the base's frame, and their patches."""

    def accepts(self, match: Match) -> bool:
        """Whether the match is on a face."""


def converge(
    image: np.ndarray,
    features: np.ndarray,
    shape: PlaneShape,
    selection: Selection,
    iterations: int,
    retained: np.ndarray | None = None,
) -> Match:
    """Select and search in turn. The first search takes the `retained` templates, if any, and looks further."""
    for _ in range(iterations):
        base = selection.base(features)
        frame = Similarity.fitted(base[FEATURES], features[:COUNT])
        centres = frame.from_image(features)
        reach_px = _REACH_PX if retained is None else _FIRST_REACH_PX
        windows = frame.windows(image, centres, selection.patch_px + reach_px - 1)
        if retained is None:
            templates = selection.select(centres, central_patches(windows, selection.patch_px))
        else:
            templates = retained
        surfaces = np.maximum(correlate(windows, templates, _NOISE), selection.least_response)
        landmarks, responses, score = _search(surfaces, centres, base, shape, selection)
        if retained is None and np.abs(landmarks[selection.tracked] - centres).mean() < _CONVERGED_PX:
            break
        features, retained = frame.to_image(landmarks[selection.tracked]), None
    return Match(frame.to_image(landmarks), responses, score / len(centres), templates)


def complete(features: np.ndarray, shape: PlaneShape) -> np.ndarray:
    """These features as they are, and the other landmarks from the nearest shape."""
    mean = shape.mean[FEATURES]
    frame = Similarity.fitted(mean, features)
    landmarks = frame.to_image(shape.mean + shape.displacements(shape.coefficients(frame.from_image(features) - mean)))
    landmarks[FEATURES] = features
    return landmarks


def _best_shift(surfaces: np.ndarray) -> complex:
    """Where the surfaces agree best. Of two like places, the nearer wins."""
    steps = np.arange(surfaces.shape[1]) - surfaces.shape[1] // 2
    costs = _SHIFT_COST * steps**2
    row, column = divmod(int(np.argmax(surfaces.sum(0) - costs - costs[:, None])), len(steps))
    return complex(steps[column], steps[row])


def _search(
    surfaces: np.ndarray, centres: np.ndarray, base: np.ndarray, shape: PlaneShape, selection: Selection
) -> tuple[np.ndarray, np.ndarray, float]:
    """The landmarks that maximise equation 4, their responses, and its value."""
    weight = selection.share_of_ratio * shape.response_ratio
    cost = weight / shape.residual_variance
    smoothed, features = spread(surfaces, cost, cost), base[selection.tracked]
    modes = shape.modes_of(selection.tracked)
    objective = Objective(smoothed, centres.view(float), features.view(float), modes, weight / shape.variances)
    shift = _best_shift(smoothed)
    start = np.concatenate([(1, 0, shift.real, shift.imag), shape.coefficients((centres - features)[:COUNT])])
    steps = np.concatenate([_POSE_STEPS, np.minimum(np.sqrt(shape.variances), _SHAPE_STEP_PX)])
    best = objective.maximise(start, steps, _TOLERANCE, _MAX_EVALUATIONS)
    score, responses = objective.evaluate(best)
    pose = Similarity(complex(*best[:2]), complex(*best[2:4]))
    return pose.to_image(base + shape.displacements(best[4:])), responses, score
