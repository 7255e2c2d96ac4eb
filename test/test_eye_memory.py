"""An earlier reading of the eyes may spare their network only while they look the same."""

from functools import partial

import cv2
import numpy as np
import pytest
from scenes import CAMERA, Actor, play, scene, stage

from face_tracker_ros import FaceTracker
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.eyes import GAZE, HEIGHT_PX, WIDTH_PX, load_eyes
from face_tracker_ros.synthetic.people import Expression
from face_tracker_ros.tracking.features._likeness import likeness
from face_tracker_ros.tracking.features.eye_memory import EyeMemory
from face_tracker_ros.tracking.features.eyes import EyeReader
from face_tracker_ros.tracking.frame import Frames


@pytest.fixture
def readings(monkeypatch):
    """Grows with each run of the eye network."""
    calls, real = [], EyeReader._run
    monkeypatch.setattr(EyeReader, "_run", lambda *given: calls.append(1) or real(*given))
    return calls


def test_a_fixation_in_a_noisy_camera_is_read_a_few_times_a_second(readings):
    rng, image = np.random.default_rng(0), scene(Actor())
    images = [(image + rng.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8) for _ in range(30)]
    tracker = FaceTracker(camera=CAMERA)
    play(tracker, images[:1])
    readings.clear()
    assert {face.eyes for (face,) in play(tracker, images[1:], 1 / 30)} == {"open"}
    assert 4 <= len(readings) <= 8


@pytest.mark.parametrize("person", range(4))
@pytest.mark.parametrize("distance_m", [0.5, 1.2])
def test_a_glance_of_ten_degrees_or_the_start_of_a_blink_is_read_in_its_own_frame(readings, person, distance_m):
    rest = Actor(person, (0, 0, distance_m))
    for change in ({"gaze_left": 0.175}, {"gaze_up": -0.175}, {"right_eye_closed": 0.3}, {"left_eye_closed": 0.3}):
        tracker = FaceTracker(camera=CAMERA)
        play(tracker, [scene(rest)] * 3)
        readings.clear()
        tracker.process(scene(rest._replace(expression=Expression(**change))), 3 / 30)
        assert readings, change


def test_likeness_is_the_least_correlation_of_the_crops_middles():
    a, b = np.random.default_rng(0).integers(0, 128, (2, 64, 48), np.uint8)
    b[:32] = 2 * a[:32]
    blocks = [crops[40:56, 8:40].reshape(4, 4, 8, 4).sum((1, 3)).ravel() for crops in (a, b)]
    assert likeness(a, b, 2) == pytest.approx(np.corrcoef(blocks)[0, 1])
    assert likeness(a[:32], b[:32], 1) == pytest.approx(1)
    assert likeness(0 * a, 0 * a, 2) == 0
    with pytest.raises(ValueError, match="match"):
        likeness(a, b[:32], 2)


def test_a_first_reading_varies_less_with_the_framing_than_one_crop_does():
    network = partial(load_eyes(SHIPPED), facing=np.zeros((2, 2), np.float32))
    frame, spreads = Frames().next(scene(), 0, None, 60, None), []
    for person in range(4):
        image, (truth,) = stage(Actor(person, (0, 0, CAMERA.fx / 1000)))
        grey, middle = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), truth[[36, 39]].mean(0)
        gazes = []
        for shift in np.random.default_rng(person).normal(0, 0.8, (20, 2)):
            crops = np.tile(cv2.getRectSubPix(grey, (WIDTH_PX, HEIGHT_PX), (middle + shift).tolist()), (2, 1))
            first = EyeMemory().read(frame, crops, lambda crops: network(crops)[0])
            gazes.append([first[0, GAZE], network(crops)[0][0, GAZE].copy()])
        spreads.append(np.var(gazes, 0).sum(1))
    averaged, single = np.sum(spreads, 0)
    assert averaged < 0.8 * single
