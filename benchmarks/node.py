"""The node's whole process at 30 Hz, beside a subscriber that does nothing and a minimal MediaPipe node."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from scenes import Scene, frames_of
from sensor_msgs.msg import CameraInfo, CompressedImage
from tf2_msgs.msg import TFMessage
from usage import cpu_s, memory_mb

from face_tracker_ros import Camera
from face_tracker_ros.demo import replay
from face_tracker_ros.demo.isolation import isolate
from face_tracker_ros.msg import Attention, Event, Faces, Quality
from face_tracker_ros.ros.messages import image_message
from face_tracker_ros.ros.transport import PROFILES

RATE_HZ = 30
WARM_UP = 45
_ENCODINGS = {"mono8": "grey", "bgr8": "bgr", "jpeg": "jpeg"}


@click.command()
@click.argument("clip", type=click.Path(exists=True, dir_okay=False))
@click.option("--seconds", default=10.0, show_default=True, help="For each contender.")
@click.option("--mediapipe", metavar="PYTHON", help="A Python of this one's version, with mediapipe 0.10.21.")
@click.option("--size", default="640x480", show_default=True)
@click.option("--encoding", type=click.Choice(list(_ENCODINGS)), default="bgr8", show_default=True)
def main(clip: str, seconds: float, mediapipe: str | None, size: str, encoding: str) -> None:
    """Print JSON: for each contender cpu_ms (a frame) and peak_mb, and where it has a pose, posed and round_trip_ms.

    The node also has latency_ms, from the arrival of an image to the last output. "tuned" is the subscriber that
    does nothing, with the node's allocator settings. Run this through scripts/run.
    """
    width, height = map(int, size.split("x"))
    scene = Scene(clip, 90, (width, height), _ENCODINGS[encoding])
    messages = [
        CompressedImage(format="jpeg", data=frame.tobytes())
        if encoding == "jpeg"
        else image_message(replay.header(0), frame)
        for frame in frames_of(scene)
    ]
    peer = [str(Path(__file__).with_name("node_peer.py"))]
    rest = [scene.encoding, str(Path(rclpy.__file__).parents[1])]
    commands = {kind: [sys.executable, *peer, kind, *rest] for kind in ("nothing", "tuned")}
    commands["node"] = replay.node_command()
    if mediapipe:
        commands["mediapipe"] = [mediapipe, *peer, "facemesh", *rest]
    isolate()
    info = replay.camera_info(Camera.default(width, height))
    there_and_back = messages + messages[-2:0:-1]
    count = round(seconds * RATE_HZ)
    print(json.dumps({name: measure(command, there_and_back, info, count) for name, command in commands.items()}))


def measure(command: Sequence[str], messages: list[Any], info: CameraInfo, count: int) -> dict[str, float]:
    """A camera sends images and their calibration, and a consumer takes every result but the pictures and markers."""
    environment = {name: value for name, value in os.environ.items() if name not in PROFILES}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with replay.running(command, env=environment, **quiet) as process, closing(replay.Peer()) as peer:
        images = peer.node.create_publisher(type(messages[0]), "image", 1)
        infos = peer.node.create_publisher(CameraInfo, "camera_info", 1)
        trips_ms: list[float] = []

        def on_pose(pose: PoseWithCovarianceStamped) -> None:
            trips_ms.append((time.time_ns() - pose.header.stamp.sec * 10**9 - pose.header.stamp.nanosec) / 1e6)

        peer.node.create_subscription(PoseWithCovarianceStamped, "face_tracker/pose", on_pose, 10)
        peer.listen(TFMessage, "/tf", 10)
        for kind, topic in ((Faces, "faces"), (Quality, "quality"), (Attention, "attention"), (Event, "events")):
            peer.listen(kind, f"face_tracker/{topic}", 10)
        reports = peer.listen(DiagnosticArray, "/diagnostics")
        if not peer.wait(images.get_subscription_count, 60):
            raise SystemExit(f"This did not subscribe to the images: {' '.join(command)}")
        start_s, used_s = time.monotonic(), 0.0
        for index, message in zip(range(WARM_UP + count), itertools.cycle(messages)):
            if index == WARM_UP:
                used_s = cpu_s(process.pid)
                trips_ms.clear()
                reports.clear()
            message.header = info.header = replay.header(time.time_ns())
            images.publish(message)
            infos.publish(info)
            peer.wait(lambda: False, start_s + (index + 1) / RATE_HZ - time.monotonic())
        figures = {"cpu_ms": 1e3 * (cpu_s(process.pid) - used_s) / count, "peak_mb": memory_mb(process.pid, "VmHWM")}
    if trips_ms:
        figures |= {"posed": len(trips_ms) / count, "round_trip_ms": statistics.median(trips_ms)}
    values = [item for report in reports for item in report.status[0].values]
    if latencies_ms := [float(item.value) for item in values if item.key == "latency (ms)" and item.value]:
        figures["latency_ms"] = statistics.median(latencies_ms)
    return {key: round(value, 3) for key, value in figures.items()}


if __name__ == "__main__":
    main()
