"""Gaze, eye state and openness, on the artificial driver."""

import numpy as np
import pytest
from scenes import CAMERA, Actor, play, scene, stage

from face_tracker_ros import Camera, FaceTracker
from face_tracker_ros.synthetic.cabin import with_hand
from face_tracker_ros.synthetic.eyeballs import line_of_sight
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.synthetic.people import Expression
from face_tracker_ros.tracking.features.openness import LEARNED_LIPS, mouth_openness

SHUT = Expression(right_eye_closed=1, left_eye_closed=1)


def settled(image, camera=CAMERA):
    return play(FaceTracker(camera=camera), [image] * 3)[-1][0]


def openness(image):
    return settled(image).openness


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


@pytest.mark.parametrize("yaw_deg", [-75, -55, -45, -30, 0, 30, 45, 63])
def test_shut_eyes_are_not_called_open_and_up_to_45_degrees_are_closed_with_no_gaze(yaw_deg):
    faces = [settled(scene(Actor(person, angles_deg=(yaw_deg, 0, 0), expression=SHUT))) for person in range(4)]
    assert all(face.eyes != "open" for face in faces)
    least = 4 if abs(yaw_deg) <= 45 else 1 if abs(yaw_deg) < 70 else 0
    assert sum((face.eyes, face.gaze) == ("closed", None) for face in faces) >= least


def test_the_dark_frames_of_a_pulsed_lamp_say_nothing_of_the_eyes():
    lit = scene(Actor())
    seen = play(FaceTracker(camera=CAMERA), [lit, lit // 40] * 4)
    assert [face.eyes for (face,) in seen[::2]] == ["open"] * 4
    assert {(face.eyes, face.gaze) for faces in seen[1::2] for face in faces} == {(None, None)}
    assert max(face.confidence[36:48].max() for faces in seen[1::2] for face in faces) < 0.1


def test_a_wink_is_not_closed_eyes():
    face = settled(scene(Actor(expression=Expression(right_eye_closed=1))))
    assert face.eyes == "open"
    assert face.gaze.to_camera_deg < 10


@pytest.mark.parametrize(
    ("camera", "at", "angles_deg"),
    [
        (CAMERA, (0, 0, 0.55), (0, 0, 0)),
        (CAMERA, (0.2, 0.1, 0.55), (0, 0, 0)),
        (CAMERA, (-0.1, 0, 0.55), (20, -10, 70)),
        (Camera(640, 480, 420, 420, 319.5, 239.5, (0.02, 0.0), fisheye=True), (-0.25, 0.1, 0.4), (15, 0, -20)),
    ],
)
def test_the_gaze_is_right_off_centre_rolled_and_behind_a_fisheye(camera, at, angles_deg):
    errors, stated = [], []
    for person, (left, up) in enumerate([(0, 0), (0.4, 0), (-0.4, 0), (0, 0.25), (0, -0.35), (0.25, -0.25)]):
        actor = Actor(person, at, angles_deg, Expression(gaze_left=left, gaze_up=up))
        face = settled(scene(actor, camera=camera), camera)
        assert face.eyes == "open"
        assert face.gaze.origin == pytest.approx(face.points_3d[68:70].mean(0), abs=0.01)
        errors.append(np.degrees(np.arccos(face.gaze.direction @ turned(*angles_deg) @ line_of_sight(left, up))))
        stated.append(face.gaze.error_deg)
    assert np.median(errors) < 8
    assert np.less(errors, np.multiply(stated, 3)).all()


def test_one_eye_is_enough():
    image, (truth,) = stage(Actor(expression=Expression(gaze_left=0.4)))
    face = settled(with_hand(image, tuple(truth[68] - (14, 0)), 60))
    assert (face.eyes, face.openness.right_eye) == ("open", None)
    assert face.gaze.direction[0] == pytest.approx(np.sin(0.4), abs=0.16)


def test_a_mouth_behind_a_hand_is_unknown():
    image, (truth,) = stage(Actor())
    covered = openness(with_hand(image, tuple(truth[57] + (0, 25)), 65))
    assert covered.mouth is None
    assert covered.left_eye > 0.4


@pytest.mark.parametrize(
    "jaw_open, upper, lower, known",
    [(0, 0.85, 0.85, True), (0, 1, 0.7, False), (1, 0.6, 0.45, True), (1, 1, 0.2, False)],
)
def test_both_lips_must_be_seen_and_the_more_surely_the_narrower_their_gap(jaw_open, upper, lower, known):
    points, confidence = settled(scene(Actor())).points_3d.copy(), np.ones(238)
    points[[65, 67]] += jaw_open * 0.4 * (points[8] - points[27])
    confidence[[61, 63]], confidence[[65, 67]] = upper, lower
    assert (mouth_openness(points, confidence, LEARNED_LIPS) is not None) == known
