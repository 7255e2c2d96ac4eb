"""The artificial driver, which is every test's ground truth."""

import os
import sys
from pathlib import Path

import pytest

from face_tracker_ros.camera import Camera
from face_tracker_ros.synthetic.driver import ArtificialDriver, drive


@pytest.fixture(scope="session")
def camera():
    """640x480, with the default view."""
    return Camera.default(640, 480)


@pytest.fixture(scope="session")
def driver():
    return ArtificialDriver(0)


@pytest.fixture(scope="session")
def short_drive(camera):
    """Two seconds of `driver`: ahead, then a glance 40 degrees to the left. The images are shared, so read-only."""
    frames = list(drive(0, 60, camera))
    for frame in frames:
        frame.image.flags.writeable = False
    return frames


@pytest.fixture
def in_scratch(tmp_path, monkeypatch):
    """An empty working folder, from which a child process still finds the package."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(str(Path(path).resolve()) for path in sys.path))
    monkeypatch.chdir(tmp_path)
