"""Images and their calibration from a ROS 2 bag, mcap or sqlite3, without ROS."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from face_tracker_ros.camera import Camera, info_topic_of, names_rectified_images
from face_tracker_ros.cli.frames import Frame, Source, warn
from face_tracker_ros.errors import InputError
from face_tracker_ros.images import decode

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_INFO = "sensor_msgs/msg/CameraInfo"
_TYPES = get_typestore(Stores.ROS2_HUMBLE)  # The three messages are the same in every ROS 2 release.


@contextmanager
def open_bag(path: Path, topic: str | None, rectified: bool) -> Iterator[Source]:
    with _reading(path):
        reader = Reader(path)
        reader.open()
    try:
        images = _image_connections(reader, path, topic)
        infos = _info_connections(reader, images[0].topic)
        count = sum(connection.msgcount for connection in images)
        fps = (count - 1) * 1e9 / max(reader.duration, 1)
        files = list(path.iterdir()) if path.is_dir() else [path]
        files = [file for file in files if file.suffix in (".mcap", ".db3", ".zstd", ".yaml")]
        rectified = rectified or names_rectified_images(images[0].topic)
        frames = _frames(reader, path, images, infos, rectified)
        yield Source(frames, count, min(max(fps, 1), 240), files, rectified=rectified)
    finally:
        reader.close()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A damaged bag fails in rosbags, SQLite or a decompressor, each in its own way.
        raise InputError(f"Cannot read the bag {path}: {error}") from error


def _image_connections(reader: Reader, path: Path, topic: str | None) -> list[Connection]:
    images = [connection for connection in reader.connections if connection.msgtype in _IMAGES and connection.msgcount]
    topics = sorted({connection.topic for connection in images})
    chosen = [name for name in topics if topic is None or name.strip("/") == topic.strip("/")]
    if not topics:
        raise InputError(f"The bag {path} holds no Image or CompressedImage messages")
    if len(chosen) != 1:
        fault = f"has no images on {topic}" if topic else "has several image topics"
        counts = (f"\n  {name} ({sum(c.msgcount for c in images if c.topic == name)} images)" for name in topics)
        raise InputError(f"The bag {path} {fault}. Choose one with --topic:{''.join(counts)}")
    return [connection for connection in images if connection.topic == chosen[0]]


def _info_connections(reader: Reader, image_topic: str) -> list[Connection]:
    """The `camera_info` beside the image topic, or else the only one of a bag with one camera."""
    infos = [connection for connection in reader.connections if connection.msgtype == _INFO]
    beside = [info for info in infos if info.topic.strip("/") == info_topic_of(image_topic).strip("/")]
    cameras = {c.topic.removesuffix("/compressed") for c in reader.connections if c.msgtype in _IMAGES}
    return beside or (infos if len(cameras) == 1 and len({info.topic for info in infos}) == 1 else [])


def _frames(
    reader: Reader, path: Path, images: list[Connection], infos: list[Connection], rectified: bool
) -> Iterator[Frame]:
    """Each image with the latest calibration. The first calibration also serves the images before it."""
    warn_once = cache(warn)

    def calibration(data: bytes, previous: Camera | None) -> Camera | None:
        try:
            return Camera.from_info(_TYPES.deserialize_cdr(data, _INFO), rectified)
        except (InputError, SerdeError) as error:
            warn_once(f"Passing over a message on {infos[0].topic}: {error}")
            return previous

    name = path.resolve().name
    with _reading(path):
        first = next(reader.messages(infos), None) if infos else None
        camera = calibration(first[2], None) if first else None
        for connection, received_ns, data in reader.messages(images + infos):
            if connection.msgtype == _INFO:
                camera = calibration(data, camera)
                continue
            try:
                message: Any = _TYPES.deserialize_cdr(data, connection.msgtype)
            except SerdeError:
                yield Frame(name, received_ns, _malformed)
            else:
                stamp = message.header.stamp
                yield Frame(
                    name, stamp.sec * 10**9 + stamp.nanosec, partial(decode, message, topic=connection.topic), camera
                )


def _malformed(colour: bool) -> np.ndarray:
    raise InputError("The message is cut off or damaged")
