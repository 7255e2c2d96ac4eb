"""The entry point. Commands import NumPy and OpenCV only when they run, after the environment is set."""

import os

import click

from face_tracker_ros import __version__
from face_tracker_ros.cli import console
from face_tracker_ros.cli.batch import batch
from face_tracker_ros.cli.build import build, validate
from face_tracker_ros.cli.evaluate import evaluate
from face_tracker_ros.cli.interruption import unwind_on_signals
from face_tracker_ros.cli.reference import parameters
from face_tracker_ros.cli.track import track


@click.group(
    commands=[track, batch, evaluate, parameters, build, validate],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def commands() -> None:
    """Facial landmarks and metric head pose from videos, images, ROS bags and cameras."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are tiny, and idle threads spin.
    console.show_warnings()


def main() -> None:
    unwind_on_signals()
    console.run(commands, "face-tracker")
