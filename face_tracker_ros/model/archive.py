"""The model's file format: a folder of versioned NumPy archives, one for each part."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.files import replacing

FORMAT_VERSION = 4
SHIPPED = Path(__file__).with_name("shipped")
MAX_PART_BYTES = 64 << 20
PACKINGS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED

Layout = Mapping[str, tuple[int | str, ...]]
"""The shape of each array. A named dimension may have any size, the same wherever it stands."""


def save_part(folder: Path, part: str, arrays: Mapping[str, np.ndarray | float]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / f"{part}.npz") as path, path.open("wb") as file:
        np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)  # type: ignore[arg-type]


def load_part(folder: Path, part: str, layout: Layout) -> dict[str, np.ndarray]:
    """Read the arrays that `layout` names. The compiled kernels rely on the shapes checked here."""
    path = folder / f"{part}.npz"
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_PART_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MAX_PART_BYTES >> 20} MiB")
            if any(member.compress_type not in PACKINGS for member in archive.infolist()):
                raise ValueError("it is not packed as NumPy packs")
            if damaged := archive.testzip():
                raise ValueError(f"'{damaged}' in it is damaged")
            version = _read(archive, "format_version").tolist()
            if version not in range(1, FORMAT_VERSION + 1):
                raise ValueError(f"its format is version {version}, and this release reads 1 to {FORMAT_VERSION}")
            arrays = {name: _read(archive, name) for name in layout}
        _check(arrays, layout)
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot use the model file {path}: {error}") from error
    return arrays


def format_of(folder: Path, part: str) -> int:
    return int(load_part(folder, part, {"format_version": ()})["format_version"])


def own_or_shipped(folder: Path, part: str) -> Path:
    """The folder to read a part from that came with format 2. A model of format 1 borrows the shipped one."""
    return folder if (folder / f"{part}.npz").exists() else SHIPPED


def _read(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    if f"{name}.npy" not in archive.namelist():
        raise ValueError(f"it has no array '{name}'")
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if np.prod(shape, dtype=float) * dtype.itemsize > archive.getinfo(f"{name}.npy").file_size:
            raise ValueError(f"'{name}' claims more data than the file holds")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _check(arrays: Mapping[str, np.ndarray], layout: Layout) -> None:
    sizes: dict[str, int] = {}
    for name, wanted in layout.items():
        array = arrays[name]
        expected = tuple(
            sizes.setdefault(want, size) if isinstance(want, str) else want
            for want, size in zip(wanted, array.shape, strict=False)
        )
        if array.ndim != len(wanted) or array.shape != expected or not array.size:
            raise ValueError(f"'{name}' has the shape {array.shape}, not {wanted}")
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise ValueError(f"'{name}' holds values that are not finite numbers")
