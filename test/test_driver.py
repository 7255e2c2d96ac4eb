"""The artificial driver is the other tests' ground truth, so its own is checked against its pictures."""

import cv2
import numpy as np
import pytest

from face_tracker_ros.camera import Camera
from face_tracker_ros.model.shape import EXPRESSION_MODES, ShapeModel
from face_tracker_ros.synthetic.cabin import cabin, with_hand
from face_tracker_ros.synthetic.driver import ArtificialDriver, drive
from face_tracker_ros.synthetic.motion import SEAT_M, turned
from face_tracker_ros.synthetic.people import Expression

NEAR_M = np.array([0.0, 0.0, 0.35])
PUPILS = [68, 69]
BARREL = Camera(640, 480, 520, 520, 319.5, 239.5, (-0.25, 0.06))
FISHEYE = Camera(640, 480, 420, 420, 319.5, 239.5, (0.02, 0.0), fisheye=True)


def brightness(image, pixel):
    return cv2.getRectSubPix(image, (3, 3), tuple(pixel.tolist())).mean()


def test_landmarks_are_the_shape_models_points(camera, driver):
    rotation = turned(25, -10, 15)
    points = ShapeModel.load().points(np.concatenate([driver.identity, np.zeros(EXPRESSION_MODES)]))
    landmarks = driver.render(camera, rotation, SEAT_M)[1]
    misses_px = np.linalg.norm(landmarks - camera.project(points @ rotation.T + SEAT_M), axis=1)
    assert np.delete(misses_px, PUPILS).max() < 0.9
    assert misses_px[PUPILS].max() < 1.5


@pytest.mark.parametrize("person", range(4))
@pytest.mark.parametrize("lens", [Camera.default(640, 480), BARREL, FISHEYE])
def test_the_pupils_are_drawn_where_the_landmarks_say(lens, person):
    image, landmarks = ArtificialDriver(person).render(lens, turned(-15, 0, 20), np.add(NEAR_M, (0.12, 0.03, 0)))
    for pupil, cheek in zip(landmarks[PUPILS], (landmarks[PUPILS] + landmarks[[48, 54]]) / 2, strict=True):
        assert brightness(image, pupil) < 0.7 * brightness(image, cheek)


def test_one_eye_closes(camera, driver):
    before, landmarks = driver.render(camera, turned(), NEAR_M)
    after, winking = driver.render(camera, turned(), NEAR_M, Expression(right_eye_closed=1))
    assert abs(winking[41, 1] - winking[37, 1]) < 0.3 * (landmarks[41, 1] - landmarks[37, 1])
    assert brightness(after, landmarks[68]) > 1.3 * brightness(before, landmarks[68])
    assert brightness(after, landmarks[69]) == pytest.approx(brightness(before, landmarks[69]), abs=1)


def test_an_open_mouth_is_dark_inside(camera, driver):
    image, landmarks = driver.render(camera, turned(), NEAR_M, Expression(mouth_open=1))
    assert landmarks[66, 1] - landmarks[62, 1] > 25
    assert brightness(image, landmarks[[62, 66]].mean(0)) < 50


def test_the_body_does_not_move_the_landmarks(camera, driver):
    rigid, landmarks = driver.render(camera, turned(40, 10, 0), SEAT_M)
    twisted, same = driver.render(camera, turned(40, 10, 0), SEAT_M, body=turned())
    np.testing.assert_allclose(same, landmarks, atol=0.5)
    assert (rigid != twisted).any()


def test_a_number_names_one_person(camera):
    first, again, other = (ArtificialDriver(person).render(camera, turned(), SEAT_M)[0] for person in (3, 3, 4))
    assert (first == again).all()
    assert (first != other).any()


def test_people_are_drawn_over_a_copy_of_the_background(camera, driver):
    behind, far = driver.render(camera, turned(), np.array([-0.3, 0, 1.0]))
    kept = behind.copy()
    both, near = ArtificialDriver(1).render(camera, turned(), np.array([0.15, 0, 0.6]), background=behind)
    assert (behind == kept).all()
    assert brightness(both, far[30]) == brightness(behind, far[30])
    assert brightness(both, near[30]) != brightness(behind, near[30])


@pytest.mark.parametrize("place_m", [(5.0, 0.0, 0.6), (0.0, 0.0, -1.0)])
def test_somebody_out_of_view_leaves_the_cabin_empty(camera, driver, place_m):
    difference = cv2.absdiff(driver.render(camera, turned(), np.array(place_m))[0], cabin(camera))
    assert difference.max() < 10


def test_a_hand_hides_its_disc(camera, driver):
    images = [ArtificialDriver(person).render(camera, turned(), SEAT_M)[0] for person in (0, 1)]
    first, second = (with_hand(image, (320, 250), 100) for image in images)
    y, x = np.indices(first.shape[:2])
    assert (first == second)[np.hypot(x - 320, y - 250) < 48].all()


def test_a_drive_is_smooth_and_repeatable(camera, short_drive):
    stamps = [frame.stamp_s for frame in short_drive]
    np.testing.assert_allclose(np.diff(stamps), 1 / 30)
    steps_px = np.linalg.norm(np.diff([frame.landmarks for frame in short_drive], axis=0), axis=2)
    assert 1 < steps_px.max() < 12
    np.testing.assert_allclose(short_drive[0].rotation, turned(), atol=1e-12)
    assert (next(drive(0, 1, camera)).image == short_drive[0].image).all()
