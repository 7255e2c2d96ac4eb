"""`face-tracker track` on bags as people have them."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from bag_samples import DELAY_NS, PERIOD_NS, START_NS, messages, storage_file, typestore, write_bag
from command_samples import (
    CAMERA,
    column,
    images,
    numbers,
    spoil,
    times_of,
    track,
    track_and_listen,
    write_calibration,
)

from face_tracker_ros import InputError

pytestmark = pytest.mark.usefixtures("in_scratch")

TRACKED = ["tracking"] * 8
KINDS = [("MCAP", None), ("MCAP", "STORAGE"), ("MCAP", "FILE"), ("MCAP", "MESSAGE")]
KINDS += [("SQLITE3", None), ("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE")]


def frames(rows):
    """Each row's number, if its stamp belongs to that."""
    assert [int(row["stamp"].replace(".", "")) for row in rows] == [
        START_NS + int(r["frame"]) * PERIOD_NS for r in rows
    ]
    return [int(number) for number in column(rows, "frame")]


@pytest.mark.parametrize(
    ("storage", "compression", "encoding"),
    [
        ("MCAP", None, "rgb8"),
        ("MCAP", None, "h264"),
        ("SQLITE3", None, "jpeg"),
        ("ROS1", None, "jpeg"),
        ("ROS1", "LZ4", "mono8"),
        ("ROS1", "BZ2", "h264"),
    ],
)
def test_a_bag_gives_every_frame_with_its_stamp_and_calibration(storage, compression, encoding):
    rows, warnings = track_and_listen(write_bag("bag", storage, compression, encoding=encoding))
    assert (frames(rows), column(rows, "state"), warnings) == (list(range(8)), TRACKED, [])
    assert rows == track("bag", "--camera", write_calibration())
    assert rows != track("bag", "--camera", write_calibration(focal_px=900))
    assert (numbers(track(storage_file("bag")), "tz") == numbers(rows, "tz")).all()


@pytest.mark.parametrize(("storage", "compression"), KINDS)
def test_a_bag_needs_no_metadata_and_may_lie_anywhere(storage, compression):
    whole = track(write_bag("bag", storage, compression, encoding="jpeg"))
    Path("bag/metadata.yaml").unlink()
    folder = Path(os.fsdecode(b"run #1? 50% \xe9"))
    folder.mkdir()
    assert track(Path("bag").rename(folder / "bag")) == whole


def test_a_bag_with_several_cameras_lists_them():
    write_bag("bag", content=[*messages(namespace="/left"), *messages(namespace="/right", focal_px=2 * CAMERA.fx)])
    with pytest.raises(InputError, match=r"--topic:\n  /left/image_raw \(8 images\)\n  /right/image_raw"):
        track("bag")
    left, right = (numbers(track("bag", "--topic", f"{name}/image_raw"), "tz").mean() for name in ("/left", "right"))
    assert right / left == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_messages_that_were_written_out_of_order_come_in_order(storage):
    assert frames(track(write_bag("bag", storage, content=list(messages())[::-1]))) == list(range(8))


def test_a_broken_message_costs_only_its_own_frame():
    rows, (warning,) = track_and_listen(write_bag("bag", broken=3), status=3)
    assert column(rows, "state") == ["tracking"] * 3 + ["unreadable"] + ["tracking"] * 4
    assert "bag is damaged from 1700000000.100 s to 1700000000.133 s" in warning


def test_images_with_no_stamp_get_the_bags_times():
    rows = track(write_bag("bag", stamped=False))
    assert [int(stamp.replace(".", "")) - DELAY_NS for stamp in column(rows, "stamp")[:2]] == [
        START_NS,
        START_NS + PERIOD_NS,
    ]
    assert column(rows, "state") == TRACKED


def test_a_bags_rectified_topic_is_not_undistorted_again():
    truth = track(write_bag("ideal"))
    assert track(write_bag("raw", barrel=-0.3))[0]["tx"] != truth[0]["tx"]
    assert (numbers(track(write_bag("rectified", name="image_rect", barrel=-0.3)), "tx") == numbers(truth, "tx")).all()


def test_a_bag_with_no_calibration_says_once_what_is_assumed():
    _, (warning,) = track_and_listen(write_bag("bag", focal_px=0), "--set", "horizontal_fov_deg=75")
    assert "field of view of 75 degrees is assumed" in warning


def test_a_swapped_camera_does_not_get_the_first_ones_calibration():
    write_bag("bag", content=[*messages(focal_px=1100), *messages(focal_px=0, frame_id="other", first=8)])
    rows, (warning,) = track_and_listen("bag")
    assert "images now come from 'other'" in warning
    assert float(rows[7]["tz"]) / float(rows[15]["tz"]) == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize("overlay", ["overlay.mp4", "overlay.avi"])
def test_an_overlay_lasts_as_long_as_the_camera_ran(overlay):
    early = "/chatter", START_NS - 10**10, typestore(False).types["std_msgs/msg/String"]("early")
    track(write_bag("bag", content=[early, *messages()]), "--overlay", overlay)
    assert times_of(overlay) == pytest.approx([index / 30 for index in range(8)], abs=1e-3)


def test_h265_in_a_bag():
    assert frames(track(write_bag("bag", encoding="h265"))) == list(range(8))


def test_video_that_begins_between_key_frames_is_no_damage():
    content = list(messages(images(2), "h264"))
    rows, (warning,) = track_and_listen(write_bag("bag", content=content[2:]))
    assert "first 6 frames" in warning and rows[0]["stamp"] == "1700000000.266666665"
    assert column(rows, "state") == TRACKED


def test_a_broken_video_message_keeps_the_stamps_of_the_others():
    content = list(messages(images(2), "h264"))
    content[6][2].data = content[6][2].data * 0
    rows = track(write_bag("bag", content=content), status=3)
    assert frames(rows) == list(range(16)) and rows[5]["state"] == "unreadable"
    assert column(rows[8:], "state") == TRACKED


@pytest.mark.parametrize(("storage", "compression"), [*KINDS, ("ROS1", None)])
def test_a_bag_that_is_cut_off_gives_the_frames_before_the_cut(storage, compression):
    file = storage_file(write_bag("bag", storage, compression, pictures=images(2)))
    spoil(file, file.stat().st_size * 6 // 10)
    rows, (warning,) = track_and_listen("bag", status=3)
    tracked = [row for row in rows if row["state"] == "tracking"]
    assert len(tracked) >= 8 and frames(tracked) == list(range(len(tracked)))
    assert "to its end" in warning and f"{file.name} is cut off" in warning


@pytest.mark.parametrize("storage", ["MCAP", "ROS1"])
def test_damage_in_the_middle_costs_only_the_frames_there(storage):
    file = storage_file(write_bag("bag", storage, pictures=images(2)))
    size = file.stat().st_size
    spoil(file, size * 13 // 32, size * 17 // 32)
    rows, (warning,) = track_and_listen("bag", status=3)
    assert {*range(6), *range(9, 16)} <= set(frames([row for row in rows if row["state"] == "tracking"]))
    assert "s to 1700000000.300 s" in warning


def test_a_lost_page_of_a_database_costs_only_the_messages_that_it_holds():
    file = storage_file(write_bag("bag", "SQLITE3", encoding="jpeg", pictures=images(4)))
    whole, stamp = file.read_bytes(), (START_NS + 16 * PERIOD_NS + DELAY_NS).to_bytes(8, "big")
    pages = [whole[start : start + 4096] for start in range(0, len(whole), 4096)]
    (leaf,) = (number for number, page in enumerate(pages) if page[0] == 13 and stamp in page)
    spoil(file, 4096 * leaf, 4096 * (leaf + 1))
    rows, (warning,) = track_and_listen("bag", status=3)
    assert len(rows) == 32 - pages[leaf][4] and {0, 16, 31} & set(frames(rows)) == {0, 31}
    assert set(column(rows, "state")) == {"tracking"} and "missing" in warning


def split_bag(storage, parts):
    Path("split").mkdir()
    for part in range(parts):
        file = storage_file(write_bag(f"part{part}", storage, encoding="jpeg", first=8 * part))
        file.rename(f"split/drive_{part}{file.suffix}")
    return sorted(Path("split").iterdir())


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_split_bag_with_a_missing_file_and_an_empty_last_one(storage):
    files = split_bag(storage, 4)
    assert frames(track("split")) == list(range(32))
    files[1].unlink()
    spoil(files[3], 0)
    rows, (missing, cut) = track_and_listen("split", status=3)
    assert frames(rows) == [*range(8), *range(16, 24)]
    assert f"{files[1].name} is missing" in missing and f"{files[3].name} is cut off" in cut


def test_a_file_that_the_metadata_lists_is_missed():
    metadata = Path(write_bag("bag"), "metadata.yaml")
    metadata.write_text(metadata.read_text().replace("  - bag.mcap", "  - bag.mcap\n  - bag_1.mcap"))
    rows, (warning,) = track_and_listen("bag", status=3)
    assert len(rows) == 8 and "bag_1.mcap is missing" in warning


def test_unrelated_bags_in_one_folder_are_not_joined():
    split_bag("MCAP", 2)[1].rename("split/walk.mcap")
    with pytest.raises(InputError, match="several bags"):
        track("split")


def test_messages_in_a_write_ahead_log_are_read():
    file = storage_file(write_bag("bag", "SQLITE3", encoding="jpeg"))
    with closing(sqlite3.connect(file)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute("INSERT INTO messages SELECT NULL, topic_id, timestamp + 1e9, data FROM messages")
        recorder.commit()
        shutil.copytree("bag", "after_power_loss")
    assert len(track("after_power_loss")) == 16


def test_messages_that_were_deleted_on_purpose_are_no_damage():
    with closing(sqlite3.connect(storage_file(write_bag("bag", "SQLITE3", encoding="jpeg")))) as editor:
        editor.execute("DELETE FROM messages WHERE id = 5")
        editor.commit()
    assert len(track("bag")) == 7
