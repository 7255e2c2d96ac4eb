"""What the tracker knows about faces, and the files that hold it."""
