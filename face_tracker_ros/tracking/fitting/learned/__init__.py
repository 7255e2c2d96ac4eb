"""The default patches: the same search, on channels that a small network draws from the crop."""

from face_tracker_ros.tracking.fitting.learned.patches import LearnedPatches

__all__ = ["LearnedPatches"]
