"""Lets the eye network label the gaze in the photographs, so that its next round learns from real eyes too.

Nearly all photographs of known gaze look into the lens, and a network that is taught those answers "the lens" for any
real eye. Its own answers are spread as real looks are. The known gazes only set their zero and their scale.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from face_tracker_ros.model import eyes as spec
from face_tracker_ros.training.examples.eyes import tiles
from face_tracker_ros.training.examples.pool import Pool

MOST_ERROR_RAD = 0.13
"""Of both eyes together. A vaguer answer is no label."""
MOST_KNOWN_RAD = math.radians(35)
"""People fall short of markers that lie further out."""
_SHIFTS_PX = ((0.0, 0.0), (1.0, 0.7), (-1.0, -0.7))


class OwnGazes:
    """Takes the known gazes out of the pool's photographs. Those come in pairs: a right eye, and a mirrored left."""

    def __init__(self, pool: Pool) -> None:
        self._eyes = tiles.EyeTile(*(column[: pool.photos] for column in pool.tiles))  # type: ignore[arg-type]
        self._gazes = torch.as_tensor(self._eyes.gaze)
        self._known, self._mirror = self._gazes.clone(), self._gazes.new_tensor([[1, 1], [-1, 1]])
        self._at_lens = self._known.norm(dim=1) < 1e-3
        self._gazes.fill_(torch.nan)

    def offset(self, network: nn.Module) -> Tensor:
        """What the network usually says of a look into the lens."""
        return self._offset(self._read(network))

    def label(self, network: nn.Module) -> None:
        found, known = self._read(network), self._known
        found = found - self._offset(found)
        marked = known[:, 0].isfinite() & ~self._at_lens
        near = marked & found[:, 0].isfinite() & (known.abs() < MOST_KNOWN_RAD).all(1)
        if near.any():
            found *= (found * known)[near].sum(0) / found[near].square().sum(0)
        self._gazes.copy_(torch.where(marked[:, None], (found + known) / 2, found))

    def _offset(self, found: Tensor) -> Tensor:
        return torch.where(self._at_lens[:, None], found, torch.nan).nanmedian(0).values.nan_to_num()

    @torch.no_grad()
    def _read(self, network: nn.Module) -> Tensor:
        """Each photograph's gaze from both eyes, in clean crops. NaN for an eye that is hidden, shut or vague."""
        layers, _, facing, _, visible, closed, _ = map(torch.as_tensor, self._eyes)
        network.eval()
        parts = zip(layers[:, :1].split(512), facing.split(512), strict=True)
        rows = torch.cat([
            torch.stack([network(_crops(grey, shift), way)[:, 0] for shift in _SHIFTS_PX]).mean(0)
            for grey, way in parts
        ])  # fmt: skip
        network.train()
        shown = ((visible == 1) & (closed == 0)).view(-1, 2, 1)
        weights = (-2 * rows[:, spec.LOG_GAZE_ERROR]).exp().view(-1, 2, 1) * shown
        total = weights.sum(1, keepdim=True)
        gaze = (weights * rows[:, spec.GAZE].view(-1, 2, 2) * self._mirror).sum(1, keepdim=True) / total
        return torch.where(shown & (total > MOST_ERROR_RAD**-2), gaze * self._mirror, torch.nan).view(-1, 2)


def _crops(grey: Tensor, shift_px: tuple[float, float]) -> Tensor:
    zoom = 1000 * tiles.PX_PER_MM / spec.PX_PER_M
    across, down = zoom / tiles.WIDTH_PX, zoom / tiles.HEIGHT_PX
    warp = [[across * spec.WIDTH_PX, 0, 2 * across * shift_px[0]], [0, down * spec.HEIGHT_PX, 2 * down * shift_px[1]]]
    size = [len(grey), 1, spec.HEIGHT_PX, spec.WIDTH_PX]
    grid = functional.affine_grid(torch.tensor(warp, device=grey.device).expand(len(grey), 2, 3), size, False)
    return functional.grid_sample(grey.float(), grid, align_corners=False)
