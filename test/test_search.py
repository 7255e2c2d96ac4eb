import numpy as np
import pytest
from scenes import CAMERA, Actor, ids, is_on, play, scene, stage

from face_tracker_ros import Camera, Config, FaceTracker, InputError
from face_tracker_ros.model.archive import save_part
from face_tracker_ros.model.network import FACENESS
from face_tracker_ros.tracking.detection.scans import Plan
from face_tracker_ros.tracking.detection.viola_jones import ViolaJones
from face_tracker_ros.tracking.geometry.head import CENTRE_M, FRONTAL, WIDTH_M
from face_tracker_ros.tracking.geometry.spots import Spot, locate, place
from face_tracker_ros.tracking.methods import load_method


def of_width(width_px, x_px=320, angles_deg=(0, 0, 0)):
    distance_m = WIDTH_M * CAMERA.fx / width_px
    return Actor(0, ((x_px - 320) / CAMERA.fx * distance_m, -0.03, distance_m + CENTRE_M[0]), angles_deg)


@pytest.mark.parametrize(
    "actor",
    [
        *(of_width(width) for width in (33, 40, 57, 80, 160, 300)),
        *(of_width(110, 250, angles) for angles in [(85, 0, 0), (-85, 0, 0), (0, -50, 0), (20, 30, 70), (0, 0, 180)]),
        of_width(45, 600),
    ],
)
def test_a_face_in_the_first_frame_is_found_in_it(actor):
    image, (truth,) = stage(actor)
    (face,) = FaceTracker().process(image, 0)
    assert is_on(face, truth)


@pytest.mark.parametrize(("mirrored_logit", "faces"), [(8, 1), (0, 0)])
def test_a_new_face_must_look_like_one_in_a_mirror_too(monkeypatch, mirrored_logit, faces):
    tracker, crops = FaceTracker(), [None]
    network = tracker._method._patches._network

    def doubting(crop):
        channels, numbers = network(crop)
        numbers[FACENESS] = mirrored_logit if np.array_equal(crop[:, ::-1], crops[-1]) else min(numbers[FACENESS], 8)
        crops.append(crop.copy())
        return channels, numbers

    monkeypatch.setattr(tracker._method._patches, "_network", doubting)
    assert len(tracker.process(scene(Actor()), 0)) == faces


@pytest.mark.parametrize("patches", ["learned", "grey", "none"])
@pytest.mark.parametrize("wait", [1, 11, 20])
def test_a_newcomer_is_found_within_a_second(patches, wait):
    results = play(FaceTracker(Config(patches=patches)), [scene()] * wait + [scene(of_width(100, 450))] * 30)
    assert not any(results[:wait])
    assert results[-1]


@pytest.mark.parametrize(("gone", "x_px"), [(2, 330), (20, 420), (45, 130), (100, 500)])
def test_a_lost_face_is_found_within_a_third_of_a_second(gone, x_px):
    image, (truth,) = stage(of_width(90, x_px, (50, 0, 10)))
    results = play(FaceTracker(), [scene(of_width(90))] * 3 + [scene()] * gone + [image] * 9)
    assert is_on(results[-1][0], truth)
    assert gone > 30 or ids(results[-1]) == [1]


@pytest.mark.parametrize("wait", [1, 4, 7, 10])
def test_the_largest_of_two_newcomers_wins(wait):
    image, (truth, _) = stage(of_width(130, 450), of_width(50, 150))
    assert is_on(play(FaceTracker(), [scene()] * wait + [image] * 20)[-1][0], truth)


@pytest.mark.parametrize("least_px", [26, 60, 150])
def test_min_face_px_is_the_narrowest_face_found(least_px):
    found = [FaceTracker(Config(min_face_px=least_px)).process(scene(of_width(least_px * k)), 0) for k in (0.9, 1.15)]
    assert list(map(len, found)) == [0, 1]


def test_full_searches_are_rare_however_a_face_flickers():
    tracker, images, full = FaceTracker(Config(fallback=False)), [scene(Actor()), scene()], []
    for index in range(70):
        tracker.process(images[index % 2], index / 30)
        full += [index] * tracker.searched_fully
    assert full[:2] == [0, 1]
    assert len(full) == 4


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080), (540, 960), (3840, 2160)])
def test_some_scan_holds_every_face_whole(size):
    config, rng = Config(), np.random.default_rng(0)
    detectors = load_method(config).detectors
    areas = [area for by, area in Plan(detectors, config, Camera.default(*size)).scans if by is detectors[-1]]
    for width in np.geomspace(41, min(size), 300):
        x, y = rng.uniform(0, np.subtract(size, width))
        assert any(
            face_px <= width <= 2 * face_px and left <= x <= right - width and top <= y <= bottom - width
            for left, top, right, bottom, face_px in areas
        )


def test_the_largest_image_takes_no_more_scans_than_twice_4k():
    config = Config()
    detectors = load_method(config).detectors
    huge, uhd = (len(Plan(detectors, config, Camera.default(*size)).scans) for size in [(8192, 8192), (3840, 2160)])
    assert huge <= 2 * uhd


def test_locating_undoes_placing():
    camera, spot = Camera(640, 480, 400, 400, 320, 240, (-0.25, 0.06)), Spot(500 + 100j, 40 + 30j)
    found, rotation = locate(camera, place(camera, spot, FRONTAL, np.zeros(1)))
    assert found == pytest.approx(spot, abs=1e-3)
    assert rotation == pytest.approx(FRONTAL)


@pytest.mark.parametrize("text", [b"\xff\xfe", b"no XML", b"<?xml version='1.0'?>\n<opencv_storage></opencv_storage>"])
def test_a_damaged_cascade_is_named(tmp_path, text):
    save_part(tmp_path, "cascades", {"frontal": np.frombuffer(text, np.uint8)})
    with pytest.raises(InputError, match=r"cascades\.npz"):
        ViolaJones(tmp_path)
