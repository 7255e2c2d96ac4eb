"""What each network is shown, and what it is asked."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from face_tracker_ros.model import network as spec
from face_tracker_ros.model.shape import IDENTITY_MODES, SEARCHED, ShapeModel
from face_tracker_ros.tracking.geometry.head import CENTRE_M, WIDTH_M
from face_tracker_ros.training.examples.augment import Batch, Cutter, Dice, Framing
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.networks.patches import Networks

CROP_PX_PER_M = spec.CROP_PX / spec.CROP_SPAN_M
PROPOSAL_CROP_PX = 64
DECOYS = 4096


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


class PatchLesson:
    def __init__(self, pool: Pool, shape: ShapeModel, dice: Dice) -> None:
        self._dice, self._cutter = dice, Cutter(pool, shape, dice, spec.CROP_PX)
        self._mean, self._modes = (
            torch.tensor(array, dtype=torch.float32, device=dice.device)
            for array in (shape.mean[:SEARCHED] - CENTRE_M, shape.modes[IDENTITY_MODES:, :SEARCHED])
        )
        self._scout = Cutter(pool, shape, Dice(dice.count // 2, dice.device), spec.CROP_PX)
        self._decoys = torch.zeros(DECOYS, 1, spec.CROP_PX, spec.CROP_PX, device=dice.device)
        self._emphasis = torch.ones(SEARCHED, device=dice.device)
        self._emphasis[17:70] = 2.5
        self._emphasis[36:70] = 4

    def crops(self) -> tuple[Batch, Tensor]:
        """Framed as while tracking, as by a detector, or so badly that the face must not count."""
        dice = self._dice
        kind = dice.uniform(0, 1)
        loose, stray = kind > 0.64, kind > 0.91
        shift = torch.where(loose[:, None], dice.uniform(-19, 19, 2), dice.normal(2.8, 2))
        zoom = torch.where(loose, dice.ratio(0.62, 1.35), dice.normal(0.05).exp())
        roll = torch.where(loose, dice.normal(0.4), dice.normal(0.09))
        fault = dice.uniform(0, 1) * stray
        away = functional.normalize(dice.normal(1, 2), dim=1) * dice.uniform(54, 90, 1)
        shift = torch.where((fault > 0.7)[:, None], away, shift)
        magnified = (fault > 0.45) & (fault <= 0.7)
        zoom = torch.where(magnified, dice.ratio(2.2, 4.5), zoom)
        shift = torch.where(magnified[:, None], dice.normal(25, 2) * zoom[:, None], shift)
        inverted = stray & (fault <= 0.45)
        roll = torch.where(inverted, dice.uniform(2, 2 * math.pi - 2), roll)
        zoom = torch.where(inverted, dice.ratio(0.35, 1.4), zoom)
        return self._cutter.cut(Framing(zoom * CROP_PX_PER_M, roll, shift, dice.chance(0.96))), stray

    def __call__(self, networks: Networks) -> tuple[Tensor, dict[str, Tensor]]:
        batch, stray = self.crops()
        decoy = self._dice.chance(0.05)
        batch = batch._replace(grey=torch.where(decoy[:, None, None, None], self._find_decoys(networks), batch.grey))
        stray = stray | decoy
        face, no_face = presence(batch)
        face, no_face = face & ~stray, no_face | stray
        taught = ~no_face * (0.3 + 0.7 * face)
        with torch.autocast(self._dice.device.type, torch.bfloat16, cache_enabled=False):
            channels, summary = networks.channels(batch.grey)
        faceness = functional.binary_cross_entropy_with_logits(
            summary[:, spec.FACENESS], face.float(), reduction="none"
        )
        rotation = rotation_from(summary[:, spec.AXES])
        turn_error = length((rotation - batch.rotation).flatten(1), 0.005) / math.sqrt(2)
        log_sigma = summary[:, spec.LOG_ROTATION_SIGMA].clamp(min=-5)
        turn_loss = 0.3 * (turn_error / log_sigma.exp() + log_sigma) + 5 * turn_error
        expression_loss = length(summary[:, spec.EXPRESSION] - batch.expression, 0.1)
        expected = self._place(summary, rotation.detach(), batch.distance_m)
        placing_error = length(expected - batch.points, 0.1)

        # The patches are placed by the summary, as they will be in use, so the window gives no label away.
        offsets = (expected.detach() - batch.points + self._dice.normal(0.5, SEARCHED, 2)).clamp(-10, 10)
        middle = (spec.CROP_PX - 1) / 2
        found, readings = networks.bank(channels, batch.points + offsets + middle, -rotation[:, 2].detach())
        unrefined = found - middle - batch.points
        miss = unrefined + readings[..., :2]
        log_a, b, log_c = readings[..., 2].clamp(max=2.5), readings[..., 3], readings[..., 4].clamp(max=2.5)
        whitened = torch.stack([log_a.exp() * miss[..., 0] + b * miss[..., 1], log_c.exp() * miss[..., 1]], 2)
        error = length(miss, 0.02)
        point_loss = 0.5 * (length(whitened, 0.05) - log_a - log_c) + 0.5 * error + 0.05 * length(unrefined, 0.1)
        inside = (batch.points.abs() < middle + 4).all(2)
        weights = taught[:, None] * self._emphasis * (0.3 + 0.7 * batch.visible) * inside
        hiding = functional.binary_cross_entropy_with_logits(readings[..., 5], batch.visible, reduction="none")
        point_gap = disagreement(miss @ batch.tile_from_crop, log_a + log_c, 0.02)
        turn_gap = disagreement((batch.rotation.mT @ rotation).flatten(1), -2 * log_sigma, 0.003) / math.sqrt(2)
        both = face & partner(face)
        loss = (
            2 * mean(point_loss, weights)
            + 1.2 * mean(point_gap, both[:, None] * weights)
            + 6 * mean(turn_gap, both)
            + mean(hiding, taught[:, None])
            + 0.2 * mean(placing_error, taught[:, None])
            + mean(turn_loss, taught * (0.6 + 0.4 * batch.rendered))
            + 0.08 * mean(expression_loss, taught)
            + 3 * mean(faceness, face + 3.0 * no_face)
        )
        clear = (face[:, None] * batch.visible)[:, 17:70]
        return loss, {
            "photo px": mean(error[:, 17:70], clear * ~batch.rendered[:, None]),
            "render px": mean(error[:, 17:70], clear * batch.rendered[:, None]),
            "placing px": mean(placing_error, face[:, None]),
            "photo deg": mean(turn_error.rad2deg(), face & ~batch.rendered),
            "render deg": mean(turn_error.rad2deg(), face & batch.rendered),
            "faceness": mean(faceness, face | no_face),
        }

    @torch.no_grad()
    def _find_decoys(self, networks: Networks) -> Tensor:
        """Keep the empty scenes that look most like faces now, and draw a batch from all those kept."""
        scenes = self._scout.empty()
        with torch.autocast(self._dice.device.type, torch.bfloat16, cache_enabled=False):
            faceness = networks.channels.eval()(scenes)[1][:, spec.FACENESS]
        networks.channels.train()
        hardest = faceness.topk(1 + len(scenes) // 64).indices
        self._decoys[torch.randint_like(hardest, DECOYS)] = scenes[hardest]
        return self._dice.pick(self._decoys)

    def _place(self, summary: Tensor, rotation: Tensor, distance_m: Tensor) -> Tensor:
        points = self._mean + torch.einsum("bm,mni->bni", summary[:, spec.EXPRESSION], self._modes)
        posed = points @ rotation.mT
        scale = CROP_PX_PER_M * summary[:, spec.LOG_ZOOM, None, None].clamp(-1, 1).exp()
        flat = posed[..., :2] / (1 + posed[..., 2:] / distance_m[:, None, None])
        return scale * flat + spec.CROP_PX * summary[:, None, spec.SHIFT]


def rotation_from(axes: Tensor) -> Tensor:
    forward = functional.normalize(axes[:, :3], dim=1)
    left = functional.normalize(torch.linalg.cross(axes[:, 3:], forward), dim=1)
    return torch.stack([forward, left, torch.linalg.cross(forward, left)], 2)


class ProposalLesson:
    def __init__(self, pool: Pool, shape: ShapeModel, dice: Dice) -> None:
        self._dice, self._cutter = dice, Cutter(pool, shape, dice, 2 * PROPOSAL_CROP_PX)
        axis = torch.arange(0, PROPOSAL_CROP_PX, spec.PROPOSAL_STRIDE, device=dice.device)
        axis = axis + (spec.PROPOSAL_STRIDE - PROPOSAL_CROP_PX) / 2
        self._cells = torch.cartesian_prod(axis, axis).flip(1)

    def crops(self) -> tuple[Batch, Tensor, Tensor, Tensor]:
        """With each head's centre, width and roll. Some are far too large, and must not count."""
        dice, (narrowest, widest) = self._dice, spec.PROPOSAL_WIDTHS_PX
        huge = dice.chance(0.08)
        width = torch.where(huge, dice.ratio(2 * widest, 4 * widest), dice.ratio(0.85 * narrowest, 1.15 * widest))
        roll = torch.where(dice.chance(0.5), dice.normal(0.35), dice.uniform(-math.pi, math.pi))
        centre = dice.uniform(-24, 24, 2)
        batch = self._cutter.cut(Framing(2 * width / WIDTH_M, roll, 2 * centre, dice.chance(0.85)))
        return batch._replace(grey=functional.avg_pool2d(batch.grey, 2).round()), centre, width, roll

    def __call__(self, networks: Networks) -> tuple[Tensor, dict[str, Tensor]]:
        narrowest, widest = spec.PROPOSAL_WIDTHS_PX
        batch, centre, width, roll = self.crops()
        (face, no_face), huge = presence(batch), width > 1.5 * widest
        with torch.autocast(self._dice.device.type, torch.bfloat16, cache_enabled=False):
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
