"""Heads, virtual cameras, the camera's mounting, and resampling."""
