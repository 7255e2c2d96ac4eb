"""A few frames of the artificial driver, saved in the forms that the command reads."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from click.testing import CliRunner
from image_samples import encode
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from face_tracker_ros.camera import Camera
from face_tracker_ros.cli.main import commands
from face_tracker_ros.synthetic.driver import drive

CAMERA = Camera(640, 480, 650.0, 650.0, 319.5, 239.5)
TYPES = get_typestore(Stores.ROS2_JAZZY)


@cache
def samples():
    return list(drive(0, 8, CAMERA))


def run(*arguments):
    """What the command prints. Its errors are raised."""
    result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def write_video(path, codec="mp4v", repeats=1):
    writer = cv2.VideoWriter(path, cv2.VideoWriter_fourcc(*codec), 30, (CAMERA.width, CAMERA.height))
    for sample in samples() * repeats:
        writer.write(sample.image)
    writer.release()
    return path


def camera_matrix(focal_px):
    return [focal_px, 0, CAMERA.cx, 0, focal_px, CAMERA.cy, 0, 0, 1]


def write_calibration(focal_px=CAMERA.fx):
    text = f"image_width: 640\nimage_height: 480\ncamera_matrix:\n  data: {camera_matrix(focal_px)}\n"
    Path("camera.yaml").write_text(text)
    return "camera.yaml"


def write_bag(
    path, storage="MCAP", encoding="mono8", cameras=None, broken=None, stamped=True, name="image_raw", barrel=0.0
):
    """`cameras` maps a namespace to its focal length. Each calibration comes once, after the second image."""
    types = {full.rpartition("/")[2]: kind for full, kind in TYPES.types.items()}
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage]) as bag:
        add = cache(lambda topic, kind: bag.add_connection(topic, kind, typestore=TYPES))

        def write(topic, stamp_ns, message, length=None):
            data = TYPES.serialize_cdr(message, message.__msgtype__)[:length]
            bag.write(add(topic, message.__msgtype__), stamp_ns, data)

        for index, sample in enumerate(samples()):
            stamp_ns = 1_700_000_000 * 10**9 + 1 + index * 33_333_333
            header = types["Header"](types["Time"](*divmod(stamp_ns * stamped, 10**9)), "camera")
            if encoding == "jpeg":
                data = cv2.imencode(".jpg", sample.image)[1].ravel()
                topic, image = f"{name}/compressed", types["CompressedImage"](header, "jpeg", data)
            else:
                fields = encode(sample.image, encoding)
                fields["data"] = np.frombuffer(fields["data"], np.uint8)
                topic, image = name, types["Image"](header, **fields)
            for namespace, focal_px in (cameras or {"/camera": CAMERA.fx}).items():
                write(f"{namespace}/{topic}", stamp_ns + 500, image, 100 if index == broken else None)
                if index == 1:
                    matrices = (
                        barrel * np.eye(5)[0],
                        np.array(camera_matrix(focal_px), float),
                        np.eye(3).ravel(),
                        np.zeros(12),
                    )
                    region = types["RegionOfInterest"](0, 0, 0, 0, False)
                    info = types["CameraInfo"](header, 480, 640, "plumb_bob", *matrices, 0, 0, region)
                    write(f"{namespace}/camera_info", stamp_ns + 600, info)
    return path
