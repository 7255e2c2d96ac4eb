"""The default patches: the same search, on channels that a small network draws from the crop."""

from face_tracker_ros.tracking.learned.patches import LearnedPatches
from face_tracker_ros.tracking.learned.proposals import ProposalNetwork

__all__ = ["LearnedPatches", "ProposalNetwork"]
