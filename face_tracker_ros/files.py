"""Settings files in, and output files that are either complete or untouched."""

import os
import shutil
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from face_tracker_ros.errors import InputError

MAX_SETTINGS_BYTES = 256 << 10
_MAX_YAML_DEPTH = 32


def resolved(path: Path) -> Path:
    """Unlike `Path.resolve`, this leaves a loop of links for whoever opens it to report."""
    return Path(os.path.realpath(path))


def expanded(path: str | Path) -> Path:
    """Unlike `Path.expanduser`, this leaves an unknown `~name` as it is, like a shell."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft with the same suffix, which takes the place of `path` if the block succeeds.

    A symbolic link is followed, and a device or pipe such as /dev/stdout is written to directly.
    """
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    target = resolved(path)
    draft = target.with_name(f".{path.stem[:40]}.{os.getpid()}.{id(target):x}{path.suffix}")
    try:
        draft.touch()  # A place that cannot be written fails before the work, and with its real cause.
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)  # The user knows nothing of the draft.
        raise
    finally:
        if draft.exists():
            draft.unlink()


class _Loader(yaml.BaseLoader):
    """Refuses what would take unbounded time or memory, and a name given twice, of which one would be lost."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise InputError("it uses a YAML alias (*name), which ROS does not read either")
        if len(self.states) > _MAX_YAML_DEPTH:
            raise InputError(f"it is nested more than {_MAX_YAML_DEPTH} levels deep")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        for name, count in Counter(key.value for key, _ in node.value).most_common(1):
            if count > 1:
                raise InputError(f"it gives '{name}' twice")
        return mapping


def read_settings(path: Path) -> bytes:
    try:
        with expanded(path).open("rb") as file:
            data = file.read(MAX_SETTINGS_BYTES + 1)
    except OSError as error:
        raise InputError(error.strerror) from error
    if len(data) > MAX_SETTINGS_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_SETTINGS_BYTES >> 10} KiB")
    return data


def yaml_mappings(data: bytes) -> Iterator[dict[str, Any]]:
    """At least one document. Scalars are all text, for the caller to parse: PyYAML and ROS disagree on `1e-3`."""
    data = data.removeprefix(BOM_UTF8).removeprefix(b"%YAML:1.0")  # OpenCV's first line is not valid YAML.
    try:
        documents = filter(None, yaml.load_all(data, _Loader))
        for document in chain([next(documents, None)], documents):
            if not isinstance(document, dict):
                raise InputError("it holds no 'name: value' lines")
            yield document
    except yaml.MarkedYAMLError as error:
        line = f" in line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"it is not valid YAML: {error.problem}{line}") from error
    except yaml.YAMLError as error:
        raise InputError("it is not YAML text in UTF-8") from error


def read_yaml(path: Path) -> dict[str, Any]:
    mapping, *others = yaml_mappings(read_settings(path))
    if others:
        raise InputError("it holds several YAML documents, with '---' between them")
    return mapping
