"""How the camera has turned since the last frame, from the shift of the whole picture."""

import cv2
import numpy as np

from face_tracker_ros.tracking.frame import Frame
from face_tracker_ros.tracking.geometry._resample import thumbnail
from face_tracker_ros.tracking.tracks.motion import Place

WIDTH_PX, HEIGHT_PX = 64, 48
MOVING_SHARE = 0.25
"""Unless this much of the picture has changed, the camera has stood still."""
LEAST_RESPONSE = 0.3
ERROR_SHARE = 0.3
"""A shift is only roughly a turn, and may be that of somebody who fills the picture."""

STILL = Place(0.0, 0.0, 0.0)
_WINDOW = cv2.createHanningWindow((WIDTH_PX, HEIGHT_PX), cv2.CV_32F)


class CameraMotion:
    def __init__(self) -> None:
        self.thumbnail: np.ndarray | None = None

    def forget(self) -> None:
        self.thumbnail = None

    def measure(self, frame: Frame) -> Place:
        """What has been added to the bearing of everything in view."""
        last = None if frame.jumped else self.thumbnail
        self.thumbnail, changed = thumbnail(frame.image, HEIGHT_PX, WIDTH_PX, last)
        if last is None or changed < MOVING_SHARE:
            return STILL
        (right, down), response = cv2.phaseCorrelate(
            last.astype(np.float32), self.thumbnail.astype(np.float32), _WINDOW
        )
        if not response > LEAST_RESPONSE:
            return STILL
        camera = frame.camera
        azimuth, elevation = right * camera.width / WIDTH_PX / camera.fx, down * camera.height / HEIGHT_PX / camera.fy
        return Place(azimuth, elevation, 0.0, ERROR_SHARE**2 * (azimuth**2 + elevation**2))
