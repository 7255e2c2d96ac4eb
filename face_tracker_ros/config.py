"""Every parameter, declared once."""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from face_tracker_ros.errors import InputError
from face_tracker_ros.parameter_file import read_values
from face_tracker_ros.parameters import Parameter, Parameters, is_misspelling, parameter, refuse_unknown

MAX_FACES = 16
MAX_SIDE_PX = 8192

SIM_TIME = Parameter("use_sim_time", False, "Take the time from /clock.", "", None, None, (), True)
_DECLARED_BY_ROS = (SIM_TIME.name, "start_type_description_service", "qos_overrides")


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
    template_method: str = parameter(
        "tst",
        "The Template Selection Tracker, or one of its paper's baselines: fixed mean templates, "
        "Pictorial Structure Matching alone, or the average points in the face box.",
        choices=("tst", "fixed", "psm", "avg"),
        live=False,
    )
    model: str = parameter("", "The folder of a model. Empty means the shipped one.", live=False)
    horizontal_fov_deg: float = parameter(
        60.0, "The field of view that is assumed while there is no calibration.", unit="deg", low=5, high=160
    )
    rectified: bool = parameter(
        False,
        "The images are already undistorted, so the calibration's projection matrix applies to them. "
        "A topic with image_rect in its name needs no setting.",
    )
    fallback_limit_s: float = parameter(
        2.0, "How long the fallback may hold a face without a 3D fit.", unit="s", low=0, high=60
    )
    start_pitch_deg: float = parameter(
        0.0, "The pitch from which a 3D fit starts. Negative for a camera below the head.", unit="deg", low=-60, high=60
    )
    min_face_px: int = parameter(
        26, "The narrowest face at which a track starts, from cheek to cheek.", unit="px", low=20, high=MAX_SIDE_PX
    )
    search_region: tuple[float, ...] = parameter(
        (0.0, 0.0, 1.0, 1.0),
        "Where a face's centre must be: left, top, right and bottom, as fractions of the image.",
        low=0,
        high=1,
    )
    distance_range_m: tuple[float, ...] = parameter(
        (0.0, 100.0), "The nearest and the farthest that a face may be from the camera.", unit="m", low=0, high=100
    )
    memory_s: float = parameter(
        2.0,
        "How long after a person was last seen they can get their id back. Then all that is known of them goes.",
        unit="s",
        low=0,
        high=600,
    )
    hold_s: float = parameter(
        0.8,
        "How long a hidden person still counts towards max_faces, so that nobody else is reported in their stead.",
        unit="s",
        low=0,
        high=600,
    )
    mounting: str = parameter(
        "none",
        "What the camera is fixed to. The mounted angles are zero for a person who faces forwards in a vehicle, "
        "or who stands in front of a robot and faces it.",
        choices=("none", "vehicle", "robot"),
    )
    mounting_rpy_deg: tuple[float, ...] = parameter(
        (0.0, 0.0, 0.0),
        "Roll, pitch and yaw of the camera's body (x out of the lens, z up) on the vehicle or robot, as in a URDF. "
        "A camera that looks back at the driver has a yaw near 180.",
        unit="deg",
        low=-360,
        high=360,
    )
    attention_target: str = parameter(
        "camera",
        "What a person must look at to attend: the camera, or ahead. Ahead comes from the mounting if that is given, "
        "and is otherwise learned from where the person mostly looks.",
        choices=("camera", "ahead"),
    )
    attention_angle_deg: float = parameter(
        20.0, "How far from the attention target a person may look and still attend.", unit="deg", low=5, high=90
    )
    min_away_s: float = parameter(1.0, "The shortest look away that is an event.", unit="s", low=0, high=60)
    min_closure_s: float = parameter(
        0.7, "The shortest closure of the eyes that is not a blink.", unit="s", low=0.1, high=60
    )
    min_yawn_s: float = parameter(
        1.0, "How long the mouth must be wide open to count as a yawn.", unit="s", low=0.1, high=60
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        left, top, right, bottom = self.search_region
        if left >= right or top >= bottom:
            raise InputError(
                f"The parameter 'search_region' must be left, top, right, bottom, not {list(self.search_region)}"
            )
        if self.distance_range_m[0] >= self.distance_range_m[1]:
            raise InputError(f"The parameter 'distance_range_m' must be near, far, not {list(self.distance_range_m)}")

    @classmethod
    def from_yaml(cls, path: str | Path) -> "Config":
        """Read a ROS 2 parameter file. It may hold the node's own parameters too."""
        return cls().updated(read_parameter_file(path))


@dataclass(frozen=True)
class NodeConfig(Parameters):
    """The parameters that only the node has."""

    autostart: bool = parameter(
        True, "Configure and activate the node at once. Turn it off for a lifecycle manager.", live=False
    )
    calibration_file: str = parameter("", "A calibration file to use in place of camera_info.", live=False)
    head_frame: str = parameter("tracked_head", "The primary face's TF frame. The node's namespace goes before it.")
    gaze_frame: str = parameter(
        "tracked_gaze", "The TF frame of the primary face's gaze. The node's namespace goes before it."
    )
    default_frame: str = parameter(
        "camera", "The frame of images whose frame_id is empty. The node's namespace goes before it."
    )
    rep155: bool = parameter(False, "Also publish the topics and frames of REP-155, under /humans/faces.", live=False)
    face_crop_px: int = parameter(128, "The side of REP-155's cropped and aligned faces.", unit="px", low=16, high=1024)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("head_frame", "gaze_frame", "default_frame"):
            if not re.fullmatch(r"[^\s/]\S*", frame := getattr(self, name)):
                raise InputError(f"The parameter '{name}' must be a name with no space or leading '/', not {frame!r}")


def check_names(names: Iterable[str]) -> None:
    """Refuse a name that neither the tracker, the node nor ROS itself declares."""
    refuse_unknown(_undeclared(names), list(_declared()))


def foreign_names(names: Iterable[str]) -> list[str]:
    """Those meant for other nodes, as a launch file gives its parameters to all. A near misspelling is refused."""
    undeclared = _undeclared(names)
    check_names(name for name in undeclared if any(is_misspelling(name, ours) for ours in _declared()))
    return undeclared


def read_parameter_file(path: str | Path, node: str = "") -> dict[str, Any]:
    """The parameters that a file sets, checked and in their declared types. A bare name may be a shipped file's.

    `node` is a running node's full name. Other nodes' parameters are then allowed, and come back unchecked.
    """
    declared = _declared() | ({SIM_TIME.name: SIM_TIME} if node else {})
    try:
        values = read_values(Path(path), node, _only_ours)
        (foreign_names if node else check_names)(values)
        checked = {name: declared[name].check(value) for name, value in values.items() if name in declared}
    except InputError as error:
        raise InputError(f"Cannot use the parameter file {path}: {error}") from error
    return {name: values[name] for name in _undeclared(values)} | checked


def _declared() -> dict[str, Parameter]:
    return Config.declared() | NodeConfig.declared()


def _only_ours(names: Set[str]) -> bool:
    return bool(names & _declared().keys()) and not _undeclared(names)


def _undeclared(names: Iterable[str]) -> list[str]:
    return [name for name in names if name not in _declared() and name.partition(".")[0] not in _DECLARED_BY_ROS]
