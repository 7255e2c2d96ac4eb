"""The tiles that a trainer draws from: every photograph, and a ring of renders that workers keep fresh."""

import multiprocessing
import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, Protocol

import cv2
import numpy as np
import torch
from torch import Tensor

from face_tracker_ros.training.examples.clutter import Clutter, make_clutter

LOT = 48
"""Renders are made, and replaced, this many at a time."""
_PHOTOS_AT_ONCE = 200


class Source(Protocol):
    """Makes tiles: tuples of arrays, alike for photographs and renders."""

    scenes: list[np.ndarray]
    """Pictures with no face."""
    photo_odds: np.ndarray
    """In proportion to how often each photographed tile is drawn."""

    def photographed(self, index: int) -> tuple: ...

    def rendered(self, rng: np.random.Generator) -> Sequence[tuple]:
        """A few tiles that share their costly steps."""


_source: Source


def _open(source: Source) -> None:
    global _source
    _source = source


def _photos(indices: range) -> list[np.ndarray]:
    return _columns([_source.photographed(index) for index in indices])


def _renders(seed: list[int]) -> list[np.ndarray]:
    rng, tiles = np.random.default_rng(seed), list[tuple]()
    while len(tiles) < LOT:
        tiles += _source.rendered(rng)
    return _columns(tiles[:LOT])


def _clutter(seed: list[int]) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    return _columns([make_clutter(_source.scenes, rng) for _ in range(LOT)])


def _columns(rows: Sequence[tuple]) -> list[np.ndarray]:
    return [np.array(column) for column in zip(*rows, strict=True)]


class Pool:
    def __init__(self, source: Source, seed: int, lots: int, device: torch.device) -> None:
        """Holds up to `lots` lots of renders, and clutter in proportion. Each depends on its number and the seed."""
        workers = max(1, (os.cpu_count() or 1) - 1)
        cv2.setNumThreads(1)  # A forked worker would wait for ever on the parent's threads.
        self._workers = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _open, (source,))
        self._orders: deque[Future[list[np.ndarray]]] = deque()
        self._seed, self._depth, self._lots, self._ordered, self.received = seed, 3 * workers, lots, 0, 0
        self.photos = count = len(source.photo_odds)
        parts = [range(count)[start : start + _PHOTOS_AT_ONCE] for start in range(0, count, _PHOTOS_AT_ONCE)]
        photos = self._collect(_photos, parts, device)
        self.clutter = Clutter(*self._collect(_clutter, [[seed, 1, lot] for lot in range(1 + lots // 12)], device))
        self.tiles = [torch.cat([column, column.new_zeros(lots * LOT, *column.shape[1:])]) for column in photos]
        self._renders = torch.zeros((), device=device)
        self._photo_odds = torch.tensor(source.photo_odds.cumsum() / source.photo_odds.sum()).float().to(device)
        for _ in range(1 + lots // 16):
            self.refresh(wait=True)

    def refresh(self, wait: bool) -> None:
        """Take in the next lot of renders, in place of the oldest."""
        while len(self._orders) < self._depth:
            self._orders.append(self._workers.submit(_renders, [self._seed, 0, self._ordered]))
            self._ordered += 1
        if wait or self._orders[0].done():
            start = self.photos + self.received % self._lots * LOT
            for column, lot in zip(self.tiles, self._orders.popleft().result(), strict=True):
                column[start : start + LOT] = torch.from_numpy(lot)
            self.received += 1
            self._renders.fill_(min(self.received, self._lots) * LOT)

    def draw(self, count: int, photo_share: float) -> tuple[list[Tensor], Tensor]:
        """The columns of random tiles, and which are renders. The second half repeats the first."""
        source, which = torch.rand(2, count // 2, device=self._renders.device).repeat(1, 2)
        photo = torch.searchsorted(self._photo_odds, which).clamp(max=self.photos - 1)
        rendered = source > photo_share
        index = torch.where(rendered, self.photos + (0.99999 * which * self._renders).long(), photo)
        return [column.index_select(0, index) for column in self.tiles], rendered

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)

    def _collect(self, make: Any, orders: Sequence, device: torch.device) -> list[Tensor]:
        lots = self._workers.map(make, orders)
        return [torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*lots, strict=True)]
