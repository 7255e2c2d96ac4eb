"""Optical flow may spare the network only while that costs nothing."""

import numpy as np
import pytest
from scenes import CAMERA, Actor, is_on, play, scene, stage

from face_tracker_ros import FaceTracker
from face_tracker_ros.synthetic.cabin import with_hand
from face_tracker_ros.synthetic.people import Expression
from face_tracker_ros.tracking.fitting.learned import LearnedPatches


@pytest.fixture
def tracker():
    tracker = FaceTracker(camera=CAMERA)
    play(tracker, [scene(Actor())] * 2)
    return tracker


@pytest.fixture
def fits(tracker, monkeypatch):
    """Grows with each fit that the network makes."""
    calls, real = [], LearnedPatches.fit
    monkeypatch.setattr(LearnedPatches, "fit", lambda *given, **named: calls.append(1) or real(*given, **named))
    return calls


def test_a_head_that_drifts_and_rolls_is_followed_exactly_with_few_fits(tracker, fits):
    errors = []
    for index in range(1, 31):
        image, (truth,) = stage(Actor(at=(0.001 * index, -0.02, 0.7), angles_deg=(0, 0, 0.5 * index)))
        (face,) = tracker.process(image, (index + 1) / 30)
        assert is_on(face, truth, 0.02)
        errors.append(face.pose.angles_deg[2] - 0.5 * index)
    assert np.ptp(errors) < 1.2
    assert 4 <= len(fits) <= 8


@pytest.mark.parametrize(
    "image",
    [
        lambda: scene(Actor(angles_deg=(6, 0, 0))),
        lambda: scene(Actor(expression=Expression(mouth_open=0.3))),
        lambda: scene(Actor(4)),
        lambda: with_hand(scene(Actor()), (320, 300), 60),
        scene,
    ],
)
def test_a_turn_or_any_change_of_the_face_is_fitted_in_its_own_frame(tracker, fits, image):
    tracker.process(image(), 2 / 30)
    assert fits


def test_a_glance_with_the_eyes_alone_shows_in_its_own_frame(tracker):
    (before,), (after,) = play(tracker, [scene(Actor()), scene(Actor(expression=Expression(gaze_left=0.3)))], 2 / 30)
    assert after.gaze.direction[0] - before.gaze.direction[0] > 0.2
