"""`face-tracker track` on videos as recorders and editors write them."""

import os
import struct
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from command_samples import (
    add_video,
    column,
    images,
    numbers,
    packets_of,
    samples,
    spoil,
    times_of,
    track,
    track_and_listen,
    write_calibration,
    write_video,
)

from face_tracker_ros import InputError

pytestmark = pytest.mark.usefixtures("in_scratch")

B_FRAMES = {"bf": "2", "b_strategy": "0"}


def assert_on_time(rows, frames):
    assert [int(number) for number in column(rows, "frame")] == list(frames)
    np.testing.assert_allclose(numbers(rows, "stamp").ravel(), np.array(frames) / 30, atol=1e-3)


def assert_on_the_face(rows):
    noses = [sample.landmarks[30] for sample in samples()[: len(rows)]]
    assert np.linalg.norm(numbers(rows, "x30", "y30") - noses, axis=1).max() < 7


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("drive.mp4", {"options": B_FRAMES}),
        ("drive.mkv", {"pixels": "yuv420p10le"}),
        ("drive.ts", {"options": B_FRAMES}),
        ("drive.avi", {"options": B_FRAMES}),
        ("drive.avi", {}),
        ("drive.mov", {"aspect": Fraction(1281, 1280)}),
        ("drive.avi", {"codec": "mjpeg", "pixels": "yuvj422p"}),
        ("drive.nut", {"codec": "rawvideo", "pixels": "yuyv422"}),
        ("drive.h264", {"options": B_FRAMES}),
        (os.fsdecode(b"rtsp:#1 %d \xe9.mp4"), {}),
    ],
)
def test_a_whole_video_gives_every_frame_and_no_warning(name, encoding):
    rows, warnings = track_and_listen(write_video(name, **encoding))
    assert_on_time(rows, range(8))
    assert_on_the_face(rows)
    assert not warnings


@pytest.mark.parametrize(("name", "codec"), [("drive.mp4", "libx264"), ("drive.avi", "mpeg4")])
def test_a_bad_sector_costs_one_frame(name, codec):
    packet = packets_of(write_video(name, images(2), codec=codec))[7]
    spoil(name, packet.pos, packet.pos + packet.size)
    rows, (warning,) = track_and_listen(name, status=3)
    assert_on_time(rows, range(16))
    assert column(rows, "state") == ["tracking"] * 7 + ["unreadable"] + ["tracking"] * 8
    assert f"{name} is damaged from 0.233 s to 0.267 s" in warning


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_zeros_within_a_frame_are_reported_though_it_decodes(codec):
    start = packets_of(write_video("drive.mp4", codec=codec, options={"x265-params": "log-level=none"}))[0].pos + 6000
    spoil("drive.mp4", start, start + 512)
    assert "drive.mp4 is damaged from 0.000 s" in track_and_listen("drive.mp4", status=3)[1][0]


def test_a_lost_first_key_frame_is_damage():
    packet = packets_of(write_video("drive.mp4", images(2)))[0]
    spoil("drive.mp4", packet.pos, packet.pos + packet.size)
    rows = track("drive.mp4", status=3)
    assert_on_time(rows, range(16))
    assert column(rows, "state") == ["unreadable"] * 8 + ["tracking"] * 8


def test_a_fragmented_file_whose_rest_cannot_be_reached():
    with av.open("drive.mp4", "w", container_options={"movflags": "empty_moov+frag_keyframe"}) as container:
        container.mux(list(add_video(container, images(2))))
    assert len(track("drive.mp4")) == 16
    start = Path("drive.mp4").read_bytes().rindex(b"moof") - 4
    spoil("drive.mp4", start, start + 512)
    assert len(track("drive.mp4", status=3)) == 8


@pytest.mark.parametrize("name", ["drive.mkv", "drive.ts"])
def test_frames_after_a_hole_keep_their_numbers_and_stamps(name):
    packets = packets_of(write_video(name, images(4)))
    spoil(name, packets[9].pos, packets[15].pos)
    rows, (warning,) = track_and_listen(name, status=3)
    assert_on_time(rows[-16:], range(16, 32))
    assert name in warning and "frames are missing" in warning


@pytest.mark.parametrize("name", ["drive.mp4", "drive.mkv", "drive.avi"])
@pytest.mark.parametrize("into_frame", [0, 40])
def test_a_video_that_is_cut_off_gives_the_frames_before_the_cut(name, into_frame):
    spoil(name, packets_of(write_video(name, images(2)))[8].pos + into_frame)
    rows, (warning,) = track_and_listen(name, status=3)
    assert_on_time(rows, range(8))
    assert "to its end" in warning and "cut off" in warning


def test_a_transport_stream_that_is_cut_off_between_frames():
    spoil("drive.ts", packets_of(write_video("drive.ts", images(2)))[8].pos + 2)
    assert_on_time(track("drive.ts", status=3), range(8))


def test_a_trimmed_video_is_whole():
    rows, warnings = track_and_listen(write_video("drive.mp4", ticks=range(-3, 5)))
    assert_on_time(rows, range(5))
    assert not warnings


def test_sound_that_outlasts_the_pictures_and_a_cover_are_no_damage():
    with av.open("drive.mkv", "w") as container:
        sound = container.add_stream("pcm_s16le", 8000, layout="mono")
        container.add_attachment("cover.png", "image/png", cv2.imencode(".png", images()[0])[1].tobytes())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        container.mux([*add_video(container, images()), *sound.encode(silence)])
    rows, warnings = track_and_listen("drive.mkv")
    assert (len(rows), warnings) == (8, [])


def test_a_stream_that_begins_between_key_frames_is_no_damage():
    start = packets_of(write_video("drive.ts", images(2)))[3].pos
    data = Path("drive.ts").read_bytes()
    Path("drive.ts").write_bytes(data[: 3 * 188] + data[start:])
    rows, (warning,) = track_and_listen("drive.ts")
    assert column(rows, "state") == ["tracking"] * 8 and "first 5 frames" in warning


def test_wide_pixels_are_made_square_and_take_a_calibration_of_either_shape():
    write_video("wide.mp4", [cv2.resize(image, (320, 480)) for image in images()], aspect=Fraction(2))
    rows = track("wide.mp4", "--camera", write_calibration())
    assert_on_the_face(rows)
    Path("stored.yaml").write_text("width: 320\nheight: 480\nK: [325, 0, 159.5, 0, 650, 239.5, 0, 0, 1]")
    assert track("wide.mp4", "--camera", "stored.yaml") == rows


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((0, 1, -1, 0), lambda image: np.rot90(image)),
        ((0, -1, 1, 0), lambda image: np.rot90(image, -1)),
        ((-1, 0, 0, -1), lambda image: np.rot90(image, 2)),
        ((-1, 0, 0, 1), lambda image: image[:, ::-1]),
    ],
    ids=["right", "left", "upside down", "mirrored"],
)
def test_a_phones_video_is_turned_as_a_player_shows_it(matrix, stored):
    def packed(a, b, c, d):
        return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)

    shifted = [np.ascontiguousarray(stored(image[:, 80:])) for image in images()[:2]]
    movie, _, rest = Path(write_video("phone.mp4", shifted)).read_bytes().partition(b"tkhd")
    Path("phone.mp4").write_bytes(movie + b"tkhd" + rest.replace(packed(1, 0, 0, 1), packed(*matrix), 1))
    nose = numbers(track("phone.mp4"), "x30", "y30")[0]
    assert np.linalg.norm(nose + np.array([80, 0]) - samples()[0].landmarks[30]) < 7


def test_each_frame_keeps_its_own_size():
    write_video("second.ts", [np.ascontiguousarray(image[:, 160:480]) for image in images()], ticks=range(8, 16))
    Path("both.ts").write_bytes(Path(write_video("first.ts")).read_bytes() + Path("second.ts").read_bytes())
    rows, (warning,) = track_and_listen("both.ts", "--camera", write_calibration(), "--overlay", "overlay.mp4")
    assert float(rows[7]["x30"]) - float(rows[15]["x30"]) == pytest.approx(160, abs=4)
    assert "another shape, 320x480" in warning and len(times_of("overlay.mp4")) == 16


def test_a_dashcams_streams_are_listed_and_one_is_chosen():
    with av.open("dashcam.mp4", "w") as container:
        container.mux([*add_video(container, [np.zeros((90, 160, 3), np.uint8)] * 8), *add_video(container, images())])
    for choice in ([], ["--stream", "2"]):
        with pytest.raises(InputError, match="--stream:\n  0: 160x90 h264\n  1: 640x480 h264"):
            track("dashcam.mp4", *choice)
    assert_on_the_face(track("dashcam.mp4", "--stream", "1"))


def test_fps_holds_where_a_file_has_no_times_and_only_there():
    write_video("drive.mjpeg", codec="mjpeg", pixels="yuvj420p")
    rows, warnings = track_and_listen("drive.mjpeg", "--fps", "10")
    assert (rows[-1]["stamp"], warnings) == ("0.700000000", [])
    assert "30 frames a second are assumed" in track_and_listen("drive.mjpeg")[1][0]
    rows, (warning,) = track_and_listen(write_video("drive.mp4"), "--fps", "10")
    assert rows[-1]["stamp"] == "0.233333333" and "--fps is not used" in warning


@pytest.mark.parametrize("ending", [".mp4", ".mov", ".mkv", ".avi"])
def test_an_uneven_rate_is_no_damage_and_the_overlay_keeps_it(ending):
    ticks = [0, 1, 2, 3, 4, 10, 16, 70]
    rows = track(write_video("drive.mkv", ticks=ticks), "--overlay", f"overlay{ending}")
    assert column(rows, "frame") == list("01234567")
    for times in (numbers(rows, "stamp").ravel(), times_of(f"overlay{ending}")):
        np.testing.assert_allclose(times, np.array(ticks) / 30, atol=1e-3)


def test_ten_bits_in_sixteen_with_a_hot_pixel():
    deep = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.uint16) * 4 for image in images()]
    for image in deep:
        image[7, 9] = 65535
    assert_on_the_face(track(write_video("deep.mkv", deep, codec="ffv1", pixels="gray16le"), "--overlay", "seen.mp4"))
    assert cv2.VideoCapture("seen.mp4").read()[1].mean() == pytest.approx(deep[0].mean() / 4, rel=0.15)
