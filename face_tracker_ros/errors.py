"""The exception that bad input raises, and the log for input that can be used all the same."""

import logging

log = logging.getLogger("face_tracker_ros")


class InputError(ValueError):
    """A file, parameter or image that cannot be used. The message names the cause."""


class DepthImageError(InputError):
    """An image of distances, where one of brightness is needed."""
