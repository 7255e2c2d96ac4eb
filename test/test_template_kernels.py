"""The Template Selection Tracker's parts, each against its definition."""

from itertools import product

import cv2
import numpy as np
import pytest

from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.model.templates import (
    COUNT,
    FEATURES,
    MODES,
    PATCH_PX,
    PlaneShape,
    Structure,
    TemplateBank,
    decode,
    encode,
    encode_everywhere,
    mirrored_codes,
    unit,
)
from face_tracker_ros.tracking.fitting.templates._responses import correlate, spread
from face_tracker_ros.tracking.fitting.templates._simplex import Objective
from face_tracker_ros.tracking.fitting.templates.pictorial import best_shifts
from face_tracker_ros.tracking.fitting.templates.selection import NEIGHBOURS, NearestTemplates
from face_tracker_ros.tracking.fitting.templates.similarity import Similarity, central_patches
from face_tracker_ros.training.templates.detectors import train_detectors
from face_tracker_ros.training.templates.pictorial import build_structure
from face_tracker_ros.training.templates.shape import build_shape


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def shape():
    return PlaneShape.load(SHIPPED)


@pytest.mark.parametrize(("side", "patch"), [(42, 19), (24, 13), (9, 9), (64, 24), (7, 2)])
def test_responses_are_normalised_correlation(random, side, patch):
    windows = random.normal(size=(3, side, side)).astype(np.float32)
    patches = windows[:, :patch, -patch:].reshape(3, -1)
    templates = unit(patches - patches.mean(1, keepdims=True)).reshape(3, patch, patch)
    expected = [cv2.matchTemplate(*pair, cv2.TM_CCOEFF_NORMED) for pair in zip(windows, templates, strict=True)]
    np.testing.assert_allclose(correlate(windows, templates, 0.0), expected, atol=0.02)


def test_a_flat_window_or_an_empty_template_gives_no_response(random):
    noise, flat = random.normal(size=(1, 12, 12)).astype(np.float32), np.zeros((1, 12, 12), np.float32)
    assert not correlate(flat, noise, 0.05).any()
    assert not correlate(noise, flat, 0.05).any()


@pytest.mark.parametrize("shapes", [((2, 9, 9), (1, 3, 3)), ((1, 9, 8), (1, 3, 3)), ((1, 3, 3), (1, 5, 5)),
                                    ((1, 65, 65), (1, 3, 3)), ((1, 40, 40), (1, 25, 25))])  # fmt: skip
def test_mismatched_windows_are_refused(shapes):
    with pytest.raises(ValueError, match="square"):
        correlate(*(np.zeros(size, np.float32) for size in shapes), 0.05)


def test_the_distance_transform_takes_the_best_value_less_its_cost(random):
    surface = random.normal(size=(9, 9)).astype(np.float32)
    y, x = np.indices(surface.shape)
    expected = [(surface - 0.1 * (x - u) ** 2 - 0.4 * (y - v) ** 2).max() for v, u in product(range(9), repeat=2)]
    np.testing.assert_allclose(spread(surface[None], 0.1, 0.4).ravel(), expected, atol=1e-6)


def bowls(shape, truth, weight):
    """Equation 4 on surfaces that each peak at the true place of a feature."""
    mean, steps = shape.mean[FEATURES], np.arange(16) - 8
    surfaces = 1 - 0.05 * abs((mean - truth)[:, None, None] + steps + 1j * steps[:, None]) ** 2
    pairs = mean.view(float)
    return Objective(surfaces.astype(np.float32), pairs, pairs, shape.modes_of(FEATURES), weight / shape.variances)


REST = np.array([1.0, *np.zeros(3 + MODES)])
STEPS = np.array([0.04, 0.04, *np.ones(2 + MODES)])


def test_the_simplex_finds_pose_and_shape_between_pixels(shape, random):
    coefficients = random.normal(size=MODES).clip(-1, 1)
    truth = (shape.mean + coefficients @ shape.modes)[FEATURES] * (1.02 + 0.03j) + (1.3 - 0.6j)
    found = bowls(shape, truth, 0).maximise(REST, STEPS, 1e-6, 20_000)
    np.testing.assert_allclose(found, [1.02, 0.03, 1.3, -0.6, *coefficients], atol=0.05)


def test_the_objective_is_response_plus_shape_likelihood(shape):
    parameters = REST.copy()
    parameters[-1] = 2 * np.sqrt(shape.variances[-1])
    value, responses = bowls(shape, shape.mean[FEATURES], 0.5).evaluate(parameters)
    assert value == pytest.approx(responses.sum() - 0.5 * 2**2)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e300])
def test_wild_parameters_stay_on_the_surfaces(shape, wild):
    parameters = REST.copy()
    parameters[2:4] = wild
    objective = bowls(shape, shape.mean[FEATURES], 1)
    assert np.isfinite(objective.evaluate(parameters)[1]).all()
    assert objective.maximise(parameters, STEPS, 1e-3, 100).shape == REST.shape


def test_sliding_codes_equal_those_of_each_patch(random):
    windows = random.normal(size=(2, PATCH_PX + 5, PATCH_PX + 5)).astype(np.float32)
    patch = windows[:, 4 : 4 + PATCH_PX, 1 : 1 + PATCH_PX]
    np.testing.assert_allclose(encode_everywhere(windows)[:, 4, 1], encode(patch), atol=1e-4)


def test_mirrored_codes_are_those_of_the_mirrored_image(shape, random):
    image, frame = random.integers(0, 256, (161, 161), np.uint8), Similarity(1, 80 + 80j)
    direct, flipped = (encode(frame.windows(view, shape.mean[FEATURES], PATCH_PX)) for view in (image, image[:, ::-1]))
    np.testing.assert_allclose(mirrored_codes(direct), flipped, atol=0.05)


@pytest.mark.parametrize("side", [24, 25])
def test_a_window_is_centred_on_its_point(random, side):
    image, frame, points = (
        random.integers(0, 256, (99, 99), np.uint8),
        Similarity(1, 49 + 49j),
        np.array([3.25 - 7.5j, 20]),
    )
    central = central_patches(frame.windows(image, points, side), 13)
    np.testing.assert_allclose(central[0], frame.windows(image, points, 13)[0], atol=1e-3)


def test_selection_takes_the_best_texture_of_the_nearest_shapes_only(shape, random):
    codes = unit(random.normal(size=(60, COUNT, 65)))
    distances = np.arange(60, dtype=np.float32)[:, None] * np.ones(MODES, np.float32)
    selection = NearestTemplates(shape, TemplateBank(distances, codes))
    for face, chosen in ((NEIGHBOURS - 1, True), (NEIGHBOURS, False)):
        texture = decode(codes[face])
        likeness = np.vdot(selection.select(shape.mean[FEATURES], texture), texture) / COUNT
        assert (likeness > 0.5) == chosen


def test_the_tree_overrules_a_strong_false_detection():
    edges = np.array([(child, max(child - 1, 0)) for child in reversed(range(COUNT))])
    odds = np.zeros((COUNT, 24, 24), np.float32)
    odds[:, 12 + 2, 12 - 3] = 3
    odds[5, 12 - 6, 12 + 6] = 9
    shifts = best_shifts(odds, Structure(np.zeros(COUNT), edges, np.full((COUNT, 2), 0.2)))
    assert (shifts == -3 + 2j).all()


def test_the_built_tree_joins_features_that_move_together(random):
    steps = random.normal(size=(2000, COUNT)) + 2j * random.normal(size=(2000, COUNT))
    structure = build_structure(steps.cumsum(1))
    assert structure.edges.tolist() == [[child, max(child - 1, 0)] for child in reversed(range(COUNT))]
    assert (structure.stiffness[:, 0] > 2 * structure.stiffness[:, 1]).all()


def test_the_built_shape_model_recovers_the_one_that_drew_its_faces(shape, random):
    faces = shape.mean + (random.normal(size=(1500, MODES)) * np.sqrt(shape.variances)) @ shape.modes
    built = build_shape(faces * np.exp(random.normal(size=(1500, 1)) * (0.5 + 0.3j)) + 50, ShapeModel.load().mirror)
    np.testing.assert_allclose(built.variances, shape.variances, rtol=0.25)
    rebuilt = built.mean + built.coefficients((faces[0] - built.mean)[FEATURES]) @ built.modes
    assert abs(rebuilt - faces[0]).max() < 0.5


def test_detectors_learn_what_no_linear_one_can(random):
    samples = random.normal(0, 12, (200, 4, COUNT, 65))
    samples[:, 0, :, 1] += random.choice((-80, 80), (200, COUNT))
    detectors = train_detectors(samples[:150].clip(-127, 127).astype(np.int8), random, steps=120)
    odds = detectors.odds((samples[150:].swapaxes(1, 2) / 127).astype(np.float32))
    assert np.mean(odds.argmax(-1) == 0) > 0.95
