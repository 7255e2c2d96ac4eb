"""Seeded random streams: whatever comes in, what comes out keeps these promises."""

from itertools import combinations

import numpy as np
import pytest
from scenes import CAMERA, Actor, scene

from face_tracker_ros import Camera, Config, FaceTracker, State
from face_tracker_ros.synthetic.cabin import with_hand


@pytest.fixture(scope="module")
def images():
    one = scene(Actor())
    noise = np.random.default_rng(0).integers(0, 256, one.shape, np.uint8)
    return [
        one,
        scene(Actor(0, (0.02, 0, 0.68), (15, 5, 0))),
        scene(Actor(0, (0.4, 0.2, 0.7))),
        scene(Actor(2, (0, 0, 0.2))),
        scene(Actor(0, (0.2, 0, 0.8)), Actor(1, (-0.2, 0, 0.8)), Actor(2, (0, 0.1, 1.2), (60, 0, 30))),
        with_hand(one, (330, 270), 80),
        one[::2, ::2, 1],
        one[::-1, :, ::-1],
        np.dstack([one, one[..., :1]]),
        one // 32,
        scene(),
        noise,
        np.zeros_like(one),
        np.full((3, 4, 1), 255, np.uint8),
        noise[:45, :60],
    ]


def check(faces, config):
    assert len({face.id for face in faces}) == len(faces) <= config.max_faces
    assert not any(face.primary for face in faces[1:])
    for a, b in combinations([face for face in faces if face.pose], 2):
        assert np.linalg.norm(a.pose.translation - b.pose.translation) > 0.03
    for face in faces:
        assert face.landmarks.shape == (238, 2)
        assert np.isfinite(face.landmarks).all()
        assert ((face.confidence >= 0) & (face.confidence <= 1)).all()
        assert 0 <= face.quality <= 1
        assert all(value is None or 0 <= value <= 1 for value in face.openness)
        assert face.eyes in ("open", "closed", None)
        assert all(0 <= value <= 1 for value in (face.expression or {}).values())
        assert face.gaze is None or np.linalg.norm(face.gaze.direction) == pytest.approx(1)
        assert min(face.attention.away_s, face.attention.closed_s, face.attention.perclos or 0) >= 0
        assert face.state is (State.TRACKING if face.pose else State.FALLBACK)
        assert face.pose or config.fallback or config.patches == "none"
        if face.pose:
            assert np.linalg.norm(face.pose.quaternion) == pytest.approx(1)
            assert face.pose.matrix @ face.pose.matrix.T == pytest.approx(np.eye(3), abs=1e-5)
            assert np.isfinite([*face.pose.translation, *face.pose.angles_deg, *face.points_3d.ravel()]).all()
            assert np.linalg.eigvalsh(face.pose.covariance).min() > 0


@pytest.mark.parametrize(("patches", "seed"), [*(("learned", seed) for seed in range(5)), ("grey", 5), ("none", 6)])
def test_any_stream_gives_sound_faces(images, patches, seed):
    rng = np.random.default_rng(seed)
    config = Config(patches=patches, min_face_px=40 if patches == "learned" else 80)
    cameras = [None, CAMERA, Camera(640, 480, 200, 200, 320, 240, (0.05,), fisheye=True), Camera.default(640, 480, 10)]
    tracker, image, stamp, found = FaceTracker(config), images[0], 1.7e9, 0
    for _ in range(300 if patches == "learned" else 100):
        event = rng.integers(60)
        if event == 0:
            tracker.reset()
        elif event == 1:
            tracker.camera = cameras[rng.integers(len(cameras))]
        elif event < 4:
            tracker.config = config.updated({"max_faces": rng.integers(1, 17), "fallback": rng.random() < 0.8})
        elif event < 20:
            image = images[rng.integers(len(images))]
        stamp += rng.choice([1 / 30, 0, 1e-7, 2e-4, 0.9, -0.5, 1e6], p=[0.8, 0.06, 0.03, 0.03, 0.04, 0.02, 0.02])
        faces = tracker.process(image, stamp)
        check(faces, tracker.config)
        found += len(faces)
    assert found > 10


@pytest.mark.parametrize("patches", ["learned", "grey", "none"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 8192), (8192, 1, 3), (40, 40), (41, 3000, 3)])
def test_odd_sizes_hold_no_face(patches, shape):
    assert FaceTracker(Config(patches=patches)).process(np.zeros(shape, np.uint8), 0) == []


def test_writing_to_a_result_does_not_steer_the_tracker(images):
    meddled, untouched = FaceTracker(), FaceTracker()
    for index in range(3):
        (face,), (expected,) = meddled.process(images[0], index / 30), untouched.process(images[0], index / 30)
        assert np.array_equal(face.landmarks, expected.landmarks)
        for array in face.landmarks, face.confidence, face.points_3d, face.pose.matrix, face.pose.translation:
            array[:] = 0
        face.pose.covariance[:] = face.gaze.direction[:] = 0
