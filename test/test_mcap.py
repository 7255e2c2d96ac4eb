"""`--out FILE.mcap`, with no ROS. test/ros/test_mcap_messages.py compares it with the node."""

import subprocess
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from bag_samples import DELAY_NS, PERIOD_NS, START_NS, read_mcap, write_bag
from command_samples import COMMAND, GLANCES, images, numbers, read, run, track, without, write_images, write_video
from rosbags.highlevel import AnyReader

from face_tracker_ros import InputError

pytestmark = pytest.mark.usefixtures("in_scratch")


def nanoseconds(time):
    return time.sec * 10**9 + time.nanosec


def test_a_bag_gives_the_csvs_results_under_its_own_stamps_and_frame():
    rows = track(write_bag("bag", frame_id="cabin_optical", broken=3), status=3)
    no_ros = without("rclpy", "std_msgs", "geometry_msgs", "face_tracker_ros.msg", "pyarrow")
    assert subprocess.run([*no_ros, "track", "bag", "--out", "out.mcap", "--set", "head_frame=driver"]).returncode == 3
    topics, rows = read_mcap("out.mcap"), rows[:3] + rows[4:]
    for name in ("faces", "pose", "quality", "attention"):
        times_ns, messages = zip(*topics[f"/face_tracker/{name}"], strict=True)
        stamps_ns = [nanoseconds(message.header.stamp) for message in messages]
        assert stamps_ns == [START_NS + int(row["frame"]) * PERIOD_NS for row in rows]
        assert [time_ns - DELAY_NS for time_ns in times_ns] == stamps_ns
        assert {message.header.frame_id for message in messages} == {"cabin_optical"}
    faces = [message.faces[0] for _, message in topics["/face_tracker/faces"]]
    found = [(face.pose.pose.position.z, np.degrees(face.yaw), *face.landmarks[60:62]) for face in faces]
    np.testing.assert_allclose(found, numbers(rows, "tz", "yaw", "x30", "y30"), atol=0.006)
    frames = [(item.header.frame_id, item.child_frame_id) for item in topics["/tf"][0][1].transforms]
    assert frames == [("cabin_optical", "driver"), ("cabin_optical", "tracked_gaze")]


def test_an_event_is_sent_as_it_begins_and_is_ended_with_the_input(short_drive):
    write_video("drive.mkv", [shot.image for shot in short_drive[:45]])
    run("track", "drive.mkv", *GLANCES, "--out", "out.mcap", "--events", "events.csv")
    topics = read_mcap("out.mcap")
    (row,) = (row for row in read("events.csv") if row["kind"] == "away")
    begun, ended = (event for _, event in topics["/face_tracker/events"] if event.kind == "away")
    assert (begun.ended, ended.ended, ended.header.frame_id) == (False, True, "camera")
    assert begun.id == ended.id == topics["/face_tracker/faces"][0][1].faces[0].id
    assert nanoseconds(begun.start) / 1e9 == pytest.approx(float(row["start_s"]))
    assert begun.duration_s < ended.duration_s == pytest.approx(float(row["duration_s"]), abs=1e-3)


def test_an_image_with_nobody_has_empty_messages_and_every_run_gives_the_same_bag():
    write_images(["1.png", "2.png"], [images()[0], images()[0] * 0])
    for name in ("a.mcap", "b.mcap"):
        run("track", "images", "--stills", "--out", name)
    assert Path("a.mcap").read_bytes() == Path("b.mcap").read_bytes()
    with AnyReader([Path("a.mcap")]) as bag:
        counts = {topic.rpartition("/")[2]: info.msgcount for topic, info in bag.topics.items()}
    assert counts == {"faces": 2, "quality": 2, "attention": 2, "pose": 1, "tf": 1, "events": 0}
    assert [len(message.faces) for _, message in read_mcap("a.mcap")["/face_tracker/faces"]] == [1, 0]


def test_a_pipe_gives_the_messages_of_the_file():
    run("track", write_video("drive.ts"), "--out", "file.mcap")
    subprocess.run([*COMMAND, "/dev/stdin", "--out", "pipe.mcap"], input=Path("drive.ts").read_bytes(), check=True)
    piped, filed = (read_mcap(name)["/face_tracker/pose"] for name in ("pipe.mcap", "file.mcap"))
    assert len(piped) == 8
    assert [astuple(message.pose.pose) for _, message in piped] == [astuple(message.pose.pose) for _, message in filed]


def test_the_bag_that_is_read_is_never_the_output():
    with pytest.raises(InputError, match="already uses"):
        run("track", write_bag("bag"), "--out", "bag/bag.mcap")
