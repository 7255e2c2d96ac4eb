"""Attention and events: first from gaze, lids and stamps alone, then from the artificial driver's images."""

import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scenes import Actor, play, scene

from face_tracker_ros import Camera, Config, FaceTracker, Gaze
from face_tracker_ros.synthetic.driver import drive
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.synthetic.scripts import DEMO, Script
from face_tracker_ros.tracking.attention.monitor import Monitor, Sight
from face_tracker_ros.tracking.features.eyes import Eyes
from face_tracker_ros.tracking.frame import Frames
from face_tracker_ros.tracking.geometry.head import Head

AHEAD = Config(attention_target="ahead")
PLACE = np.array([0, 0, 0.7])
SMALL = Camera.default(320, 240, 36)


def sight(gaze=(0, 0), head=(0, 0), eyes="open", mouth=0.0, error_deg=5.0):
    """Yaw and pitch, from looking at the camera."""
    looking = Gaze(turned(*gaze)[:, 0], PLACE, error_deg) if eyes == "open" else None
    openness, logit = {"open": (1.0, -6.0), "closed": (0.0, 6.0), None: (None, None)}[eyes]
    return Sight(Head(turned(*head), PLACE, np.zeros(1)), Eyes(looking, eyes, (openness, openness), logit), mouth, None)


def watch(*stretches, config=Config(), rate_hz=30, mounted=None):  # noqa: B008
    """Each stretch is seconds and a sight. Gives the attention at the end of each, and the events."""
    monitor, frames, pixel, ends, events, count = Monitor(), Frames(), np.zeros((1, 1), np.uint8), [], [], 0
    for seconds, seen in stretches:
        for _ in range(round(seconds * rate_hz)):
            frame, count = frames.next(pixel, count / rate_hz, None, 60, None), count + 1
            attention, ended = monitor.update(frame, 1, config, mounted, seen)
            events += ended
        ends.append(attention)
    events += monitor.interrupt(1, config)
    return ends, [(event.kind, round(event.start_s, 2), round(event.duration_s, 2)) for event in events]


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_events_have_the_same_times_at_any_rate(rate_hz):
    script = [(0.2, sight(eyes="closed")), (1.5, sight(eyes="closed")), (3, sight((35, 0))), (2, sight(mouth=0.8))]
    _, events = watch(*(stretch for act in script for stretch in ((2, sight()), act)), rate_hz=rate_hz)
    assert events == [("blink", 2, 0.2), ("closure", 4.2, 1.5), ("away", 7.7, 3), ("yawn", 12.7, 2)]


@pytest.mark.parametrize(
    "seen, attending", [(sight(), True), (sight(eyes=None), None), (sight(head=(40, 0), eyes=None), False)]
)
def test_a_doubtful_pose_alone_never_reads_as_attentive(seen, attending):
    (end,), _ = watch((1, seen._replace(sure=False)))
    assert end.attending is attending


def test_eyes_that_may_be_shut_are_no_attentive_driver_once_a_blink_would_be_over():
    doubtful = sight()._replace(eyes=Eyes(None, None, (0.3, 0.3), 0.5))
    ends, _ = watch((1, sight()), (0.2, doubtful), (1, doubtful), (0.1, sight()))
    assert [end.attending for end in ends] == [True, True, None, True]


def lids(closed_logit, gap_px):
    return sight()._replace(eyes=sight().eyes._replace(closed_logit=closed_logit, gap_px=gap_px))


def test_dark_frames_that_leave_the_lids_apart_are_no_blinks():
    assert watch(*20 * [(1 / 30, lids(-9, 8)), (1 / 30, lids(-4, 7))])[1] == []


def test_lids_that_dip_for_a_moment_blink_and_lids_that_stay_low_do_not():
    low, alert = lids(-2.5, 3), lids(-9, 8)
    script = (
        (2, alert),
        (0.1, low),
        (1.9, alert),
        (2, low),
        (2, alert),
        (0.1, low),
        (0.1, sight(eyes="closed")),
        (0.1, low),
    )
    assert watch(*script, (1, alert))[1] == [("blink", 2, 0.1), ("blink", 8.1, 0.1)]


def test_lids_that_sink_and_then_waver_have_not_blinked():
    assert watch((2, lids(-9, 8)), (0.1, lids(-6.2, 5)), (2, lids(-6.7, 5)))[1] == []


def test_a_blink_changes_nothing_and_a_closure_ends_attention():
    ends, _ = watch((2, sight()), (0.2, sight(eyes="closed")), (1.8, sight(eyes="closed")))
    assert [end.attending for end in ends] == [True, True, False]
    assert (ends[-1].closed_s, ends[-1].perclos, ends[-1].away_s) == pytest.approx((2, 0.5, 0))


def test_the_gaze_decides_and_behind_sunglasses_the_head():
    looks = sight(head=(40, 0)), sight((30, 0)), sight(eyes=None), sight(head=(40, 0), eyes=None)
    assert [end.attending for end in watch(*((1, look) for look in looks))[0]] == [True, False, True, False]


@pytest.mark.parametrize(
    "gaze, head, error_deg, attending",
    [
        (26, 0, 5, False), (26, 0, 14, None), (40, 0, 14, False), (12, 0, 14, True),
        (12, 35, 5, True), (12, 35, 14, False), (0, 35, 10, True),
    ],
)  # fmt: skip
def test_a_gaze_overrules_the_head_only_by_more_than_its_error(gaze, head, error_deg, attending):
    (end,), events = watch((2, sight((gaze, 0), (head, 0), error_deg=error_deg)))
    assert (end.attending, bool(events)) == (attending, attending is False)


def test_hidden_eyes_count_in_no_perclos_and_the_window_is_a_minute():
    ends, _ = watch(
        (5, sight(eyes=None)), (3, sight()), (1, sight(eyes="closed")), (30, sight(eyes=None)), (40, sight())
    )
    assert [end.perclos for end in ends] == [None, 0, pytest.approx(0.25), pytest.approx(0.25), pytest.approx(0)]


def test_lids_that_follow_a_look_down_are_away_and_no_closure():
    ends, events = watch(
        (2, sight()), (0.3, sight((0, 35), (0, 15))), (3, sight(head=(0, 20), eyes="closed")), (1, sight())
    )
    assert events == [("away", 2, 3.3)]
    assert (ends[2].attending, ends[2].closed_s, ends[2].perclos) == (False, 0, 0)


def test_talking_is_no_yawn():
    assert watch(*[(0.2, sight(mouth=0.6)), (0.2, sight(mouth=0.1))] * 20)[1] == []


def test_ahead_is_usable_after_two_seconds_and_a_long_look_at_a_phone_does_not_move_it():
    road, phone = sight((35, -10), (30, -5)), sight((25, 25), (25, 10))
    ends, events = watch((1, road), (1, road), (5, road), (90, phone), (1, road), config=AHEAD)
    assert [end.attending for end in ends] == [None, True, True, False, True]
    assert events == [("away", 7, 90)]


def test_a_head_that_pauses_on_its_way_down_hardly_drags_ahead_with_it():
    level, halfway, down = (sight(head=(0, pitch), eyes=None) for pitch in (0, 10, 15))
    ends, _ = watch((2, level), (0.6, halfway), (0.1, down), config=AHEAD)
    assert ends[-1].attending is False


@pytest.mark.parametrize("before, during, attending", [(0, 0, True), (0, 30, False), (30, 30, True)])
def test_a_blink_ends_attention_only_if_the_head_turns_away_in_it(before, during, attending):
    ends, _ = watch((1, sight(head=(0, before))), (0.3, sight(head=(0, during), eyes="closed")))
    assert [end.attending for end in ends] == [True, attending]


def test_ahead_is_learned_through_blinks_but_not_from_a_sleeper():
    blinking = [(0.3, sight(eyes=None)), (0.2, sight(eyes="closed"))] * 4
    ends, _ = watch(*blinking, (0.1, sight(head=(0, 30), eyes=None)), config=AHEAD)
    assert ends[-1].attending is False
    ends, _ = watch(
        (2, sight(eyes=None)), (60, sight(head=(30, 0), eyes="closed")), (1, sight(eyes=None)), config=AHEAD
    )
    assert ends[-1].attending is True


def test_doubtful_poses_do_not_move_ahead():
    doubtful = sight(head=(0, 11), eyes=None)._replace(sure=False)
    ends, _ = watch((2, sight(eyes=None)), (10, doubtful), (0.1, sight(head=(0, 17), eyes=None)), config=AHEAD)
    assert ends[-1].attending is False


def test_the_mounting_gives_ahead_at_once():
    ends, _ = watch((0.1, sight((35, 0))), (0.1, sight()), config=AHEAD, mounted=turned(35)[:, 0].tolist())
    assert [end.attending for end in ends] == [True, False]


def test_memory_does_not_grow_with_the_drive():
    rng, peaks = np.random.default_rng(0), []
    looks = [(1, sight(rng.uniform(-9, 9, 2) * (1 + 5 * (index % 5 == 0)))) for index in range(50)]
    for rounds in (2, 20):
        tracemalloc.start()
        watch(*looks, (rounds * 50, sight()), config=AHEAD, rate_hz=5)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.fixture(scope="module")
def shots():
    return list(drive(0, 300, SMALL, rate_hz=15))


def test_the_demos_drive_gives_its_events_and_announces_each_before_it_ends(shots):
    tracker, ended, announced = FaceTracker(camera=SMALL), [], set()
    for shot in shots:
        tracker.process(shot.image, shot.stamp_s)
        assert {event[:3] for event in tracker.events if event.kind != "blink"} <= announced
        ended += tracker.events
        announced |= {event[:3] for event in tracker.ongoing_events}
    for kind, start_s, duration_s in DEMO.events():
        if kind == "blink" or duration_s > 1.6 or kind == "yawn":
            (event,) = [event for event in ended if event.kind == kind and abs(event.start_s - start_s) < 0.3]
            assert event.duration_s == pytest.approx(duration_s, abs=0.4)
    assert sum(event.kind in ("closure", "yawn") for event in ended) == 2


def grainy(image, count):
    return [image + np.uint8(index % 2) * (image < 255) for index in range(count)]


def test_somebody_who_has_left_the_view_of_a_working_camera_is_away():
    tracker = FaceTracker(Config(memory_s=10))
    play(tracker, grainy(scene(Actor()), 10) + grainy(scene(), 45))
    assert (tracker.absent[1].attending, tracker.absent[1].away_s) == (False, pytest.approx(1.5, abs=0.1))
    assert [event.kind for event in tracker.ongoing_events] == ["away"]


@pytest.mark.parametrize("image", [np.zeros((480, 640, 3), np.uint8), scene()])
def test_a_dark_or_frozen_camera_proves_nobody_away(image):
    tracker = FaceTracker(Config(memory_s=10))
    play(tracker, grainy(scene(Actor()), 10) + [image] * 60)
    assert tracker.absent[1].attending is None
    assert not tracker.ongoing_events


def test_a_frozen_picture_keeps_its_pose_and_is_no_attentive_driver():
    results = play(FaceTracker(), [scene(Actor())] * 60)
    assert results[0][0].attention.attending
    assert all(face.pose and face.attention.attending is None for (face,) in results[25:])


@pytest.mark.parametrize("silence", [True, False])
def test_a_jump_or_a_silence_ends_the_events_and_is_no_part_of_them(silence):
    tracker, away = FaceTracker(), grainy(scene(Actor(angles_deg=(50, 0, 0))), 45)
    play(tracker, away)
    if silence:
        tracker.idle(1.5)
    else:
        assert tracker.process(away[0], 3)[0].attention.attending is None
    assert [(event.kind, round(event.duration_s, 2)) for event in tracker.events] == [("away", 1.5)]


def recipe(number):
    page = (Path(__file__).parents[1] / "docs" / "attention.md").read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", page, re.DOTALL)[number]


def test_the_manuals_driver_monitor_warns_of_the_long_glance_and_the_nap():
    warnings, names = [], {}
    exec(recipe(0), names)
    script = Script(13, [(0, 0, 0, 0)], [(0, 0, 0)], [(4, -35, 5), (7, 0, 0)], [(3, 0.2), (9, 2)])
    frames = ((shot.image, shot.stamp_s) for shot in drive(0, 125, Camera.default(400, 300), script, rate_hz=10))
    names["monitor"](frames, lambda stamp_s, text: warnings.append((stamp_s, text)))
    assert {text for _, text in warnings} == {"Watch the road", "Wake up"}
    assert all(5.7 < time_s < 7.5 if text == "Watch the road" else 9.7 < time_s < 11.4 for time_s, text in warnings)


def test_the_manuals_robot_turns_to_the_one_who_looks_at_it():
    turns, names = [], {}
    exec(recipe(1), names)
    image = scene(Actor(0, (0.2, 0, 0.7), (-16, 0, 0)), Actor(1, (-0.15, 0, 0.6), (-40, 0, 0)))
    names["greet"](((grain, index / 30) for index, grain in enumerate(grainy(image, 5))), turns.append)
    assert turns == pytest.approx([-0.28] * 5, abs=0.03)
