"""The close-ups of the eyes and the mouth."""

import numpy as np
import pytest
from scenes import CAMERA, Actor, stage

from face_tracker_ros import FaceTracker
from face_tracker_ros.model.network import CROP_PX, CROP_SPAN_M
from face_tracker_ros.tracking.fitting.learned._closeups import Framer
from face_tracker_ros.tracking.fitting.learned.closeups import CloseUps
from face_tracker_ros.training.heads import EYES


def test_crops_lie_round_their_anchors_and_the_second_is_mirrored():
    framer = Framer([[0, 1], [2]], [[0], [2]], 3, 11)
    corners = framer.frame(np.float32([(10, 20), (30, 20), (70, 50)]), 0, 2)
    assert corners[:4].tolist() == [[30, 10], [30, 30], [10, 10], [10, 30]]
    assert corners[4:].tolist() == [[80, 60], [80, 40], [60, 60], [60, 40]]


@pytest.mark.parametrize(("visibility", "say", "wanted"), [(1, 3, (52, 51)), (1, 0, (50, 50)), (0, 3, (50, 50))])
def test_a_point_in_two_crops_goes_to_the_mean_of_three_like_opinions(visibility, say, wanted):
    framer, targets = Framer([[0], [0]], [[0, -1], [0]], 1, 11), np.float32([(50, 50)])
    framer.frame(targets, 1, 0)
    seen = np.float32([(4, 3, 0), (99, 99, 2), (-2, 0, 0)])
    framer.blend(seen, targets, np.float32([(1, 0, 1)]), np.float32([visibility]), say)
    assert targets[0] == pytest.approx(wanted)


def test_a_feature_that_outgrows_its_crop_is_left_to_the_patches():
    framer, targets = Framer([[0, 1]], [[0, 1]], 2, 11), np.float32([(50, 45), (50, 55)])
    framer.frame(targets, 1, 0)
    framer.blend(np.float32([(0, -2, 2), (0, 2, 2)]), targets, np.ones((2, 3), np.float32), np.ones(2, np.float32), 1)
    assert targets.tolist() == [[50, 45], [50, 55]]


def test_indices_and_arrays_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="do not match"):
        Framer([[3]], [[0]], 3, 11)
    with pytest.raises(ValueError, match="wrong shape"):
        Framer([[0]], [[0]], 3, 11).frame(np.zeros((2, 2), np.float32), 1, 0)


@pytest.mark.parametrize("angles_deg", [(0, 0, 0), (30, -10, 50)])
def test_eyes_that_the_patches_misplace_are_drawn_back(monkeypatch, angles_deg):
    image, _ = stage(Actor(angles_deg=angles_deg))
    (usual,) = FaceTracker(camera=CAMERA).process(image, 0)
    sharpen = CloseUps.sharpen

    def misled(self, crop, targets, *framing):
        targets.points[EYES] += (0.8, -0.6)
        sharpen(self, crop, targets, *framing)

    monkeypatch.setattr(CloseUps, "sharpen", misled)
    (face,) = FaceTracker(camera=CAMERA).process(image, 0)
    crop_px = CAMERA.focal_px / face.pose.translation[2] * CROP_SPAN_M / CROP_PX
    assert np.linalg.norm(face.landmarks - usual.landmarks, axis=1)[EYES].mean() < 0.6 * crop_px
