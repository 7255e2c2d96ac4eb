"""The tracker's results as ROS messages, for the node and for MCAP files alike. Nothing here imports ROS."""
