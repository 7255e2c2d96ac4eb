"""The close-up networks, and what they are asked."""

import torch
from torch import Tensor, nn

from face_tracker_ros.model import closeups as spec
from face_tracker_ros.model.shape import SEARCHED, ShapeModel
from face_tracker_ros.training.learned.augment import Batch, Cutter, Dice, Framing
from face_tracker_ros.training.learned.losses import disagreement, length, mean, partner
from face_tracker_ros.training.learned.networks import Residual, conv, levelled
from face_tracker_ros.training.learned.pool import Pool

HARM = 0.4
"""So small a network cannot be both sharp and hardy. It need only know when to leave a point to the patches."""


class FeatureNetwork(nn.Module):
    def __init__(self, feature: spec.Feature, shape: ShapeModel) -> None:
        super().__init__()
        self.stem = conv(1, 16, 4, 2)
        self.body = nn.Sequential(
            conv(16, 32, stride=2), Residual(32), conv(32, 48, stride=2), Residual(48), conv(48, 96, 4, padding=0)
        )
        self.summary = nn.Linear(96, 3 * len(feature.points))
        usual = (shape.mean[feature.points] - shape.mean[feature.anchors].mean(0))[:, 1:] * (1, -1) * spec.PX_PER_M
        with torch.no_grad():
            self.summary.weight *= 0.1
            self.summary.bias.zero_().view(-1, 3)[:, :2] = torch.tensor(usual)

    def forward(self, grey: Tensor) -> Tensor:
        with torch.autocast(grey.device.type, torch.bfloat16, enabled=self.training, cache_enabled=False):
            gist = self.body(self.stem(levelled(grey, grey)))
        return self.summary(gist.float().flatten(1))


class CloseUpNetworks(nn.Module):
    def __init__(self, shape: ShapeModel) -> None:
        super().__init__()
        self.features = nn.ModuleList(FeatureNetwork(feature, shape) for feature in spec.FEATURES)

    def forward(self, grey: Tensor) -> Tensor:
        """For one face, as `load_closeups` describes."""
        pairs = grey.view(spec.CROPS, 1, spec.SIZE_PX, spec.SIZE_PX).split(2)
        rows = [network(pair) for network, pair in zip(self.features, pairs, strict=True)]
        return torch.cat([row.view(-1, 3) for row in rows])[None]


class CloseUpLesson:
    def __init__(self, pool: Pool, shape: ShapeModel, dice: Dice, number: int) -> None:
        feature = spec.FEATURES[number]
        self._dice, self._cutter, self._number = dice, Cutter(pool, shape, dice, spec.SIZE_PX, HARM), number
        self._points = torch.tensor(feature.points, device=dice.device)
        self._anchor = torch.eye(SEARCHED, device=dice.device)[feature.anchors].mean(0)

    def crops(self) -> Batch:
        """Framed by the patches' targets, which are now and then well off."""
        dice = self._dice
        shift = dice.normal(1, 2) * torch.where(dice.chance(0.12, 1), 2.5, 0.9)
        framing = Framing(spec.PX_PER_M * dice.normal(0.07).exp(), dice.normal(0.06), shift, dice.chance(1))
        return self._cutter.cut(framing, self._anchor)

    def __call__(self, networks: CloseUpNetworks) -> tuple[Tensor, dict[str, Tensor]]:
        batch = self.crops()
        rows = networks.features[self._number](batch.grey).unflatten(1, (-1, 3))
        miss, log_weight = rows[..., :2] - batch.points[:, self._points], rows[..., 2].clamp(max=2.5)
        error, visible = length(miss, 0.05), batch.visible[:, self._points]
        in_use = ((-batch.rotation[:, 2, :1] - spec.FACING[0]) / (spec.FACING[1] - spec.FACING[0])).clamp(0, 1)
        gap = disagreement(miss @ batch.tile_from_crop, 2 * log_weight, 0.02)
        loss = mean(0.5 * error + 0.5 * (error * log_weight.exp() - 2 * log_weight), in_use * (0.2 + 0.8 * visible))
        loss = loss + 0.4 * mean(gap, in_use * visible * partner(visible))
        return loss, {
            f"photo {self._number} px": mean(error, in_use * visible * ~batch.rendered[:, None]),
            f"render {self._number} px": mean(error, in_use * visible * batch.rendered[:, None]),
        }
