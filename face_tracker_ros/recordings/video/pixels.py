"""From FFmpeg's frames to the upright images, with square pixels, that a player would show."""

from typing import NamedTuple, cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from face_tracker_ros.config import MAX_SIDE_PX
from face_tracker_ros.errors import InputError
from face_tracker_ros.gain import Gain
from face_tracker_ros.images import check_size

_LUMA_FIRST = ("yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p", "nv12", "nv21")


class Orientation(NamedTuple):
    """What a display matrix asks for, in this order."""

    transposed: bool = False
    step_x: int = 1
    step_y: int = 1

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
        transposed = abs(b) > abs(a)
        return cls(transposed, *(-1 if factor < 0 else 1 for factor in ((c, b) if transposed else (a, d))))


class Converter:
    """For the frames of one stream."""

    def __init__(self, orientation: Orientation) -> None:
        self.orientation = orientation
        self._reformatters = {colour: VideoReformatter() for colour in (False, True)}

    def image(self, frame: av.VideoFrame, pixel_aspect: float, colour: bool, gain: Gain) -> np.ndarray:
        """uint8, in BGR if `colour` and else grey."""
        size = round(frame.width * pixel_aspect), frame.height
        check_size(*size)
        image = gain.to_8_bits(self._samples(frame, colour))
        if size[0] != frame.width:
            image = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR if pixel_aspect > 1 else cv2.INTER_AREA)
        transposed, step_x, step_y = self.orientation
        if transposed:
            image = cv2.transpose(image)
        if step_x < 0 or step_y < 0:
            image = cv2.flip(image, -1 if step_x == step_y else int(step_x < 0))
        return image

    def _samples(self, frame: av.VideoFrame, colour: bool) -> np.ndarray:
        layout = frame.format
        if not colour and layout.name in _LUMA_FIRST:
            # As it is, with no copy. The tracker does not mind that black may be at 16.
            plane = frame.planes[0]
            return np.ndarray((frame.height, frame.width), np.uint8, cast(bytes, plane), strides=(plane.line_size, 1))
        deep = layout.components[0].bits == 16 and not layout.name.startswith("yuv")
        wanted = (("gray", "bgr24"), ("gray16le", "rgb48le"))[deep][colour]
        try:
            samples = self._reformatters[colour].reformat(frame, format=wanted, threads=1).to_ndarray()
        except av.FFmpegError as error:
            raise InputError(f"The pixel format {layout.name} cannot be converted: {error.strerror}") from error
        return cv2.cvtColor(samples, cv2.COLOR_RGB2BGR) if deep and colour else samples


def prepare(decoder: av.VideoCodecContext) -> None:
    """One thread costs the least CPU, and patches up a damaged frame in the same way on every run."""
    decoder.thread_count = 1
    decoder.options["max_pixels"] = str(MAX_SIDE_PX**2)
    if decoder.codec.intra_only:  # These hand on a broken frame unmarked, and no other frame depends on it.
        decoder.options["err_detect"] = "explode"
