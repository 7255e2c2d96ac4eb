"""A depth camera's dots are noticed and removed, and other pictures are left alone."""

import cv2
import numpy as np
import pytest
from photographs import MARKED, PEOPLE, placed
from scenes import CAMERA, STEP_S, Actor, ids, play, scene
from scipy.ndimage import convolve
from skimage import data

from face_tracker_ros import FaceTracker
from face_tracker_ros.synthetic.people import Expression
from face_tracker_ros.tracking._dots import fill
from face_tracker_ros.tracking.dots import CHECK_PERIOD_S, NARROWEST_PX, WIDEST_PX, DotFilter, dot_width, without_dots
from face_tracker_ros.tracking.frame import Frames


def dim(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) // 2


def dotted(image, spacing_px):
    """Dots of three times the light between them, on a shaken grid."""
    places = np.mgrid[2 : image.shape[0] - 2 : spacing_px, 2 : image.shape[1] - 2 : spacing_px]
    light = np.zeros(image.shape[:2])
    light[tuple(places + np.random.default_rng(0).integers(-1, 2, places.shape))] = 1
    light = cv2.GaussianBlur(light, (0, 0), spacing_px / 8)
    return (dim(image) * (1 + 2 * light / light.max())).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("spacing_px", [5, 6, 7, 9, 12, 16])
def test_most_of_the_dots_light_is_removed(spacing_px):
    picture, _ = placed("astronaut", 90)
    image = dotted(picture, spacing_px)
    before, after = (cv2.norm(dim(picture), grey) for grey in (image, without_dots(image, dot_width(image))))
    assert after < 0.25 * before


@pytest.mark.parametrize("end", [(150, 20), (20, 150), (150, 150)])
def test_a_thin_highlight_outlasts_the_dots(end):
    picture = cv2.line(np.full((240, 320, 3), 60, np.uint8), (20, 20), end, (150, 150, 150), 2)
    highlight = dim(picture) > 50
    assert without_dots(dotted(picture, 12), 7)[highlight].mean() > 0.8 * dim(picture)[highlight].mean()


@pytest.mark.parametrize("width_px", range(NARROWEST_PX, WIDEST_PX + 1, 2))
def test_crowded_dots_leave_no_black_holes(width_px):
    speckle = np.random.default_rng(0).integers(40, 256, (60, 80), np.uint8)
    assert without_dots(speckle, width_px).min() == 40


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (40, 3), (37, 53)])
@pytest.mark.parametrize("reach", [2, 7])
def test_the_filling_is_the_mean_of_the_gaps_in_reach(shape, reach):
    rng, window = np.random.default_rng(0), np.ones((2 * reach + 1,) * 2)
    grey, gaps = rng.integers(0, 256, shape, np.uint8), rng.random(shape) < 0.8
    sums, counts = (convolve(values, window, mode="constant") for values in (1.0 * grey * gaps, 1.0 * gaps))
    expected = np.where(gaps, grey, np.minimum(grey, sums / counts))
    fill(grey, 255 * gaps.astype(np.uint8), reach)
    assert abs(grey - expected).max() <= 0.5


def test_noise_does_not_make_the_dots_seem_narrower():
    image = dotted(np.full((240, 320, 3), 40, np.uint8), 12)
    noisy = (image + np.random.default_rng(0).normal(0, 3, image.shape)).clip(0).round().astype(np.uint8)
    assert dot_width(noisy) == dot_width(image) == 7


@pytest.mark.parametrize("name", ["astronaut", "camera", "coffee", "coins", "grass", "gravel", "brick", "text"])
def test_an_ordinary_picture_has_no_dots(name):
    assert dot_width(getattr(data, name)()) == 0


@pytest.mark.parametrize("pupils_px", [12, 25, 50, 150])
@pytest.mark.parametrize("name", PEOPLE)
def test_teeth_and_glints_are_no_dots(name, pupils_px):
    assert dot_width(*placed(name, pupils_px)) == 0


@pytest.mark.parametrize("shape", [(1, 1), (480, 20), (176, 176, 3), (480, 640)])
def test_noise_of_any_size_has_no_dots_wherever_the_face_was(shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert dot_width(noise) == dot_width(noise, np.array([(-500.0, -90), (-300, 9000)])) == 0


def test_the_speckle_of_a_dark_cabin_round_a_lit_face_is_no_dots():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(-6, 60, (480, 640)), (0, 0), 1)
    image = noise.clip(0).astype(np.uint8)
    image[100:380, 200:440] = cv2.cvtColor(placed("astronaut", 90)[0], cv2.COLOR_BGR2GRAY)[100:380, 200:440]
    assert dot_width(image) == 0


def test_dots_on_the_face_alone_are_noticed_and_so_is_the_projector_going_off():
    picture, points = placed("astronaut", 70)
    clear, lit = dim(picture), dim(picture)
    lit[90:340, 200:440] = dotted(picture, 7)[90:340, 200:440]
    frames, dots, changed = Frames(), DotFilter(), []
    for second, image in enumerate([lit, lit, clear]):
        for step in range(32):
            frame = frames.next(image, (32 * second + step) * CHECK_PERIOD_S / 32, None, 60, None)
            cleaned = dots.clean(frame, points)
        changed.append(cleaned.image is not image)
    assert changed == [False, True, False]


@pytest.mark.parametrize("name", PEOPLE)
def test_a_real_face_that_slides_under_the_dots_keeps_its_id_and_its_landmarks(name):
    tracker = FaceTracker()
    for step in range(12):
        picture, points = placed(name, at=(300 + 3 * step, 200))
        faces = tracker.process(dotted(picture, 9), step * STEP_S)
        assert ids(faces) == [1]
        assert np.linalg.norm(faces[0].landmarks[MARKED] - points, axis=1).mean() < 3


@pytest.mark.parametrize(("closed", "state"), [(0, "open"), (1, "closed")])
def test_the_eyes_are_read_through_the_dots(closed, state):
    expression = Expression(right_eye_closed=closed, left_eye_closed=closed)
    images = [dotted(scene(Actor(person, (0, 0, 0.5), expression=expression)), 7) for person in range(4)]
    states = [play(FaceTracker(camera=CAMERA), [image] * 3)[-1][0].eyes for image in images]
    assert set(states) <= {state, None}
    assert states.count(state) >= 3
