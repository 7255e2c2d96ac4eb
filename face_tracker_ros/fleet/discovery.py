"""Finds the videos and bags under folders. No recording is opened here."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import resolved
from face_tracker_ros.recordings.bags.files import BAG_ENDINGS, COMPRESSED, bag_files, is_recorded_bag
from face_tracker_ros.recordings.folder import list_files
from face_tracker_ros.recordings.urls import is_url, shown

VIDEO_ENDINGS = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv", ".mxf", ".y4m"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".mjpeg", ".mjpg", ".h264", ".264", ".h265", ".265", ".hevc"),
)


class Input(NamedTuple):
    path: Path
    """Absolute, and the same by whatever way its folder was reached."""
    files: Sequence[Path]


def find_inputs(names: Sequence[str]) -> list[Input]:
    """Each once, in the order of their paths. A file that is named outright may have any ending."""
    found: list[Input] = []
    visited: set[Path] = set()
    for name in names:
        path = Path(name)
        if not is_url(name) and not path.exists():
            raise InputError(f"There is no file or folder {path}")
        if path.is_dir() or path.name == "metadata.yaml":
            found += _walk(path if path.is_dir() else path.parent, visited)
        elif path.is_file():
            found.append(_single(resolved(path.parent) / path.name))
        else:
            raise InputError(f"{shown(name)} is no file or folder. For a camera or a stream, use face-tracker track")
    if not found:
        raise InputError(f"There is no video or bag in {', '.join(names)}. For images, use face-tracker track")
    parts = {file for item in found for file in item.files if file != item.path}
    return sorted({item.path: item for item in found if item.path not in parts}.values())


def _walk(top: Path, visited: set[Path]) -> Iterator[Input]:
    """A folder that cannot be listed is an input too, so that it gets a row which says so."""
    waiting = [top]
    while waiting:
        folder = resolved(waiting.pop())
        if folder in visited:
            continue
        visited.add(folder)
        try:
            yield from _inputs_in(folder)
            waiting += [path for path in folder.iterdir() if path.name[0] != "." and path.is_dir()]
        except OSError:
            yield Input(folder, ())


def _inputs_in(folder: Path) -> Iterator[Input]:
    parts: list[Path] = []
    if is_recorded_bag(folder):
        with suppress(InputError):
            parts = bag_files(folder)
        if parts or not list_files(folder, BAG_ENDINGS):
            yield Input(folder, parts)
    taken = {part.name.removesuffix(COMPRESSED) for part in parts}
    for path in list_files(folder, VIDEO_ENDINGS + BAG_ENDINGS):
        if path.name.removesuffix(COMPRESSED) not in taken:
            yield _single(path)


def _single(path: Path) -> Input:
    return Input(path, [path])
