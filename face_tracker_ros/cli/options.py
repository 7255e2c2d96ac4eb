"""The options that every command which runs the tracker shares."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from face_tracker_ros.recordings.options import Options

__all__ = ["PATH", "Options", "tracker_options"]

Command = TypeVar("Command", bound=Callable[..., None])
PATH = click.Path(path_type=Path)


def tracker_options(command: Command) -> Command:
    """Add an option for each field of `Options`."""
    options = [
        click.option("--camera", type=PATH, metavar="YAML", help="A calibration file. It overrides a bag's own."),
        click.option("--config", type=PATH, metavar="YAML", help="A parameter file, or a shipped one's name."),
        click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Set one parameter. Repeatable."),
        click.option("--stills", is_flag=True, help="Treat each image as unrelated to the one before."),
        click.option("--topic", metavar="TOPIC", help="The image topic of a bag that has several."),
        click.option("--stream", type=int, metavar="N", help="The video stream of a file that has several."),
        click.option("--fps", type=float, metavar="HZ", help="The rate of a folder, or of a video with no times."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
