"""The first paper's tracker: its kernels against references, and the whole against the artificial driver."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from face_tracker_ros import Config, FaceTracker, InputError
from face_tracker_ros.model.archive import SHIPPED, save_part
from face_tracker_ros.model.shape import MODES, SEARCHED, ShapeModel
from face_tracker_ros.model.texture import MeanTexture
from face_tracker_ros.synthetic.cabin import cabin, with_hand
from face_tracker_ros.synthetic.driver import ArtificialDriver
from face_tracker_ros.synthetic.motion import SEAT_M, turned
from face_tracker_ros.tracking.fitting.grey import GreyPatches, _match
from face_tracker_ros.tracking.fitting.grey.alignment import Alignment
from face_tracker_ros.tracking.fitting.grey.matching import Matcher
from face_tracker_ros.tracking.geometry.head import Head
from face_tracker_ros.tracking.geometry.view import View

PAPER_3D = Config.from_yaml(Path(__file__).parents[1] / "config" / "paper_3d.yaml")
CHI2_3_95 = 7.81


@pytest.fixture(scope="module")
def patches():
    return GreyPatches()


def head_at(*angles, translation=SEAT_M):
    return Head(turned(*angles), np.array(translation), np.zeros(MODES))


def miss_rad(rotation, truth):
    return Rotation.from_matrix(rotation @ truth.T).as_rotvec()


def miss_deg(rotation, truth):
    return np.degrees(np.linalg.norm(miss_rad(rotation, truth)))


def normalised(patch):
    return ((patch - patch.mean()) / np.linalg.norm(patch - patch.mean())).reshape(1, 25)


def drawn(texture, column_step, row_step):
    patch, facing = np.zeros((1, 25), np.float32), np.zeros(1)
    tangents = np.array([column_step, row_step], float)
    _match.draw(texture, np.array([[20.0, 20.0]]), tangents, np.array([[0.0, 0.0, 1.0]]), 1.0, 0.0, patch, facing)
    return patch, facing[0]


def test_a_patch_is_the_texture_as_the_pose_shows_it():
    texture = np.random.default_rng(0).random((40, 40), np.float32)
    front = texture[18:23, 18:23]
    for steps, expected, cosine in [
        (((1, 0, 0), (0, 1, 0)), front, 1),
        (((0, 1, 0), (-1, 0, 0)), np.rot90(front, -1), 1),
        (((0.5, 0, 0.75**0.5), (0, 1, 0)), texture[18:23, 16:25:2], 0.5),
    ]:
        patch, facing = drawn(texture, *steps)
        np.testing.assert_allclose(patch, normalised(expected), atol=1e-4)
        assert facing == pytest.approx(cosine)
    assert drawn(texture, (-0.1, 0, 1), (0, 1, 0))[1] == 0


@pytest.mark.parametrize("radius", [3, 4, 6])
def test_the_search_is_normalised_correlation(radius):
    rng = np.random.default_rng(radius)
    image = rng.random((40, 40), np.float32)
    patch = 3 * image[16:21, 20:25] + rng.random((5, 5), np.float32)
    reference = cv2.matchTemplate(image, patch, cv2.TM_CCOEFF_NORMED)
    gain = 0.2 / np.sqrt(cv2.blur(image**2, (5, 5)) - cv2.blur(image, (5, 5)) ** 2)
    target, here, best = np.empty((1, 2)), np.empty(1), np.empty(1)
    _match.search(image, gain, normalised(patch), np.ones(1), np.array([[20.0, 19.0]]), radius, 0.0, target, here, best)
    np.testing.assert_allclose(target, [[22, 18]], atol=0.25)
    np.testing.assert_allclose([here[0], best[0]], [reference[17, 18], reference[16, 20]], atol=1e-3)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.floats(), st.floats(), st.floats(), st.integers(1, 7))
def test_the_kernels_take_any_number(x, y, depth, radius):
    matcher = Matcher(MeanTexture.load(), 0, 0.05)
    assert matcher.look(np.random.default_rng(0).integers(0, 256, (44, 44), np.uint8))
    found = matcher.match(
        turned(), np.tile((0.0, 0.0, depth), (SEARCHED, 1)), np.tile((x, y), (SEARCHED, 1)), 90, radius
    )
    assert (abs(found.here) <= 1.001).all()
    assert (abs(found.best) <= 1.001).all()


def test_the_alignment_recovers_pose_and_shape_despite_outliers(camera):
    rng = np.random.default_rng(0)
    truth = head_at(20, -10, 5)._replace(shape=0.5 * rng.normal(size=MODES))
    view = View.facing(camera, truth, 120, 0.21)
    alignment = Alignment(ShapeModel.load(), 0.3)
    wanted = alignment.place(view, view.from_camera(truth))[1].copy()
    targets = wanted.copy()
    targets[::10] += 6
    head = view.from_camera(head_at(10, 0, 0, translation=np.add(SEAT_M, (0.005, 0, 0.04))))
    for _ in range(30):
        alignment.place(view, head)
        head = alignment.fit(head, targets, np.ones(SEARCHED))
    assert np.median(np.linalg.norm(alignment.place(view, head)[1] - wanted, axis=1)) < 0.15
    assert miss_deg(view.to_camera(head).rotation, truth.rotation) < 1.5


def test_a_drive_is_tracked_within_its_covariance(camera, short_drive):
    tracker, inside = FaceTracker(PAPER_3D, camera), []
    for frame in short_drive:
        (face,) = tracker.process(frame.image, frame.stamp_s)
        miss = miss_rad(face.pose.rotation.as_matrix(), frame.rotation)
        assert np.degrees(np.linalg.norm(miss)) < 8
        assert np.linalg.norm(face.landmarks - frame.landmarks, axis=1)[17:70].mean() < 3
        assert face.pose.translation[2] == pytest.approx(frame.translation[2], rel=0.12)
        assert np.degrees(np.trace(face.pose.covariance[3:, 3:]) ** 0.5) < 10
        inside.append(miss @ np.linalg.solve(face.pose.covariance[3:, 3:], miss) < CHI2_3_95)
    assert np.mean(inside) >= 0.9


@pytest.mark.parametrize("end", [(70, 0, 0), (-50, 0, 0), (0, 30, 0), (0, -50, 0), (0, 0, 90), (0, 0, -90)])
def test_the_papers_range_is_reached_at_ten_degrees_a_frame(camera, patches, end):
    misses = []
    for person in range(3):
        driver, head = ArtificialDriver(person), head_at()
        for angles in np.linspace((0, 0, 0), end, max(np.abs(end)) // 10 + 1):
            translation = (0, 0, 0.6) - turned(*angles) @ (-0.08, 0, -0.02)
            image = driver.render(camera, turned(*angles), translation, body=turned(*angles / 2))[0]
            start = head if angles.any() else head_at(translation=translation)
            fit = start and patches.fit(image, camera, start, fresh=not angles.any())
            head = fit and fit.head
        misses.append(miss_deg(head.rotation, turned(*end)) if head else 180)
    assert np.median(misses) < 10


def test_a_camera_below_the_head_has_its_starting_pitch(camera, driver, patches):
    image = driver.render(camera, turned(0, -45, 0), SEAT_M)[0]
    fit = patches.fit(image, camera, head_at(0, -40, 0), fresh=True)
    assert miss_deg(fit.head.rotation, turned(0, -45, 0)) < 8


def test_points_that_face_away_have_no_confidence(camera, driver, patches):
    fit = patches.fit(driver.render(camera, turned(60), SEAT_M)[0], camera, head_at(60), fresh=True)
    assert fit.confidence[13:17].max() == 0
    assert fit.confidence[36:42].min() > 0.2


def test_a_hand_lowers_the_quality_and_widens_the_covariance(camera, driver, patches):
    image, landmarks = driver.render(camera, turned(), SEAT_M)
    clear, hidden = (
        patches.fit(picture, camera, head_at(), fresh=True)
        for picture in (image, with_hand(image, landmarks[8] + (0, 15), 55))
    )
    assert hidden.quality < clear.quality - 0.1
    assert np.trace(hidden.covariance) > np.trace(clear.covariance)


@pytest.mark.parametrize("fresh", [True, False])
def test_no_face_fails_the_match_test(camera, patches, fresh):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640), np.uint8)
    for image in (cabin(camera), noise, np.zeros_like(noise), np.full_like(noise, 255)):
        for x in (-0.2, 0, 0.2, 3):
            assert patches.fit(image, camera, head_at(translation=(x, 0, 0.6)), fresh) is None


def test_a_speck_fails_the_scale_test(camera, driver, patches):
    for distance_m, passes in ((1.8, True), (4.0, False)):
        head = head_at(translation=(0, 0, distance_m))
        image = driver.render(camera, head.rotation, head.translation)[0]
        assert (patches.fit(image, camera, head, fresh=True) is not None) == passes


def test_a_texture_for_other_points_is_refused(tmp_path):
    (tmp_path / "shape.npz").write_bytes((SHIPPED / "shape.npz").read_bytes())
    texture = MeanTexture.load()
    save_part(tmp_path, "texture", {"image": texture.image, "texels": texture.texels[1:], "tangents": texture.tangents})
    with pytest.raises(InputError, match=r"texture\.npz.*texels"):
        GreyPatches(tmp_path)
