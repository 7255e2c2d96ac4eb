"""Any part of a small video or bag is cut off or zeroed: the rest is read, or the error is named. Never silence."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from bag_samples import PERIOD_NS, START_NS, storage_file, write_bag
from command_samples import packets_of, spoil, write_video
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from face_tracker_ros import Config, InputError
from face_tracker_ros.recordings.inputs import open_source
from face_tracker_ros.recordings.options import Options
from face_tracker_ros.recordings.reading import Reading

pytestmark = pytest.mark.usefixtures("in_scratch")

COUNT = 24
B_FRAMES = {"bf": "2", "b_strategy": "0"}
VIDEOS = {
    "plain.mp4": {},
    "b_frames.mp4": {"options": B_FRAMES},
    "b_frames.mkv": {"options": B_FRAMES},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "vp8.webm": {"codec": "libvpx", "options": {"crf": "10", "b": "2M"}},
}
STREAMS = {"plain.ts": {}, "bare.h264": {}, "bare.mjpeg": {"codec": "mjpeg", "pixels": "yuvj420p"}}
BAGS = [("MCAP", None), ("MCAP", "STORAGE"), ("MCAP", "FILE"), ("SQLITE3", None), ("SQLITE3", "MESSAGE")]
BAGS += [("ROS1", None), ("ROS1", "LZ4"), ("ROS1", "BZ2")]

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
places = st.integers(0, 2**32).map(lambda seed: np.random.default_rng(seed).random())
lengths = st.sampled_from([None, 1, 16, 512, 4096])


@cache
def pictures():
    """Noise, whose brightness tells the frame's number."""
    noise = np.random.default_rng(0).integers(-20, 21, (COUNT, 48, 64, 1))
    return [np.repeat(30 + 8 * index + noise[index], 3, 2).astype(np.uint8) for index in range(COUNT)]


def read(path):
    """The readable frames, and the damage."""
    with open_source(path, Options()) as source:
        reading = Reading(source, Options(), Config())
        return [frame for frame in reading if frame.image is not None], reading.damage.stretches


def read_spoilt(file, whole, place, length):
    """None after a named error."""
    start = int(place * len(whole))
    file.write_bytes(whole)
    spoil(file, start, length and start + length)
    try:
        frames, damage = read(file)
    except InputError as error:
        assert file.name in str(error)
        return None
    assert frames and all(file.name in str(stretch) for stretch in damage)
    return frames, damage


@pytest.mark.parametrize("name", [*VIDEOS, *STREAMS])
def test_a_video(name):
    file = Path(write_video(name, pictures(), **(VIDEOS | STREAMS)[name]))
    whole, (clean, none) = file.read_bytes(), read(file)
    assert (len(clean), none) == (COUNT, [])
    starts = [packet.pos for packet in packets_of(file)]

    @seeded
    @given(places, lengths)
    def check(place, length):
        frames, damage = read_spoilt(file, whole, place, length) or (clean, [])
        stamps = [frame.stamp_ns for frame in frames]
        assert stamps == sorted(set(stamps))
        if name in STREAMS:  # These have no index and no announced length, so a shorter one may look whole.
            return
        assert len(frames) == COUNT or damage
        start = int(place * len(whole))
        if start > starts[1] and (length or 16) >= 16:  # A byte in a header can change any time without a trace.
            found = {(frame.number, frame.image.tobytes()) for frame in frames}
            sound = {(frame.number, frame.image.tobytes()) for frame in clean} & found
            assert len(sound) >= sum(position < start for position in starts[1:]) - 1
            assert {pixels for _, pixels in sound} == {p for _, p in found} & {f.image.tobytes() for f in clean}

    check()


@pytest.mark.parametrize(("storage", "compression"), BAGS)
def test_a_bag(storage, compression):
    file = storage_file(
        write_bag("drive.bag" if storage == "ROS1" else "drive", storage, compression, pictures=pictures())
    )
    whole, (clean, none) = file.read_bytes(), read(file)
    assert (len(clean), none) == (COUNT, [])

    @seeded
    @given(places, lengths)
    def check(place, length):
        frames, damage = read_spoilt(file, whole, place, length) or (clean, [])
        assert len(frames) == COUNT or damage
        if compression is None:
            own = {frame.image.tobytes(): frame for frame in clean}
            sound = [(frame, own[frame.image.tobytes()]) for frame in frames if frame.image.tobytes() in own]
            on_time = [frame for frame, original in sound if frame.stamp_ns == START_NS + original.number * PERIOD_NS]
            assert len(on_time) >= (COUNT - 4 if length else int((place - 0.3) * COUNT))

    check()
