"""What the losses share."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from face_tracker_ros.training.examples.head_crops import Batch

Figures = dict[str, Tensor]
Objective = Callable[[Any], tuple[Tensor, Figures]]
"""From the networks to their loss on a new batch, and figures to report."""


def presence(batch: Batch) -> tuple[Tensor, Tensor]:
    """Whether each crop surely shows a face, and whether it surely does not."""
    shown, facing = batch.visible.mean(1), -batch.rotation[:, 2, 0]
    return (shown > 0.2) & (facing > -0.2), (shown < 0.08) | (facing < -0.45)


def mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = weights.expand_as(values)
    return (values * weights).sum() / (weights.sum() + 1e-6)


def length(vectors: Tensor, floor: float) -> Tensor:
    return (vectors.square().sum(-1) + floor**2).sqrt()


def partner(values: Tensor) -> Tensor:
    return values.roll(len(values) // 2, 0)


def disagreement(errors: Tensor, log_precision: Tensor, floor: float) -> Tensor:
    """Two crops of one tile should err alike, whatever the label says. The less certain one gives way."""
    share = (partner(log_precision) - log_precision).sigmoid().detach()
    return 2 * share * length(errors - partner(errors).detach(), floor)
