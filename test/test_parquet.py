"""`--out FILE.parquet`: the CSV's columns, typed."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_samples import COMMAND, GLANCES, images, read, run, track, without, write_images, write_video

pq = pytest.importorskip("pyarrow.parquet")
pytestmark = pytest.mark.usefixtures("in_scratch")


def assert_same(table, rows):
    """Each number gives the CSV's text when it is rounded to as many decimals."""
    assert table.column_names == list(rows[0])
    for typed, row in zip(table.to_pylist(), rows, strict=True):
        for name, text in row.items():
            if typed[name] is None or isinstance(typed[name], str):
                assert (typed[name] or "") == text and typed[name] != "", name
            else:
                assert abs(typed[name] - float(text)) < max(0.5 * 10.0 ** -len(text.partition(".")[2]), 1e-7), name


def test_every_kind_of_row_equals_the_csvs(monkeypatch):
    monkeypatch.setattr("face_tracker_ros.recordings.writers.parquet._GROUP_ROWS", 3)
    pair = np.hstack([images()[0][:, 120:520]] * 2)
    write_images(["1.png", "2.png", "4.png", os.fsdecode(b"5 \xff.png")], [pair, pair, pair * 0, pair])
    Path("images/3.png").write_text("junk")
    options = "images", "--stills", "--config", "robot.yaml", "--set", "max_faces=2"
    rows = track(*options, status=3)
    run("track", *options, "--out", "out.parquet", status=3)
    table = pq.read_table("out.parquet")
    assert set(table["state"].to_pylist()) == {"tracking", "searching", "unreadable"}
    assert_same(table, rows)
    types = {name: str(table[name].type) for name in ("frame", "stamp", "face_id", "x0", "eyes", "attending")}
    assert list(types.values()) == ["int64", "double", "int64", "float", "string", "bool"]


def test_a_drive_takes_under_a_third_of_the_csv_and_has_the_same_events(short_drive):
    shots = short_drive + short_drive[::-1] + short_drive[::2] + short_drive[::-3]
    write_video("drive.mkv", [shot.image for shot in shots + shots[::-1]], options={"preset": "ultrafast"})
    track("drive.mkv", *GLANCES, "--events", "events.csv")
    run("track", "drive.mkv", *GLANCES, "--out", "out.parquet", "--events", "events.parquet")
    assert Path("out.parquet").stat().st_size < Path("out.csv").stat().st_size / 3
    assert_same(pq.read_table("events.parquet"), read("events.csv"))


def test_a_source_that_cannot_be_read_again_is_refused():
    video = Path(write_video("drive.ts")).read_bytes()
    ended = subprocess.run([*COMMAND, "/dev/stdin", "--out", "out.parquet"], input=video, capture_output=True)
    assert ended.returncode == 1 and b"cannot be read again" in ended.stderr
    assert not Path("out.parquet").exists()


@pytest.mark.parametrize("arguments", ["track images --out out.parquet", "batch images --out results"])
def test_without_the_extra_the_command_names_it(arguments):
    write_images(["1.png"])
    ended = subprocess.run([*without("pyarrow", "distributed"), *arguments.split()], capture_output=True, text=True)
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 1 and 'pip install ".[fleet]"' in line
