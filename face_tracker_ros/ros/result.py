"""What one image came to, as the publishers need it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from builtin_interfaces.msg import Time
from std_msgs.msg import Header

from face_tracker_ros.camera import Camera
from face_tracker_ros.messages import cdr
from face_tracker_ros.tracking.face import Face
from face_tracker_ros.tracking.findings import Findings


@dataclass
class Result:
    plain_header: cdr.Header
    decode_colour: Callable[[], np.ndarray]
    camera: Camera
    found: Findings
    id_prefix: str
    """Makes a tracker's ids unique among nodes, and valid in topic names."""

    @cached_property
    def header(self) -> Header:
        sec, nanosec, frame_id = self.plain_header
        return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)

    @property
    def faces(self) -> list[Face]:
        return self.found.faces

    @cached_property
    def colour(self) -> np.ndarray:
        """The image in BGR. Tracking does without, so it is decoded only for a subscriber to pictures."""
        return self.decode_colour()

    def id_of(self, face: Face) -> str:
        return f"{self.id_prefix}{face.id}"
