"""Every parameter, declared once."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from face_tracker_ros.errors import InputError
from face_tracker_ros.parameter_file import read_values
from face_tracker_ros.parameters import Parameters, parameter, refuse_unknown

MAX_FACES = 16
MAX_SIDE_PX = 8192

_DECLARED_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")


@dataclass(frozen=True)
class Config(Parameters):
    """The tracker's parameters, shared by the library, the command and the node."""

    max_faces: int = parameter(1, "How many faces are tracked at once.", low=1, high=MAX_FACES)
    fallback: bool = parameter(True, "Hold a face in 2D with the Template Selection Tracker when the 3D fit fails.")
    patches: str = parameter(
        "learned",
        "What the 3D search correlates: learned channels, or the paper's grey patches. "
        "With none, the Template Selection Tracker runs alone.",
        choices=("learned", "grey", "none"),
        live=False,
    )
    model: str = parameter("", "The folder of a model. Empty means the shipped one.", live=False)
    horizontal_fov_deg: float = parameter(
        60.0, "The field of view that is assumed while there is no calibration.", unit="deg", low=5, high=160
    )
    rectified: bool = parameter(
        False, "The images are already undistorted, so the calibration's projection matrix applies to them."
    )

    @classmethod
    def from_yaml(cls, path: str | Path) -> "Config":
        """Read a ROS 2 parameter file. It may hold the node's own parameters too."""
        return cls().updated(read_parameter_file(path))


@dataclass(frozen=True)
class NodeConfig(Parameters):
    """The parameters that only the node has."""


def check_names(names: Iterable[str]) -> None:
    """Refuse a name that neither the tracker, the node nor ROS itself declares."""
    ours = (name for name in names if name.partition(".")[0] not in _DECLARED_BY_ROS)
    refuse_unknown(ours, [*Config.declared(), *NodeConfig.declared()])


def read_parameter_file(path: str | Path) -> dict[str, Any]:
    """The parameters that a file sets, checked and in their declared types."""
    declared = Config.declared() | NodeConfig.declared()
    try:
        values = read_values(Path(path))
        check_names(values)
        return {name: declared[name].check(value) for name, value in values.items() if name in declared}
    except InputError as error:
        raise InputError(f"Cannot use the parameter file {path}: {error}") from error
