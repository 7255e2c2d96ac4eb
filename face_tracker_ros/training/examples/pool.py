"""The tiles that a trainer draws from: every photograph, and a ring of renders that workers keep fresh."""

import multiprocessing
import os
from collections import deque
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples import clutter
from face_tracker_ros.training.examples.pack import Pack
from face_tracker_ros.training.examples.renders import Renderer
from face_tracker_ros.training.examples.tiles import Tile, Tiler

PEOPLE_PER_LOT = 8
OWN_WEIGHT = 5
"""A user's own images are few, and show the camera that matters."""


class Diet(NamedTuple):
    photo_share: float
    max_turn_deg: float


class Workshop:
    """Makes lots of examples. Each depends on the seed and its number alone."""

    def __init__(self, pack: Pack, shape: ShapeModel, seed: int, max_turn_deg: float) -> None:
        self._pack, self._seed, self._max_turn_deg = pack, seed, max_turn_deg
        self._tiler = Tiler(pack.mesh, shape)
        self._renderer = Renderer(pack, self._tiler)

    def photos(self, part: slice) -> list[np.ndarray]:
        return _columns([self._tiler.from_photo(photo) for photo in self._pack.photos[part]])

    def renders(self, lot: int) -> list[np.ndarray]:
        rng = np.random.default_rng([self._seed, 0, lot])
        people = (self._renderer.tiles(rng, self._max_turn_deg) for _ in range(PEOPLE_PER_LOT))
        return _columns([tile for tiles in people for tile in tiles])

    def clutter(self, lot: int) -> list[np.ndarray]:
        rng = np.random.default_rng([self._seed, 1, lot])
        return [np.array([make(self._pack.scenes, rng) for _ in range(64)]) for make in (clutter.scene, clutter.sprite)]


def _columns(tiles: list[Tile]) -> list[np.ndarray]:
    return [np.array(column) for column in zip(*tiles, strict=True)]


_workshop: Workshop


def _open(workshop: Workshop) -> None:
    global _workshop
    _workshop = workshop


def _make(kind: str, order: Any) -> list[np.ndarray]:
    return getattr(_workshop, kind)(order)


class Pool:
    def __init__(self, pack: Pack, shape: ShapeModel, seed: int, lots: int, diet: Diet, device: torch.device) -> None:
        """Holds up to `lots` lots of renders, and clutter in proportion."""
        workers = max(1, (os.cpu_count() or 1) - 1)
        cv2.setNumThreads(1)  # A forked worker would wait for ever on the parent's threads.
        context = multiprocessing.get_context("fork")
        self._workers = ProcessPoolExecutor(workers, context, _open, (Workshop(pack, shape, seed, diet.max_turn_deg),))
        self._orders: deque[Future[list[np.ndarray]]] = deque()
        self._depth, self._lots, self._ordered, self.received = 3 * workers, lots, 0, 0
        self._photos, self._photo_share = len(pack.photos), diet.photo_share
        photos = self._collect("photos", [slice(start, start + 200) for start in range(0, self._photos, 200)], device)
        self.scenes, self.sprites = self._collect("clutter", range(1 + lots // 8), device)
        room = lots * PEOPLE_PER_LOT * Renderer.VIEWS
        self.tiles = [torch.cat([column, column.new_zeros(room, *column.shape[1:])]) for column in photos]
        self._renders = torch.zeros((), device=device)
        odds = photo_odds(pack, diet.max_turn_deg)
        self._photo_odds = torch.tensor(np.cumsum(odds), dtype=torch.float32, device=device)
        for _ in range(1 + lots // 16):
            self.refresh(wait=True)

    def refresh(self, wait: bool) -> None:
        """Take in the next lot of renders, in place of the oldest."""
        while len(self._orders) < self._depth:
            self._orders.append(self._workers.submit(_make, "renders", self._ordered))
            self._ordered += 1
        if wait or self._orders[0].done():
            for column, lot in zip(self.tiles, self._orders.popleft().result(), strict=True):
                start = self._photos + self.received % self._lots * len(lot)
                column[start : start + len(lot)] = torch.from_numpy(lot)
            self.received += 1
            self._renders.fill_(min(self.received, self._lots) * len(lot))

    def draw(self, count: int) -> tuple[list[Tensor], Tensor]:
        """The columns of random tiles, and which of them are renders. The second half repeats the first."""
        source, which = torch.rand(2, count // 2, device=self._renders.device).repeat(1, 2)
        photo = torch.searchsorted(self._photo_odds, which).clamp(max=self._photos - 1)
        rendered = source > self._photo_share
        index = torch.where(rendered, self._photos + (0.99999 * which * self._renders).long(), photo)
        return [column[index] for column in self.tiles], rendered

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)

    def _collect(self, kind: str, orders: Any, device: torch.device) -> list[Tensor]:
        lots = self._workers.map(_make, [kind] * len(orders), orders)
        return [torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*lots, strict=True)]


def photo_odds(pack: Pack, max_turn_deg: float) -> np.ndarray:
    """Turned heads, shut eyes and open mouths are rare. Sets that show few people many times count less."""
    rare = [pack.mesh.expression_names.index(name) for name in ("eyeBlink_L", "eyeBlink_R", "jawOpen")]
    odds = np.array([
        min(1 + (photo.fit.turn_deg / 40) ** 2, 3.5)
        * (photo.fit.turn_deg <= max_turn_deg)
        * (1 + 2 * photo.fit.expression[rare].max() ** 2)
        * (0.45 if file.startswith(("pointing04/", "london/")) else OWN_WEIGHT if Path(file).is_absolute() else 1)
        for file, photo in zip(pack.files, pack.photos, strict=True)
    ])  # fmt: skip
    return odds / odds.sum()
