"""The networks, in the form that trains. Dense 3x3 convolutions give the most for their time in 8 bits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from face_tracker_ros.model import network as spec
from face_tracker_ros.model.shape import SEARCHED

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


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, padding: int = 1) -> nn.Sequential:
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
    """Each searched point's view-based patch. This is the differentiable form of `tracking.learned._match`."""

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


class ProposalNetwork(nn.Module):
    """Slides over an image of any size, in grey levels."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(1, 16, 4, 2)
        self.body = nn.Sequential(conv(16, 32, stride=2), conv(32, 48, stride=2), Residual(48), Residual(48))
        self.summary = nn.Conv2d(48, spec.PROPOSAL_OUTPUTS, 1)

    def forward(self, grey: Tensor) -> Tensor:
        features = self.body(self.stem(torch.log(grey / 90 + 0.06)))
        return self.summary(features).permute(0, 2, 3, 1).float()


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.channels, self.bank, self.proposals = ChannelNetwork(), PatchBank(), ProposalNetwork()
