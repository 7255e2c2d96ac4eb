"""The installed node as a process, and a peer that talks to it over DDS."""

import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rclpy
from ament_index_python import get_package_prefix
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.publisher import Publisher
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from face_tracker_ros.camera import Camera

PACKAGE = "face_tracker_ros"
FRAME = "camera_optical_frame"


def node_command(*ros_arguments: str) -> list[str]:
    return [str(Path(get_package_prefix(PACKAGE), "lib", PACKAGE, "face_tracker_node")), "--ros-args", *ros_arguments]


@contextmanager
def running(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen]:
    """A ROS process, which gets Ctrl-C at the end."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(20)
            finally:
                process.kill()


class Peer:
    """A node in a context of its own, which spins only while it waits."""

    def __init__(self, name: str = "replay", namespace: str = "") -> None:
        self._context = Context()
        rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], context=self._context)
        self.node = rclpy.create_node(name, context=self._context, namespace=namespace, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def listen(self, message_type: type, topic: str, keep: int = 1000) -> deque:
        """The last messages of a topic, filled while waiting."""
        received: deque = deque(maxlen=keep)
        self.node.create_subscription(message_type, topic, lambda message: received.append(message), keep)
        return received

    def wait(self, done: Callable[[], Any], timeout_s: float = 30) -> Any:
        """The first true result of `done`, or its false one when the time is up."""
        deadline_s = time.monotonic() + timeout_s
        while not (result := done()) and (left_s := deadline_s - time.monotonic()) > 0:
            self._executor.spin_once(min(left_s, 0.05))
        return result

    def connect(self, images: Publisher, message: Any, answered: Callable[[], Any], timeout_s: float = 60) -> bool:
        """Repeat an image until it is answered. Nothing else shows that the other end has discovered this one."""
        deadline_s = time.monotonic() + timeout_s
        while time.monotonic() < deadline_s:
            images.publish(message)
            if self.wait(answered, 0.2):
                return True
        return False

    def close(self) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()


def header(stamp_ns: int, frame: str = FRAME) -> Header:
    result = Header(frame_id=frame)
    result.stamp.sec, result.stamp.nanosec = divmod(stamp_ns, 10**9)
    return result


def camera_info(camera: Camera, frame: str = FRAME) -> CameraInfo:
    fx, fy, cx, cy = map(float, (camera.fx, camera.fy, camera.cx, camera.cy))
    count, model = (4, "equidistant") if camera.fisheye else (5, "plumb_bob")
    if len(camera.distortion) > count:
        count, model = 8, "rational_polynomial"
    return CameraInfo(
        header=header(0, frame),
        width=camera.width,
        height=camera.height,
        distortion_model=model,
        d=[*map(float, camera.distortion), *[0.0] * count][:count],
        k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        r=[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        p=[fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    )
