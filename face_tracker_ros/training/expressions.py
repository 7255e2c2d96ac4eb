"""Random facial expressions, as weights of the head mesh's blend shapes."""

from collections.abc import Sequence

import numpy as np

GESTURES: tuple[tuple[float, dict[str, float]], ...] = (
    (0.22, {"eyeBlink": 1.8}),
    (0.30, {"jawOpen": 0.4, "mouthLowerDown": 0.4, "mouthUpperUp": 0.3}),
    (0.10, {"jawOpen": 1.2, "mouthFunnel": 0.3, "mouthStretch": 0.3, "eyeSquint": 0.6}),
    (0.05, {"jawOpen": 1.6, "mouthFunnel": 0.5, "mouthUpperUp": 0.6, "mouthFrown": 0.3, "eyeBlink": 1.0}),
    (0.25, {"mouthSmile": 1.0, "cheekSquint": 0.5, "mouthUpperUp": 0.4, "mouthLowerDown": 0.3}),
    (0.15, {"browInnerUp": 1.0, "browOuterUp": 1.0, "eyeWide": 0.6}),
    (0.10, {"browDown": 1.0, "eyeSquint": 0.7, "noseSneer": 0.3}),
    (0.08, {"mouthPucker": 0.9, "mouthFunnel": 0.3}),
    (0.06, {"mouthFrown": 0.8, "mouthPress": 0.6, "mouthShrugLower": 0.5}),
    (0.06, {"mouthStretch": 0.8, "mouthLowerDown": 0.5}),
    (0.25, {"gazeLeft": 1.0}),
    (0.25, {"gazeRight": 1.0}),
    (0.15, {"gazeUp": 0.8, "eyeLookUp": 0.8}),
    (0.20, {"gazeDown": 1.0, "eyeLookDown": 1.0}),
    (0.03, {"eyeBlink_L": 1.5}),
    (0.03, {"eyeBlink_R": 1.5}),
)
"""How often each gesture shows, and the largest weights of the shapes whose names begin so."""


class Expressions:
    def __init__(self, names: Sequence[str]) -> None:
        self._chances = np.array([chance for chance, _ in GESTURES])
        self._weights = np.array([
            [sum(weight for start, weight in shapes.items() if name.startswith(start)) for name in names]
            for _, shapes in GESTURES
        ])  # fmt: skip
        self._free = np.array([name != "mouthClose" for name in names])

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        strengths = (rng.random(len(GESTURES)) < self._chances) * rng.uniform(0.15, 1, len(GESTURES))
        count = len(self._free)
        quirks = self._free * (rng.random(count) < 0.05) * rng.uniform(0, 0.5, count)
        return np.clip(strengths @ self._weights * rng.uniform(0.85, 1.15, count) + quirks, 0, 1)
