"""Things that people hold before their faces, modelled in relief and lit: hands, cups, cans, phones, bars."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

SPRITE_PX = 192
SPRITE_SPAN_M = 0.28
SKIN = 130.0
"""This grey stands for the tone of the face that a sprite will cover."""

_MM = 1000 * SPRITE_SPAN_M / SPRITE_PX
_Y, _X = ((np.mgrid[:SPRITE_PX, :SPRITE_PX] - (SPRITE_PX - 1) / 2) * _MM).astype(np.float32)
_NOTHING = -1e3
_KNUCKLES_MM = ((-29, -42), (-10, -47), (9, -44), (27, -36))
_FINGERS_MM = (88, 98, 91, 72)


class _Relief:
    """A height towards the camera, in millimetres, and an albedo, at each pixel."""

    def __init__(self) -> None:
        self.height = np.full(_X.shape, _NOTHING, np.float32)
        self.albedo = np.zeros_like(self.height)

    def add(self, height: np.ndarray, inside: np.ndarray, albedo: np.ndarray | float) -> None:
        nearer = inside & (height > self.height)
        np.copyto(self.height, height, "unsafe", nearer)
        np.copyto(self.albedo, albedo, "unsafe", nearer)

    def limb(self, start: np.ndarray, end: np.ndarray, radii: tuple[float, float], albedo: np.ndarray | float) -> None:
        """A capsule between two points (x, y, height)."""
        (x, y, z), (u, v, w) = start.tolist(), (end - start).tolist()
        along = (((_X - x) * u + (_Y - y) * v) / (u * u + v * v + 1e-3)).clip(0, 1)
        rise = (radii[0] + along * (radii[1] - radii[0])) ** 2 - (_X - x - along * u) ** 2 - (_Y - y - along * v) ** 2
        self.add(z + along * w + np.sqrt(abs(rise)), rise > 0, albedo)

    def lit(self, rng: np.random.Generator) -> np.ndarray:
        """Grey times opacity, and opacity. The shadow that it casts is part of the opacity."""
        solid = (self.height > _NOTHING).astype(np.float32)

        def smooth(values: np.ndarray, sigma_px: float) -> np.ndarray:
            return cv2.GaussianBlur(values * solid, (0, 0), sigma_px) / (
                cv2.GaussianBlur(solid, (0, 0), sigma_px) + 1e-4
            )

        height = smooth(self.height, 0.8)
        down, across = np.gradient(height, _MM)
        x, y = rng.normal((0, -0.4), 0.6).tolist()
        light = ((1 - x * across - y * down) / np.sqrt((1 + across**2 + down**2) * (1 + x * x + y * y))).clip(0)
        creases = np.exp((height - smooth(height, 3)).clip(-8, 0) * rng.uniform(0.03, 0.2))
        shade = creases * (1 + rng.uniform(0.25, 0.8) * (light - 0.75)) + rng.uniform(0, 0.5) ** 2 * light**20
        opacity = cv2.GaussianBlur(solid, (0, 0), sigma_px := rng.uniform(0.5, 1.3))
        grey = cv2.GaussianBlur(self.albedo * shade * solid, (0, 0), sigma_px)
        cast = cv2.warpAffine(cv2.blur(solid, (9, 9)), np.array([[1, 0, -6 * x], [0, 1, -6 * y]]), solid.shape)
        opacity += (1 - opacity) * cast * rng.uniform(0, 0.45)
        return np.stack([grey, 255 * opacity]).clip(0, 255).astype(np.uint8)


def occluder(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """uint8 (2, SPRITE_PX, SPRITE_PX): grey times opacity, and opacity. Prints and patterns come from `picture`."""
    relief, kind = _Relief(), rng.random()
    pattern = picture[:SPRITE_PX, :SPRITE_PX].astype(np.float32) - picture.mean()
    skin = SKIN * (1 + rng.uniform(0, 0.002) * pattern + rng.normal(0, 0.025, _X.shape))
    paint = (np.exp(rng.uniform(2.5, 5.7)) + rng.random() ** 3 * 1.5 * pattern).clip(3)
    if kind < 0.32:
        _hand(relief, skin, rng, rng.normal(0, 12, 3), rng.choice([0.15, 0.4, 1.3]) * rng.random())
    elif kind < 0.64:
        _cup(relief, paint, rng)
    elif kind < 0.73:  # A wheel's rim, a belt, a microphone's arm.
        radius, half = float(rng.choice([150, 300, 5000])), rng.uniform(3, 24)
        rise = half**2 - (np.hypot(_X, _Y - radius) - radius) ** 2
        relief.add(np.sqrt(abs(rise)) * rng.random(), rise > 0, paint)
    elif kind < 0.88:  # A microphone, a bottle, food, a dummy.
        radius, end = rng.uniform(9, 30), np.array([0, 160 * rng.random() ** 2, 0])
        relief.limb(np.zeros(3), end, (radius, radius * rng.uniform(0.4, 1.3)), paint)
        for place in rng.normal((0, 0, 0.5 * radius), 0.5 * radius, (rng.choice([0, 2, 6]), 3)):
            relief.limb(place, place + rng.normal(0, 8, 3), (0.5 * radius, 0.3 * radius), paint * rng.uniform(0.3, 2))
    else:  # A phone, a book, cloth.
        halves = rng.uniform(20, 80, 2)
        corners = rng.uniform(-1, 1, (12, 2)) if rng.random() < 0.5 else np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
        outline = cv2.convexHull((corners * halves / _MM + SPRITE_PX / 2).astype(np.int32))
        inside = cv2.fillConvexPoly(np.zeros(_X.shape, np.uint8), outline, (1,))
        folds = cv2.resize(rng.normal(0, rng.choice([0, 6]), (12, 12)), _X.shape, interpolation=cv2.INTER_CUBIC)
        relief.add(folds + 2 * cv2.distanceTransform(inside, cv2.DIST_L2, 3).clip(max=4), inside > 0, paint)
    if kind >= 0.32 and not 0.64 <= kind < 0.73 and rng.random() < 0.5:
        _hand(relief, skin, rng, rng.normal((float(rng.choice([-45, 45])), 35, 15), 12), rng.uniform(0.5, 1.1))
    return relief.lit(rng)


def _hand(relief: _Relief, skin: np.ndarray, rng: np.random.Generator, place_mm: np.ndarray, curl: float) -> None:
    """A forearm, a palm, and five fingers of three bones, seen from any side."""
    angles = rng.normal(0, (45, 20, 50)) + np.array([rng.choice([0, 180], p=(0.7, 0.3)), 0, 0])
    axes = Rotation.from_euler("yxz", angles, degrees=True).as_matrix() * (rng.choice([-1, 1]), 1, 1)
    size, spread = rng.uniform(0.85, 1.1), rng.choice([0.0, 0.03, 0.15]) * rng.random()

    def limb(start: np.ndarray, end: np.ndarray, radii: tuple[float, float], tone: float = 1.0) -> None:
        first, last = (size * axes @ (point + np.array([0, 35, 0])) + place_mm for point in (start, end))
        relief.limb(first, last, (size * radii[0], size * radii[1]), tone * skin)

    limb(np.array([0, 50, 0]), np.array([rng.normal(0, 60), 300, rng.normal(0, 60)]), (25, 40))
    sleeve = np.array([0, rng.uniform(80, 300), 0])
    limb(sleeve, sleeve * 3, (36, 50), rng.uniform(0.1, 1.8))
    for finger, ((x, y), length) in enumerate(zip(_KNUCKLES_MM, _FINGERS_MM, strict=True)):
        joint, bend = np.array([x, y, 0.0]), 0.0
        limb(np.array([0.4 * x, 40, 0]), joint, (18, 12.5))
        heading, own_curl = spread * (finger - 1.5) - 0.002 * x + rng.normal(0, 0.02), curl * rng.uniform(0.7, 1.2)
        for share, radius in ((0.46, 10.5), (0.3, 9.5), (0.2, 8.5)):
            bend += own_curl
            way = np.array([np.sin(heading), -np.cos(heading) * np.cos(bend), -np.sin(bend)])
            limb(joint, joint := joint + share * length * way, (radius, radius - 1.3), rng.uniform(0.93, 1.05))
    joint, way = np.array([-16.0, 35, -4]), np.array([-rng.uniform(0.3, 1), -0.8, -0.4 * curl])
    for length, radius in ((42, 18), (32, 12.5), (24, 10.5)):
        way = way / np.linalg.norm(way)
        limb(joint, joint := joint + length * way, (radius, 0.8 * radius))
        way = way + np.array([0.35 * rng.random(), 0, 0])


def _cup(relief: _Relief, paint: np.ndarray, rng: np.random.Generator) -> None:
    """A cup, a can or a bottle, upright or tipped until one end faces the camera. That end resembles an open mouth."""
    near, length, tip = rng.uniform(18, 46), rng.uniform(40, 140), rng.uniform(0.2, 1.5)
    far, squash = near * np.exp(rng.normal(0, 0.25)), np.sin(tip)
    drop = length * np.cos(tip) * rng.choice([-1, 1])
    middle = rng.uniform(0, 0.5) * drop
    band, band_tone = np.sort(rng.uniform(-0.3, 1.2, 2)), rng.uniform(0.2, 2)
    for along in np.linspace(0, 1, 32).tolist():
        radius, y = near + along * (far - near), _Y + middle - along * drop
        wall = np.sqrt((radius**2 - _X**2).clip(0)) * np.cos(tip) - along * length * squash * 0.2
        relief.add(wall, np.hypot(_X, y / squash) < radius, paint * (band_tone if band[0] < along < band[1] else 1))
    if rng.random() < 0.3:
        handle = np.array([rng.choice([-1, 1]) * (near + 12), 0.3 * drop - middle, 0])
        relief.limb(handle, handle + np.array([0, 0.4 * drop, 0]), (7, 7), paint)
    y = _Y + middle
    from_axis = np.hypot(_X, y / squash)
    rim_mm, glaze = rng.uniform(1.5, 7), np.median(paint) if rng.random() < 0.5 else rng.uniform(30, 280)
    inner = (from_axis / (near - rim_mm)).clip(max=1)
    height = np.sqrt((rim_mm**2 - (from_axis - near + rim_mm) ** 2).clip(0)) + 0.3 * y
    albedo = np.full_like(y, glaze)
    if rng.random() < 0.5:  # Its opening, and the drink.
        height -= rng.uniform(0, 25) * np.sqrt(1 - inner**2)
        albedo *= np.where(inner < 1, rng.uniform(0.4, 1) * np.exp(rng.normal(0, 0.012) * y), 1)
        drink = np.hypot(_X, (y - np.sign(drop) * rng.uniform(0, 25)) / squash) < near * rng.uniform(0.6, 0.9)
        albedo *= np.where(drink & (inner < 1), rng.uniform(0.05, 0.9), 1)
    else:  # Its foot or its lid, with rings and a print.
        rings = rng.integers(2, 7)
        height += np.interp(inner, np.linspace(0, 1, rings), rng.normal(0, 2.5, rings))
        albedo *= np.exp(rng.normal(-0.2, rng.choice([0.1, 0.7]), rings))[(inner * (rings - 1)).astype(int)]
        albedo *= (paint / np.median(paint)).clip(max=3) ** rng.random()
    relief.add(np.maximum(height + near * np.cos(tip) + 25, relief.height + 0.1), from_axis < near, albedo)
