"""The filters of pose and gaze, on values with known noise."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.tracking.tracks._filters import GazeFilter, PoseFilter

COVARIANCE = np.diag([0.003, 0.003, 0.03, 0.03, 0.03, 0.02]) ** 2


def filtered(yaws_deg, xs_m, noise_deg=0.1):
    """The filtered poses' errors: rotation vectors in degrees, and offsets in millimetres."""
    rng, pose_filter, turns, offsets = np.random.default_rng(0), PoseFilter(), [], []
    for frame, (yaw, x) in enumerate(zip(yaws_deg, xs_m, strict=True)):
        rotation, translation = turned(yaw, 0, 0), np.array([x, 0, 0.7])
        noise = Rotation.from_rotvec(np.radians(rng.normal(0, noise_deg, 3))).as_matrix()
        found, place = noise @ rotation, translation * (1 + rng.normal(0, 0.002))
        pose_filter.update(found, place, COVARIANCE, frame / 30)
        turns.append(np.degrees(Rotation.from_matrix(found @ rotation.T).as_rotvec()))
        offsets.append(1000 * (place - translation))
    return np.array(turns), np.array(offsets)


@pytest.mark.parametrize("noise_deg", [0.03, 0.1, 0.3])
def test_a_still_head_jitters_a_tenth_as_much(noise_deg):
    turns, offsets = filtered(np.zeros(200), np.zeros(200), noise_deg)
    assert np.diff(turns[30:], axis=0).std() < 0.1 * np.sqrt(2) * noise_deg
    assert np.diff(offsets[30:, 2]).std() < 0.5


@pytest.mark.parametrize("degrees_per_frame", [0.05, 0.5, 2, 15])
def test_a_glance_is_never_a_degree_behind(degrees_per_frame):
    yaws = np.clip(degrees_per_frame * (np.arange(150) - 40), 0, 60)
    assert np.linalg.norm(filtered(yaws, np.zeros(150))[0], axis=1).max() < 1


def test_a_swinging_camera_is_followed_within_two_millimetres():
    _, offsets = filtered(np.zeros(150), 0.1 * np.sin(np.arange(150) / 5))
    assert abs(offsets[:, 0]).max() < 2


def test_a_fixation_is_steadied_and_a_saccade_passes_in_its_own_frame():
    rng, gaze_filter, yaws = np.random.default_rng(0), GazeFilter(), []
    for frame, yaw_deg in enumerate([0] * 60 + [10] * 5):
        direction = turned(*rng.normal((yaw_deg, 0), 0.5))[:, 0].copy()
        gaze_filter.update(direction, np.radians(4), frame / 30)
        yaws.append(np.degrees(np.arcsin(direction[0])))
    assert np.diff(yaws[10:60]).std() < 0.2
    assert yaws[60:] == pytest.approx([10] * 5, abs=1.5)
