"""What the node is compared with: `node_peer.py nothing|tuned|facemesh ENCODING FOLDER_OF_RCLPY`."""

import sys
from contextlib import ExitStack, suppress
from typing import Any


def main(kind: str, encoding: str, ros_folder: str) -> None:
    sys.path.append(ros_folder)  # MediaPipe's interpreter keeps its own NumPy.
    import rclpy
    from rclpy.executors import ExternalShutdownException
    from sensor_msgs.msg import CompressedImage, Image

    if kind == "tuned":
        from face_tracker_ros.ros.transport import keep_freed_memory

        keep_freed_memory()
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
    node = rclpy.create_node(kind)
    with ExitStack() as stack, suppress(KeyboardInterrupt, ExternalShutdownException):
        callback = _facemesh(node, encoding, stack) if kind == "facemesh" else lambda message: None
        node.create_subscription(CompressedImage if encoding == "jpeg" else Image, "image", callback, 1)
        rclpy.spin(node)


def _facemesh(node: Any, encoding: str, stack: ExitStack) -> Any:
    """The least that a MediaPipe node could do: it finds the landmarks, and publishes an empty pose."""
    import numpy as np
    import worker
    from geometry_msgs.msg import PoseWithCovarianceStamped
    from scenes import Scene

    step = stack.enter_context(worker.facemesh(Scene("", 0, encoding=encoding)))
    poses = node.create_publisher(PoseWithCovarianceStamped, "face_tracker/pose", 10)

    def callback(message: Any) -> None:
        data = np.frombuffer(message.data, np.uint8)
        if step(data if encoding == "jpeg" else data.reshape(message.height, message.width, -1), 0)[0]:
            poses.publish(PoseWithCovarianceStamped(header=message.header))

    return callback


if __name__ == "__main__":
    main(*sys.argv[1:])
