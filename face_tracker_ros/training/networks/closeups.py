"""The close-up network, and what it is asked."""

import numpy as np
import torch
from torch import Tensor, nn

from face_tracker_ros.model import closeups as spec
from face_tracker_ros.model.shape import SEARCHED, ShapeModel
from face_tracker_ros.training.examples.augment import Batch, Cutter, Dice, Framing
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.networks.losses import disagreement, length, mean, partner
from face_tracker_ros.training.networks.patches import Residual, conv, levelled

HARM = 0.4
"""So small a network cannot be both sharp and hardy. It need only know when to leave a point to the patches."""


class CloseUpNetwork(nn.Module):
    """From crops, in grey levels and stacked either way, to the rows that `load_closeups` describes."""

    def __init__(self, shape: ShapeModel) -> None:
        super().__init__()
        self.stem = conv(1, 16, 4, 2)
        self.body = nn.Sequential(
            conv(16, 32, stride=2), Residual(32), conv(32, 64, stride=2), Residual(64), conv(64, 128, padding=0)
        )
        self.summary = nn.Linear(128, 3 * len(spec.POINTS))
        usual = np.vstack([shape.mean[points] - shape.mean[anchors].mean(0) for points, anchors in spec.FEATURES])
        with torch.no_grad():
            self.summary.weight *= 0.1
            self.summary.bias.zero_().view(-1, 3)[:, :2] = torch.tensor(usual[:, 1:] * (1, -1) * spec.PX_PER_M)

    def forward(self, grey: Tensor) -> Tensor:
        crops = grey.view(-1, 1, spec.SIZE_PX, spec.SIZE_PX)
        with torch.autocast(grey.device.type, torch.bfloat16, enabled=self.training, cache_enabled=False):
            gist = self.body(self.stem(levelled(crops, crops)))
        return self.summary(gist.float().flatten(1)).view(grey.shape[0], -1, 3)


class CloseUpLesson:
    def __init__(self, pool: Pool, shape: ShapeModel, dice: Dice) -> None:
        self._dice, self._cutter = dice, Cutter(pool, shape, dice, spec.SIZE_PX, HARM)
        # Each crop shows the same feature as its partner.
        features = 2 * [spec.FEATURES[number % len(spec.FEATURES)] for number in range(dice.count // 2)]
        anchors = [np.eye(SEARCHED)[feature.anchors].mean(0) for feature in features]
        shares = [np.isin(spec.POINTS, feature.points) / len(feature.points) for feature in features]
        self._anchors, self._shares = (
            torch.tensor(np.array(rows)).float().to(dice.device) for rows in (anchors, shares)
        )
        self._points = torch.tensor(spec.POINTS, device=dice.device)

    def crops(self) -> Batch:
        """Framed by the patches' targets, which are now and then well off."""
        dice = self._dice
        shift = dice.normal(spec.PX_PER_M, 2) * torch.where(dice.chance(0.12, 1), 0.004, 0.0015)
        framing = Framing(spec.PX_PER_M * dice.normal(0.07).exp(), dice.normal(0.06), shift, dice.chance(1))
        return self._cutter.cut(framing, self._anchors)

    def __call__(self, network: CloseUpNetwork) -> tuple[Tensor, dict[str, Tensor]]:
        batch, (unused, used) = self.crops(), spec.FACING
        rows = network(batch.grey)
        miss, log_weight = rows[..., :2] - batch.points[:, self._points], rows[..., 2].clamp(max=2.5)
        error, visible = length(miss, 0.04), batch.visible[:, self._points]
        taught = self._shares * ((-batch.rotation[:, 2, :1] - unused) / (used - unused)).clamp(0, 1)
        gap = disagreement(miss @ batch.tile_from_crop, 2 * log_weight, 0.02)
        loss = mean(0.6 * error + 0.5 * error * log_weight.exp() - log_weight, taught * (0.2 + 0.8 * visible))
        return loss + 0.4 * mean(gap, taught * visible * partner(visible)), {
            "photo px": mean(error, taught * visible * ~batch.rendered[:, None]),
            "render px": mean(error, taught * visible * batch.rendered[:, None]),
        }
