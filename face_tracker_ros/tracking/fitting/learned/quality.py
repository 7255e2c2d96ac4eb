"""How far a fit with learned patches can be trusted. The numbers come from `face-tracker validate`'s data."""

import math

START_FACENESS = 5.5
KEEP_FACENESS = 0.5
"""Logits of the network's belief in a face. One that is being followed need convince less than a new one."""
HOPELESS_FACENESS = -3.0
DOUBT_PX = 2.5
"""A point that is this uncertain has a confidence of one half."""
WIDENING = 4.0
HALF_QUALITY_DEG = 7.0
MAX_ERROR_DEG = 13.0
LEAST_CONFIDENCE = 0.12
"""The mean over the brows, eyes, nose and mouth. With less of them in sight, a fit shrinks on to what a hand leaves."""
SURE = 0.45
"""A fit of less quality teaches nothing about the person, and may be of no face."""


def widening(misfit: float, summary_error_rad: float) -> float:
    """From the normal equations' standard deviations to real ones: more where targets miss or the network doubts."""
    return WIDENING * max(misfit, 0.4) * (math.degrees(summary_error_rad) / 3) ** 0.4


def of_error(error_deg: float) -> float:
    return 1 / (1 + (error_deg / HALF_QUALITY_DEG) ** 2)
