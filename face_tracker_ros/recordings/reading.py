"""A source's frames as the tracker takes them: numbered, decoded, and each with its camera."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from face_tracker_ros import Camera, Config, InputError
from face_tracker_ros.calibration import Calibration
from face_tracker_ros.errors import log
from face_tracker_ros.gain import Gain
from face_tracker_ros.recordings.damage import DamageLog
from face_tracker_ros.recordings.options import Options
from face_tracker_ros.recordings.source import Gap, RecordedFrame, Source


class DecodedFrame(NamedTuple):
    """A frame that cannot be read has neither image nor camera."""

    number: int
    file: str
    stamp_ns: int
    image: np.ndarray | None = None
    camera: Camera | None = None
    colour: np.ndarray | None = None
    """The image in BGR, if that was asked for."""
    frame_id: str = ""
    received_ns: int | None = None


class Reading:
    """Damage costs only the frames that it hit. A source with no readable frame is an error."""

    def __init__(self, source: Source, options: Options, config: Config, colour: bool = False) -> None:
        self._source, self._options, self._config, self._colour = source, options, config, colour
        self._calibration = Calibration(options.camera)
        self._gains = Gain(), Gain()
        self._last_file: str | None = None
        self._warn_once = cache(log.warning)
        self.damage = DamageLog()

    def __iter__(self) -> Iterator[DecodedFrame]:
        number, file, stamp_ns = 0, self._source.name, None
        for frame in self._source.frames:
            if isinstance(frame, Gap):
                self.damage.damaged(file, stamp_ns, frame.cause)
                number += frame.frames
                continue
            file, stamp_ns = frame.file, frame.stamp_ns
            yield self._decoded(number, frame)
            number += 1
        if self._last_file is None:
            first = next(iter(self.damage.stretches), None)
            name, cause = (first.file, first.causes[0]) if first else (self._source.name, "It gave no frame")
            raise InputError(f"Cannot read {name}: {cause}")
        self.damage.ended(None)

    def _decoded(self, number: int, frame: RecordedFrame) -> DecodedFrame:
        unread = DecodedFrame(number, frame.file, frame.stamp_ns)
        if self._options.stills:
            self._gains = Gain(), Gain()
        try:
            image = frame.decode(False, self._gains[0])
            colour = frame.decode(True, self._gains[1]) if self._colour else None
        except InputError as error:
            self.damage.damaged(frame.file, frame.stamp_ns, str(error))
            return unread
        if frame.fault:
            self.damage.damaged(frame.file, frame.stamp_ns, frame.fault)
        else:
            self.damage.ended(frame.stamp_ns)
        return DecodedFrame(*unread[:3], image, self._camera(frame, image), colour, frame.frame_id, frame.received_ns)

    def _camera(self, frame: RecordedFrame, image: np.ndarray) -> Camera:
        """A calibration file that does not fit a file's first frame is the wrong one. Later the shape may change."""
        size, topic = (image.shape[1], image.shape[0]), self._source.topic
        camera = self._calibration.camera(size, self._config, frame.info, frame.frame_id, topic, frame.pixel_aspect)
        if camera.assumed and self._options.camera and frame.file != self._last_file:
            raise InputError(f"{frame.file}: {self._calibration.problem}")
        if camera.assumed and (self._options.camera or topic):
            self._warn_once(f"{frame.file}: {self._calibration.problem}. {self._calibration.assumption}")
        self._last_file = frame.file
        return camera
