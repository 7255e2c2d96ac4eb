"""Gaze, and whether the eyes are open."""
