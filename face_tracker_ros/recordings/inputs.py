"""Finds out what kind of input a name stands for, and opens it."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from face_tracker_ros.errors import InputError
from face_tracker_ros.recordings.bags.files import is_bag
from face_tracker_ros.recordings.folder import IMAGE_SUFFIXES, image_source, list_files
from face_tracker_ros.recordings.options import DEFAULT_FPS, Options
from face_tracker_ros.recordings.source import Source
from face_tracker_ros.recordings.threaded import in_thread
from face_tracker_ros.recordings.urls import is_url, shown


def open_source(name: str | Path, options: Options) -> AbstractContextManager[Source]:
    """`name` is a path, a camera's number or a URL. Each reader is imported only when it is needed."""
    path = None if is_url(name) else _existing(Path(name))
    if path and is_bag(path):
        from face_tracker_ros.recordings.bags.camera import open_bag

        _refuse(options.stream, f"--stream is for videos, and {path} is a bag. Choose its camera with --topic")
        return open_bag(path, options.topic)
    _refuse(options.topic, f"--topic is for bags, and {shown(name)} is none")
    if path and (path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES):
        _refuse(options.stream, f"--stream is for videos, and {path} is none")
        files = list_files(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
        if not files:
            raise InputError(f"The folder {path} holds no images ({' '.join(IMAGE_SUFFIXES)}) and no bag")
        return nullcontext(image_source(path, files, options.fps or DEFAULT_FPS))
    from face_tracker_ros.recordings.video.container import open_video

    opening = partial(open_video, path or name, options)
    return opening() if path and path.is_file() else in_thread(opening)


def _existing(path: Path) -> Path:
    if str(path).isdecimal() and not path.exists():
        path = Path(f"/dev/video{path}")
    if not path.exists():
        raise InputError(f"There is no file, folder or camera {path}")
    return path.parent if path.name == "metadata.yaml" else path


def _refuse(option: object, message: str) -> None:
    if option is not None:
        raise InputError(message)
