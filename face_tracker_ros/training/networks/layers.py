"""The layers of all the networks. Dense 3x3 convolutions give the most for their time in 8 bits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WEIGHT_LEVELS = 64


class RoundedConv(nn.Conv2d):
    """Trains with its weights rounded as the export will round them."""

    def forward(self, features: Tensor) -> Tensor:
        weight = self.weight
        if self.training:
            with torch.no_grad():
                step = weight.abs().amax((1, 2, 3), keepdim=True) / WEIGHT_LEVELS
                rounding = (weight / step).round() * step - weight
            weight = weight + rounding
        return functional.conv2d(features, weight, None, self.stride, self.padding)


def conv(
    inputs: int, outputs: int, size: int | tuple[int, int] = 3, stride: int = 1, padding: int = 1
) -> nn.Sequential:
    """Activations are capped, so that 8 bits resolve them finely. The first layer stays in floating point."""
    layer = (RoundedConv if inputs > 1 else nn.Conv2d)(inputs, outputs, size, stride, padding, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs, momentum=0.03), nn.ReLU6())


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = conv(channels, channels)[:2]

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu6(features + self.branch(features))


class Merge(nn.Module):
    """Adds coarse features to those of twice the resolution."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.squeeze = conv(coarse, fine, 1, padding=0)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        """With the channels last, doubling is one join and one broadcast. onnxruntime's own resizing is slow."""
        coarse, fine = self.squeeze(coarse).permute(0, 2, 3, 1), fine.permute(0, 2, 3, 1)
        count, rows, columns, channels = coarse.shape
        doubled = torch.cat([coarse, coarse], 3).reshape(count * rows, 1, -1)
        merged = fine.reshape(count * rows, 2, -1) + doubled
        return merged.view(count, 2 * rows, 2 * columns, channels).permute(0, 3, 1, 2)


def levelled(grey: Tensor, sample: Tensor) -> Tensor:
    """Free of the exposure and contrast that `sample` shows."""
    mean = sample.mean((2, 3), keepdim=True)
    return torch.tanh((grey - mean) / (4 * (sample - mean).abs().mean((2, 3), keepdim=True) + 6))


def has_bfloat16(device: torch.device) -> bool:
    """A processor without instructions for it would emulate it, some twenty times slower than 32 bits."""
    return device.type != "cpu" or any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)


def mixed_precision(grey: Tensor, training: bool = True) -> torch.autocast:
    """In training, 16 bits are enough for the convolutions."""
    return torch.autocast(grey.device.type, torch.bfloat16, training and has_bfloat16(grey.device), cache_enabled=False)
