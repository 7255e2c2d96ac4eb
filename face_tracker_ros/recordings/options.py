"""What a user may choose about a run."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from face_tracker_ros.errors import InputError

if TYPE_CHECKING:
    from face_tracker_ros.config import Config, NodeConfig

DEFAULT_FPS = 30.0
FPS_RANGE = (0.01, 1000)


@dataclass(frozen=True)
class Options:
    camera: Path | None = None
    config: Path | None = None
    settings: tuple[str, ...] = ()
    stills: bool = False
    topic: str | None = None
    stream: int | None = None
    fps: float | None = None

    def __post_init__(self) -> None:
        if self.fps is not None and not FPS_RANGE[0] <= self.fps <= FPS_RANGE[1]:
            raise InputError(f"--fps must be from {FPS_RANGE[0]} to {FPS_RANGE[1]}, not {self.fps:g}")

    def tracker_config(self) -> "Config":
        return self.configs()[0]

    def configs(self) -> "tuple[Config, NodeConfig]":
        """The defaults, then the parameter file, then each `--set`."""
        from face_tracker_ros.config import Config, NodeConfig, check_names, read_parameter_file

        values = read_parameter_file(self.config) if self.config else {}
        for setting in self.settings:
            name, equals, value = setting.partition("=")
            if not equals:
                raise InputError(f"--set takes NAME=VALUE, not '{setting}'")
            values[name.rstrip(":").strip()] = value.strip()  # ROS users type name:=value.
        check_names(values)
        return Config().updated(values), NodeConfig().updated(values)
