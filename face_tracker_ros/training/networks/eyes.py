"""The eye network, and what it is asked."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from face_tracker_ros.model import eyes as spec
from face_tracker_ros.model.network import MAX_LOG_WEIGHT
from face_tracker_ros.training.examples.augment import Augmenter, Severity, times, turning
from face_tracker_ros.training.examples.eyes import tiles
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.examples.randomness import BatchRandom
from face_tracker_ros.training.networks.layers import Residual, conv, levelled, mixed_precision
from face_tracker_ros.training.networks.losses import Figures, disagreement, length, mean, partner

SEVERITY = Severity(
    occluder=0.1, shadow=0.08, harsh_exposure=0.12, defocus=0.2, dots=0.03, coarse=0.25, coarsest=5.5, brightness=0.72
)
PHOTO_SHARE = 0.33
LEAST_DETAIL = 3.5
"""In grey levels."""
LEAST_GAP_PX = 2.6
FACING_ERROR_RAD = (0.05, 0.1)
"""Across and down. What counts as a level head differs from face to face."""


class EyeNetwork(nn.Module):
    """From crops, in grey levels and stacked either way, and the face's direction in each, to `model.eyes`'s rows."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(1, 16, 4, 2)
        self.body = nn.Sequential(
            conv(16, 48, stride=2), Residual(48), conv(48, 80, stride=2), Residual(80), conv(80, 128, stride=2),
            conv(128, 160, (2, 3), padding=0),
        )  # fmt: skip
        self.mix = nn.Linear(160 + 2, 96)
        self.summary = nn.Linear(96, spec.OUTPUTS)
        self.register_buffer("units", torch.ones(spec.OUTPUTS), persistent=False)
        self.units[spec.GAZE], self.units[spec.POINTS].view(-1, 3)[:, :2] = 0.3, 3  # type: ignore[operator,index]

    def forward(self, grey: Tensor, facing: Tensor) -> Tensor:
        crops = grey.view(-1, 1, spec.HEIGHT_PX, spec.WIDTH_PX)
        with mixed_precision(grey, self.training):
            gist = self.body(self.stem(levelled(crops, crops[:, :, 8:24, 10:38])))
        hidden = self.mix(torch.cat([gist.float().flatten(1), 4 * facing.view(-1, 2)], 1)).relu()
        return (self.summary(hidden) * self.units).view(grey.shape[0], -1, spec.OUTPUTS)  # type: ignore[operator]

    @torch.no_grad()
    def shift_gaze(self, by_rad: Tensor) -> None:
        self.summary.bias[spec.GAZE] += by_rad / self.units[spec.GAZE]  # type: ignore[index]


class EyeBatch(NamedTuple):
    grey: Tensor
    facing: Tensor
    """As the tracker would give it, with its errors."""
    points: Tensor
    gaze: Tensor
    visible: Tensor
    closed: Tensor
    openness: Tensor
    rendered: Tensor
    tile_from_crop: Tensor


class EyeObjective:
    def __init__(self, pool: Pool, random: BatchRandom) -> None:
        self._pool, self._random = pool, random
        self._augmenter = Augmenter(pool.clutter, random, (spec.HEIGHT_PX, spec.WIDTH_PX), SEVERITY)
        self._facing_error = torch.tensor(FACING_ERROR_RAD, device=random.device)
        self._half_mm = torch.tensor([tiles.WIDTH_PX, tiles.HEIGHT_PX], device=random.device) / (2 * tiles.PX_PER_MM)

    def crops(self) -> EyeBatch:
        """Framed by the patches' targets, which are now and then well off. A few crops show no eye at all."""
        random = self._random
        (layers, points, facing, gaze, visible, closed, openness), rendered = self._pool.draw(random.count, PHOTO_SHARE)
        turn, zoom = turning(random.normal(0.04)), spec.PX_PER_M / 1000 * random.normal(0.05, 1, 1).exp()
        zoom = zoom * (1 - random.chance(0.15, 1, 1) * random.uniform(0, 0.2, 1, 1))  # Spectacles shrink an eye.
        shift = random.normal(0.8, 1, 2) * (1 + 2.5 * random.chance(0.12, 1, 1))
        places_mm, present = (self._augmenter.pixels - shift) / zoom, random.chance(0.96)
        eye = self._augmenter.sample(layers.float(), times(places_mm, turn) / self._half_mm, "border")
        points = zoom * times(points, turn.mT) + shift
        from_occluder_m = places_mm / 1000 + random.normal(0.025, 1, 2)
        grey, clear = self._augmenter.compose(eye * present[:, None, None, None], from_occluder_m, points.nan_to_num())
        clear = clear.float().mean(1) * present
        visible = torch.where(clear < 0.45, 0, torch.where(clear < 0.8, visible * torch.nan, visible))
        # An eye that blur or darkness has wiped out would teach that a plain, dark lens is one.
        detail = functional.avg_pool2d(grey[:, :, 8:24, 10:38], 4).flatten(1).std(1)
        visible = torch.where((detail < LEAST_DETAIL) & (visible == 1), torch.nan, visible)
        # Lids that look down or laugh may leave a slit that no camera can tell from none.
        slit = (points[:, 4:6, 1] - points[:, 1:3, 1]).mean(1) < LEAST_GAP_PX
        closed = torch.where(slit & (closed == 0), torch.nan, closed)
        facing, gaze = (times(way[:, None], turn.mT)[:, 0] for way in (facing, gaze))
        facing = facing + random.normal(1, 2) * self._facing_error
        return EyeBatch(grey, facing, points, gaze, visible, closed, openness, rendered, turn)

    def __call__(self, network: Any) -> tuple[Tensor, Figures]:
        batch = self.crops()
        rows, seen = network(batch.grey, batch.facing)[:, 0], batch.visible.nan_to_num(0.5)
        hiding = _logistic(rows[:, spec.VISIBLE], batch.visible, 2 - seen)
        closing = _logistic(rows[:, spec.CLOSED], batch.closed, seen)
        opening = _logistic(rows[:, spec.OPENNESS], batch.openness, seen)

        gaze, log_error = rows[:, spec.GAZE], rows[:, spec.LOG_GAZE_ERROR].clamp(-4, 1)
        error, known = length(gaze - batch.gaze.nan_to_num(), 0.004), seen * batch.gaze[:, 0].isfinite()
        gazing = mean(error / log_error.exp() + log_error + 3 * error, known)
        looking = (batch.visible == 1) & (batch.closed == 0)
        gap = disagreement(times(gaze[:, None], batch.tile_from_crop)[:, 0], -2 * log_error, 0.004)
        gap = mean(gap, looking & partner(looking))

        points = rows[:, spec.POINTS].view(-1, 7, 3)
        miss, log_weight = points[..., :2] - batch.points.nan_to_num(), points[..., 2].clamp(max=MAX_LOG_WEIGHT)
        missed, placed = length(miss, 0.05), seen[:, None] * batch.points[..., 0].isfinite()
        placing = mean(0.3 * missed + 0.5 * missed * log_weight.exp() - log_weight, placed)
        return gazing + 5 * gap + 0.7 * placing + 2 * hiding + 2 * closing + opening, {
            "render deg": mean(error.rad2deg(), known * batch.rendered),
            "photo deg": mean(error.rad2deg(), known * ~batch.rendered),
            "gap deg": gap.rad2deg(),
            "photo px": mean(missed, placed * ~batch.rendered[:, None]),
            "hiding": hiding,
            "closing": closing,
        }


def _logistic(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, labels.nan_to_num(), reduction="none")
    return mean(losses, weights * labels.isfinite())
