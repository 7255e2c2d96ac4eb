import numpy as np
import pytest
from scenes import Actor, play, scene, stage

from face_tracker_ros import FaceTracker
from face_tracker_ros.synthetic.cabin import with_hand
from face_tracker_ros.synthetic.people import Expression


def openness(image):
    return play(FaceTracker(), [image] * 3)[-1][0].openness


def usual(expression, angles_deg=(0, 0, 0)):
    people = [Actor(person, angles_deg=angles_deg, expression=expression) for person in range(5)]
    return np.median([openness(scene(actor)) for actor in people], axis=0)


@pytest.mark.parametrize("angles_deg", [(0, 0, 0), (20, -10, 40)])
def test_each_eye_and_the_mouth_are_told_apart(angles_deg):
    right, left, mouth = usual(Expression(right_eye_closed=1), angles_deg)
    assert right < 0.45 < 0.6 < left
    assert mouth < 0.1
    right, left, mouth = usual(Expression(left_eye_closed=1, mouth_open=1), angles_deg)
    assert left < 0.45 < 0.6 < right
    assert mouth > 0.5


def test_the_far_eye_of_a_profile_is_unknown():
    turned_left = openness(scene(Actor(angles_deg=(75, 0, 0))))
    assert turned_left.left_eye is None
    assert turned_left.right_eye > 0.4


@pytest.mark.parametrize("yaw_deg", [-55, -30, 30, 55])
def test_a_shut_eye_that_is_turned_away_never_reads_as_open(yaw_deg):
    shut = Expression(right_eye_closed=1, left_eye_closed=1)
    right, left, _ = openness(scene(Actor(angles_deg=(yaw_deg, 0, 0), expression=shut)))
    near, far = (right, left) if yaw_deg > 0 else (left, right)
    assert near < 0.45
    assert far is None if abs(yaw_deg) > 40 else far < 0.45


def test_a_mouth_behind_a_hand_is_unknown():
    image, (truth,) = stage(Actor())
    covered = openness(with_hand(image, tuple(truth[57] + (0, 25)), 65))
    assert covered.mouth is None
    assert covered.left_eye > 0.4
