"""The close-up network of the lips, and what it is asked."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from face_tracker_ros.model import closeups as spec
from face_tracker_ros.model.network import MAX_LOG_WEIGHT
from face_tracker_ros.model.shape import SEARCHED, ShapeModel
from face_tracker_ros.training.examples.augment import Severity
from face_tracker_ros.training.examples.head_crops import Batch, Framing, HeadCropper
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.examples.randomness import BatchRandom
from face_tracker_ros.training.networks.layers import Residual, conv, levelled, mixed_precision
from face_tracker_ros.training.networks.losses import Figures, disagreement, length, mean, partner

MILD = Severity(occluder=0.35, shadow=0.08, harsh_exposure=0.1, defocus=0.2, dots=0.05, coarse=0.06, coarsest=3.5)
"""So small a network cannot be both sharp and hardy. It need only know when to leave a point to the patches."""
HIDDEN_WEIGHT = 5.0
"""Calling a covered point visible costs so many times as much as the reverse, since unknown beats a guess."""
PAST_PROFILE = -0.3
"""A cosine. Out to this turn the network judges what is covered, though it places the points of frontal faces only."""


class CloseUpNetwork(nn.Module):
    """From crops, in grey levels and stacked either way, to the rows that `model.closeups` describes."""

    def __init__(self, shape: ShapeModel) -> None:
        super().__init__()
        self.stem = conv(1, 16, 4, 2)
        self.body = nn.Sequential(
            conv(16, 32, stride=2), Residual(32), conv(32, 64, stride=2), Residual(64), conv(64, 128, 4, padding=0)
        )
        points, anchors = spec.MOUTH
        self.summary = nn.Linear(128, spec.COLUMNS * len(points))
        usual = (shape.mean[points] - shape.mean[anchors].mean(0))[:, 1:] * (1, -1) * spec.PX_PER_M
        with torch.no_grad():
            self.summary.weight *= 0.1
            self.summary.bias.zero_().view(-1, spec.COLUMNS)[:, :2] = torch.tensor(usual)

    def forward(self, grey: Tensor) -> Tensor:
        crops = grey.view(-1, 1, spec.SIZE_PX, spec.SIZE_PX)
        with mixed_precision(grey, self.training):
            gist = self.body(self.stem(levelled(crops, crops)))
        return self.summary(gist.float().flatten(1)).view(grey.shape[0], -1, spec.COLUMNS)


class CloseUpObjective:
    def __init__(self, pool: Pool, shape: ShapeModel, random: BatchRandom) -> None:
        self._random = random
        self._cropper = HeadCropper(pool, shape, random, spec.SIZE_PX, MILD, photo_share=0.6, at_mouth=0.7)
        self._anchors = torch.tensor(np.eye(SEARCHED)[spec.MOUTH.anchors].mean(0)).float().to(random.device)
        self._points = torch.tensor(spec.MOUTH.points, device=random.device)
        self._twins = torch.tensor(shape.mirror[spec.MOUTH.points], device=random.device)

    def crops(self) -> Batch:
        """Framed by the patches' targets, which are now and then well off."""
        random = self._random
        shift = random.normal(spec.PX_PER_M, 2) * torch.where(random.chance(0.15, 1), 0.005, 0.0015)
        framing = Framing(spec.PX_PER_M * random.normal(0.07).exp(), random.normal(0.06), shift, random.chance(0.97))
        return self._cropper.cut(framing, self._anchors)

    def examples(self) -> Tensor:
        return self.crops().grey

    def __call__(self, networks: Any) -> tuple[Tensor, Figures]:
        batch = self.crops()
        rows = networks.closeups(batch.grey)
        miss, log_weight = rows[..., :2] - batch.points[:, self._points], rows[..., 2].clamp(max=MAX_LOG_WEIGHT)
        error, visible = length(miss, 0.04), batch.visible[:, self._points]
        facing = -batch.rotation[:, 2, :1]
        taught = (facing > spec.FACING[0] - 0.1).float()
        gap = disagreement(miss @ batch.tile_from_crop, 2 * log_weight, 0.02)
        placing = mean(0.6 * error + 0.5 * error * log_weight.exp() - log_weight, taught * (0.05 + visible))
        # The patches already doubt a point that is turned away, so it is asked only whether its twin is covered.
        facing_away = (facing < spec.FACING[1]) & (batch.rotation[:, 2, 1:2] < 0)
        bare = torch.where(facing_away, batch.visible[:, self._twins], visible)
        hiding = functional.binary_cross_entropy_with_logits(rows[..., 3], bare, reduction="none")
        hiding = mean(hiding, (facing > PAST_PROFILE) * (bare + HIDDEN_WEIGHT * (1 - bare)))
        return placing + 8 * hiding + 0.4 * mean(gap, taught * visible * partner(visible)), {
            "lips px": mean(error, taught * visible * ~batch.rendered[:, None]),
            "lips hiding": hiding,
        }
