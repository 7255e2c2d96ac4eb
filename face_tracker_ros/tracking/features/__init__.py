"""A closer look at the eyes and the mouth of an accepted fit: gaze, lids, lips and expression."""
