"""Recordings in, results out: `inputs.open_source`, then `track.track_source`. Nothing here needs ROS or click."""
