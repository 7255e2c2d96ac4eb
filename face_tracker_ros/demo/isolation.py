"""The middleware of the demo and the tests. ROS chooses it when rclpy is imported, so this must come first."""

import os

from face_tracker_ros.ros.transport import PROFILES, large_segment


def isolate() -> None:
    """Keep this process and its children on this machine, in a domain of their own, so that no robot hears them.

    They use Fast DDS, which comes with every distribution and needs no router, whatever the user has chosen.
    """
    humble = os.environ.get("ROS_DISTRO") == "humble"
    os.environ.update({"ROS_LOCALHOST_ONLY": "1"} if humble else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"})
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", *PROFILES):
        os.environ.pop(name, None)
    os.environ.update(RMW_IMPLEMENTATION="rmw_fastrtps_cpp", ROS_DOMAIN_ID=str(50 + os.getpid() % 50))
    os.environ.update(large_segment())
