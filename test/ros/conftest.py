"""These tests start the installed node as a process of its own, and talk to it over DDS."""

import os
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
HAS_ROS = bool(find_spec("rclpy"))
collect_ignore_glob = [] if HAS_ROS else ["*"]
if HAS_ROS:
    from face_tracker_ros.demo.isolation import isolate

    isolate()


def pytest_report_header():
    return None if HAS_ROS else "test/ros is left out: there is no rclpy here. scripts/test runs it."


@pytest.fixture
def start():
    """Starts a node for this test alone."""
    from ros_rig import rig

    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(rig(*arguments, **options))


@pytest.fixture(scope="module")
def _shared():
    from ros_rig import rig

    with rig(namespace="shared") as started:
        yield started


@pytest.fixture
def node(_shared):
    """The module's node with its default parameters, calibrated and reset."""
    _shared.restore()
    return _shared
