"""Measurements over time, from the faces alone: attention, PERCLOS, blinks, closures and yawns."""
