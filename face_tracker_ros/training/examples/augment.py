"""Cuts batches of crops from tiles, as cameras spoil them. It never waits for the device, so a GPU can replay it."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from face_tracker_ros.model.shape import IDENTITY_MODES, SEARCHED, ShapeModel
from face_tracker_ros.tracking.geometry.head import MIRRORED
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.examples.tiles import PX_PER_M, TILE_PX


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
    rendered: Tensor
    tile_from_crop: Tensor
    """2x2, for comparing a crop with its partner: the crop of the same tile in the other half of the batch."""


class Dice:
    """Random numbers, one for each example in a batch."""

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self.device = count, device

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(self.count, *shape, device=self.device).uniform_(low, high)

    def normal(self, sigma: float, *shape: int) -> Tensor:
        return torch.empty(self.count, *shape, device=self.device).normal_(0, sigma)

    def ratio(self, low: float, high: float, *shape: int) -> Tensor:
        return self.uniform(math.log(low), math.log(high), *shape).exp()

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < probability

    def pick(self, items: Tensor) -> Tensor:
        return items[torch.randint(len(items), (self.count,), device=self.device)].float()


def turning(angle: Tensor) -> Tensor:
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([cos, -sin, sin, cos], 1).view(-1, 2, 2)


class Cutter:
    def __init__(self, pool: Pool, shape: ShapeModel, dice: Dice, size_px: int, harm: float = 1.0) -> None:
        """`harm` scales the chance of what ruins a crop: things in front, shadows, bad exposure and blur."""
        self._pool, self._dice, self._size, self._harm = pool, dice, size_px, harm
        axis = (torch.arange(size_px, device=dice.device) + 0.5) * 2 / size_px - 1
        self._grid = torch.cartesian_prod(axis, axis).flip(1)
        self._taps = torch.cartesian_prod(*2 * [torch.arange(-4.0, 5, device=dice.device)])
        self._twin = torch.tensor(shape.mirror[:SEARCHED], device=dice.device)
        modes = torch.tensor(shape.modes[IDENTITY_MODES:], dtype=torch.float32)
        mirrored = modes[:, shape.mirror] * torch.tensor([1, -1, 1])
        self._mirror_expression = (mirrored.flatten(1) @ torch.linalg.pinv(modes.flatten(1))).to(dice.device)
        self._mirror_rotation = torch.tensor(MIRRORED, dtype=torch.float32, device=dice.device)

    def cut(self, framing: Framing, anchors: Tensor | None = None) -> Batch:
        """With `anchors`, a weight for each point in each crop, their mean is framed in place of the head's centre."""
        dice, half = self._dice, self._size / 2
        (layers, points, visible, rotation, distance_m, expression), rendered = self._pool.draw(dice.count)
        flip = dice.chance(0.5, 1, 1)[: dice.count // 2].repeat(2, 1, 1)
        points = torch.where(flip, points[:, self._twin], points)
        visible = torch.where(flip[:, 0], visible[:, self._twin], visible)
        rotation = torch.where(flip, rotation * self._mirror_rotation, rotation)
        expression = torch.where(flip[:, 0], expression @ self._mirror_expression, expression)
        turn, zoom = turning(framing.roll), (framing.px_per_m / PX_PER_M)[:, None, None]
        rotation = torch.cat([turn @ rotation[:, :2], rotation[:, 2:]], 1)
        axes = turn * functional.pad(1 - 2 * flip.float(), (0, 1), value=1.0)
        points, shift = zoom * _times(points, axes.mT), framing.shift_px[:, None]
        if anchors is not None:
            shift = shift - (anchors[..., None] * points).sum(1, keepdim=True)
        points, around = points + shift, (self._grid * half - shift) * (2 / TILE_PX / zoom)
        head = self._sample(layers.float(), _times(around, axes)) * framing.present[:, None, None, None]
        grey, opacity = head[:, :1], head[:, 1:] / 255
        tone = grey.sum((2, 3), keepdim=True) / (opacity.sum((2, 3), keepdim=True) + 1) + 40 * dice.ratio(
            0.3, 1, 1, 1, 1
        )
        grey = grey + (1 - opacity) * self._scene()
        covered = torch.zeros_like(grey)
        for probability in (0.24, 0.05):
            thing = self._thing(around) * dice.chance(probability * self._harm, 1, 1, 1)
            grey = grey * (1 - thing[:, 1:]) + thing[:, :1] * tone * dice.ratio(1.2, 2.4, 1, 1, 1)
            covered = torch.maximum(covered, thing[:, 1:])
        inside = (self._field(dice.uniform(0.1, 1, 1)) > 0) | dice.chance(1 - 0.08 * self._harm, 1, 1, 1)
        grey = self._photograph(grey * self._lighting()) * inside
        clear = functional.grid_sample((1 - covered) * inside, points[:, None] / half, align_corners=False)
        visible = visible * (clear[:, 0, 0] > 0.5) * framing.present[:, None]
        return Batch(grey, points, visible, rotation, distance_m, expression, rendered, turn / zoom)

    def empty(self) -> Tensor:
        """Crops of scenes alone."""
        return self._photograph(self._scene())

    def _sample(self, images: Tensor, places: Tensor, padding: str = "zeros") -> Tensor:
        grid = places.view(-1, self._size, self._size, 2)
        return functional.grid_sample(images, grid, padding_mode=padding, align_corners=False)

    def _field(self, offset: Tensor) -> Tensor:
        """The signed distance from a line in a random direction, in half crops."""
        direction = functional.normalize(self._dice.normal(1, 1, 2), dim=2)
        return ((self._grid * direction).sum(2) + offset).view(-1, 1, self._size, self._size)

    def _scene(self) -> Tensor:
        dice = self._dice
        axes = turning(dice.normal(0.5)) * dice.ratio(0.15, 0.8, 1, 1)
        places = _times(self._grid, axes) + dice.uniform(-0.6, 0.6, 1, 2)
        scene = self._sample(dice.pick(self._pool.scenes)[:, None], places, "reflection")
        contrast = dice.uniform(0, 2.5, 1, 1, 1).clamp(max=1.2)
        return ((scene - 110) * contrast + 110).clamp(min=0) * dice.ratio(0.25, 2.5, 1, 1, 1)

    def _thing(self, around: Tensor) -> Tensor:
        dice = self._dice
        axes = turning(dice.uniform(-math.pi, math.pi)) * dice.ratio(0.7, 1.5, 1, 1)
        places = _times(around + dice.normal(0.28, 1, 2), axes)
        return self._sample(dice.pick(self._pool.sprites), places, "border") / 255

    def _lighting(self) -> Tensor:
        """A slope, and bands of hard shadow."""
        dice = self._dice
        light = (self._field(dice.normal(0.1, 1)) * dice.normal(0.35, 1, 1, 1)).exp()
        ripple = functional.interpolate(dice.normal(0.1, 1, 4, 4), self._size, mode="bilinear")
        wave = ((self._field(dice.uniform(-3, 3, 1)) + ripple) * dice.ratio(1.2, 9, 1, 1, 1)).sin()
        shadow = ((wave + dice.normal(0.4, 1, 1, 1)) * dice.ratio(3, 40, 1, 1, 1)).sigmoid()
        return light * (1 - shadow * dice.uniform(0.2, 0.75, 1, 1, 1) * dice.chance(0.2 * self._harm, 1, 1, 1))

    def _photograph(self, grey: Tensor) -> Tensor:
        """Exposure, tone curve, grain, defocus and motion or sharpening, sensor noise, and 8 bits."""
        dice, quarter = self._dice, self._size // 4
        level = grey[:, :, quarter:-quarter, quarter:-quarter].mean((2, 3), keepdim=True) + 1
        harsh = dice.chance(0.25 * self._harm, 1, 1, 1)
        exposure = torch.where(harsh, dice.ratio(0.05, 1.3, 1, 1, 1), dice.uniform(0.25, 0.65, 1, 1, 1))
        grey = 255 * ((grey.clamp(min=0) / level) ** dice.ratio(0.6, 1.5, 1, 1, 1) * exposure).clamp(max=1)
        grey = (
            grey + torch.randn_like(grey) * dice.ratio(0.5, 14, 1, 1, 1) * dice.chance(0.5, 1, 1, 1) * exposure.sqrt()
        )
        sigmas = 0.25 + dice.chance(0.5 * self._harm, 1, 1) * dice.ratio(0.12, 1.2, 1, 1)
        sigmas = sigmas + dice.chance(0.07 * self._harm, 1, 2) * dice.uniform(0, 2.5, 1, 2)
        kernels = (-0.5 * (_times(self._taps, turning(dice.uniform(0, math.pi))) / sigmas).square().sum(2)).softmax(1)
        padded = functional.pad(grey, (4, 4, 4, 4), mode="replicate").transpose(0, 1)
        blurred = functional.conv2d(padded, kernels.view(-1, 1, 9, 9), groups=dice.count).transpose(0, 1)
        grey = blurred.lerp(grey, dice.chance(0.2, 1, 1, 1) * dice.uniform(1, 2.2, 1, 1, 1))
        return (grey + torch.randn_like(grey) * dice.ratio(0.2, 4, 1, 1, 1)).round().clamp(0, 255)


def _times(vectors: Tensor, matrices: Tensor) -> Tensor:
    """`vectors @ matrices` for 2x2 matrices, without the rounding of a GPU's matrix units."""
    return torch.addcmul(vectors[..., :1] * matrices[:, None, 0], vectors[..., 1:], matrices[:, None, 1])
