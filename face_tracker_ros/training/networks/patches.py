"""The channel network and each point's patch in its channels, and what they are asked."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from face_tracker_ros.model import network as spec
from face_tracker_ros.model.shape import EYES, IDENTITY_MODES, INNER, LIPS, SEARCHED, ShapeModel
from face_tracker_ros.tracking.geometry.head import CENTRE_M
from face_tracker_ros.training.examples.head_crops import Batch, Framing, HeadCropper
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.examples.randomness import BatchRandom
from face_tracker_ros.training.networks.layers import Merge, Residual, conv, levelled, mixed_precision
from face_tracker_ros.training.networks.losses import Figures, disagreement, length, mean, partner, presence

CROP_PX_PER_M = spec.CROP_PX / spec.CROP_SPAN_M
DECOYS = 4096


class ChannelNetwork(nn.Module):
    """A U-shaped network from a crop, in grey levels, to its channels and its summary."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(1, 16, 4, 2)
        self.down4 = nn.Sequential(conv(16, spec.CHANNELS, stride=2), Residual(spec.CHANNELS))
        self.down8 = nn.Sequential(conv(spec.CHANNELS, 64, stride=2), Residual(64))
        self.down16 = nn.Sequential(conv(64, 128, stride=2), Residual(128), Residual(128))
        self.down32 = conv(128, 160, stride=2)
        self.gist = nn.Sequential(conv(160, 192, padding=0), conv(192, 192, 1, padding=0))
        self.summary = nn.Conv2d(192, spec.SUMMARY, 1)
        self.merge16, self.merge8, self.merge4 = Merge(160, 128), Merge(128, 64), Merge(64, spec.CHANNELS)
        self.up16, self.up8 = Residual(128), Residual(64)
        self.up4 = nn.Sequential(Residual(spec.CHANNELS), Residual(spec.CHANNELS))
        with torch.no_grad():
            self.summary.weight *= 0.1
            assert self.summary.bias is not None
            self.summary.bias.zero_()[spec.AXES] = torch.tensor([0.0, 0, -1, 0, -1, 0])

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        # Exposure is judged on the middle, so that a bright window does not flatten a dark face.
        at4 = self.down4(self.stem(levelled(grey, grey[:, :, 26:70:2, 26:70:2])))
        at8 = self.down8(at4)
        at16 = self.down16(at8)
        at32 = self.down32(at16)
        at16 = self.up16(self.merge16(at32, at16))
        at8 = self.up8(self.merge8(at16, at8))
        channels, gist = self.up4(self.merge4(at8, at4)), self.gist(at32)
        with torch.autocast(grey.device.type, enabled=False):
            return channels.permute(0, 2, 3, 1).float(), self.summary(gist.float()).flatten(1)


class PatchBank(nn.Module):
    """Each searched point's view-based patch. This is the differentiable form of `tracking.fitting.learned._match`."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Parameter(0.02 * torch.randn(SEARCHED, spec.VIEWS, spec.CHANNELS))
        self.readers = nn.Parameter(torch.zeros(SEARCHED, spec.READINGS, spec.CHANNELS + 1))

    def forward(self, channels: Tensor, expected_px: Tensor, towards_camera: Tensor) -> tuple[Tensor, Tensor]:
        """The centre of each patch's response round its expected point, and the readings there."""
        cells = channels.flatten(1, 2)
        patches = torch.einsum("bv,nvc->bnc", functional.pad(towards_camera, (1, 0), value=1.0), self.patches)
        middle, reach = (spec.STRIDE - 1) / 2, spec.WINDOW / 2
        expected = ((expected_px - middle) / spec.STRIDE).clamp(0, spec.CELLS - 1)[..., None]
        first = (expected.round() - spec.WINDOW // 2).clamp(0, spec.CELLS - spec.WINDOW)
        window = first + torch.arange(spec.WINDOW, device=cells.device)
        taper = (1 - ((window - expected) / reach) ** 2).clamp(min=1e-3).log()
        index = (window[:, :, 1, :, None] * spec.CELLS + window[:, :, 0, None, :]).long().flatten(2)
        everywhere = patches @ cells.mT
        response = everywhere.gather(2, index) + (taper[:, :, 1, :, None] + taper[:, :, 0, None, :]).flatten(2)
        share = response.softmax(2)
        grid = share.unflatten(2, (spec.WINDOW, spec.WINDOW))
        found = (torch.stack([grid.sum(2), grid.sum(3)], 2) * window).sum(3) * spec.STRIDE + middle
        matched = torch.zeros_like(everywhere).scatter_(2, index, share) @ cells
        return found, torch.einsum("bnc,nrc->bnr", functional.pad(matched, (0, 1), value=1.0), self.readers)


class PatchObjective:
    def __init__(self, pool: Pool, shape: ShapeModel, random: BatchRandom) -> None:
        self._random, self._cropper = random, HeadCropper(pool, shape, random, spec.CROP_PX)
        self._mean, self._modes = (
            torch.tensor(array, dtype=torch.float32, device=random.device)
            for array in (shape.mean[:SEARCHED] - CENTRE_M, shape.modes[IDENTITY_MODES:, :SEARCHED])
        )
        self._scout = HeadCropper(pool, shape, BatchRandom(random.count // 2, random.device), spec.CROP_PX)
        self._decoys = torch.zeros(DECOYS, 1, spec.CROP_PX, spec.CROP_PX, device=random.device)
        self._emphasis = torch.ones(SEARCHED, device=random.device)
        self._emphasis[INNER] = 2.5
        self._emphasis[EYES + LIPS] = 4

    def crops(self) -> tuple[Batch, Tensor]:
        """Framed as while tracking, as by a detector, or so badly that the face must not count."""
        random = self._random
        kind = random.uniform(0, 1)
        loose, stray = kind > 0.64, kind > 0.91
        shift = torch.where(loose[:, None], random.uniform(-19, 19, 2), random.normal(2.8, 2))
        zoom = torch.where(loose, random.log_uniform(0.62, 1.35), random.normal(0.05).exp())
        roll = torch.where(loose, random.normal(0.4), random.normal(0.09))
        fault = random.uniform(0, 1) * stray
        away = functional.normalize(random.normal(1, 2), dim=1) * random.uniform(54, 90, 1)
        shift = torch.where((fault > 0.7)[:, None], away, shift)
        magnified = (fault > 0.45) & (fault <= 0.7)
        zoom = torch.where(magnified, random.log_uniform(2.2, 4.5), zoom)
        shift = torch.where(magnified[:, None], random.normal(25, 2) * zoom[:, None], shift)
        inverted = stray & (fault <= 0.45)
        roll = torch.where(inverted, random.uniform(2, 2 * math.pi - 2), roll)
        zoom = torch.where(inverted, random.log_uniform(0.35, 1.4), zoom)
        return self._cropper.cut(Framing(zoom * CROP_PX_PER_M, roll, shift, random.chance(0.96))), stray

    def examples(self) -> Tensor:
        return self.crops()[0].grey

    def __call__(self, networks: Any) -> tuple[Tensor, Figures]:
        batch, stray = self.crops()
        decoy = self._random.chance(0.05)
        batch = batch._replace(grey=torch.where(decoy[:, None, None, None], self._find_decoys(networks), batch.grey))
        stray = stray | decoy
        face, no_face = presence(batch)
        face, no_face = face & ~stray, no_face | stray
        taught = ~no_face * (0.3 + 0.7 * face)
        with mixed_precision(batch.grey):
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
        guess_error = length(expected - batch.points, 0.1)

        # The patches are placed by the summary, as they will be in use, so the window gives no label away.
        offsets = (expected.detach() - batch.points + self._random.normal(0.5, SEARCHED, 2)).clamp(-10, 10)
        middle = (spec.CROP_PX - 1) / 2
        found, readings = networks.bank(channels, batch.points + offsets + middle, -rotation[:, 2].detach())
        unrefined = found - middle - batch.points
        miss = unrefined + readings[..., :2]
        (log_a, log_c), b = readings[..., 2:5:2].clamp(max=spec.MAX_LOG_WEIGHT).unbind(2), readings[..., 3]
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
            + 2 * mean(hiding, taught[:, None] * self._emphasis)
            + 0.2 * mean(guess_error, taught[:, None])
            + mean(turn_loss, taught * (0.6 + 0.4 * batch.rendered))
            + 0.08 * mean(expression_loss, taught)
            + 3 * mean(faceness, face + 3.0 * no_face)
        )
        clear = (face[:, None] * batch.visible)[:, INNER]
        return loss, {
            "photo px": mean(error[:, INNER], clear * ~batch.rendered[:, None]),
            "render px": mean(error[:, INNER], clear * batch.rendered[:, None]),
            "guess px": mean(guess_error, face[:, None]),
            "photo deg": mean(turn_error.rad2deg(), face & ~batch.rendered),
            "render deg": mean(turn_error.rad2deg(), face & batch.rendered),
            "hiding": mean(hiding[:, INNER], face[:, None]),
            "faceness": mean(faceness, face | no_face),
        }

    @torch.no_grad()
    def _find_decoys(self, networks: Any) -> Tensor:
        """Keep the empty scenes that look most like faces now, and draw a batch from all those kept."""
        scenes = self._scout.augmenter.empty()
        with mixed_precision(scenes):
            faceness = networks.channels.eval()(scenes)[1][:, spec.FACENESS]
        networks.channels.train()
        hardest = faceness.topk(1 + len(scenes) // 64).indices
        self._decoys[torch.randint_like(hardest, DECOYS)] = scenes[hardest]
        return self._random.pick(self._decoys)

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
