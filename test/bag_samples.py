"""Bags of every storage, written by the rosbags library."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from command_samples import CAMERA, camera_matrix, images, packets_of, write_video
from image_samples import encode
from mcap.reader import make_reader
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

START_NS = 1_700_000_000 * 10**9 + 1
PERIOD_NS = 33_333_333
DELAY_NS = 500
VIDEO = "foxglove_msgs/msg/CompressedVideo"


@cache
def typestore(ros1):
    types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    fields = "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    types.register(get_types_from_msg(fields, VIDEO))
    return types


def messages(
    pictures=None, encoding="mono8", namespace="/camera", name="image_raw", focal_px=CAMERA.fx, barrel=0.0, **options
):
    """Each message's topic, time and itself. The calibration comes once, after the second image."""
    pictures, ros1 = pictures or images(), options.get("ros1", False)
    types = {full.rpartition("/")[2]: kind for full, kind in typestore(ros1).types.items()}
    codec = {"h264": "libx264", "h265": "libx265"}.get(encoding)
    packets = codec and packets_of(write_video(f"packets.{encoding}", pictures, codec=codec))
    for index, picture in enumerate(pictures):
        stamp_ns = START_NS + (options.get("first", 0) + index) * PERIOD_NS
        stamp = typestore(ros1).types["builtin_interfaces/msg/Time"](
            *divmod(stamp_ns * options.get("stamped", True), 10**9)
        )
        header = types["Header"](*[index] * ros1, stamp, options.get("frame_id", "camera"))
        if packets:
            topic, image = (
                name,
                types["CompressedVideo"](stamp, "camera", np.frombuffer(packets[index], "u1"), encoding),
            )
        elif encoding == "jpeg":
            data = cv2.imencode(".jpg", picture)[1].ravel()
            topic, image = f"{name}/compressed", types["CompressedImage"](header, "jpeg", data)
        else:
            fields = encode(picture, encoding)
            topic, image = name, types["Image"](header, **fields | {"data": np.frombuffer(fields["data"], np.uint8)})
        yield f"{namespace}/{topic}", stamp_ns + DELAY_NS, image
        if index == 1 and focal_px:
            matrices = barrel * np.eye(5)[0], np.array(camera_matrix(focal_px), float), np.eye(3).ravel(), np.zeros(12)
            region = types["RegionOfInterest"](0, 0, 0, 0, False)
            info = types["CameraInfo"](header, 480, 640, "plumb_bob", *matrices, 0, 0, region)
            yield f"{namespace}/camera_info", stamp_ns + DELAY_NS + 100, info


def write_bag(path, storage="MCAP", compression=None, content=None, broken=None, **options):
    """`storage` is MCAP, SQLITE3 or ROS1. `content` takes the place of `messages(**options)`."""
    ros1 = storage == "ROS1"
    types = typestore(ros1)
    if ros1:
        bag = rosbag1.Writer(path)
        bag.chunk_threshold = 10_000
        if compression:
            bag.set_compression(bag.CompressionFormat[compression])
    else:
        bag = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        if compression:
            bag.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with bag:
        add = cache(lambda topic, kind: bag.add_connection(topic, kind, typestore=types))
        for topic, time_ns, message in content or messages(ros1=ros1, **options):
            data = (types.serialize_ros1 if ros1 else types.serialize_cdr)(message, message.__msgtype__)
            is_broken = broken is not None and time_ns == START_NS + broken * PERIOD_NS + DELAY_NS
            bag.write(add(topic, message.__msgtype__), time_ns, data[:100] if is_broken else data)
    return path


def storage_file(bag):
    return next(path for path in Path(bag).iterdir() if path.suffix != ".yaml") if Path(bag).is_dir() else Path(bag)


def read_mcap(path):
    """Each topic's messages and their times, read by nothing but the definitions in the file."""
    types, found = get_typestore(Stores.EMPTY), defaultdict(list)
    with Path(path).open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        for schema in reader.get_summary().schemas.values():
            types.register(get_types_from_msg(schema.data.decode(), schema.name))
        for schema, channel, message in reader.iter_messages(log_time_order=False):
            found[channel.topic].append((message.log_time, types.deserialize_cdr(message.data, schema.name)))
    return found
