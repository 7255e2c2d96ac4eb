"""The options that every command which runs the tracker shares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import resolved

if TYPE_CHECKING:
    from face_tracker_ros.config import Config

Command = TypeVar("Command", bound=Callable[..., None])
PATH = click.Path(path_type=Path)


@dataclass(frozen=True)
class Options:
    camera: Path | None = None
    config: Path | None = None
    settings: tuple[str, ...] = ()
    stills: bool = False
    topic: str | None = None
    fps: float = 30.0

    def __post_init__(self) -> None:
        if not 0.01 <= self.fps <= 1000:
            raise InputError(f"--fps must be from 0.01 to 1000, not {self.fps:g}")

    def tracker_config(self) -> "Config":
        """The defaults, then the parameter file, then each `--set`."""
        from face_tracker_ros.config import Config, NodeConfig, check_names, read_parameter_file

        values = read_parameter_file(self.config) if self.config else {}
        for setting in self.settings:
            name, equals, value = setting.partition("=")
            if not equals:
                raise InputError(f"--set takes NAME=VALUE, not '{setting}'")
            values[name.rstrip(":").strip()] = value.strip()  # ROS users type name:=value.
        check_names(values)
        NodeConfig().updated(values)  # They have no effect here, but a bad value is still reported.
        return Config().updated(values)


def tracker_options(command: Command) -> Command:
    """Add an option for each field of `Options`."""
    options = [
        click.option("--camera", type=PATH, metavar="YAML", help="A ROS calibration file. It overrides a bag's own."),
        click.option("--config", type=PATH, metavar="YAML", help="A parameter file, as the node takes it."),
        click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Set one parameter. Repeatable."),
        click.option("--stills", is_flag=True, help="Treat each image as unrelated to the one before."),
        click.option("--topic", metavar="TOPIC", help="The image topic of a bag that has several."),
        click.option("--fps", default=Options.fps, show_default=True, metavar="HZ", help="A folder's frame rate."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work, an output that cannot be written or that would destroy another file of the run."""
    taken = {resolved(path) for path in inputs if path}
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}")
        if resolved(path) in taken:
            raise InputError(f"Will not write {path}: this run already uses that file")
        taken.add(resolved(path))
