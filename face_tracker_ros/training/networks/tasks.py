"""Which networks train together, and on what."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples.augment import Dice
from face_tracker_ros.training.examples.pool import Diet, Pool
from face_tracker_ros.training.networks.closeups import CloseUpLesson, CloseUpNetwork
from face_tracker_ros.training.networks.losses import PatchLesson, ProposalLesson
from face_tracker_ros.training.networks.patches import Networks

Lesson = Callable[[Any], tuple[Tensor, dict[str, Tensor]]]
"""From the networks to their loss on a new batch, and figures to report."""


class Course(NamedTuple):
    networks: Callable[[ShapeModel], nn.Module]
    lessons: Callable[[Pool, ShapeModel, int, torch.device], Sequence[Lesson]]
    """For a batch of this size."""
    diet: Diet
    peak_rate: float
    steps_per_lot: int
    """How often a lot of renders is replaced."""


def _patch_lessons(pool: Pool, shape: ShapeModel, batch: int, device: torch.device) -> Sequence[Lesson]:
    return PatchLesson(pool, shape, Dice(batch, device)), ProposalLesson(pool, shape, Dice(batch // 4, device))


def _closeup_lessons(pool: Pool, shape: ShapeModel, batch: int, device: torch.device) -> Sequence[Lesson]:
    return [CloseUpLesson(pool, shape, Dice(batch, device))]


PATCHES = Course(
    lambda _: Networks(), _patch_lessons, Diet(photo_share=0.48, max_turn_deg=180), peak_rate=2e-3, steps_per_lot=3
)
CLOSE_UPS = Course(
    CloseUpNetwork, _closeup_lessons, Diet(photo_share=0.85, max_turn_deg=60), peak_rate=4e-3, steps_per_lot=40
)
