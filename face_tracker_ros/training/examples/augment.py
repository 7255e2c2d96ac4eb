"""Cuts batches of crops from tiles, as cameras spoil them. It never waits for the device, so a GPU can replay it."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from face_tracker_ros.training.examples.clutter import Clutter
from face_tracker_ros.training.examples.occluders import SPRITE_SPAN_M
from face_tracker_ros.training.examples.projector import DOTS_PX
from face_tracker_ros.training.examples.randomness import BatchRandom


class Severity(NamedTuple):
    """The chance of each thing that ruins a crop."""

    occluder: float
    shadow: float
    harsh_exposure: float
    defocus: float
    dots: float
    """Those of a depth camera's projector."""
    coarse: float
    """That the image had fewer pixels than the crop."""
    coarsest: float
    """How many of the crop's pixels one of that image may span."""
    brightness: float = 1.0
    """Scales the usual exposure of the crop's middle."""


class Augmenter:
    """Places are in metres from a tile's middle, across the line of sight."""

    def __init__(self, clutter: Clutter, random: BatchRandom, size_px: tuple[int, int], severity: Severity) -> None:
        """`size_px` is the crops' height and width."""
        self._clutter, self._random, self._size, self._severity = clutter, random, size_px, severity
        rows, columns = (torch.arange(side, device=random.device) - (side - 1) / 2 for side in size_px)
        self.pixels = torch.cartesian_prod(rows, columns).flip(1)
        """From the crop's middle."""
        self._half = torch.tensor(size_px[::-1], device=random.device) / 2
        self._grid = self.pixels / (size_px[1] / 2)
        self._taps = torch.cartesian_prod(*2 * [torch.arange(-4.0, 5, device=random.device)])

    def sample(self, images: Tensor, places: Tensor, padding: str = "zeros") -> Tensor:
        """`places` has one for each pixel of each crop, from -1 to 1 across its image."""
        return functional.grid_sample(
            images, places.view(-1, *self._size, 2), padding_mode=padding, align_corners=False
        )

    def compose(
        self, layers: Tensor, from_occluder_m: Tensor, points_px: Tensor, print_on_occluder: Tensor | float = 1.0
    ) -> tuple[Tensor, Tensor]:
        """The crops, and which of their points nothing covers.

        `layers` are grey times opacity, and opacity. `from_occluder_m` is each pixel's place, seen from where an
        occluder would be. Its grey is multiplied by `print_on_occluder`.
        """
        random, severity = self._random, self._severity
        grey, opacity = layers[:, :1], layers[:, 1:] / 255
        tone = grey.sum((2, 3), keepdim=True) / (opacity.sum((2, 3), keepdim=True) + 1)
        tone = tone + random.log_uniform(5, 40, 1, 1, 1)
        grey = grey + (1 - opacity) * self._scene()
        clear = torch.ones_like(grey)
        for share, stray_m in ((0.85, 0.0), (0.15, 0.05)):
            thing = self._occluder(from_occluder_m + random.normal(stray_m + 1e-9, 1, 2))
            thing = thing * random.chance(share * severity.occluder, 1, 1, 1)
            lit = thing[:, :1] * tone * random.log_uniform(1.3, 2.4, 1, 1, 1)
            grey = grey * (1 - thing[:, 1:]) + lit * print_on_occluder
            clear = torch.minimum(clear, 1 - thing[:, 1:])
        inside = (self._field(random.uniform(0.1, 1, 1)) > 0) | random.chance(1 - severity.occluder / 4, 1, 1, 1)
        clear = functional.grid_sample(clear * inside, points_px[:, None] / self._half, "bilinear", "border", False)
        return self._photograph(grey * self._lighting()) * inside, clear[:, 0, 0] > 0.5

    def empty(self) -> Tensor:
        """Crops of scenes alone."""
        return self._photograph(self._scene() * self._lighting())

    def _sample_any(self, images: Tensor, places: Tensor, padding: str) -> Tensor:
        """From random images. Several crops share each, since copying one costs more than sampling it."""
        sharing = math.gcd(self._random.count, 16)
        chosen = images.index_select(
            0, torch.randint(len(images), (self._random.count // sharing,), device=images.device)
        ).float()
        grid = places.view(len(chosen), sharing, -1, 2)
        sampled = functional.grid_sample(chosen, grid, padding_mode=padding, align_corners=False)
        return sampled.transpose(1, 2).reshape(self._random.count, -1, *self._size)

    def _field(self, offset: Tensor) -> Tensor:
        """The signed distance from a line in a random direction, in half crops."""
        direction = functional.normalize(self._random.normal(1, 1, 2), dim=2)
        return ((self._grid * direction).sum(2) + offset).view(-1, 1, *self._size)

    def _scene(self) -> Tensor:
        random = self._random
        axes = turning(random.normal(0.5)) * random.log_uniform(0.15, 0.8, 1, 1)
        places = times(self._grid, axes) + random.uniform(-0.6, 0.6, 1, 2)
        scene = self._sample_any(self._clutter.scenes[:, None], places, "reflection")
        contrast = random.uniform(0, 2.5, 1, 1, 1).clamp(max=1.2)
        return ((scene - 110) * contrast + 110).clamp(min=0) * random.log_uniform(0.25, 2.5, 1, 1, 1)

    def _occluder(self, places_m: Tensor) -> Tensor:
        random = self._random
        angle = torch.where(random.chance(0.6), random.normal(0.5), random.uniform(-math.pi, math.pi))
        axes = turning(angle) * random.log_uniform(0.7, 1.25, 1, 1) * (2 / SPRITE_SPAN_M)
        return self._sample_any(self._clutter.occluders, times(places_m, axes), "border") / 255

    def _lighting(self) -> Tensor:
        """A slope, bands of hard shadow, and a projector's dots."""
        random, severity = self._random, self._severity
        light = (self._field(random.normal(0.1, 1)) * random.normal(0.35, 1, 1, 1)).exp()
        ripple = functional.interpolate(random.normal(0.1, 1, 4, 4), self._size, mode="bilinear")
        wave = ((self._field(random.uniform(-3, 3, 1)) + ripple) * random.log_uniform(1.2, 9, 1, 1, 1)).sin()
        shadow = ((wave + random.normal(0.4, 1, 1, 1)) * random.log_uniform(3, 40, 1, 1, 1)).sigmoid()
        light = light * (1 - shadow * random.uniform(0.2, 0.88, 1, 1, 1) * random.chance(severity.shadow, 1, 1, 1))
        angle = torch.where(random.chance(0.5), random.normal(0.25), random.uniform(-math.pi, math.pi))
        places = times(self.pixels * (2 / DOTS_PX), turning(angle)) + random.uniform(-0.3, 0.3, 1, 2)
        dots = self._sample_any(self._clutter.dots[:, None], places, "reflection") / 255
        return light * (1 + dots * random.log_uniform(1, 7, 1, 1, 1) * random.chance(severity.dots, 1, 1, 1))

    def _photograph(self, grey: Tensor) -> Tensor:
        """Exposure, tone curve and knee, grain, defocus and motion or sharpening, few pixels, noise, and 8 bits."""
        random, severity = self._random, self._severity
        rows, columns = (side // 4 for side in self._size)
        level = grey[:, :, rows:-rows, columns:-columns].mean((2, 3), keepdim=True) + 1
        harsh = random.chance(severity.harsh_exposure, 1, 1, 1)
        exposure = torch.where(harsh, random.log_uniform(0.05, 1.3, 1, 1, 1), random.uniform(0.25, 0.65, 1, 1, 1))
        exposure = exposure * severity.brightness
        grey = (grey.clamp(min=0) / level) ** random.log_uniform(0.6, 1.5, 1, 1, 1)
        highlights = (grey - random.uniform(0.5, 1, 1, 1, 1)).clamp(min=0) * random.chance(0.1, 1, 1, 1)
        grey = 255 * ((grey - highlights * random.uniform(0.4, 0.8, 1, 1, 1)) * exposure).clamp(max=1)
        grain = random.log_uniform(0.5, 14, 1, 1, 1) * random.chance(0.5, 1, 1, 1) * exposure.sqrt()
        grey = grey + torch.randn_like(grey) * grain
        coarse = random.chance(severity.coarse, 1, 1)
        pixel = torch.where(coarse, random.log_uniform(1.15, severity.coarsest, 1, 1), 1.0)
        sigmas = 0.25 + random.chance(severity.defocus, 1, 1) * random.log_uniform(0.12, 1.2, 1, 1)
        sigmas = sigmas + random.chance(severity.defocus / 7, 1, 2) * random.uniform(0, 2.5, 1, 2)
        sigmas = torch.hypot(sigmas, 0.35 * pixel * coarse)
        kernels = (-0.5 * (times(self._taps, turning(random.uniform(0, math.pi))) / sigmas).square().sum(2)).softmax(1)
        padded = functional.pad(grey, (4, 4, 4, 4), mode="replicate").transpose(0, 1)
        blurred = functional.conv2d(padded, kernels.view(-1, 1, 9, 9), groups=random.count).transpose(0, 1)
        grey = blurred.lerp(grey, (random.chance(0.2, 1, 1) & ~coarse)[..., None] * random.uniform(1, 2.2, 1, 1, 1))
        phase, places = random.uniform(-0.5, 0.5, 1, 2) * coarse / self._half, self.pixels / self._half
        grey = self.sample(grey, (places + phase) * pixel, "border")
        grey = grey + torch.randn_like(grey) * random.log_uniform(0.2, 4, 1, 1, 1)
        return self.sample(grey, places / pixel - phase, "border").round().clamp(0, 255)


def turning(angle: Tensor) -> Tensor:
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([cos, -sin, sin, cos], 1).view(-1, 2, 2)


def times(vectors: Tensor, matrices: Tensor) -> Tensor:
    """`vectors @ matrices` for 2x2 matrices, without the rounding of a GPU's matrix units."""
    if vectors.is_cpu:
        return vectors @ matrices
    return torch.addcmul(vectors[..., :1] * matrices[:, None, 0], vectors[..., 1:], matrices[:, None, 1])
