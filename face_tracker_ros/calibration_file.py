"""Calibration files of ROS, OpenCV and Kalibr, each read into the fields of a `sensor_msgs/CameraInfo`."""

import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from xml.etree import ElementTree

import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import read_settings, yaml_mappings

_FORMATS = "camera_calibration's YAML and ost.txt, an echoed camera_info, OpenCV's YAML, JSON and XML, and Kalibr's"
# Each entry's usual name, then its others. Case, spaces and underscores do not count.
_WIDTH = ("image_width", "width")
_HEIGHT = ("image_height", "height")
_MATRIX = ("camera_matrix", "K", "mtx", "intrinsic_matrix")
_PROJECTION = ("projection_matrix", "projection", "P")
_DISTORTION = ("distortion_coefficients", "distortion_coeffs", "distortion", "dist_coeffs", "dist_coeff", "dist", "D")
_MODEL = ("distortion_model",)
_FISHEYE = ("fisheye_model", "fisheye")
_ROI = ("x_offset", "y_offset", "width", "height")
_KALIBR_MODELS = {"radtan": "plumb_bob", "equi": "equidistant", "none": "plumb_bob"}

Entries = dict[str, Any]


def read_info(path: Path) -> SimpleNamespace:
    entries = _entries(read_settings(path))
    if _find(entries, _MATRIX) is None:
        raise InputError(f"it has no '{_MATRIX[0]}'. The formats that are read are {_FORMATS}")
    distortion = _distortion(entries)
    roi = entries.get("roi") if isinstance(entries.get("roi"), dict) else {}
    return SimpleNamespace(
        width=_count(entries, _WIDTH),
        height=_count(entries, _HEIGHT),
        k=_numbers(entries, _MATRIX),
        p=_numbers(entries, _PROJECTION) if _find(entries, _PROJECTION) else [0.0] * 12,
        d=distortion,
        distortion_model=_model(entries, distortion),
        roi=SimpleNamespace(**{name: _count({name: 0} | (roi or {}), (name,)) for name in _ROI}),
        **{name: _count({name: 0} | entries, (name,)) for name in ("binning_x", "binning_y")},
    )


def _entries(data: bytes) -> Entries:
    text = data.decode("utf-8-sig", "replace").strip()
    if text.startswith("<"):
        return _from_xml(data)
    if "[image]" in text.split():
        return _from_ost(text)
    try:
        entries = next(yaml_mappings(data))  # An echo that was left running has many messages.
    except InputError as error:
        raise InputError(f"{error}. The formats that are read are {_FORMATS}") from error
    cameras = [name for name, value in entries.items() if isinstance(value, dict) and "intrinsics" in value]
    if len(cameras) > 1:
        raise InputError(f"it has several cameras ({', '.join(cameras)}). Keep the one that took the images")
    return _from_kalibr(entries[cameras[0]]) if cameras else entries


def _from_xml(data: bytes) -> Entries:
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"it is not valid XML: {error}") from error
    return {item.tag: (item.findtext("data") or item.text or "").replace('"', "").split() for item in root}


def _from_ost(text: str) -> Entries:
    """A name stands on a line of its own, above its numbers."""
    entries: Entries = {}
    values: list[str] = []
    for line in map(str.strip, text.splitlines()):
        if line in entries:
            raise InputError(f"it gives '{line}' twice, as for a stereo pair. Keep the camera that took the images")
        if line[:1].isalpha():
            values = entries[line] = []
        elif line[:1] not in "#[":
            values += line.split()
    return entries


def _from_kalibr(camera: Entries) -> Entries:
    if (kind := _word(camera.get("camera_model", "pinhole"))) != "pinhole":
        raise InputError(f"its camera_model is '{kind}', and of Kalibr's models only 'pinhole' is supported")
    intrinsics, size = _numbers(camera, ("intrinsics",)), _numbers(camera, ("resolution",))
    if (len(intrinsics), len(size)) != (4, 2):
        raise InputError("'intrinsics' must have 4 values, and 'resolution' 2")
    fx, fy, cx, cy = intrinsics
    converted = {"width": size[0], "height": size[1], "K": [fx, 0, cx, 0, fy, cy, 0, 0, 1]}
    if model := _word(camera.get("distortion_model", "")):
        converted["distortion_model"] = _KALIBR_MODELS.get(model, model)
    return camera | converted


def _distortion(entries: Entries) -> list[float]:
    """A file may have neither coefficients nor a model. What looks like them under another name is refused."""
    if _find(entries, _DISTORTION):
        return _numbers(entries, _DISTORTION)
    for name, value in entries.items():
        values = value.get("data") if isinstance(value, dict) else value
        named = re.search(r"dist(?!ance)|coef|^k[1-6c]$", name.lower()) and name != _find(entries, _MODEL)
        shaped = isinstance(values, list) and np.array(values, object).size in (4, 5, 8, 14)
        if named or shaped:
            raise InputError(f"it has no '{_DISTORTION[0]}'. If '{name}' holds them, rename it, or else remove it")
    return _numbers(entries, _DISTORTION) if _find(entries, _MODEL) else []


def _model(entries: Entries, distortion: list[float]) -> str:
    if name := _find(entries, _MODEL):
        return _word(entries[name])
    if name := _find(entries, _FISHEYE):
        return "plumb_bob" if _word(entries[name]) in ("0", "false") else "equidistant"
    if len(distortion) == 4 and any(distortion):
        raise InputError(
            "four distortion coefficients could be those of a fisheye or of an ordinary lens. "
            "Add 'distortion_model: equidistant' for a fisheye, or else 'distortion_model: plumb_bob'"
        )
    return "plumb_bob"


def _word(value: Any) -> str:
    return str(value[0] if isinstance(value, list) and value else value).lower()


def _find(entries: Entries, names: tuple[str, ...]) -> str | None:
    """The file's own spelling of the first of `names` that it has."""
    spelt = {re.sub("[ _]", "", name).lower(): name for name in entries}
    return next(filter(None, (spelt.get(name.replace("_", "").lower()) for name in names)), None)


def _numbers(entries: Entries, names: tuple[str, ...]) -> list[float]:
    name = _find(entries, names)
    if name is None:
        raise InputError(f"it has no '{names[0]}'")
    entry = entries[name]
    try:
        return [float(value) for value in np.ravel(entry["data"] if isinstance(entry, dict) else entry)]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"'{name}' must hold numbers only") from None


def _count(entries: Entries, names: tuple[str, ...]) -> int:
    numbers = _numbers(entries, names)
    if len(numbers) != 1 or not numbers[0].is_integer() or not 0 <= numbers[0] < 2**32:
        raise InputError(f"'{_find(entries, names)}' must be a whole number of pixels")
    return int(numbers[0])
