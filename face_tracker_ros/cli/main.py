"""The entry point. Commands import NumPy and OpenCV only when they run, after the environment is set."""

import os
import signal
import sys

import click

from face_tracker_ros.cli.build import build, validate
from face_tracker_ros.cli.evaluate import evaluate
from face_tracker_ros.cli.reference import parameters
from face_tracker_ros.cli.track import track
from face_tracker_ros.errors import InputError


@click.group(
    commands=[track, evaluate, parameters, build, validate], context_settings={"help_option_names": ["-h", "--help"]}
)
def commands() -> None:
    """Facial landmarks and metric head pose from videos, images, ROS 2 bags and cameras."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are tiny, and idle threads spin.


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwind as on Ctrl-C, so that drafts are removed.
    try:
        commands(prog_name="face-tracker")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
