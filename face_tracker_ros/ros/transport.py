"""Two settings that make large images cheap to pass between processes. Both must come before `rclpy.init`."""

import ctypes
import os
import platform
import shutil
from pathlib import Path
from xml.etree import ElementTree

from ament_index_python import get_package_share_path

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
"""The name up to Jazzy, and that from Kilted on. The same goes for the files that Fast DDS looks for by itself."""
_LOCAL_PROFILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_KILTED_RCLPY = 9
_ROOM_BYTES = 32 << 20


def keep_freed_memory() -> None:
    """glibc hands every freed image back to the kernel, and most of the cost of receiving is then page faults."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def large_segment() -> dict[str, str]:
    """The environment that lets a process publish whole images through shared memory. The user's profile wins."""
    if any(map(os.environ.get, PROFILES)) or any(Path(name).exists() for name in _LOCAL_PROFILES):
        return {}
    if not Path("/dev/shm").is_dir() or shutil.disk_usage("/dev/shm").free < _ROOM_BYTES:  # Docker gives it 64 MB.
        return {}
    version = ElementTree.parse(get_package_share_path("rclpy") / "package.xml").findtext("version", "")
    return {PROFILES[int(version.partition(".")[0]) >= _KILTED_RCLPY]: str(shipped("large_images.xml"))}


def shipped(name: str) -> Path:
    """An installed file of config/."""
    return get_package_share_path("face_tracker_ros") / "config" / name
