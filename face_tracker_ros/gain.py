"""From 16-bit samples to 8 bits. They often hold only 10, 12 or 14, and nothing but their values says so."""

from collections import deque

import cv2
import numpy as np

_WHITES = (1023, 4095, 16383, 65535)
_SATURATED = 65535 - 63
"""The largest sample of 10 bits, shifted to the high end."""
_THUMBNAIL_PX = 100
_FRAMES = 15


class Gain:
    """The scale of one stream of images. It has hysteresis, so that a glint or a pulsed lamp cannot make it flicker.

    The level that counts as white rises once a third of the last frames need that, and falls once none needs it.
    """

    def __init__(self) -> None:
        self._needed: deque[int] = deque(maxlen=_FRAMES)
        self._white = 0

    def to_8_bits(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.dtype == np.uint8:
            return pixels
        self._needed.append(_white_for(pixels))
        needed = sorted(self._needed)
        self._white = min(max(self._white, needed[2 * len(needed) // 3]), needed[-1])
        return cv2.convertScaleAbs(pixels, alpha=255 / self._white)


def _white_for(pixels: np.ndarray) -> int:
    """The least white that holds the brightest area. A median filter takes out hot pixels and glints, but no face."""
    stride = max(max(pixels.shape[:2]) // _THUMBNAIL_PX, 1)
    thumbnail = pixels[stride // 2 :: stride, stride // 2 :: stride] if min(pixels.shape[:2]) > stride else pixels
    smooth = cv2.medianBlur(np.pad(thumbnail, [(2, 2), (2, 2), (0, 0)][: pixels.ndim], "reflect"), 5)[2:-2, 2:-2]
    peak = smooth.max(initial=0, where=smooth < _SATURATED)
    return next(white for white in _WHITES if peak <= white)
