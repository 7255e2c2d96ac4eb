"""The network that proposes faces, and what it is asked."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from face_tracker_ros.model import network as spec
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.tracking.geometry.head import WIDTH_M
from face_tracker_ros.training.examples.head_crops import Batch, Framing, HeadCropper
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.examples.randomness import BatchRandom
from face_tracker_ros.training.networks.layers import Residual, conv, mixed_precision
from face_tracker_ros.training.networks.losses import Figures, length, mean, presence

PROPOSAL_CROP_PX = 64


class ProposalNetwork(nn.Module):
    """Slides over an image of any size, in grey levels."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(1, 16, 4, 2)
        self.body = nn.Sequential(conv(16, 32, stride=2), conv(32, 48, stride=2), Residual(48), Residual(48))
        self.summary = nn.Conv2d(48, spec.PROPOSAL_OUTPUTS, 1)

    def forward(self, grey: Tensor) -> Tensor:
        features = self.body(self.stem(torch.log(grey / 90 + 0.06)))
        return self.summary(features).permute(0, 2, 3, 1).float()


class ProposalObjective:
    def __init__(self, pool: Pool, shape: ShapeModel, random: BatchRandom) -> None:
        self._random, self._cropper = random, HeadCropper(pool, shape, random, 2 * PROPOSAL_CROP_PX)
        axis = torch.arange(0, PROPOSAL_CROP_PX, spec.PROPOSAL_STRIDE, device=random.device)
        axis = axis + (spec.PROPOSAL_STRIDE - PROPOSAL_CROP_PX) / 2
        self._cells = torch.cartesian_prod(axis, axis).flip(1)

    def crops(self) -> tuple[Batch, Tensor, Tensor, Tensor]:
        """With each head's centre, width and roll. Some are far too large, and must not count."""
        random, (narrowest, widest) = self._random, spec.PROPOSAL_WIDTHS_PX
        huge = random.chance(0.08)
        width = torch.where(
            huge, random.log_uniform(2 * widest, 4 * widest), random.log_uniform(0.85 * narrowest, 1.15 * widest)
        )
        roll = torch.where(random.chance(0.5), random.normal(0.35), random.uniform(-math.pi, math.pi))
        centre = random.uniform(-24, 24, 2)
        batch = self._cropper.cut(Framing(2 * width / WIDTH_M, roll, 2 * centre, random.chance(0.85)))
        return batch._replace(grey=functional.avg_pool2d(batch.grey, 2).round()), centre, width, roll

    def examples(self) -> Tensor:
        return self.crops()[0].grey

    def __call__(self, networks: Any) -> tuple[Tensor, Figures]:
        narrowest, widest = spec.PROPOSAL_WIDTHS_PX
        batch, centre, width, roll = self.crops()
        (face, no_face), huge = presence(batch), width > 1.5 * widest
        with mixed_precision(batch.grey):
            cells = networks.proposals(batch.grey).flatten(1, 2)
        shift = centre[:, None] - self._cells
        distance = shift.norm(dim=2)
        near = (face & ~huge)[:, None] & (distance < 9)
        hit = near & (distance < 6)
        empty = (no_face | huge)[:, None] | (distance > 10)
        score = functional.binary_cross_entropy_with_logits(cells[..., 0], hit.float(), reduction="none")
        finding = (score * (hit + 0.5 * empty)).sum() / (hit.sum() + 1)
        framing = (
            length(cells[..., 1:3] - shift / spec.PROPOSAL_STRIDE, 0.02)
            + 2 * (cells[..., 3] - (width / narrowest).log()[:, None]).abs()
            + length(cells[..., 4:] - torch.stack([roll.cos(), roll.sin()], 1)[:, None], 0.05)
        )
        return finding + mean(framing, near), {"finding": finding, "framing": mean(framing, near)}
