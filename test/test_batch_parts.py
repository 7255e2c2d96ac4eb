"""The parts of `face-tracker batch` that need no workers: what is found, what counts as a change, and the figures."""

import os
import shutil
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from bag_samples import messages, write_bag
from command_samples import images, run, write_calibration

from face_tracker_ros import Event, Face, InputError, State
from face_tracker_ros.fleet.discovery import find_inputs
from face_tracker_ros.fleet.fingerprints import NAME_PATTERN, Settings, name_of
from face_tracker_ros.fleet.results import open_results
from face_tracker_ros.fleet.tally import Tally
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.recordings.bags.camera import topic_lengths
from face_tracker_ros.recordings.options import Options
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.tracking.findings import Findings

pytestmark = pytest.mark.usefixtures("in_scratch")


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def found(*names):
    return {os.path.relpath(item.path): len(item.files) for item in find_inputs(names)}


def test_a_fleets_folders_as_people_keep_them():
    touch("f/a/1.MP4", "f/a/._1.MP4", "f/a/notes.txt", "f/a/1.jpg", "f/.trash/2.mp4", "f/a/deep/er/3.mkv")
    touch("f/loose/run_1.mcap", "f/loose/run_7.mcap", "f/loose/x.bag", "f/cut/cut_0.db3", "f/cut/cut_1.db3")
    write_bag("f/bag", pictures=images()[:1])
    touch("f/bag/dash.mp4", "f/bag/faces.mcap", "elsewhere/4.avi")
    Path("f/a/up").symlink_to("..")
    Path("f/latest").symlink_to("bag")
    Path("f/disk").symlink_to("../elsewhere")
    os.mkfifo("f/a/pipe")
    single = "f/a/1.MP4 f/a/deep/er/3.mkv f/loose/run_1.mcap f/loose/run_7.mcap f/loose/x.bag elsewhere/4.avi"
    expected = dict.fromkeys([*single.split(), "f/bag", "f/bag/dash.mp4", "f/bag/faces.mcap"], 1) | {"f/cut": 2}
    assert found("f") == found("f/a/1.MP4", "f/cut/cut_1.db3", "f/bag/metadata.yaml", "f", "./f/") == expected
    assert found("f/a/notes.txt") == {"f/a/notes.txt": 1}


def test_each_camera_of_a_bag_counts_once_and_depth_not_at_all():
    few = images()[:2]
    content = chain(
        messages(few, namespace="/left"),
        messages(few, "jpeg", namespace="/left"),
        messages(few[:1], namespace="/right"),
        messages(few, "jpeg", namespace="/right"),
        messages(few, "mono16", namespace="/right/depth"),
        messages(few, "mono16", namespace="/depth_camera/infrared"),
        messages(few, namespace="/face_tracker", name="debug_image"),
    )
    bag = Path(write_bag("bag", content=content))
    cameras = "/depth_camera/infrared/image_raw", "/left/image_raw", "/right/image_raw/compressed"
    assert topic_lengths(bag, None) == dict.fromkeys(cameras, 2)
    assert topic_lengths(bag, "right/image_raw") == {"/right/image_raw": 1}


def test_any_path_gets_a_plain_name_of_its_own():
    paths = ["/a/x/1.mp4", "/b/x/1.mp4", "/a/x/1.mkv", "/_/.日本.mp4", "/a=b/*?[x].mp4", f"/{'n' * 250}/{'n' * 250}.ts"]
    names = [name_of(Path(path), camera) for path in paths for camera in ("", "/a/b", "/a_b")]
    assert len(set(names)) == len(names)
    assert all(NAME_PATTERN.fullmatch(name) and len(name) < 150 for name in names)


def test_the_fingerprint_follows_what_files_hold_and_not_their_names():
    def fingerprint(*settings, **options):
        return Settings.of(Options(settings=settings, **options)).fingerprint()

    shutil.copytree(SHIPPED, "model")
    assert fingerprint("model=model") == fingerprint("max_faces=1", topic="/any") == fingerprint()
    with Path("model/shape.npz").open("ab") as part:
        part.write(b"\0")
    others = [fingerprint(), fingerprint("model=model"), fingerprint("max_faces=2"), fingerprint(stills=True)]
    others += [fingerprint(camera=Path(write_calibration(focal_px))) for focal_px in (600, 700)]
    assert len({*others, fingerprint(fps=10)}) == 7


def test_the_figures_of_an_hour_with_a_clock_that_is_set_twice():
    face = Face(1, True, State.TRACKING, np.zeros((238, 2)), np.zeros(238), 1.0)
    ended = {601: [Event(1, "closure", 600, 600, 0, 1.0)], 700: [Event(1, "blink", 699, 699, 0, 0.1)]}
    tally = Tally(30)
    for second in range(3600):
        stamp_s = second + (10**9 if 100 <= second < 200 else 0)
        ongoing = [Event(1, "away", 3240, second, 0, second - 3239.0)] * (second >= 3240)
        findings = Findings([face] * (not 1800 <= second < 1980), {}, ended.get(second, []), ongoing)
        tally.write(DecodedFrame(second, "", stamp_s * 10**9), findings)
    tally.close()
    figures = tally.figures()
    assert figures.pop("worst") == [("away", 3240, 360), ("untracked", 1800, 180), ("closure", 600, 1)]
    assert figures.pop("lanes") == {
        "closure": "0" * 33 + "1" + "0" * 166,
        "away": "0" * 180 + "9" * 20,
        "untracked": "0" * 100 + "9" * 10 + "0" * 90,
    }
    counts = {"frames": 3600, "blinks": 1, "closures": 1, "yawns": 0}
    assert figures == counts | {
        "duration_s": 3600,
        "tracked_pct": 95,
        "away_s": 360,
        "closed_s": 1,
        "trouble_pct": 15.03,
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent --out out", "no file or folder absent"),
        ("photos --out out", "no video or bag in photos"),
        ("/dev/null --out out", "use face-tracker track"),
        ("rtsp://me:secret@127.0.0.1/live --out out", "^rtsp://127.0.0.1 is no file"),
        ("fleet --out fleet/1.mp4", "is no folder"),
        ("fleet --out photos", "summary.csv is not from face-tracker batch"),
        ("fleet --out out --set max_face=2", "Did you mean"),
        ("fleet --out out --set model=photos", "model file"),
        ("fleet --out out --camera photos/1.png", "calibration file"),
    ],
)
def test_bad_input_is_named_and_changes_no_file(arguments, cause):
    pytest.importorskip("distributed")
    touch("fleet/1.mp4", "photos/1.png", "photos/summary.csv")
    before = set(Path().rglob("*"))
    with pytest.raises(InputError, match=cause):
        run("batch", *arguments.split())
    assert set(Path().rglob("*")) == before


@pytest.mark.parametrize("arguments", ["--jobs 0", "--jobs 2 --scheduler 127.0.0.1:1"])
def test_wrong_usage(arguments):
    assert "--jobs" in run("batch", ".", "--out", "out", *arguments.split(), status=2)


def test_a_folder_of_results_takes_one_run_at_a_time():
    with open_results(Path("out")) as first:
        with pytest.raises(InputError, match="Another run"), open_results(Path("out")):
            pass
        assert first.drafts.is_dir()
