"""Random numbers for a batch, drawn on the device."""

import math

import torch
from torch import Tensor


class BatchRandom:
    """Each call gives one value, or one array of `shape`, for each example."""

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self.device = count, device

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(self.count, *shape, device=self.device).uniform_(low, high)

    def normal(self, sigma: float, *shape: int) -> Tensor:
        return torch.empty(self.count, *shape, device=self.device).normal_(0, sigma)

    def log_uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self.uniform(math.log(low), math.log(high), *shape).exp()

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < probability

    def pick(self, items: Tensor) -> Tensor:
        return items[torch.randint(len(items), (self.count,), device=self.device)].float()
