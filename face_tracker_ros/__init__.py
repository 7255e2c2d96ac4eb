"""Facial landmarks and metric head pose from a single camera."""

import os
from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from face_tracker_ros.camera import Camera
    from face_tracker_ros.config import Config
    from face_tracker_ros.errors import InputError
    from face_tracker_ros.mesh import triangles
    from face_tracker_ros.tracking.attention.events import Event
    from face_tracker_ros.tracking.attention.monitor import Attention
    from face_tracker_ros.tracking.face import Face, Pose, State
    from face_tracker_ros.tracking.features.eyes import Gaze
    from face_tracker_ros.tracking.tracker import FaceTracker

# ROS generates `face_tracker_ros.msg` in the install space, which a source tree on the path would hide.
__path__ = extend_path(__path__, __name__)

# Left to itself, onnxruntime keeps a device id on disk and reports to its makers. It reads this on import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.3.6"
__all__ = [
    "Attention",
    "Camera",
    "Config",
    "Event",
    "Face",
    "FaceTracker",
    "Gaze",
    "InputError",
    "Pose",
    "State",
    "triangles",
]

_HOMES = {
    "Attention": "tracking.attention.monitor",
    "Camera": "camera",
    "Config": "config",
    "Event": "tracking.attention.events",
    "Face": "tracking.face",
    "FaceTracker": "tracking.tracker",
    "Gaze": "tracking.features.eyes",
    "InputError": "errors",
    "Pose": "tracking.face",
    "State": "tracking.face",
    "triangles": "mesh",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that an entry point can set up thread pools before NumPy and OpenCV load."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
