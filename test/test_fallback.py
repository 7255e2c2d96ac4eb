"""When the fallback takes over, hands back and lets go."""

import numpy as np
import pytest
from scenes import CAMERA, Actor, ids, is_on, play, scene, stage

from face_tracker_ros import Config, FaceTracker, State
from face_tracker_ros.tracking.fitting.learned import LearnedPatches
from face_tracker_ros.tracking.fitting.learned.keyframe import Keyframe
from face_tracker_ros.tracking.fitting.templates import TemplateTracker
from face_tracker_ros.tracking.geometry.view import View


def blinded(monkeypatch, config=None):
    """A tracker that has seen the person for a second, and whose 3D fit now fails on anything."""
    tracker = FaceTracker(config)
    play(tracker, [scene(Actor())] * 30)
    monkeypatch.setattr(LearnedPatches, "fit", lambda *_, **__: None)
    monkeypatch.setattr(Keyframe, "follow", lambda *_: None)
    return tracker


def test_the_fallback_follows_the_face_and_hands_it_back(monkeypatch):
    tracker = blinded(monkeypatch)
    for index in range(30):
        image, (truth,) = stage(Actor(at=(0.006 * index, -0.02, 0.7), angles_deg=(0, 0, index)))
        (face,) = tracker.process(image, 1 + index / 30)
        assert (face.id, face.state, face.pose, face.points_3d) == (1, State.FALLBACK, None, None)
        assert face.openness == (None, None, None)
        assert is_on(face, truth)
    monkeypatch.undo()
    (face,) = tracker.process(image, 2.0)
    assert (face.id, face.state) == (1, State.TRACKING)


def test_the_fallback_holds_a_face_that_shows_only_through_holes():
    image, (truth,) = stage(Actor())
    rows, columns = np.indices(image.shape[:2])
    holes = np.any([np.hypot(columns - x, rows - y) < 12 for x, y in truth[[31, 35, 36, 39, 42, 45, 48, 54, 57]]], 0)
    clutter = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    images = [image] * 10 + [np.where(holes[..., None], image, clutter)] * 20
    held = play(FaceTracker(), images)
    assert all(len(faces) == 1 and is_on(faces[0], truth) for faces in held)
    assert not all(play(FaceTracker(Config(fallback=False)), images))


def test_a_newcomer_is_found_while_the_fallback_holds_somebody_else(monkeypatch):
    tracker, held = FaceTracker(Config(max_faces=2)), Actor(at=(-0.15, 0, 0.7))
    play(tracker, [scene(held)] * 30)
    real = LearnedPatches.fit
    monkeypatch.setattr(Keyframe, "follow", lambda *_: None)
    monkeypatch.setattr(
        LearnedPatches,
        "fit",
        lambda *given, **named: fit if (fit := real(*given, **named)) and fit.head.centre[0] > 0 else None,
    )
    results = play(tracker, [scene(held)] * 5 + [scene(held, Actor(1, (0.15, 0, 0.7)))] * 32, start_s=1)
    assert [(face.id, face.state) for face in results[-1]] == [(1, State.FALLBACK), (2, State.TRACKING)]


def test_the_fallback_tries_again_after_a_miss(monkeypatch):
    results = play(blinded(monkeypatch), [scene()] * 5 + [scene(Actor())], start_s=1)
    assert [(face.id, face.state) for face in results[-1]] == [(1, State.FALLBACK)]


def test_the_fallback_ends_at_its_time_limit(monkeypatch):
    results = play(blinded(monkeypatch, Config(fallback_limit_s=0.51)), [scene(Actor())] * 30, start_s=1)
    assert [ids(faces) for faces in results] == [[1]] * 15 + [[]] * 15


def test_the_fallback_lets_go_within_half_a_second(monkeypatch):
    results = play(blinded(monkeypatch), [scene(Actor())] * 3 + [scene()] * 30, start_s=1)
    assert results[2][0].state is State.FALLBACK
    assert not any(results[3 + 15 :])


@pytest.mark.parametrize(("config", "start_s"), [(Config(fallback=False), 1), (Config(), 0)])
def test_there_is_no_fallback_when_it_is_off_or_across_a_jump(monkeypatch, config, start_s):
    assert not any(play(blinded(monkeypatch, config), [scene(Actor())] * 3, start_s))


def test_a_person_who_has_not_been_seen_well_gets_no_fallback_on_general_templates(monkeypatch):
    tracker = FaceTracker()
    play(tracker, [scene(Actor())] * 10, start_s=5)
    monkeypatch.setattr(LearnedPatches, "fit", lambda *_, **__: None)
    monkeypatch.setattr(TemplateTracker, "follow", lambda *_: pytest.fail("The templates are nobody's"))
    assert not any(play(tracker, [scene(Actor())] * 3))


def test_alone_the_templates_have_no_time_limit():
    results = play(FaceTracker(Config(patches="none", fallback_limit_s=0.1)), [scene(Actor())] * 15)
    assert [[(face.id, face.state) for face in faces] for faces in results] == [[(1, State.FALLBACK)]] * 15


def test_a_starting_pitch_is_where_the_fit_begins(monkeypatch):
    starts = []
    monkeypatch.setattr(LearnedPatches, "fit", lambda self, image, camera, head, *_, **__: starts.append(head))
    FaceTracker(Config(start_pitch_deg=-30)).process(scene(Actor()), 0)
    seen = View.facing(CAMERA, starts[0], 96, 0.2).from_camera(starts[0])
    assert seen.rotation[:, 0] == pytest.approx((0, -0.5, -0.866), abs=1e-3)
