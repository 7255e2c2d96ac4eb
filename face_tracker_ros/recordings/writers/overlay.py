"""Writes annotated frames as a video, or as one image."""

import errno
from fractions import Fraction
from typing import BinaryIO

import av
import cv2
import numpy as np
from av.container import OutputContainer

from face_tracker_ros.drawing import draw_faces
from face_tracker_ros.recordings.reading import DecodedFrame
from face_tracker_ros.tracking.findings import Findings

VIDEOS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi"}
PICTURES = (".png", ".jpg", ".jpeg")

_TICKS_PER_S = 60_000
"""Within MPEG-4's limit, and a multiple of the usual rates."""
_MAX_SIDE_PX = 8190
_LONGEST_PAUSE_S = 120
_PLAYABLE_AT_ANY_LENGTH = {"flush_packets": "1", "movflags": "empty_moov+frag_every_frame", "cluster_time_limit": "1"}


class Picture:
    def __init__(self, file: BinaryIO, ending: str) -> None:
        self._file, self._ending = file, ending
        self._drawn: np.ndarray | None = None

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        if frame.colour is not None:
            self._drawn = draw_faces(frame.colour, found.faces if found else (), frame.camera)

    def close(self) -> None:
        if self._drawn is not None:
            self._file.write(cv2.imencode(self._ending, self._drawn)[1].tobytes())


class Video:
    """The frames keep their times. The first sets the size; any other is scaled to fit, between black bars."""

    def __init__(self, file: BinaryIO, ending: str, fps: float) -> None:
        self._file, self._ending, self._fps = file, ending, Fraction(fps).limit_denominator(1001)
        # An AVI file has one slot for each tick, which is either filled or empty.
        self._tick_s = 1 / (self._fps if ending == ".avi" else Fraction(_TICKS_PER_S))
        self._container: OutputContainer | None = None
        self._stamp_ns: int | None = None
        self._time_s = 0.0
        self._pts = -1

    def write(self, frame: DecodedFrame, found: Findings | None) -> None:
        if frame.colour is not None:
            self.add(draw_faces(frame.colour, found.faces if found else (), frame.camera), frame.stamp_ns)

    def add(self, image: np.ndarray, stamp_ns: int) -> None:
        """A BGR image. Where the stamps stand still, go back or leap ahead, one usual period passes."""
        if self._stamp_ns is not None:
            step_s = (stamp_ns - self._stamp_ns) / 1e9
            self._time_s += step_s if 0 < step_s <= _LONGEST_PAUSE_S else 1 / self._fps
        self._stamp_ns = stamp_ns
        self._pts = max(round(self._time_s / self._tick_s), self._pts + 1)
        self._container = self._container or self._open(image.shape[1], image.shape[0])
        (stream,) = self._container.streams.video
        encoder = stream.codec_context
        if image.shape[:2] != (encoder.height, encoder.width):
            image = _fitted(image, encoder.width, encoder.height)
        planes: np.ndarray = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        picture = av.VideoFrame.from_ndarray(planes, "yuv420p")
        picture.pts, picture.time_base = self._pts, self._tick_s
        try:
            for packet in stream.encode(picture):
                packet.duration = max(round(1 / self._fps / self._tick_s), 1)
                self._container.mux(packet)
        except av.FFmpegError as error:
            raise OSError(errno.EIO, error.strerror) from error

    def close(self) -> None:
        """Neither encoder holds frames back."""
        try:
            if self._container:
                self._container.close()
        except av.FFmpegError as error:
            raise OSError(errno.EIO, error.strerror) from error

    def _open(self, width: int, height: int) -> OutputContainer:
        options = {} if self._file.seekable() else _PLAYABLE_AT_ANY_LENGTH
        container = av.open(self._file, "w", VIDEOS[self._ending], container_options=options)
        codec, pixel_format = ("mjpeg", "yuvj420p") if self._ending == ".avi" else ("mpeg4", "yuv420p")
        stream = container.add_stream(codec, self._fps, {"qmin": "3", "qmax": "3", "threads": "1"})
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height = (min(side + side % 2, _MAX_SIDE_PX) for side in (width, height))  # Even only.
        encoder.pix_fmt = pixel_format
        stream.time_base = encoder.time_base = self._tick_s
        return container


def _fitted(image: np.ndarray, width: int, height: int) -> np.ndarray:
    scale = min(width / image.shape[1], height / image.shape[0])
    columns, rows = (max(1, round(side * scale)) for side in image.shape[1::-1])
    left, top = (width - columns) // 2, (height - rows) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[top : top + rows, left : left + columns] = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA)
    return canvas
