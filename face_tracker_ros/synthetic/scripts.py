"""What the artificial driver does, and when. Angles are yaw, pitch and roll from looking ahead, at the camera."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

Keys = Sequence[Sequence[float]]
"""Rows of a time in seconds and the values at that time."""

SACCADE_S = 0.07


class Cue(NamedTuple):
    head_deg: list[float]
    gaze_deg: list[float]
    closed: float
    mouth: list[float]
    """How far it is open, and how much it smiles."""


class TrueEvent(NamedTuple):
    kind: str
    start_s: float
    duration_s: float


class Script:
    """It repeats after `length_s`."""

    def __init__(
        self, length_s: float, head: Keys, mouth: Keys, looks: Keys, closures: Sequence[tuple[float, float]]
    ) -> None:
        """`looks` are the gaze's targets, each from its time on. `closures` are a start and a duration."""
        self.length_s = length_s
        gaze = [(0.0, 0.0, 0.0)]
        for time_s, yaw, pitch in looks:
            gaze += [(time_s - SACCADE_S / 2, *gaze[-1][1:]), (time_s + SACCADE_S / 2, yaw, pitch)]
        lids = [(0.0, 0.0)]
        for start_s, duration_s in closures:
            lids += [
                (start_s - 0.07, 0),
                (start_s + 0.02, 1),
                (start_s + duration_s - 0.04, 1),
                (start_s + duration_s + 0.1, 0),
            ]
        self._head, self._gaze, self._lids, self._mouth = (np.array(keys, float) for keys in (head, gaze, lids, mouth))

    def at(self, stamp_s: float) -> Cue:
        head, gaze, (closed,), mouth = (
            _eased(keys, stamp_s % self.length_s) for keys in (self._head, self._gaze, self._lids, self._mouth)
        )
        return Cue(head, gaze, closed, mouth)

    def events(self, away_deg: float = 20, step_s: float = 0.01) -> list[TrueEvent]:
        """Every look away, however short, every closing of the eyes, and every yawn."""
        cues = [self.at(time_s) for time_s in np.arange(0, self.length_s, step_s).tolist()]
        states = {
            "away": [math.hypot(*cue.gaze_deg) > away_deg for cue in cues],
            "closure": [cue.closed > 0.8 for cue in cues],
            "yawn": [cue.mouth[0] > 0.5 for cue in cues],
        }
        events = []
        for kind, holds in states.items():
            for held, run in groupby(range(len(cues)), holds.__getitem__):
                steps = list(run)
                name = "blink" if kind == "closure" and len(steps) * step_s < 0.5 else kind
                events += [TrueEvent(name, steps[0] * step_s, len(steps) * step_s)] * bool(held)
        return events


def _eased(keys: np.ndarray, time_s: float) -> list[float]:
    row, share = divmod(np.interp(time_s, keys[:, 0], np.arange(len(keys))), 1)
    before, after = keys[int(row), 1:], keys[min(int(row) + 1, len(keys) - 1), 1:]
    return (before + (after - before) * share**2 * (3 - 2 * share)).tolist()


DEMO = Script(
    20.0,
    head=[
        (0.6, 0, 0, 0), (1.3, 38, 2, -3), (1.7, 40, 2, -3), (2.4, 0, 0, 0),  # the left mirror
        (3.1, -22, -12, 3), (3.5, -22, -12, 3),  # the inside mirror
        (4.2, -3, 18, 0), (4.9, 0, 0, 0),  # the instruments
        (5.7, -42, 3, 6), (5.9, -42, 3, 6), (6.1, -40, 3, 8), (6.3, -40, 3, 8), (7.1, 0, 0, 14),  # the passenger
        (7.7, 3, -3, -10), (8.5, 2, -12, -4), (9.4, 2, -12, -4), (10.0, 0, 0, 0),  # a yawn
        (16.0, 0, 0, 0), (18.0, 2, 12, 6), (18.4, 0, -2, 0), (19.0, 0, 0, 0),  # nodding off
    ],
    mouth=[
        (4.9, 0, 0), (5.7, 0, 0.5), (5.9, 0.25, 0.5), (6.1, 0.05, 0.6), (6.3, 0.25, 0.4), (7.1, 0, 0.2), (7.7, 0, 0),
        (8.3, 0.85, 0), (9.5, 0.85, 0), (10.1, 0, 0),
    ],
    looks=[
        (0.8, 48, 2), (1.9, 0, 0), (2.8, -30, -15), (3.6, -20, 26), (4.4, 0, 0), (5.1, -55, 3), (6.6, 0, 0),
        (11.0, -32, 8), (14.0, 0, 0),  # with the eyes alone
    ],
    closures=[(2.45, 0.12), (7.3, 0.15), (10.4, 0.12), (14.6, 0.15), (15.6, 2.5), (19.2, 0.12)],
)  # fmt: skip


def random_script(seed: int, length_s: float = 60.0) -> Script:
    """Watching the road, between glances with the eyes or the head, closures, yawns, talk and laughter."""
    rng, time_s = np.random.RandomState(seed), 0.0
    head: list[tuple[float, ...]] = [(0, 0, 0, 0)]
    mouth: list[tuple[float, ...]] = [(0, 0, 0)]
    looks, closures = [], []
    while time_s < length_s - 12:
        road_s = rng.uniform(3, 6)
        looks += [(time_s + at_s, *rng.uniform((-7, -3), (7, 3))) for at_s in np.arange(0.5, road_s - 0.5, 0.9)]
        closures.append((time_s + rng.uniform(1, road_s - 1), rng.uniform(0.08, 0.25)))
        time_s += road_s
        kind = rng.choice(["glance", "glance", "glance", "closure", "closure", "yawn", "talk"])
        end_s = time_s + (rng.uniform(1, 3) if kind == "closure" else rng.uniform(3, 4))
        if kind == "glance":
            angle = rng.choice([0, np.pi, np.pi / 2]) + rng.normal(0, 0.25)
            share = rng.choice([0.0, 0.4, 0.75])
            target = rng.uniform(30, 36 + 25 * share * abs(np.cos(angle))) * np.array([np.cos(angle), np.sin(angle)])
            looks += [(time_s, *target), (end_s, 0, 0)]
            turn = (*(share * target), 0)
            head += [(time_s, 0, 0, 0), (time_s + 0.4, *turn), (end_s - 0.2, *turn), (end_s + 0.2, 0, 0, 0)]
        elif kind == "closure":
            closures.append((time_s, end_s - time_s))
            head += [(time_s, 0, 0, 0), (end_s, 0, rng.uniform(0, 10), rng.normal(0, 4)), (end_s + 0.4, 0, 0, 0)]
        elif kind == "yawn":
            mouth += [(time_s, 0, 0), (time_s + 0.6, 0.9, 0), (end_s - 0.6, 0.85, 0), (end_s, 0, 0)]
        else:
            smile, times_s = rng.choice([0.1, 0.9]), np.arange(time_s + 0.2, end_s - 0.1, 0.15)
            mouth += [(time_s, 0, 0), *((at_s, rng.uniform(0, 0.4), smile) for at_s in times_s), (end_s, 0, 0)]
        time_s = end_s + 0.4
    closures += [(at_s, 0.15) for at_s in np.arange(time_s + 1, length_s - 1, 3.1)]
    return Script(length_s, head, mouth, looks, closures)
