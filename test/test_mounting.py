import numpy as np
import pytest
from scenes import Actor, play, scene, stage
from scipy.spatial.transform import Rotation

from face_tracker_ros import Config, FaceTracker, Pose
from face_tracker_ros.tracking.geometry.mounting import ahead_from_camera

OPTICAL = Rotation.from_euler("xyz", (-90, 0, -90), degrees=True)
"""The usual joint from a URDF's camera link to its optical frame."""


@pytest.mark.parametrize(("mounting", "ahead_deg"), [("vehicle", 0), ("robot", 180)])
def test_mounted_angles_are_the_heads_own(mounting, ahead_deg):
    rpy, angles = (90, -25, 160), (30, -10, 5)
    base_from_camera = Rotation.from_euler("xyz", rpy, degrees=True) * OPTICAL
    base_from_face = Rotation.from_euler("ZYX", np.add(angles, (ahead_deg, 0, 0)), degrees=True)
    matrix = (base_from_camera.inv() * base_from_face).as_matrix()
    pose = Pose(matrix, np.zeros(3), np.eye(6), ahead_from_camera(Config(mounting=mounting, mounting_rpy_deg=rpy)))
    assert pose.mounted_angles_deg == pytest.approx(angles)


def test_there_are_no_mounted_angles_without_a_mounting():
    assert FaceTracker().process(scene(Actor()), 0)[0].pose.mounted_angles_deg is None


@pytest.mark.parametrize("turns", [1, 2, 3])
@pytest.mark.parametrize("patches", ["learned", "grey", "none"])
def test_a_camera_on_its_side_or_upside_down(patches, turns):
    """Rolling a camera clockwise, seen from behind, turns its picture anticlockwise."""
    image, (truth,) = stage(Actor(at=(0.08, -0.04, 0.6)))
    config = Config(patches=patches, mounting="robot", mounting_rpy_deg=(90 * turns, 0, 0))
    (face,) = play(FaceTracker(config), [np.rot90(image, turns)] * 2)[-1]
    x, y = truth[36].round().astype(int)
    marked = np.zeros(image.shape[:2])
    marked[y, x] = 1
    assert face.landmarks[36] == pytest.approx(np.argwhere(np.rot90(marked, turns))[0, ::-1], abs=8)
    assert patches == "none" or face.pose.mounted_angles_deg == pytest.approx((0, 0, 0), abs=10)


@pytest.mark.parametrize(("turns", "roll_deg"), [(1, 90), (2, 180), (3, 90)])
def test_the_default_needs_no_word_of_it(turns, roll_deg):
    (face,) = FaceTracker().process(np.rot90(scene(Actor()), turns), 0)
    assert abs(face.pose.angles_deg[2]) == pytest.approx(roll_deg, abs=4)
