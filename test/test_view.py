import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from face_tracker_ros import Camera, Pose
from face_tracker_ros.tracking.detection.scaling import reduced, single_threaded
from face_tracker_ros.tracking.geometry._resample import warp
from face_tracker_ros.tracking.geometry.head import CENTRE_M, FRONTAL, Head
from face_tracker_ros.tracking.geometry.view import View

PINHOLE = Camera.default(640, 480)
BARREL = Camera(640, 480, 400, 400, 320, 240, (-0.25, 0.06))
FISHEYE = Camera(640, 480, 250, 250, 320, 240, (0.02, -0.01), fisheye=True)


def head_at(centre, angles_deg=(0, 0, 0)):
    rotation = FRONTAL @ Rotation.from_euler("ZYX", angles_deg, degrees=True).as_matrix()
    return Head(rotation, np.array(centre) - rotation @ CENTRE_M, np.zeros(1))


@pytest.mark.parametrize("angles", [(0, 0, 0), (90, 0, 20), (-30, -70, 180), (50, 40, -90)])
def test_the_head_is_centred_and_upright(angles):
    head = head_at((0.3, -0.2, 0.6), angles)
    view = View.facing(PINHOLE, head, 96, 0.24)
    seen = view.from_camera(head)
    assert view.project(seen.rotation @ CENTRE_M + seen.translation) == pytest.approx([47.5, 47.5])
    assert seen.rotation[1, 1] + 2 * seen.rotation[0, 2] == pytest.approx(0, abs=1e-9)
    assert np.linalg.det(view.rotation) == pytest.approx(1)
    assert view.to_camera(seen).translation == pytest.approx(head.translation)


@pytest.mark.parametrize("camera", [PINHOLE, BARREL, FISHEYE])
@pytest.mark.parametrize("magnify", [1, 2, 5])
def test_a_spot_lands_where_the_view_projects_it(camera, magnify):
    camera = camera.for_image(640 * magnify, 480 * magnify)
    view = View.facing(camera, head_at((0.2, 0.1, 0.6), (10, 0, 35)), 96, 0.24)
    point = np.array([0.05, -0.04, 0.6])
    ((x, y),) = camera.project([view.rotation @ point])
    rows, columns = np.ogrid[: camera.height, : camera.width]
    spot = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * (2 * view.source_px_per_px) ** 2))
    crop = view.crop(spot.round().astype(np.uint8)).astype(float)
    found = (np.indices(crop.shape)[::-1] * crop).sum(axis=(1, 2)) / crop.sum()
    assert found == pytest.approx(view.project(point), abs=0.07)


def test_several_squares_are_cut_at_once():
    image = np.random.default_rng(0).integers(0, 256, (96, 96), np.uint8)
    corners = np.array([(10.0, 20), (25, 20), (10, 35), (25, 35), (75, 60), (60, 60), (75, 75), (60, 75)])
    assert np.array_equal(warp(image, corners, 1, 16, 16), np.vstack([image[20:36, 10:26], image[60:76, 75:59:-1]]))


@pytest.mark.parametrize("distance_m", [0.3, 0.7, 3.0])
def test_every_memory_layout_gives_the_same_crop(distance_m):
    image = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    crop = View.facing(PINHOLE, head_at((0.1, 0.1, distance_m), (0, 0, 20)), 96, 0.24).crop
    assert np.abs(crop(image).astype(int) - crop(grey)).max() <= 1
    for plain, strided in [
        (image, image[..., ::-1].copy()[..., ::-1]),
        (image, np.dstack([image, grey])[..., :3]),
        (image, image[::-1].copy()[::-1]),
        (image, image[:, ::-1].copy()[:, ::-1]),
        (image, np.asfortranarray(image)),
        (grey, np.dstack([grey, ~grey])[..., 0]),
        (grey, np.pad(grey, 3)[3:-3, 3:-3]),
        (grey, np.frombuffer(grey.tobytes(), np.uint8).reshape(grey.shape)),
    ]:
        assert np.array_equal(crop(strided), crop(plain))


@pytest.mark.parametrize("magnify", [1, 2, 3, 6])
def test_fine_noise_is_averaged_away(magnify):
    camera = PINHOLE.for_image(640 * magnify, 480 * magnify)
    noise = np.random.default_rng(0).integers(0, 256, (camera.height, camera.width), np.uint8)
    view = View.facing(camera, head_at((0, 0, 0.5), (0, 0, 10)), 96, 0.24)
    assert view.source_px_per_px == pytest.approx(camera.focal_px * 0.24 / 0.5 / 96)
    assert view.crop(noise).std() < 1.5 * noise.std() / min(view.source_px_per_px, 12)  # tall blocks skip rows


def test_outside_the_image_is_black():
    white = np.full((480, 640), 255, np.uint8)
    crop = View.facing(PINHOLE, head_at((0.5 * np.tan(np.radians(30)), 0, 0.5)), 96, 0.24).crop(white)
    assert (crop[:, :45] == 255).all()
    assert (crop[:, 50:] == 0).all()
    for centre in [(5, 0, 0.5), (np.nan, 0, 1), (0, -3, 0.5)]:
        assert not View.facing(PINHOLE, head_at(centre), 96, 0.24).crop(white).any()


@pytest.mark.parametrize("factor", [0.5, 1, 2.5, 7.3])
def test_a_reduced_image_keeps_its_coordinates(factor):
    ramp = np.tile(np.arange(251, dtype=np.uint8), (100, 1))
    small, (across, _) = reduced(ramp, factor)
    expected = (np.arange(small.shape[1]) + 0.5) * across - 0.5
    assert small[3, 1:-1] == pytest.approx(expected[1:-1], abs=1)


def test_the_programs_thread_setting_is_put_back():
    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    with single_threaded():
        inside = cv2.getNumThreads()
    after = cv2.getNumThreads()
    cv2.setNumThreads(before)
    assert (inside, after) == (1, 3)


def test_a_pose_agrees_with_scipy():
    assert Pose(FRONTAL, np.zeros(3), np.eye(6)).quaternion == pytest.approx([0.5, 0.5, -0.5, 0.5])
    for turn in Rotation.from_quat(np.random.default_rng(0).normal(size=(200, 4))):
        pose = Pose(FRONTAL @ turn.as_matrix(), np.zeros(3), np.eye(6))
        assert pose.rotation.as_matrix() == pytest.approx(pose.matrix)
        assert np.linalg.norm(pose.quaternion) == pytest.approx(1)
        assert pose.angles_deg == pytest.approx(turn.as_euler("ZYX", degrees=True))
