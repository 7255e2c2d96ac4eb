"""The network that tells a few people apart, and what it is asked."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from face_tracker_ros.model import network as spec
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples.head_crops import SEVERE, Batch, Framing, HeadCropper
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.examples.randomness import BatchRandom
from face_tracker_ros.training.networks.layers import Residual, conv, levelled, mixed_precision
from face_tracker_ros.training.networks.losses import Figures, mean, presence

MARGIN = 0.06
"""A cosine by which the right person must win, as in CosFace."""


class LooksNetwork(nn.Module):
    """From a head's crop to a vector. Its direction is the person's, and its length says how sure that is."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(1, 16, 4, 2)
        self.body = nn.Sequential(
            conv(16, 32, stride=2), Residual(32), conv(32, 64, stride=2), Residual(64), Residual(64),
            conv(64, 112, stride=2), Residual(112), conv(112, 192, padding=0),
        )  # fmt: skip
        self.summary = nn.Linear(192, spec.LOOKS)

    def forward(self, grey: Tensor) -> Tensor:
        small = functional.avg_pool2d(grey, 2)
        gist = self.body(self.stem(levelled(small, small[:, :, 12:36, 12:36])))
        with torch.autocast(grey.device.type, enabled=False):
            return self.summary(gist.float().flatten(1))

    @torch.no_grad()
    def standardise(self, examples: Tensor) -> None:
        """Lengths grow as training goes on, and the tracker must know what to expect."""
        gain = spec.LOOKS_LENGTH / self.eval()(examples).norm(dim=1).mean()
        for values in self.train().summary.parameters():
            values.mul_(gain)


class LooksObjective:
    """Each person is a class, with a direction of its own that only training needs."""

    def __init__(self, pool: Pool, shape: ShapeModel, random: BatchRandom) -> None:
        severity = SEVERE._replace(occluder=0.18, harsh_exposure=0.12, defocus=0.3, dots=0.05)
        self._random, self._cropper = random, HeadCropper(pool, shape, random, spec.CROP_PX, severity, 0.4, cut_out=0.7)

    def crops(self) -> Batch:
        random = self._random
        px_per_m = spec.CROP_PX / spec.CROP_SPAN_M * random.normal(0.05).exp()
        return self._cropper.cut(Framing(px_per_m, random.normal(0.08), random.normal(2.5, 2), random.chance(1)))

    def examples(self) -> Tensor:
        return self.crops().grey

    def __call__(self, networks: Any) -> tuple[Tensor, Figures]:
        batch = self.crops()
        with mixed_precision(batch.grey):
            looks = networks.looks(batch.grey)
        logits = looks @ functional.normalize(networks.people, dim=1).T
        handicapped = logits.scatter_add(1, batch.person[:, None], -MARGIN * looks.norm(dim=1, keepdim=True).detach())
        loss = functional.cross_entropy(handicapped, batch.person, reduction="none", label_smoothing=0.05)
        face = presence(batch)[0]
        return 0.5 * mean(loss, face + 0.1), {
            "looks photo": mean((logits.argmax(1) == batch.person).float(), face & ~batch.rendered),
            "looks render": mean((logits.argmax(1) == batch.person).float(), face & batch.rendered),
        }
