"""16-bit samples get a scale that neither a few bright pixels nor a few odd frames can change."""

import cv2
import numpy as np
import pytest

from face_tracker_ros.gain import Gain

SCENE = np.tile(np.linspace(100, 1000, 640).astype(np.uint16), (480, 1))
WHOLE_RANGE = 249
"""The scene's brightest pixel, taken as 10 bits."""


def with_disc(radius, value, scene=SCENE):
    return cv2.circle(scene.copy(), (200, 200), radius, value, cv2.FILLED)


def shown(gain, image):
    return int(gain.to_8_bits(image)[0, -1])


@pytest.mark.parametrize(("radius", "value"), [(0, 65535), (0, 5000), (9, 30000), (80, 65535)])
def test_a_hot_pixel_or_a_glint_changes_nothing(radius, value):
    assert shown(Gain(), with_disc(radius, value)) == WHOLE_RANGE


def test_a_dead_column_and_a_corner_change_nothing():
    image = SCENE.copy()
    image[:, 3] = image[:6, :6] = 40000
    assert shown(Gain(), image) == WHOLE_RANGE


def test_the_smallest_face_is_not_burnt_out_against_a_dark_room():
    assert Gain().to_8_bits(with_disc(20, 12000, SCENE // 10))[200, 200] == 187


def test_a_large_glint_now_and_then_makes_no_flicker():
    gain = Gain()
    assert {shown(gain, with_disc(40, 20000) if index % 5 == 4 else SCENE) for index in range(60)} == {WHOLE_RANGE}


@pytest.mark.parametrize("dark_first", [0, 1])
def test_a_pulsed_lamp_gets_one_scale(dark_first):
    gain = Gain()
    levels = [shown(gain, SCENE // 50 if index % 2 != dark_first else SCENE * 16) for index in range(40)]
    assert set(levels[dark_first::2]) == {WHOLE_RANGE} and set(levels[3 - dark_first :: 2]) == {0}


def test_a_scene_at_the_edge_of_a_range_makes_no_flicker_and_a_lasting_change_is_followed():
    gain = Gain()
    levels = [shown(gain, SCENE + brighter) for brighter in np.random.default_rng(0).integers(0, 120, 200).tolist()]
    assert np.ptp(levels[20:]) < 10
    assert [shown(gain, SCENE * 16) for _ in range(6)][-1] == WHOLE_RANGE
    assert [shown(gain, SCENE) for _ in range(15)][-1] == WHOLE_RANGE
