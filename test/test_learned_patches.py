"""The default tracker's accuracy and honesty, on the artificial driver."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from face_tracker_ros import Camera, Config, FaceTracker, triangles
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.synthetic.cabin import cabin, with_hand
from face_tracker_ros.synthetic.driver import ArtificialDriver, drive
from face_tracker_ros.synthetic.motion import SEAT_M, turned
from face_tracker_ros.tracking.detection.proposal_network import ProposalNetwork

SEAT = np.array(SEAT_M)


def only_face(camera, image):
    (face,) = FaceTracker(camera=camera).process(image, 0)
    return face


def turn_error(face, rotation):
    return Rotation.from_matrix(face.pose.matrix @ rotation.T).as_rotvec()


def test_single_images_out_to_profile_give_the_pose_inside_its_covariance(camera):
    poses = [(0, 0, 0), (85, 0, 0), (-85, 10, 0), (45, -35, 20), (0, 45, 0), (0, -55, 0), (20, 0, 120), (-50, 20, -60)]
    errors, distances = [], []
    for person, angles in enumerate(2 * poses):
        face = only_face(camera, ArtificialDriver(person).render(camera, turned(*angles), SEAT)[0])
        error = turn_error(face, turned(*angles))
        errors.append(np.degrees(np.linalg.norm(error)))
        distances.append(error @ np.linalg.solve(face.pose.covariance[3:, 3:], error))
        assert face.pose.translation[2] == pytest.approx(SEAT[2], rel=0.15)
    assert np.median(errors) < 4.5
    assert max(errors) < 10
    assert np.mean(np.less(distances, chi2.ppf(0.95, 3))) > 0.8


def test_landmarks_sit_on_the_face(camera, short_drive):
    tracker = FaceTracker(camera=camera)
    for frame in short_drive:
        (face,) = tracker.process(frame.image, frame.stamp_s)
        height_px = np.linalg.norm(frame.landmarks[27] - frame.landmarks[8])
        assert np.linalg.norm(face.landmarks - frame.landmarks, axis=1)[17:70].mean() < 0.025 * height_px


def test_the_triangles_join_every_landmark_and_face_the_camera(camera, driver):
    landmarks = driver.render(camera, turned(), SEAT)[1]
    a, b, c = (landmarks[:, 0] - 1j * landmarks[:, 1])[triangles()[(triangles() < 155).all(1)].T]
    assert len(np.unique(triangles())) == 238
    assert np.mean(((b - a).conj() * (c - a)).imag > 0) > 0.93


def test_covered_points_lose_their_confidence_and_the_fit_its_quality(camera, driver):
    image, landmarks = driver.render(camera, turned(0, 0, 0), SEAT)
    hidden = with_hand(image, landmarks[57], 0.5 * np.ptp(landmarks[:17, 0]))
    tracker = FaceTracker(camera=camera)
    (clear,), (covered,) = tracker.process(image, 0), tracker.process(hidden, 1 / 30)
    assert clear.confidence[48:68].mean() > 0.7
    assert covered.confidence[48:68].mean() < 0.3
    assert covered.quality < clear.quality
    assert covered.pose.covariance[3:, 3:].trace() > clear.pose.covariance[3:, 3:].trace()


@pytest.mark.parametrize("person", [325, 331, 337])
def test_a_fit_does_not_shrink_on_to_what_a_rising_hand_leaves(person):
    """About one person in twenty still has a wrong frame or two when the hand is highest, of low quality."""
    camera, wrong_qualities = Camera.default(400, 300), []
    tracker = FaceTracker(Config(fallback=False), camera)
    for step, frame in enumerate(list(drive(person, 139, camera))[25:73]):
        hand = frame.landmarks[30] + (0, 29.75 + 127.5 * abs(step - 31.5) / 16.5)
        for face in tracker.process(with_hand(frame.image, hand, 76.5) if step >= 15 else frame.image, step / 30):
            error_px = np.linalg.norm(face.landmarks - frame.landmarks, axis=1)[17:68].mean()
            if error_px > 0.15 * np.ptp(frame.landmarks[:68], axis=0).max():
                wrong_qualities.append(face.quality)
    assert len(wrong_qualities) <= 2
    assert max(wrong_qualities, default=0) < 0.5


def test_the_far_eye_is_hidden_in_profile(camera, driver):
    face = only_face(camera, driver.render(camera, turned(88, 0, 0), SEAT)[0])
    assert face.confidence[36] > 0.5 > 0.1 > face.confidence[45]


@pytest.mark.parametrize("seed", range(6))
def test_clutter_is_no_face(seed):
    blobs = np.random.default_rng(seed).integers(0, 255, (15 + 12 * seed, 20 + 16 * seed), np.uint8)
    assert FaceTracker().process(cv2.resize(blobs, (640, 480), interpolation=cv2.INTER_CUBIC), 0) == []


def test_neither_an_empty_seat_nor_the_back_of_a_head_is_a_face(camera, driver):
    for image in (cabin(camera), driver.render(camera, turned(170, 0, 0), SEAT)[0]):
        assert FaceTracker(camera=camera).process(image, 0) == []


@pytest.mark.parametrize("roll_deg", [0, 70, -150])
def test_a_proposal_gives_place_width_and_roll(camera, driver, roll_deg):
    image, landmarks = driver.render(camera, turned(0, 0, roll_deg), np.array([0, 0, 0.8]))
    small = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    _, x, y, width, roll = ProposalNetwork(SHIPPED).propose(small)[0]
    across = complex(*(landmarks[16] - landmarks[0])) / 4
    assert (x, y) == pytest.approx(landmarks[30] / 4, abs=3)
    assert width == pytest.approx(abs(across), rel=0.25)
    assert abs(np.angle(np.exp(1j * roll) / across, deg=True)) < 30
