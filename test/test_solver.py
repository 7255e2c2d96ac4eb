"""The perspective fit, on exact projections of the shape model."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from face_tracker_ros.model.shape import IDENTITY_MODES, MODES, SEARCHED, ShapeModel
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.tracking.fitting.learned._solver import Solver
from face_tracker_ros.tracking.fitting.learned.shape_prior import ShapePrior
from face_tracker_ros.tracking.geometry.head import Head

SHAPE = ShapeModel.load()
FOCAL, CENTRE = 350.0, 47.5
PLACE = np.array([0.01, -0.02, 0.7])


def pixels(rotation, shape):
    points = SHAPE.points(shape)[:SEARCHED] @ rotation.T + PLACE
    return FOCAL * points[:, :2] / points[:, 2:] + CENTRE


def fit(targets, rotation, sigma_px=0.3, prior=None, outlier=3.0):
    """From five degrees and three centimetres off."""
    solver, prior = Solver(SHAPE.mean, SHAPE.modes), prior or ShapePrior()
    mean = np.pad(prior.mean, (0, MODES - IDENTITY_MODES))
    head = Head(Rotation.from_rotvec([0.05, -0.06, 0.04]).as_matrix() @ rotation, PLACE + 0.02, mean.copy())
    weights = np.tile(np.float32([1, 0, 1]) / np.float32(sigma_px), (SEARCHED, 1))
    solved = solver.fit(
        *head, FOCAL, CENTRE, targets.astype(np.float32), weights, prior.precision, mean, 0, 1, outlier, 6
    )
    return solved, head, solver


def turn_between(a, b):
    return Rotation.from_matrix(a @ b.T).as_rotvec()


def degrees_between(a, b):
    return np.degrees(np.linalg.norm(turn_between(a, b)))


@pytest.mark.parametrize("angles", [(0, 0, 0), (85, 0, 0), (-30, 50, 20), (10, -60, -80)])
def test_it_finds_the_pose_of_the_mean_face(angles):
    rotation = turned(*angles)
    solved, head, _ = fit(pixels(rotation, np.zeros(MODES)), rotation)
    assert solved
    assert degrees_between(head.rotation, rotation) < 0.05
    assert head.translation == pytest.approx(PLACE, abs=0.002)
    assert head.rotation @ head.rotation.T == pytest.approx(np.eye(3))


def test_outliers_barely_move_it():
    rotation = turned(20, 10, 0)
    targets = pixels(rotation, np.zeros(MODES))
    targets[27:36] += (8, -5)
    robust, plain = (fit(targets, rotation, outlier=outlier)[1] for outlier in (3.0, 1e6))
    assert degrees_between(robust.rotation, rotation) < 0.5 < 2 < degrees_between(plain.rotation, rotation)


def test_targets_that_are_not_numbers_fail_it():
    assert not fit(np.full((SEARCHED, 2), np.nan), turned(0, 0, 0))[0]


def test_its_covariance_is_the_scatter_of_its_poses():
    rng, rotation, scores = np.random.default_rng(0), turned(25, -10, 0), []
    for _ in range(200):
        targets = pixels(rotation, rng.normal(size=MODES)) + rng.normal(0, 0.5, (SEARCHED, 2))
        _, head, solver = fit(targets, rotation, 0.5, outlier=5.0)
        error = np.concatenate([head.translation - PLACE, turn_between(head.rotation, rotation)])
        scores.append(error / np.sqrt(solver.pose_covariance(np.eye(3), 1).diagonal()))
    spread = np.std(scores, axis=0)
    assert spread[2:] == pytest.approx(np.ones(4), abs=0.2)
    assert spread[:2] == pytest.approx(np.ones(2), abs=0.4)  # Size times distance is beyond a linear model.


def test_its_covariance_turns_and_widens():
    solver, turn = fit(pixels(turned(0, 0, 0), np.zeros(MODES)), turned(0, 0, 0))[2], turned(30, 20, 10)
    both = np.kron(np.eye(2), turn)
    wanted = 9 * both @ solver.pose_covariance(np.eye(3), 1) @ both.T
    assert solver.pose_covariance(np.ascontiguousarray(turn), 3) == pytest.approx(wanted)


def test_many_views_teach_the_shape_and_one_view_repeated_does_not():
    shape = np.zeros(MODES)
    shape[:IDENTITY_MODES] = np.random.default_rng(1).normal(size=IDENTITY_MODES)

    def after(views):
        identity = ShapePrior()
        for angles in views:
            _, head, solver = fit(pixels(turned(*angles), shape), turned(*angles), 1.0, identity)
            identity.learn(head.rotation[2].tolist(), identity.information(head, solver.normal))
        return np.linalg.norm(identity.mean - shape[:IDENTITY_MODES]), identity.precision.trace()

    once, often = (after([*frames * [(0, 0, 0)], (12, 0, 0)]) for frames in (1, 100))
    around = after([(yaw, pitch, 0) for yaw in range(-80, 81, 20) for pitch in (-30, 0, 30)])
    assert often[1] == pytest.approx(once[1], rel=0.1)
    assert around[0] < 0.6 * often[0]
