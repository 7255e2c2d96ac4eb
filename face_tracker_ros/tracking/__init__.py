"""The tracking core. It imports nothing from ROS."""
