"""Dresses the head mesh in photographs: where they show nothing, in plain skin, hair and cloth."""

from typing import NamedTuple

import cv2
import numpy as np

from face_tracker_ros.synthetic.raster import lit
from face_tracker_ros.training.examples.pack import Photo
from face_tracker_ros.training.heads import HeadMesh, Part
from face_tracker_ros.training.labels.photo_fit import PhotoProjector


def ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    return np.clip((values - zero) / (one - zero), 0, 1).astype(np.float32)


class Skin(NamedTuple):
    """One photograph on the mesh. All but the first two have a row for each vertex."""

    photo: Photo
    tone: float
    pixels: np.ndarray
    seen: np.ndarray
    grey: np.ndarray


class Look(NamedTuple):
    """For each vertex: how much of the photograph and of its mirror image shows, and what is added."""

    direct: np.ndarray
    mirrored: np.ndarray
    paint: np.ndarray
    grain: np.ndarray
    """The strength of the fine pattern of hair and cloth."""

    def painted(self, amount: np.ndarray, grey: float | np.ndarray, grain: float = 0) -> "Look":
        rest = 1 - amount
        paint = self.paint * rest + amount * grey
        return Look(self.direct * rest, self.mirrored * rest, paint, self.grain * rest + amount * grain)


class Wardrobe:
    def __init__(self, mesh: HeadMesh) -> None:
        self._mesh, self._projector = mesh, PhotoProjector(mesh)
        self._outer = mesh.triangles[mesh.triangle_part <= Part.HEAD]
        x, y, z = mesh.neutral.T
        outward = (mesh.neutral - (-0.09, 0, -0.03)) * (1, 1, 0.6)
        outward = (
            outward / np.linalg.norm(outward, axis=1)[:, None] + 0.5 * ramp(x, -0.03, -0.05)[:, None] * mesh.normals
        )
        self._outward = outward / np.linalg.norm(outward, axis=1)[:, None]
        self._features = ramp(x, -0.045, -0.03) * ramp(z, -0.11, -0.1) * ramp(z, 0.05, 0.03)
        self._cheeks = (mesh.part == Part.FACE) & mesh.exposed_in_front & (x > -0.03) & (abs(z + 0.035) < 0.015)
        self._scalp = np.maximum(z - 0.062 - 0.55 * np.minimum(x + 0.035, 0), np.minimum(-0.125 - x, z + 0.08))
        self._flanks = ramp(x, -0.028, -0.04) * ramp(self._scalp, -0.01, -0.025)
        self._ears = ramp(abs(y), 0.072, 0.078) * (x < -0.085) * (z < 0.012) * (z > -0.07)
        self._balls = (mesh.part >= Part.LEFT_EYE).astype(np.float32)
        self._mouth = np.isin(mesh.part, (Part.MOUTH, Part.GUMS, Part.TEETH)) * ramp(x, 0.002, -0.003)
        self.tongue = (
            (mesh.part == Part.GUMS) * ramp(z, -0.056, -0.06) * ramp(abs(y), 0.024, 0.01) * ramp(x, -0.004, -0.016)
        )
        self._from_pupil = np.linalg.norm(mesh.neutral[:, None] - mesh.neutral[mesh.landmarks[68:70]], axis=2).min(1)
        blink = mesh.expression[[name.startswith("eyeBlink") for name in mesh.expression_names]].sum(0)
        self._lids = ramp(np.linalg.norm(blink, axis=1), 0.0007, 0.003)
        closed = mesh.neutral + blink
        rim = closed[mesh.landmarks[36:48]].reshape(2, 6, 3)
        rim = np.concatenate([t * rim + (1 - t) * np.roll(rim, 1, 1) for t in np.linspace(0, 1, 6)]).reshape(-1, 3)
        self._lashes = ramp(np.linalg.norm(closed[:, None] - rim, axis=2).min(1), 0.0022, 0.0008) * (1 - self._balls)

    def skin(self, photo: Photo) -> Skin:
        fit = photo.fit
        vertices = self._mesh.vertices(fit.identity, fit.expression)
        pixels = self._projector.pixels(fit, vertices)
        towards = -fit.rotation[2].astype(float)
        facing = self._outward @ towards
        seen = np.maximum(ramp(facing, 0.3, 0.65), self._features * ramp(facing, 0.0, 0.3))
        seen *= lit(vertices, self._outer, towards, 0.003, 0.014)
        seen *= ramp(np.minimum(pixels, photo.grey.shape[::-1] - pixels).min(1), 1, 6)
        grey = cv2.remap(photo.grey, pixels[None], None, cv2.INTER_LINEAR)[0].astype(np.float32)  # type: ignore[call-overload]
        tone = float(np.average(grey, weights=self._cheeks * seen + 1e-9)) + 1
        # What a cheek shows at a glancing angle, and unlike skin, is hair or background.
        alien = ramp(abs(np.log((grey + 1) / tone)), 0.3, 0.55) * ramp(facing, 0.85, 0.7) * self._flanks
        return Skin(photo, tone, pixels, seen * (1 - alien), grey)

    def look(self, skin: Skin, side: Skin, rng: np.random.Generator) -> tuple[Look, np.ndarray]:
        """The face from `skin`, and what it hides from the turned head `side`. Also returns where hair is."""
        mesh, tone = self._mesh, skin.tone
        x, y, z = mesh.neutral.T
        half = ramp(y * np.sign(-skin.photo.fit.rotation[2, 1]), -0.012, 0.012)
        direct = skin.seen * (1 - (1 - half) * ramp(np.array(abs(skin.photo.fit.rotation[2, 1])), 0.25, 0.55))
        mirrored = np.minimum(direct[mesh.mirror], 1 - direct)
        better = np.where(side.seen >= side.seen[mesh.mirror], np.arange(len(x)), mesh.mirror)
        bald, hair_tone = rng.random() < 0.25, tone * rng.choice([0.15, 0.25, 0.4, 0.7, 1.2])
        hair = ramp(self._scalp + rng.normal(0, 0.01), -0.006, 0.006) * (1 - self._ears) * (mesh.part <= Part.HEAD)
        plain = tone * rng.uniform(0.75, 1) * (1 - hair) + hair_tone * hair
        borrowed = side.seen[better] * (rng.random() < 0.8) * (1 - self._features)
        behind = borrowed * side.grey[better] * tone / side.tone + (1 - borrowed) * plain
        rest = 1 - direct - mirrored
        look = Look(direct, mirrored, rest * behind, rest * (0.04 + 0.3 * hair))
        if bald:
            scalp = np.maximum(ramp(self._scalp, -0.035, -0.015), ramp(x, -0.06, -0.08)) * (mesh.part <= Part.HEAD)
            look = look.painted(scalp, tone * rng.uniform(0.85, 1.1) * (1 - rng.uniform(0, 0.35) * hair), 0.04)
        elif rng.random() < 0.3:
            long_hair = ramp(x + rng.normal(0, 0.012), -0.075, -0.085) * ramp(z, -0.16, -0.12)
            hair = np.maximum(hair, long_hair)
            look = look.painted(long_hair, hair_tone, 0.4)
        if rng.random() < 0.1:
            beard = ramp(z + 0.3 * x, -0.052, -0.062) * ramp(z, -0.15, -0.125) * ramp(x, -0.095, -0.08)
            beard *= ramp(np.hypot(y / 2.6, z + 0.071), 0.009, 0.013)
            look = look.painted(beard * rng.uniform(0.4, 0.95), hair_tone, 0.5)
        if rng.random() < 0.15:  # Infrared light washes skin and lips out.
            look = look.painted(np.full_like(x, rng.uniform(0.3, 0.65)), tone, 0.03)
        if rng.random() < 0.8:
            collar = ramp(z + 0.45 * (x + 0.09) + rng.normal(0, 0.015), -0.135, -0.14) * (x < -0.035)
            if rng.random() < 0.35:  # An open neck.
                opening = abs(y) - rng.uniform(0.3, 0.7) * (z + rng.uniform(0.22, 0.3))
                collar *= np.maximum(ramp(opening, 0, 0.004), x < -0.1)
            look = look.painted(collar, rng.uniform(10, 240), rng.uniform(0, 0.6))
        return self._with_mouth(look, tone, rng), hair * (not bald)

    def _with_mouth(self, look: Look, tone: float, rng: np.random.Generator) -> Look:
        """Anything from a black hole to a tongue and a palate in full light, as a lamp by the camera shows them."""
        part, x = self._mesh.part, self._mesh.neutral[:, 0]
        flesh = rng.uniform(0.2, 0.8) + self.tongue * rng.uniform(0, 0.5)
        inside = np.where(part == Part.TEETH, rng.uniform(0.7, 1.5), flesh)
        light = ramp(x, -0.05 * np.exp(rng.uniform(0, 2.2)), 0) ** 2
        return look.painted(np.maximum(self._mouth, part == Part.TEETH), tone * inside * light, rng.uniform(0, 0.15))

    def with_eyes(self, look: Look, tone: float, rng: np.random.Generator) -> Look:
        """Drawn eyeballs, which can look anywhere. In infrared the iris is pale, and the pupil may shine."""
        iris, pupil = (tone * rng.uniform(0.1, 0.7), tone * (2 if rng.random() < 0.06 else 0.08))
        grey = iris + (tone * rng.uniform(0.7, 1.35) - iris) * ramp(self._from_pupil, 0.0055, 0.0068)
        grey += (pupil - iris) * ramp(self._from_pupil, 0.003, 0.0018)
        return look.painted(self._balls, grey).painted(self._lashes * rng.uniform(0, 0.5), 0.2 * tone)

    def with_lids(self, look: Look, tone: float, closing: float, rng: np.random.Generator) -> Look:
        """A lid that closes unfolds skin which the photograph did not show."""
        look = look.painted(self._lids * min(1, 1.3 * closing), tone * rng.uniform(0.65, 1))
        return look.painted(self._lashes * closing * rng.uniform(0.3, 0.9), 0.2 * tone)
