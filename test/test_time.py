import numpy as np
import pytest
from photographs import placed
from scenes import CAMERA, Actor, ids, is_on, play, scene, stage

from face_tracker_ros import Camera, Config, FaceTracker, InputError, State


@pytest.mark.parametrize("stamps", [[0] * 12, [5, 5, 5.1, 5.1] * 3, np.arange(12) * 1.5, -np.arange(12) * 0.03])
def test_tracking_goes_on_whatever_the_stamps_do(stamps):
    tracker = FaceTracker()
    for index, stamp in enumerate(stamps):
        image, (truth,) = stage(Actor(at=(0.004 * index, 0, 0.7), angles_deg=(2 * index, 0, 0)))
        (face,) = tracker.process(image, stamp)
        assert (face.id, face.state) == (1, State.TRACKING)
        assert is_on(face, truth)


@pytest.mark.parametrize("first_stamp", [0, -0.0002])
def test_a_newcomer_is_found_while_every_stamp_is_zero(first_stamp):
    tracker = FaceTracker()
    assert not tracker.process(scene(), first_stamp)
    image = scene(Actor())
    assert [tracker.process(image, 0) for _ in range(60)][-1]


@pytest.mark.parametrize("stamp", [0.0, 12.8])
def test_no_shape_filter_or_template_survives_a_jump(stamp):
    tracker = FaceTracker()
    play(tracker, [scene(Actor(angles_deg=(yaw, 0, 0))) for yaw in range(40, -1, -2)], start_s=11)
    (track,) = tracker._roster.tracks
    before = track.appearance, track.pose_filter, track.eye_memory
    assert track.appearance.shape.mean.any()
    assert ids(tracker.process(scene(Actor()), stamp)) == [1]
    assert not track.appearance.shape.mean.any()
    assert not {*before} & {track.appearance, track.pose_filter, track.eye_memory}


@pytest.mark.parametrize(
    ("person", "stamp", "face_id"), [(1, 3600, 2), (0, 3600, 2), (1, 0, 2), (0, 0, 1), (1, 6.5, 2)]
)
def test_across_a_jump_only_the_looks_keep_an_id_and_only_for_memory_s(person, stamp, face_id):
    tracker = FaceTracker()
    play(tracker, [placed("hopper")[0]] * 5, start_s=5)
    results = play(tracker, [placed(("hopper", "astronaut")[person])[0]] * 30, start_s=stamp)
    assert {face.id for faces in results for face in faces} == {face_id}


def test_a_lamp_that_is_off_in_every_second_frame_costs_only_those_frames():
    lit = [scene(Actor(angles_deg=(yaw, 0, 0))) for yaw in range(0, 40, 2)]
    results = play(FaceTracker(), [image // dimming for image in lit for dimming in (1, 255)])
    assert all([(face.id, face.state) for face in faces] == [(1, State.TRACKING)] for faces in results[::2])
    assert not any(results[1::2])


def test_without_a_calibration_the_covariance_holds_the_true_distance():
    image, tracker = scene(Actor(at=(0, 0, 0.5)), camera=Camera.default(640, 480, 90)), FaceTracker()
    assert tracker.camera_in_use is None
    (face,) = tracker.process(image, 0)
    assert 0.3 < face.pose.translation[2] - 0.5 < 2 * face.pose.covariance[2, 2] ** 0.5
    assert (tracker.camera, tracker.camera_in_use) == (None, CAMERA)


def test_a_jump_finds_a_face_elsewhere_at_once():
    tracker = FaceTracker()
    play(tracker, [placed("hopper", at=(150, 200))[0]] * 3, start_s=50)
    (face,) = tracker.process(placed("astronaut", at=(480, 200))[0], 0.0)
    assert (face.id, face.primary) == (2, True)


def test_the_size_and_the_calibration_may_change():
    tracker, actor = FaceTracker(), Actor(at=(0.1, 0, 0.7))
    sizes = [CAMERA, CAMERA.for_image(320, 240), CAMERA.for_image(1280, 960), Camera.default(800, 450)]
    for index, camera in enumerate(sizes):
        image, (truth,) = stage(actor, camera=camera)
        (face,) = tracker.process(image, index / 30)
        assert face.id == 1
        assert is_on(face, truth)
    tracker.camera = Camera.default(800, 450, 30)
    (farther,) = tracker.process(image, 0.2)
    assert farther.id == 1
    assert farther.pose.translation[2] / face.pose.translation[2] == pytest.approx(2.15, rel=0.08)


def test_every_run_gives_the_same_result():
    images = [scene()] * 5 + [scene(Actor())] * 30 + [scene()] * 3 + [scene(Actor(angles_deg=(20, 0, 0)))] * 5
    tracker = FaceTracker()
    first = play(tracker, images)
    tracker.reset()
    for a, b in zip(first, play(tracker, images), strict=True):
        assert [face.landmarks.tolist() for face in a] == [face.landmarks.tolist() for face in b]
    assert first[-1]


def test_a_new_configuration_keeps_the_id():
    tracker, image = FaceTracker(), scene(Actor())
    tracker.process(image, 0)
    for index, config in enumerate([Config(max_faces=2), Config(fallback=False), Config(patches="grey")], 1):
        tracker.config = config
        assert ids(tracker.process(image, index / 30)) == [1]


@pytest.mark.parametrize(
    ("image", "stamp", "cause"),
    [
        (None, 0, "NoneType"),
        (np.zeros((8, 8), np.float32), 0, "float32"),
        (np.zeros((8, 8, 2), np.uint8), 0, "shape"),
        (np.zeros((0, 8), np.uint8), 0, "shape"),
        (np.zeros(8, np.uint8), 0, "shape"),
        (np.broadcast_to(np.uint8(0), (8193, 8192)), 0, "8192 a side"),
        (np.zeros((480, 480), np.uint8), 0, "another shape"),
        (np.zeros((480, 640), np.uint8), float("nan"), "stamp"),
        (np.zeros((480, 640), np.uint8), "now", "stamp"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(image, stamp, cause):
    tracker, untroubled, good = FaceTracker(camera=CAMERA), FaceTracker(camera=CAMERA), scene(Actor())
    tracker.process(good, 0)
    with pytest.raises(InputError, match=cause):
        tracker.process(image, stamp)
    assert np.array_equal(tracker.process(good, 1 / 30)[0].landmarks, play(untroubled, [good] * 2)[1][0].landmarks)


def test_a_file_name_or_a_camera_in_the_wrong_place_is_named():
    for wrong in ("in_car.yaml", {}, CAMERA):
        with pytest.raises(InputError, match="must be a Config"):
            FaceTracker(wrong)
    with pytest.raises(InputError, match="must be a Camera"):
        FaceTracker(camera="camera.yaml").process(scene(), 0)
