"""Batches of crops of heads, with labels that follow each crop's mirroring, roll, zoom and shift."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from face_tracker_ros.model.shape import IDENTITY_MODES, SEARCHED, ShapeModel
from face_tracker_ros.tracking.geometry.head import MIRRORED
from face_tracker_ros.training.examples.augment import Augmenter, Severity, times, turning
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.examples.randomness import BatchRandom
from face_tracker_ros.training.examples.tiles import PX_PER_M, TILE_PX

SEVERE = Severity(occluder=0.27, shadow=0.2, harsh_exposure=0.25, defocus=0.45, dots=0.12, coarse=0.12, coarsest=3.5)
_UPPER_LIP = 62


class Framing(NamedTuple):
    """Where each head goes in its crop."""

    px_per_m: Tensor
    roll: Tensor
    shift_px: Tensor
    present: Tensor


class Batch(NamedTuple):
    grey: Tensor
    points: Tensor
    """In pixels from the crop's middle."""
    visible: Tensor
    rotation: Tensor
    distance_m: Tensor
    expression: Tensor
    person: Tensor
    rendered: Tensor
    tile_from_crop: Tensor
    """2x2, for comparing a crop with its partner: the crop of the same tile in the other half of the batch."""


class HeadCropper:
    def __init__(
        self,
        pool: Pool,
        shape: ShapeModel,
        random: BatchRandom,
        size_px: int,
        severity: Severity = SEVERE,
        photo_share: float = 0.45,
        cut_out: float = 0.1,
        at_mouth: float = 0.35,
    ) -> None:
        """`cut_out` is the chance that an oval round the face is all that is kept of a tile, and `at_mouth`
        that an occluder is held before the mouth.
        """
        self._pool, self._random, self._photo_share, self._cut_out = pool, random, photo_share, cut_out
        self._at_mouth = at_mouth
        self.augmenter = Augmenter(pool.clutter, random, (size_px, size_px), severity)
        self._twin = torch.tensor(shape.mirror[:SEARCHED], device=random.device)
        modes = torch.tensor(shape.modes[IDENTITY_MODES:], dtype=torch.float32)
        mirrored = modes[:, shape.mirror] * torch.tensor([1, -1, 1])
        self._mirror_expression = (mirrored.flatten(1) @ torch.linalg.pinv(modes.flatten(1))).to(random.device)
        self._mirror_rotation = torch.tensor(MIRRORED, dtype=torch.float32, device=random.device)

    def cut(self, framing: Framing, anchors: Tensor | None = None) -> Batch:
        """With `anchors`, a weight for each point in each crop, their mean is framed in place of the head's centre."""
        random = self._random
        columns, rendered = self._pool.draw(random.count, self._photo_share)
        layers, points, visible, rotation, distance_m, expression, person = columns
        flip = random.chance(0.5, 1, 1)[: random.count // 2].repeat(2, 1, 1)
        points = torch.where(flip, points[:, self._twin], points)
        visible = torch.where(flip[:, 0], visible[:, self._twin], visible)
        rotation = torch.where(flip, rotation * self._mirror_rotation, rotation)
        expression = torch.where(flip[:, 0], expression @ self._mirror_expression, expression)
        turn, zoom = turning(framing.roll), (framing.px_per_m / PX_PER_M)[:, None, None]
        rotation = torch.cat([turn @ rotation[:, :2], rotation[:, 2:]], 1)
        axes = turn * functional.pad(1 - 2 * flip.float(), (0, 1), value=1.0)
        points, shift = zoom * times(points, axes.mT), framing.shift_px[:, None]
        mouth_m = points[:, _UPPER_LIP, None] / (zoom * PX_PER_M)
        if anchors is not None:
            shift = shift - (anchors[..., None] * points).sum(1, keepdim=True)
        points, places_m = points + shift, (self.augmenter.pixels - shift) / (zoom * PX_PER_M)
        layers = layers.float()
        head = self.augmenter.sample(layers, times(places_m, axes) * (2 * PX_PER_M / TILE_PX))
        kept = self._oval(times(places_m + 0.025 * rotation[:, None, :2, 0], turn)) * framing.present[:, None]
        occluder_m = torch.where(
            random.chance(self._at_mouth, 1, 1), mouth_m + random.normal(0.015, 1, 2), random.normal(0.045, 1, 2)
        )
        head, from_occluder_m = head * kept.view_as(head[:, :1]), places_m - occluder_m
        grey, clear = self.augmenter.compose(head, from_occluder_m, points, self._scrap(layers, from_occluder_m))
        visible = visible * clear * framing.present[:, None]
        return Batch(grey, points, visible, rotation, distance_m, expression, person, rendered, turn / zoom)

    def _scrap(self, layers: Tensor, places_m: Tensor) -> Tensor:
        """For some crops, the pattern of hair, skin or cloth beside another face; for the rest, ones.

        Drawn occluders are smoother than real ones, and a network would take any real detail for a face's own.
        """
        random = self._random
        turn = turning(random.uniform(-math.pi, math.pi)) * random.log_uniform(0.4, 1.2, 1, 1)
        start = functional.normalize(random.normal(1, 1, 2), dim=2) * random.uniform(0.55, 0.75, 1, 1)
        places = times(places_m, turn) * (2 * PX_PER_M / TILE_PX) + start
        scrap = self.augmenter.sample(layers[:, :1].roll(1, 0), places, "reflection") + 15
        scrap = (scrap / scrap.mean((2, 3), keepdim=True)).clamp(max=2.5)
        return torch.where(random.chance(0.4, 1, 1, 1), scrap, 1.0)

    def _oval(self, places_m: Tensor) -> Tensor:
        random = self._random
        radii_m = torch.stack([random.uniform(0.088, 0.11, 1), random.uniform(0.12, 0.15, 1)], 2)
        inside = ((1 - (places_m / radii_m).norm(dim=2)) * 30).clamp(0, 1)
        return torch.maximum(inside, random.chance(1 - self._cut_out, 1))
