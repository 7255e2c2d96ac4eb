"""`face-tracker evaluate`: its measures on results with known errors, and the label files that it reads."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from command_samples import packets_of, run, samples, spoil, write_calibration, write_video
from scipy.spatial.transform import Rotation

from face_tracker_ros.cli.plots import Course, plot_course
from face_tracker_ros.errors import InputError
from face_tracker_ros.pts import read_pts

FRONTAL = Rotation.from_quat([0.5, 0.5, -0.5, 0.5])
ANGLES = np.column_stack([np.arange(-60, 60, 3.0), np.full(40, 2.5), np.zeros(40)])
POINTS = np.random.default_rng(0).uniform(100, 300, (70, 2)).round(2)
POINTS[68:] = (150, 200), (250, 200)
POINT_COLUMNS = ",".join(f"x{index},y{index}" for index in range(70))

pytestmark = pytest.mark.usefixtures("in_scratch")


def table(columns, rows, frames=None):
    lines = (",".join(map(str, [frame, *row])) for frame, row in zip(frames or range(len(rows)), rows, strict=True))
    return "\n".join([f"frame,{columns}", *lines]).replace("nan", "") + "\n"


def pts(points):
    return "\n".join(["version: 1", f"n_points: {len(points)}", "{", *(f"{x} {y}" for x, y in points), "}\n"])


def figures(*arguments):
    output = run("evaluate", *arguments, "--json")
    return json.loads(output[output.index("{") :])


def scored(labels, result, *arguments):
    Path("labels.csv").write_bytes(labels.encode())
    Path("result.csv").write_text(result)
    return figures("clip.mp4", "--labels", "labels.csv", "--result", "result.csv", *arguments)["result"]


def turned_by(degrees):
    """A result whose head frame is pitched against the labels', which misses two frames and is far off on one."""
    extra = np.full(40, float(degrees))
    extra[5] = 50
    rotations = FRONTAL * Rotation.from_euler("ZYX", ANGLES, degrees=True)
    quaternions = (rotations * Rotation.from_rotvec(np.outer(np.radians(extra), [0, 1, 0]))).as_quat()
    quaternions[:2] = np.nan
    return table("qx,qy,qz,qw", quaternions)


def test_pose_figures():
    labels = table("yaw,pitch,roll", ANGLES)
    assert scored(labels, turned_by(12)) == {
        "faces": 40,
        "posed_pct": 95,
        "pose_median_deg": pytest.approx(0, abs=0.02),
        "pose_median_raw_deg": 12,
        "pose_within_10_pct": 92.5,
        "pose_wrong_pct": 2.5,
    }
    assert scored(labels, turned_by(12), "--raw")["pose_within_10_pct"] == 0


def test_landmark_figures_count_a_miss_as_a_failure_and_take_the_nearest_face():
    labels = table(POINT_COLUMNS, [POINTS.ravel()] * 25)
    rows = [(POINTS + 200).ravel(), *[(POINTS + np.array([3, 4])).ravel()] * 24]
    assert scored(labels, table(POINT_COLUMNS, rows, [0, *range(24)])) == {
        "faces": 25,
        "found_pct": 96,
        "landmark_median_pct": 0,
        "landmark_median_raw_pct": 5,
        "landmark_within_7.5_pct": 96,
        "landmark_failed_pct": 4,
    }


def test_no_offset_is_taken_from_a_few_faces():
    result = table(POINT_COLUMNS, [(POINTS + np.array([3, 4])).ravel()])
    assert scored(table(POINT_COLUMNS, [POINTS.ravel()]), result)["landmark_median_pct"] == 5


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").upper(),
        lambda text: "Drive of 3 May\n\n" + text.replace(",", ", ") + ",,,\n\n",
    ],
)
def test_labels_as_a_spreadsheet_saves_them(resave):
    labels = table("yaw,pitch,roll", ANGLES)
    assert scored(resave(labels), turned_by(3)) == scored(labels, turned_by(3))


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("yaw,pitch,roll\n1,2,3\n", "no header with a 'file' or a 'frame'"),
        ("frame,yaw,pitch,roll\n0,1,up,3\n", "'up' in line 2, column pitch"),
        ("frame,yaw,pitch,roll\n0,1,5,2,3\n", "line 2 has more cells"),
        ("frame,pan\n0,1\n", "labels nothing"),
        ("frame,qx,qy,qz,qw\n0,0,0,0,0\n", "unit length"),
        ("frame,x30,y30\n0,1,2\n", "neither both eyes nor a 'scale'"),
        ("frame,yaw,pitch,roll\n900,1,2,3\n", "No 'frame' of the labels"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(labels, cause):
    with pytest.raises(InputError, match=cause):
        scored(labels, turned_by(0))


def test_several_trackers_and_inputs_share_one_figure():
    for name, degrees in (("near", 1), ("far", 7)):
        Path(name).mkdir()
        for clip in "ab":
            Path(f"{clip}.mp4").touch()
            Path(f"{clip}.csv").write_text(table("yaw,pitch,roll", ANGLES))
            Path(name, f"{clip}.csv").write_text(turned_by(degrees))
    found = figures("a.mp4", "b.mp4", "--result", "Ours=near", "--result", "Theirs=far", "--plot", "plot.svg")
    assert {name: (part["faces"], part["pose_median_raw_deg"]) for name, part in found.items()} == {
        "Ours": (80, 1),
        "Theirs": (80, 7),
    }
    assert all(text in Path("plot.svg").read_text() for text in ("Ours", "Theirs", "Heading", "Pitch", "Roll"))


def test_it_tracks_images_with_pts_files():
    for index, sample in enumerate(samples()[:3]):
        cv2.imwrite(f"Face_{index}.png", sample.image)
        Path(f"face_{index}.pts").write_text(pts(sample.landmarks[:68] + 1))
    (found,) = figures(".", "--pts-origin", "1", "--plot", "plot.pdf").values()
    assert (found["faces"], found["landmark_failed_pct"]) == (3, 0)
    assert Path("plot.pdf").read_bytes().startswith(b"%PDF")


def test_it_tracks_a_video_with_poses():
    quaternions = Rotation.from_matrix([sample.rotation for sample in samples()]).as_quat()
    Path("drive.csv").write_text(table("qx,qy,qz,qw", quaternions))
    printed = run("evaluate", write_video("drive.mp4"), "--camera", write_calibration())
    assert ["pose_within_10_pct", "100.0"] in [line.split() for line in printed.splitlines()]


def test_labels_are_never_overwritten_by_a_result():
    labels = "Drive of 3 May\n" + table("yaw,pitch,roll", ANGLES).replace(",", ";")
    Path("drive.csv").write_text(labels)
    with pytest.raises(InputError, match=r"drive\.csv: it holds labels"):
        run("track", write_video("drive.mp4"), "--out", "drive.csv")
    assert Path("drive.csv").read_text() == labels


def test_the_tracker_is_not_scored_against_itself():
    for _ in range(2):
        run("track", write_video("drive.mp4"), "--out", "drive.csv")
    with pytest.raises(InputError, match=r"drive\.csv is a tracker's result, not labels"):
        run("evaluate", "drive.mp4")
    with pytest.raises(InputError, match="both the labels and the result"):
        run("evaluate", "drive.mp4", "--labels", "drive.csv", "--result", "drive.csv")


def test_a_damaged_input_is_scored_and_says_so():
    Path("drive.csv").write_text(table("yaw,pitch,roll", ANGLES[:8]))
    spoil("drive.mp4", packets_of(write_video("drive.mp4"))[4].pos)
    assert ["posed_pct", "50.0"] in [line.split() for line in run("evaluate", "drive.mp4", status=3).splitlines()]


def test_a_pose_plot_names_both_lines():
    plot_course(Path("pose.svg"), np.arange(40) / 30, Course(ANGLES + 1, [("yawn", 0.2, 0.5)]), Course(ANGLES, []))
    assert all(text in Path("pose.svg").read_text() for text in ("Yaw", "tracked", "true"))


def test_pts_markups_come_in_the_trackers_numbering():
    Path("68.pts").write_bytes(pts(POINTS[:68]).replace(" ", "\t").replace("\n", " \r\n").encode("utf-8-sig"))
    ibug = read_pts(Path("68.pts"), origin=1)
    assert (ibug[:68] == POINTS[:68] - 1).all()
    assert np.isnan(ibug[68:]).all()
    Path("20.pts").write_text(pts(POINTS[:20]))
    bioid = read_pts(Path("20.pts"))
    assert (bioid[[68, 69, 30, 8]] == POINTS[[0, 1, 14, 19]]).all()
    assert np.isfinite(bioid).all(1).sum() == 18


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (pts(POINTS[:5]), "has 5 points"),
        (pts(POINTS[:68]).replace(": 68", ": 70"), "announces 70"),
        (pts(POINTS[:68])[:-20], "one list"),
        (pts(POINTS[:68]).replace(".", ","), "could not convert"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_pts_file_is_refused(text, cause):
    Path("a.pts").write_text(text)
    with pytest.raises(InputError, match=rf"a\.pts.*{cause}"):
        read_pts(Path("a.pts"))
