"""Which files make up a bag."""

import re
from contextlib import suppress
from pathlib import Path

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import read_yaml
from face_tracker_ros.recordings.folder import IMAGE_SUFFIXES, list_files, natural_order

MAGICS = {".mcap": b"\x89MCAP0\r\n", ".db3": b"SQLite format 3\0", ".bag": b"#ROSBAG V2.0\n"}
COMPRESSED = ".zstd"
BAG_ENDINGS = (*MAGICS, *(ending + COMPRESSED for ending in MAGICS))
_SPLIT = re.compile(r"(.*?)(?:_(\d{1,6}))?(\.\w+)", re.DOTALL)


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.is_file() and storage_of(path) is not None
    if (path / "metadata.yaml").is_file():
        return bool(list_files(path, BAG_ENDINGS)) or not list_files(path, IMAGE_SUFFIXES)
    return bool(list_files(path, BAG_ENDINGS)) and not list_files(path, IMAGE_SUFFIXES)


def is_recorded_bag(folder: Path) -> bool:
    """Whether a recorder made this folder, where a person would have gathered bags of one file each.

    A recorder lists its files in metadata.yaml, and names them after the folder.
    """
    names = [file.name.removesuffix(COMPRESSED) for file in list_files(folder, BAG_ENDINGS)]
    first_part = any(name == f"{folder.name}_0{ending}" for name in names for ending in (".mcap", ".db3"))
    return (first_part or bool(_listed(folder))) and is_bag(folder)


def storage_of(file: Path) -> str | None:
    """The usual ending of this kind of file. Its first bytes tell, or else its name, as those may be damaged."""
    with file.open("rb") as opened:
        start = opened.read(16)
    by_content = (ending for ending, magic in MAGICS.items() if start.startswith(magic))
    by_name = (ending for ending in MAGICS if file.name.lower().removesuffix(COMPRESSED).endswith(ending))
    return next(by_content, None) or next(by_name, None)


def bag_files(path: Path) -> list[Path]:
    """In order, and with those that are missing. A recorder that loses power writes no metadata.yaml."""
    if not path.is_dir():
        return [path]
    # Where ROS has left a decompressed copy beside a file, the copy may be incomplete.
    files = sorted(list_files(path, BAG_ENDINGS), key=lambda file: file.suffix == COMPRESSED)
    found = {file.name.removesuffix(COMPRESSED): file for file in files}
    listed = [name for name in _listed(path) if _SPLIT.fullmatch(name)]
    if not found.keys() & listed:
        listed = []
    parts = [match for name in {*found, *listed} if (match := _SPLIT.fullmatch(name))]
    series = {match.group(1, 3) for match in parts if match[0] in listed or not listed}
    if not series:
        raise InputError(f"The bag {path} holds no {' or '.join(MAGICS)} file")
    if len(series) > 1 and not listed:
        raise InputError(f"The folder {path} holds several bags. Name one, such as {min(found.values())}")
    names = {match[0] for match in parts if match.group(1, 3) in series}
    for stem, ending in series:
        numbers = {int(match[2]) for match in parts if match[2] and match.group(1, 3) == (stem, ending)}
        names |= {f"{stem}_{number + 1}{ending}" for number in sorted(numbers)[:-1] if number + 1 not in numbers}
    return [found.get(name, path / name) for name in sorted(names, key=lambda name: natural_order(Path(name)))]


def _listed(folder: Path) -> list[str]:
    with suppress(InputError, KeyError, TypeError):
        names = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]["relative_file_paths"]
        return [Path(name).name.removesuffix(COMPRESSED) for name in names]
    return []
