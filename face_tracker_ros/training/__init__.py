"""Builds the model from data folders. Never imported at run time."""
