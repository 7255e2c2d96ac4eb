"""The first paper's patches: grey 5x5 views of a mean texture (Caunce et al.)."""

from face_tracker_ros.tracking.fitting.grey.patches import START_DISTANCES, GreyPatches

__all__ = ["START_DISTANCES", "GreyPatches"]
