"""The executable `face_tracker_node`. The process is tuned before NumPy, OpenCV and ROS load."""

import gc
import os
import signal
import sys
from contextlib import suppress

from face_tracker_ros.errors import InputError
from face_tracker_ros.ros.transport import keep_freed_memory, large_segment


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are tiny, and idle threads spin.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.update(large_segment())
    keep_freed_memory()
    try:
        with suppress(KeyboardInterrupt):
            _spin(sys.argv)
    except InputError as error:
        sys.exit(f"Error: {error}")


def _spin(arguments: list[str]) -> None:
    import cv2
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from face_tracker_ros.ros.node import FaceTrackerNode
    from face_tracker_ros.ros.receiving import spin
    from face_tracker_ros.ros.settings import split_parameter_files

    cv2.setNumThreads(1)
    arguments, files = split_parameter_files(arguments)
    arguments[1:1] = ["--ros-args", "--disable-external-lib-logs", "--"]  # No log file, unless asked for later.
    try:
        # rclpy's own handlers would shut the context down under a running callback.
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except Exception as error:
        raise InputError(f"Cannot use the ROS arguments: {error}") from error
    node = FaceTrackerNode(files)
    gc.freeze()  # Or each full collection walks every imported module, in the middle of a frame.

    # The node's timer ends the wait four times a second, which is when Python sees a signal.
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stops.append(number))
    spin(node, lambda: stops)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # A terminal and `ros2 launch` each send one.
    node.close()
    rclpy.shutdown()
