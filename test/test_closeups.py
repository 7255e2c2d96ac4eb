"""The virtual cameras on the eyes and the lips, and how their points are blended into a fit."""

import numpy as np
import pytest

from face_tracker_ros.tracking.features._closeups import Framer
from face_tracker_ros.tracking.geometry.head import FRONTAL

COLUMNS = (0, 4, 3, 4)


def framed(points, anchors=((0,), (0,)), rows=((0,), (0,))):
    """Crops of 11 pixels, a millimetre each, of points given in millimetres at a distance of one metre."""
    points = np.array([(x / 1000, y / 1000, 1) for x, y in points])
    framer = Framer(anchors, rows, len(points), (11, 11), 1000, 2.5)
    return framer, points, framer.frame(points, FRONTAL)


def test_crops_lie_round_their_anchors_and_the_second_is_mirrored():
    _, _, corners = framed([(-4, 2), (4, 2)], [(0, 1), (0, 0)])
    wanted = [(-5, -3), (5, -3), (-5, 7), (5, 7), (1, -3), (-9, -3), (1, 7), (-9, 7)]
    assert 1000 * corners[:, :2] == pytest.approx(np.array(wanted), abs=0.01)


@pytest.mark.parametrize(
    ("logit", "say", "place", "confidence"), [(20, 3, (2, 1), 1), (20, 0, (0, 0), 1), (-20, 3, (0, 0), 0)]
)
def test_a_point_in_two_crops_goes_to_the_mean_of_three_like_opinions(logit, say, place, confidence):
    framer, points, _ = framed([(0, 0)])
    confidences = np.ones(1)
    seen = np.float32([(4, 3, 0, logit), (-2, 0, 0, logit)])
    framer.blend(seen, COLUMNS, points, np.array([1e6]), confidences, say, True)
    assert (*(1000 * points[0, :2]), *confidences) == pytest.approx((*place, confidence), abs=1e-3)


def test_a_feature_that_outgrows_its_crop_is_left_to_the_patches():
    framer, points, _ = framed([(0, -6), (0, 6)], [(0, 1)], [(0, 1)])
    framer.blend(np.float32([(0, -2, 2, 9, 0, 2, 2, 9)]), COLUMNS, points, np.ones(2), np.ones(2), 1, True)
    assert 1000 * points[:, 1] == pytest.approx([-6, 6])


@pytest.mark.parametrize(("reach_mm", "say"), [(6, 1), (1, 0)])
@pytest.mark.parametrize(("always_judges", "wanted"), [(True, 0), (False, 1)])
def test_a_crop_that_has_no_say_can_still_call_its_points_hidden(reach_mm, say, always_judges, wanted):
    framer, points, _ = framed([(0, -reach_mm), (0, reach_mm)], [(0, 1)], [(0, 1)])
    confidences = np.ones(2)
    framer.blend(np.float32([(0, 0, 0, -20) * 2]), COLUMNS, points, np.ones(2), confidences, say, always_judges)
    assert confidences == pytest.approx([wanted] * 2, abs=1e-6)


def test_a_deflection_in_the_mirrored_crop_points_the_other_way():
    framer, _, _ = framed([(0, 0)])
    assert framer.direction(0, 0.5, 0) == pytest.approx((np.sin(0.5), 0, -np.cos(0.5)))
    assert framer.direction(1, 0.5, 0) == pytest.approx((-np.sin(0.5), 0, -np.cos(0.5)))


def test_indices_and_arrays_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="do not match"):
        framed([(0, 0)], [(3,), (0,)])
    with pytest.raises(ValueError, match="wrong shape"):
        framed([(0, 0), (1, 1)])[0].frame(np.zeros((1, 3)), FRONTAL)
