"""Every encoding gives the same picture back, and any other message a named error."""

import resource
import struct
import subprocess
import sys
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from image_samples import ENCODINGS, encode

from face_tracker_ros import images
from face_tracker_ros.errors import InputError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=400)

_Y, _X = np.mgrid[:48, :64]
PICTURE = np.dstack([20 + _X, 230 - 2 * _Y - _X, 90 + 2 * _X]).astype(np.uint8)
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)


def raw(encoding, **options):
    return SimpleNamespace(**encode(PICTURE, encoding, **options))


def compressed(pixels, suffix, name):
    return SimpleNamespace(format=name, data=cv2.imencode(suffix, pixels)[1].tobytes())


def difference(found, expected):
    assert found.dtype == np.uint8 and found.shape == expected.shape and found.flags.c_contiguous
    return np.abs(found.astype(int) - expected)[2:-2, 2:-2].max()


@pytest.mark.parametrize("padding", [0, 6])
@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_picture(encoding, big_endian, padding):
    message = raw(encoding, big_endian=big_endian, padding=padding)
    mono = encoding in ("mono8", "mono16", "8UC1", "16UC1")
    yuv = encoding[:2] in ("yu", "uy", "nv")
    assert difference(images.decode(message, colour=True), np.dstack([GREY] * 3) if mono else PICTURE) <= 4
    plain = images.decode(message)
    grey = plain if plain.ndim == 2 else cv2.cvtColor(plain, cv2.COLOR_BGR2GRAY)
    assert difference(grey, 16 + GREY.astype(float) * 219 / 255 if yuv else GREY) <= 2


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("encoding", ["mono16", "16UC1", "rgba16", "bayer_grbg16"])
def test_bits_in_the_low_end_fill_the_range(encoding, bits):
    assert difference(images.decode(raw(encoding, bits=bits)), GREY) <= 2


def test_odd_padding_of_16_bit_rows():
    assert difference(images.decode(raw("mono16", padding=3)), GREY) == 0


@pytest.mark.parametrize(("encoding", "step"), [("nv12", 96), ("nv21", 96), ("nv24", 192)])
def test_a_step_that_counts_the_chroma(encoding, step):
    message = raw(encoding)
    message.step = step
    assert difference(images.decode(message, colour=True), PICTURE) <= 4


def test_the_common_encodings_are_not_copied():
    for encoding in ("mono8", "bgr8"):
        message = raw(encoding)
        assert np.shares_memory(images.decode(message), np.frombuffer(message.data, np.uint8))


@pytest.mark.parametrize(
    ("pixels", "suffix", "name"),
    [
        (PICTURE, ".jpg", "jpeg"),
        (PICTURE, ".jpg", ""),
        (PICTURE, ".jpg", "rgb8; jpeg compressed bgr8"),
        (PICTURE[..., ::-1], ".png", "bgr8; png compressed rgb8"),
        (PICTURE.astype(np.uint16) * 16, ".png", "bgr16; png compressed bgr16"),
        (PICTURE, ".tiff", "bgr8; tiff compressed bgr8"),
        (
            images.decode(SimpleNamespace(**encode(PICTURE, "bayer_rggb8") | {"encoding": "mono8"})),
            ".png",
            "bayer_rggb8; png compressed ",
        ),
    ],
)
def test_compressed_images(pixels, suffix, name):
    message = compressed(pixels, suffix, name)
    assert difference(images.decode(message, colour=True), PICTURE) <= 5
    assert images.decode(message).shape == GREY.shape


def test_a_bayer_camera_whose_compressed_images_are_grey_already():
    fine = np.where((_X + _Y) % 2, GREY, GREY // 2)
    assert difference(images.decode(compressed(fine, ".png", "bayer_rggb8; jpeg compressed mono8")), fine) == 0


@pytest.mark.parametrize("encoding", ["yuv422", "rgb8", "mjpeg"])
def test_a_jpeg_file_under_a_pixel_encoding(encoding):
    message = raw("yuv422")
    message.encoding, message.data = encoding, compressed(PICTURE, ".jpg", "").data.ljust(len(message.data), b"\0")
    assert difference(images.decode(message), GREY) <= 3
    assert difference(images.decode(message, colour=True), PICTURE) <= 5


def test_pixels_that_begin_like_a_jpeg_file_are_pixels():
    message = raw("mono8")
    message.data = b"\xff\xd8\xff" + bytes(message.data)[3:]
    assert difference(images.decode(message), GREY) == 0


def test_exif_turns_a_file_but_not_a_message():
    tiff = b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    jpeg = compressed(PICTURE, ".jpg", "").data
    data = jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff + jpeg[2:]
    assert difference(images.decode_bytes(data), np.rot90(GREY, -1)) <= 3
    assert difference(images.decode(SimpleNamespace(format="jpeg", data=data)), GREY) <= 3


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"encoding": "32FC1"}, "'32FC1' is a depth image"),
        ({"encoding": "h264"}, "'h264' is not supported"),
        ({"data": b""}, "cut short: 0 bytes"),
        ({"step": 64}, "step of 64 bytes, but one row needs 192"),
        ({"width": 0}, "0x48"),
        ({"height": 8193}, "from 1 to 8192"),
        ({"encoding": "yuyv", "width": 63}, "even width"),
        ({"encoding": "nv12", "height": 47}, "even sides"),
    ],
)
def test_refusals_name_the_cause(change, words):
    with pytest.raises(InputError, match=words):
        images.decode(SimpleNamespace(**encode(PICTURE, "bgr8") | change))


def test_depth_is_refused_by_name():
    with pytest.raises(InputError, match="compressedDepth png' is a depth image"):
        images.decode(compressed(GREY, ".png", "16UC1; compressedDepth png"))
    for topic in ("/camera/depth/image_rect_raw", "/camera/aligned_depth_to_color/image_raw"):
        with pytest.raises(InputError, match="'16UC1' is a depth image"):
            images.decode(raw("16UC1"), topic=topic)
    for topic in ("/oak/stereo/image_raw", "/stereo/depth", "/kinect2/sd/image_depth_rect"):
        with pytest.raises(InputError, match="is a depth image"):
            images.decode(raw("16UC1"), topic=topic)
    with pytest.raises(InputError, match="is a depth image"):
        images.decode(raw("mono16"), topic="/zed/depth/depth_registered")
    for topic in ("/depth_camera/ir/image_raw", "/stereo/left/image_raw", "/depth/ir/image_raw"):
        assert difference(images.decode(raw("16UC1"), topic=topic), GREY) == 0


def test_the_largest_side_is_accepted():
    message = SimpleNamespace(**encode(np.full((2, 8192, 3), 7, np.uint8), "mono8"))
    assert images.decode(message).shape == (2, 8192)


def claiming(suffix, side):
    data = bytearray(compressed(PICTURE, suffix, "").data)
    if suffix == ".png":
        struct.pack_into(">II", data, 16, side, side)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif suffix == ".jpg":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    else:
        struct.pack_into("<ii", data, 18, side, side)
    return bytes(data)


def test_a_claim_past_the_limit_is_refused_under_a_memory_cap(tmp_path):
    for suffix in (".png", ".jpg", ".bmp"):
        for side in (8193, 12000, 32000):
            (tmp_path / f"{side}{suffix}").write_bytes(claiming(suffix, side))
    script = f"""
import pathlib, resource, sys
import PIL.Image
from face_tracker_ros import images
PIL.Image.init()
mapped = int(open("/proc/self/statm").read().split()[0]) * {resource.getpagesize()}
resource.setrlimit(resource.RLIMIT_AS, (mapped + 50_000_000,) * 2)
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        images.decode_bytes(path.read_bytes(), colour=True)
    except images.InputError as error:
        print(error)
"""
    result = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert ["8192" in line for line in result.stdout.splitlines()] == [True] * 9
    assert not result.stderr


def check_result_or_named_error(message, colour):
    try:
        pixels = images.decode(message, colour)
    except InputError as error:
        assert 20 < len(str(error)) < 200
        return None
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous
    assert pixels.shape[2:] == (3,) or (pixels.ndim == 2 and not colour)
    return pixels


sides = st.integers(0, 12) | st.sampled_from([8192, 8193, 2**32 - 1])


@seeded
@given(
    st.sampled_from(ENCODINGS) | st.text(max_size=8),
    sides,
    sides,
    st.integers(0, 110) | st.just(2**32 - 1),
    st.just(4000) | st.integers(0, 500),
    st.integers(0, 255),
    st.booleans(),
)
def test_any_raw_message_gives_a_result_or_a_named_error(encoding, width, height, step, size, big_endian, colour):
    data = np.random.default_rng(size).bytes(size)
    message = SimpleNamespace(
        encoding=encoding, width=width, height=height, step=step, data=data, is_bigendian=big_endian
    )
    pixels = check_result_or_named_error(message, colour)
    assert pixels is None or pixels.shape[:2] == (height, width)


@seeded
@given(
    st.sampled_from([".jpg", ".png", ".tiff", ".bmp", ".webp", ".ppm"]),
    st.sampled_from(["jpeg", "bayer_rggb8; png", "bayer_x", "rgb8; png compressed rgb8"]) | st.text(max_size=8),
    st.lists(st.tuples(st.integers(-200, 200), st.integers(0, 255)), max_size=4),
    st.none() | st.integers(0, 700),
    st.booleans(),
)
def test_any_compressed_message_gives_a_result_or_a_named_error(suffix, name, damage, length, colour):
    data = bytearray(compressed(PICTURE, suffix, name).data)
    for position, value in damage:
        data[position % len(data)] = value
    check_result_or_named_error(SimpleNamespace(format=name, data=bytes(data[:length])), colour)
