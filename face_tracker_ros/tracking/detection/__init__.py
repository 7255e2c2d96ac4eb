"""Finds where faces may be. Detectors only propose: the fit accepts or rejects."""
