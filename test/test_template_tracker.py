"""The Template Selection Tracker on the artificial driver: alone, and with a person's own templates."""

import shutil
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import CAMERA, Actor, is_on, play, scene, stage

from face_tracker_ros import Config, FaceTracker, InputError, State
from face_tracker_ros.model.archive import SHIPPED, load_part
from face_tracker_ros.model.shape import POINTS, ShapeModel
from face_tracker_ros.model.templates import FEATURES, INNER, PlaneShape, TemplateBank
from face_tracker_ros.synthetic.cabin import cabin, with_hand
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.tracking.detection.viola_jones import ViolaJones
from face_tracker_ros.tracking.fitting.templates import TemplateTracker

PAPER = Config.from_yaml(Path(__file__).parents[1] / "config" / "paper_tst.yaml")
SURE = np.ones(POINTS)
NORMALS = ShapeModel.load().normals


@pytest.fixture(scope="module")
def anybody():
    return TemplateTracker(SHIPPED)


@pytest.fixture
def tracker(anybody):
    return anybody.for_person()


def shot(person=0, x_m=0.0, angles_deg=(0, 0, 0)):
    image, (landmarks,) = stage(Actor(person, (x_m, -0.02, 0.7), tuple(angles_deg)))
    return image, landmarks


def remembered(tracker, person=0, angles_deg=(0, 0, 0)):
    image, landmarks = shot(person, angles_deg=angles_deg)
    tracker.remember(image, landmarks, 1.0 * (NORMALS @ turned(*angles_deg)[2] < 0.1))
    return landmarks


def me17(found, truth):
    """Equation 5."""
    return np.linalg.norm(found - truth, axis=1)[FEATURES[INNER]].mean() / np.linalg.norm(truth[68] - truth[69])


def test_the_bank_holds_over_a_thousand_faces_besides_their_mirror_images():
    assert len(TemplateBank.load(SHIPPED, PlaneShape.load(SHIPPED)).codes) > 2 * 1000


def test_the_methods_rank_as_in_the_paper():
    shots = [shot(person, angles_deg=(6 * person - 21, 0, 10 - 3 * person)) for person in range(8)]
    errors = {}
    for method in ("avg", "psm", "fixed", "tst"):
        alone = FaceTracker(PAPER.updated({"template_method": method}), CAMERA)
        found = [alone.reset() or alone.process(image, 0.0)[0] for image, _ in shots]
        errors[method] = np.mean([me17(face.landmarks, truth) for face, (_, truth) in zip(found, shots, strict=True)])
    assert errors["tst"] < 0.05
    assert errors["tst"] < min(errors["psm"], errors["fixed"])
    assert max(errors["psm"], errors["fixed"]) < errors["avg"]


@pytest.mark.parametrize("looseness", [0.95, 1.3])
def test_a_start_survives_a_badly_sized_box(tracker, looseness):
    image, truth = shot()
    x, y, side, _ = ViolaJones().detect(image)[0]
    grown = side * (looseness - 1)
    fit = tracker.start(image, np.array([x - grown / 2, y - grown / 2, side + grown, side + grown]))
    assert me17(fit.landmarks, truth) < 0.06


def test_alone_it_follows_a_glance_and_fills_in_the_other_landmarks(short_drive):
    results = play(FaceTracker(PAPER, CAMERA), [frame.image for frame in short_drive])
    for (face,), frame in zip(results, short_drive, strict=True):
        assert (face.id, face.state, face.pose) == (1, State.FALLBACK, None)
        assert is_on(face, frame.landmarks, 0.05)
        assert np.linalg.norm(face.landmarks - frame.landmarks, axis=1).mean() < 0.08 * np.ptp(frame.landmarks[:, 1])
        assert not np.delete(face.confidence, FEATURES).any()
        assert np.median(face.confidence[FEATURES]) > 0.3
        assert 0 < face.quality <= 1


def test_alone_it_lets_go_and_restarts():
    present, (elsewhere, truth) = scene(Actor()), shot(x_m=0.05)
    results = play(FaceTracker(PAPER, CAMERA), [present] * 2 + [cabin(CAMERA)] * 3 + [elsewhere] * 2)
    assert [len(faces) for faces in results] == [1, 1, 0, 0, 0, 1, 1]
    assert is_on(results[-1][0], truth)


def test_grey_and_colour_give_the_same_fit(anybody):
    image, truth = shot()
    fits = [anybody.for_person().follow(view, truth + 3) for view in (image, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))]
    assert me17(fits[0].landmarks, fits[1].landmarks) < 0.02


@pytest.mark.parametrize("angles_deg", [(0, 0, 0), (85, 0, 0), (-60, 20, 0), (10, -40, 0), (0, 0, 120)])
def test_the_fallback_follows_any_pose_that_it_has_seen(tracker, angles_deg):
    for seen in ((0, 0, 0), angles_deg):
        landmarks = remembered(tracker, angles_deg=seen)
    for step in range(1, 5):
        image, truth = shot(x_m=0.015 * step, angles_deg=np.add(angles_deg, step))
        fit = tracker.follow(image // 2, landmarks)
        assert is_on(fit, truth, 0.03)
        landmarks = fit.landmarks


@pytest.mark.parametrize("person", range(3))
def test_the_fallback_holds_a_half_covered_face_and_knows_which_half(tracker, person):
    landmarks = remembered(tracker, person)
    for step in range(5):
        image, truth = shot(person, x_m=0.01 * step)
        fit = tracker.follow(with_hand(image, landmarks[54] + (32, 8), 70), landmarks)
        assert is_on(fit, truth, 0.04)
        landmarks = fit.landmarks
    assert fit.confidence[[17, 36, 68]].min() > 0.5 > fit.confidence[[54, 12]].max()


@pytest.mark.parametrize("yaw_deg", [0, 45, -80])
@pytest.mark.parametrize("person", range(3))
def test_the_fallback_sticks_to_neither_cabin_nor_hand_nor_hair(tracker, person, yaw_deg):
    landmarks = remembered(tracker, person, (yaw_deg, 0, 0))
    behind = scene(Actor(person, (0.0, -0.02, 0.85), (170, 0, 0)))
    for image in (cabin(CAMERA), with_hand(cabin(CAMERA), landmarks[30], 100), behind, np.zeros_like(behind)):
        assert tracker.follow(image, landmarks) is None


def test_the_fallback_holds_a_head_by_its_hair_ears_and_jaw(tracker):
    landmarks = remembered(tracker)
    image, truth = shot(x_m=0.01)
    masked = cv2.ellipse(image, (tuple(truth[30]), tuple(np.ptp(truth[17:68], axis=0) * 1.35), 0), (90, 90, 90), -1)
    fit = tracker.follow(masked, landmarks)
    assert is_on(fit, truth, 0.04)
    assert fit.confidence[FEATURES[INNER]].mean() < 0.3


def test_the_fallback_refuses_a_face_of_another_size(tracker):
    remembered(tracker)
    image, (truth,) = stage(Actor(0, (0.0, -0.02, 1.0)))
    assert tracker.follow(image, truth) is None


def test_a_fit_that_shows_too_little_is_not_banked(tracker):
    tracker.remember(*shot(), 1.0 * np.isin(np.arange(POINTS), FEATURES[:8]))
    assert not tracker.knows_the_person
    tracker.remember(*shot(), SURE)
    assert tracker.knows_the_person


def test_a_hand_that_the_3d_fit_saw_is_not_banked(tracker):
    image, landmarks = shot()
    palm = landmarks[57] + (0, 75)
    tracker.remember(with_hand(image, palm, 100), landmarks, 1.0 * (landmarks[:, 1] < landmarks[28, 1]))
    assert tracker.follow(with_hand(cabin(CAMERA), palm, 100), landmarks) is None
    assert is_on(tracker.follow(image, landmarks), landmarks)


def test_a_slow_turn_leaves_views_all_the_way(tracker):
    for yaw_deg in range(0, 90, 2):
        remembered(tracker, angles_deg=(yaw_deg, 0, 0))
    image, truth = shot()
    assert tracker.follow(image, truth).quality > 0.8


def test_people_share_no_templates(tracker):
    profile = remembered(tracker, angles_deg=(85, 0, 60))
    image, _ = shot(angles_deg=(85, 0, 60))
    other = tracker.for_person()
    other.remember(np.zeros_like(image), profile, SURE)
    assert other.follow(image, profile) is None
    assert tracker.follow(image, profile).quality > 0.6


def test_remembering_takes_bounded_memory(tracker):
    image, landmarks = shot()
    random = np.random.default_rng(0)
    tracemalloc.start()
    for _ in range(500):
        tracker.remember(image, landmarks + random.normal(0, 8, landmarks.shape), SURE)
    kept_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 100_000 < kept_bytes < 1_000_000


def test_the_fallback_never_reads_the_bank(monkeypatch):
    read = []
    spy = lambda folder, part, layout: read.extend(layout) or load_part(folder, part, layout)  # noqa: E731
    monkeypatch.setattr("face_tracker_ros.model.templates.load_part", spy)
    tracker = TemplateTracker(SHIPPED)
    assert tracker.follow(shot()[0], remembered(tracker))
    assert "modes" in read
    assert not {"codes", "filters"} & set(read)


@pytest.mark.parametrize("banked", [False, True])
@pytest.mark.parametrize(("scale", "shift"), [(0, 5), (1, np.nan), (1, np.inf), (1e9, 0), (1, 1e12), (1, -900)])
def test_impossible_places_give_no_fit(tracker, banked, scale, shift):
    image, truth = shot()
    if banked:
        remembered(tracker)
        tracker.remember(image, truth * scale + shift, SURE)
    assert tracker.follow(image, truth * scale + shift) is None
    assert tracker.start(image, np.array([shift, shift, 100 * scale, 100 * scale])) is None


def test_any_image_and_any_points_give_a_finite_fit_or_none(anybody):
    random = np.random.default_rng(0)
    for _ in range(40):
        image = random.integers(0, 256, random.integers(1, 200, 2), np.uint8)
        landmarks = random.normal(50, 10 ** random.uniform(-1, 3), (POINTS, 2))
        tracker = anybody.for_person()
        for _ in range(2):
            fit = tracker.follow(image, landmarks)
            assert fit is None or (np.isfinite(fit.landmarks).all() and 0 <= fit.quality <= 1)
            tracker.remember(image, landmarks, random.random(POINTS))


@pytest.mark.parametrize(
    ("name", "cause"), [("variances", "not positive"), ("mean", "no size"), ("edges", "no tree"), ("codes", "shape")]
)
def test_a_damaged_model_is_named(tmp_path, name, cause):
    shutil.copy(SHIPPED / "cascades.npz", tmp_path)
    with np.load(SHIPPED / "templates.npz") as part:
        np.savez(tmp_path / "templates.npz", **{**part, name: part[name][1:] if name == "codes" else 0 * part[name]})
    with pytest.raises(InputError, match=f"templates.npz.*{cause}"):
        TemplateTracker(tmp_path, alone=True).start(shot()[0], np.array([250, 170, 140, 140]))
