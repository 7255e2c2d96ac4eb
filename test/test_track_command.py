"""`face-tracker track`: its table, its options and its errors, with the artificial driver as the truth."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from command_samples import (
    CAMERA,
    COMMAND,
    GLANCES,
    numbers,
    read,
    run,
    samples,
    track,
    write_calibration,
    write_images,
    write_video,
)

from face_tracker_ros import Config, FaceTracker
from face_tracker_ros.errors import InputError

FIXED_COLUMNS = "frame file stamp face_id state quality tx ty tz qx qy qz qw yaw pitch roll x0 y0 c0"
LAST_COLUMNS = "mounted_roll gaze_x gaze_y gaze_z gaze_error_deg gaze_to_camera_deg eyes attending"

pytestmark = pytest.mark.usefixtures("in_scratch")


def test_a_video_gives_the_librarys_results_under_the_fixed_names():
    mounting = {"mounting": "vehicle", "mounting_rpy_deg": "[0, -20, 170]"}
    settings = [f"--set={name}={value}" for name, value in mounting.items()]
    greys = [cv2.cvtColor(sample.image, cv2.COLOR_BGR2GRAY) for sample in samples()]
    lossless = write_video("drive.mov", [np.dstack([grey] * 3) for grey in greys], codec="png", pixels="gray")
    rows = track(lossless, "--camera", write_calibration(), *settings)
    assert " ".join(rows[0]).startswith(FIXED_COLUMNS)
    assert " ".join(rows[0]).endswith(LAST_COLUMNS)
    assert len(rows) == len(samples())
    tracker = FaceTracker(Config(**mounting), CAMERA)
    for index, row in enumerate(rows):
        (face,) = tracker.process(greys[index], index / 30)
        assert [row[name] for name in ("frame", "file", "state", "primary")] == [
            str(index),
            "drive.mov",
            "tracking",
            "1",
        ]
        expected = {
            "stamp face_id quality": [index / 30, face.id, face.quality],
            "tx ty tz qx qy qz qw": [*face.pose.translation, *face.pose.quaternion],
            "yaw pitch roll x69 y69 c69": [*face.pose.angles_deg, *face.landmarks[69], face.confidence[69]],
            "mounted_yaw mounted_pitch mounted_roll": face.pose.mounted_angles_deg,
            "right_eye_openness left_eye_openness mouth_openness": face.openness,
            "gaze_x gaze_y gaze_z": face.gaze.direction,
            "gaze_error_deg gaze_to_camera_deg": [face.gaze.error_deg, face.gaze.to_camera_deg],
            "attending": [face.attention.attending],
        }
        assert row["eyes"] == face.eyes == "open"
        for columns, values in expected.items():
            written = [float(row[column] or "nan") for column in columns.split()]
            np.testing.assert_allclose(written, np.array(values, float), atol=0.006)


@pytest.mark.parametrize(("frames", "still_open"), [(45, True), (75, False)])
def test_events_tell_of_a_look_away_also_if_the_input_ends_in_it(short_drive, frames, still_open):
    pictures = [shot.image for shot in short_drive[:45] + short_drive[44::-2] + short_drive[:7]][:frames]
    rows = track(write_video("drive.mkv", pictures), *GLANCES, "--events", "events.csv")
    (event,) = (event for event in read("events.csv") if event["kind"] == "away")
    assert " ".join(event) == "face_id kind first_frame last_frame start_s duration_s"
    first, last = int(event["first_frame"]), int(event["last_frame"])
    assert 20 < first < 35 and (last == frames - 1) == still_open
    assert [row["attending"] for row in (rows[first - 1], rows[first], rows[last])] == ["1", "0", "0"]
    assert (event["face_id"], float(event["start_s"])) == (rows[first]["face_id"], float(rows[first]["stamp"]))
    assert float(event["duration_s"]) == pytest.approx((last + 1 - first) / 30, abs=0.003)


def test_an_overlay_shows_every_frame_and_leaves_the_csv_as_it_is():
    names = [f"{index}.jpg" for index in range(len(samples()))]
    plain = track(write_images(names))
    assert track("images", "--overlay", "overlay.mp4") == plain
    video = cv2.VideoCapture("overlay.mp4")
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == len(names)
    blue, green, red = cv2.split(video.read()[1].astype(np.int16))
    x, y = np.median(np.nonzero((green - red > 50) & (green - blue > 50)), axis=1)[::-1]
    assert np.linalg.norm((x, y) - samples()[0].landmarks[30]) < 60


def test_one_image_gives_one_row_and_a_picture():
    (row,) = track(f"{write_images(['face.PNG'])}/face.PNG", "--overlay", "overlay.jpg")
    assert np.linalg.norm(numbers([row], "x30", "y30") - samples()[0].landmarks[30]) < 6
    assert cv2.imread("overlay.jpg").shape == samples()[0].image.shape


def test_a_folder_as_people_keep_it():
    face = samples()[0].image
    names = ["a1.JPG", "A2.png", "a10.Jpeg", "a11.bmp"]
    write_images(names, [face, cv2.resize(face, (961, 721)), face[:, 100:540], np.zeros((5, 7), np.uint16)])
    for stray in ("Thumbs.db", "notes.txt", "._a1.JPG", "a3.png"):
        Path("images", stray).write_text("not an image")
    Path("images", "old.jpg").mkdir()
    rows = track("images", "--stills", "--overlay", "overlay.avi", status=3)
    assert [row["file"] for row in rows] == [*names[:2], "a3.png", *names[2:]]
    assert [row["state"] for row in rows] == ["tracking", "tracking", "unreadable", "tracking", "searching"]
    nose = samples()[0].landmarks[30]
    found = numbers([rows[0], rows[1], rows[3]], "x30", "y30")
    np.testing.assert_allclose(found, [nose, nose * 1.5, nose - (100, 0)], atol=9)
    assert {value for name, value in rows[-1].items() if name not in ("frame", "file", "stamp", "state")} == {""}


def test_a_still_does_not_depend_on_the_one_before():
    rows = track(write_images(["1.png", "2.png", "3.png"], [samples()[i].image for i in (0, -1, 0)]), "--stills")
    assert (numbers(rows[:1], "yaw", "tz", "x0") == numbers(rows[2:], "yaw", "tz", "x0")).all()


def test_frames_named_by_their_time_keep_their_order():
    names = ["1700000000.05.png", "1700000000.125.png", "1700000000.5.png"]
    assert [row["file"] for row in track(write_images(names))] == names


def test_a_file_name_stays_text_in_a_spreadsheet():
    names = ["=1+1.png", 'b, "c"; é.png']
    assert [row["file"] for row in track(write_images(names))] == ["'=1+1.png", names[1]]


def test_two_faces_give_two_rows():
    rows = track(write_images(["pair.png"], [np.hstack([samples()[0].image[:, 120:520]] * 2)]), "--set", "max_faces=2")
    assert [(row["frame"], row["primary"]) for row in rows] == [("0", "1"), ("0", "0")]
    assert abs(np.ptp(numbers(rows, "x30")) - 400) < 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.mp4", "no file, folder or camera absent.mp4"),
        ("97", "/dev/video97"),
        ("junk.mp4", "junk.mp4: it is damaged"),
        ("junk.txt", "junk.txt: it is damaged"),
        ("junk.png", "junk.png: The data is not an image"),
        ("junk.mcap", "the bag junk.mcap"),
        ("junk.db3", "the bag junk.db3"),
        ("empty", "holds no images"),
        ("huge.pgm", "8192"),
        ("huge.y4m", "8192"),
        ("images --topic /image", "for bags"),
        ("images --stream 0", "for videos"),
        ("junk.mcap --stream 0", "for videos"),
        ("junk.bag", "the bag junk.bag"),
        ("/dev/null", "no camera"),
        ("ftp://127.0.0.1/drive.mp4", "must begin with one of rtsp"),
        ("images --fps nan", "--fps must be"),
        ("images --set max_faces", "NAME=VALUE"),
        ("images --set max_face=2", "Did you mean 'max_faces'"),
        ("images --set max_faces=17", "from 1 to 16"),
        ("images --set rep155=maybe", "true or false"),
        ("images --set model=~no_such_user/model", "model file ~no_such_user"),
        ("images --config ~no_such_user/a.yaml", "parameter file ~no_such_user"),
        ("images --camera loop", "calibration file loop"),
        ("images --set model=empty", "model file empty"),
        ("images --camera junk.txt", "calibration file junk.txt"),
        ("images --camera camera.yaml", "2.png.*640x480.*another shape"),
        ("images --overlay overlay.png", "must end in"),
        ("images --overlay absent/overlay.mp4", "no folder absent"),
        ("images --overlay out.csv", "already uses"),
        ("images --events out.csv", "already uses"),
        ("images --events events.mcap", "events must end in .csv or .parquet"),
        ("images/1.png --overlay images/1.png", "already uses"),
    ],
)
def test_bad_input_is_named_and_changes_no_file(arguments, cause):
    write_images(["1.png", "2.png"], [samples()[0].image, samples()[0].image[:300]])
    write_calibration()
    for name in ("junk.mp4", "junk.txt", "junk.png", "junk.mcap", "junk.db3", "junk.bag", "out.csv"):
        Path(name).write_text("earlier work\n" * 500)
    Path("huge.pgm").write_text("P5 9000 9000 255 ")
    Path("huge.y4m").write_bytes(b"YUV4MPEG2 W8200 H2 F30:1 Cmono\nFRAME\n" + bytes(16400))
    Path("empty").mkdir()
    Path("loop").symlink_to("loop")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    with pytest.raises(InputError, match=cause):
        track(*arguments.split())
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_a_user_sees_one_line_and_no_traceback():
    Path("junk.mp4").write_text("junk")
    ended = subprocess.run([*COMMAND, "junk.mp4", "--out", "out.csv"], capture_output=True, text=True, timeout=60)
    (line,) = ended.stderr.splitlines()
    assert line.startswith("Error: Cannot read junk.mp4")
    assert ended.returncode == 1


def test_a_shipped_parameter_file_needs_no_path_and_a_users_own_comes_first():
    write_images(["1.png"])
    assert track("images", "--config", "paper_tst.yaml")[0]["state"] == "fallback"
    Path("paper_tst.yaml").write_text("/**:\n  ros__parameters:\n    patches: learned\n")
    assert track("images", "--config", "paper_tst.yaml")[0]["state"] == "tracking"


def test_the_version_is_that_of_the_ros_package():
    declared = ElementTree.parse(Path(__file__).parents[1] / "package.xml").findtext("version")
    assert run("--version").split()[-1] == declared
