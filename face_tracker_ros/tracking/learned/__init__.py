"""The default patches: the same search, on channels that a small network draws from the crop."""
