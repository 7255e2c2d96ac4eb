"""A few frames of the artificial driver, saved in the forms that the command reads."""

import csv
import sys
from contextlib import suppress
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from click.testing import CliRunner

from face_tracker_ros.camera import Camera
from face_tracker_ros.cli.main import commands
from face_tracker_ros.synthetic.driver import drive

COMMAND = [sys.executable, "-m", "face_tracker_ros.cli", "track"]
CAMERA = Camera(640, 480, 650.0, 650.0, 319.5, 239.5)
GLANCES = ("--set", "min_away_s=0.2")
"""With this, the look to the left in `short_drive` is an event."""


@cache
def samples():
    return list(drive(0, 8, CAMERA))


def images(repeats=1):
    return [sample.image for sample in samples()] * repeats


def run(*arguments, status=0):
    """What the command prints. Its errors are raised."""
    result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def without(*modules):
    """The command, in a Python that cannot import these."""
    code = f"import sys; sys.modules.update(dict.fromkeys({modules})); import face_tracker_ros.cli.__main__"
    return [sys.executable, "-c", code]


def read(path="out.csv"):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def track(*arguments, status=0):
    return track_and_listen(*arguments, status=status)[0]


def track_and_listen(*arguments, status=0):
    """The rows, and the warnings."""
    printed = run("track", *arguments, "--out", "out.csv", status=status)
    return read(), [line for line in printed.splitlines() if line.startswith("Warning")]


def column(rows, name):
    return [row[name] for row in rows]


def numbers(rows, *columns):
    return np.array([[float(row[column]) for column in columns] for row in rows])


def write_images(names, pictures=None):
    Path("images").mkdir()
    for name, image in zip(names, pictures or images(), strict=False):
        Path("images", name).write_bytes(cv2.imencode(Path(name).suffix.lower(), image)[1].tobytes())
    return "images"


def add_video(container, pictures, codec="libx264", pixels="yuv420p", options=None, ticks=None, aspect=None):
    """The packets of a new stream. `ticks` are the frames' times, in thirtieths of a second."""
    stream = container.add_stream(codec, 30, {"threads": "1", "g": "8", "bf": "0", "qmax": "12"} | (options or {}))
    encoder = stream.codec_context
    (encoder.height, encoder.width), encoder.pix_fmt = pictures[0].shape[:2], pixels
    if aspect:
        encoder.sample_aspect_ratio = aspect
    for tick, picture in zip(ticks or range(len(pictures)), pictures, strict=True):
        frame = av.VideoFrame.from_ndarray(picture, "gray16le" if picture.dtype == np.uint16 else "bgr24")
        frame.pts, frame.time_base = tick, Fraction(1, 30)
        yield from stream.encode(frame)
    yield from stream.encode()


def write_video(path, pictures=None, layout=None, **encoding):
    index_first = {"movflags": "+faststart"} if str(path).endswith(".mp4") else {}
    with av.open(f"file:{path}", "w", layout, container_options=index_first) as container:
        container.mux(list(add_video(container, pictures or images(), **encoding)))
    return path


def packets_of(path):
    with av.open(f"file:{path}") as container:
        return [packet for packet in container.demux(video=0) if packet.size]


def times_of(path):
    """Of the frames that play."""
    times = []
    with av.open(f"file:{path}") as container, suppress(av.InvalidDataError):
        for frame in container.decode(video=0):
            times.append(frame.time)
    return times


def spoil(path, start, end=None):
    """Zero these bytes, or with no end cut the file off."""
    data = Path(path).read_bytes()
    Path(path).write_bytes(data[:start] + (b"" if end is None else bytes(len(data[start:end])) + data[end:]))


def camera_matrix(focal_px):
    return [focal_px, 0, CAMERA.cx, 0, focal_px, CAMERA.cy, 0, 0, 1]


def write_calibration(focal_px=CAMERA.fx):
    text = f"image_width: 640\nimage_height: 480\ncamera_matrix:\n  data: {camera_matrix(focal_px)}\n"
    Path("camera.yaml").write_text(text)
    return "camera.yaml"
