"""Things that are no face: scenes to stand behind heads, and hands and objects to pass in front."""

import cv2
import numpy as np

SCENE_PX = 256
SPRITE_PX = 128


def scene(photos: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A piece of a photographed scene, or a heap of shapes cut from several, as busy as a cabin."""
    image = _piece(photos, rng)
    if rng.random() < 0.15:
        image = 255 - image
    for _ in range(rng.choice([0, 0, 0, 6, 25, 90])):
        mask = np.zeros_like(image)
        centre, size = rng.integers(0, SCENE_PX, 2), (4 * np.exp(rng.uniform(0, 3, 2))).astype(int)
        if rng.random() < 0.6:
            cv2.ellipse(mask, centre.tolist(), size.tolist(), rng.uniform(0, 180), 0, 360, (255,), -1)
        else:
            cv2.line(mask, centre.tolist(), rng.integers(0, SCENE_PX, 2).tolist(), (255,), int(size[0]) // 3 + 1)
        shift = rng.integers(0, SCENE_PX, 2)
        fill = cv2.convertScaleAbs(np.roll(image, shift, (0, 1)), alpha=rng.random() ** 2, beta=rng.uniform(0, 160))
        cv2.copyTo(fill, mask, image)
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1))


def sprite(photos: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Grey times opacity, and opacity. Mid-grey stands for the tone of the face that it will cover."""
    kind = rng.random()
    grey, mask = np.zeros((2, SPRITE_PX, SPRITE_PX), np.uint8)
    if kind < 0.5:
        _hand(grey, mask, rng)
    else:
        if kind < 0.7:  # A wheel's rim, a belt, a microphone's arm.
            radius = int(rng.choice([70, 150, 3000]))
            cv2.circle(mask, (64, 64 + radius), radius, (255,), int(rng.integers(3, 20)), cv2.LINE_AA)
        elif kind < 0.85:
            reach = rng.integers(8, 40, 2)
            cv2.rectangle(mask, (64 - reach).tolist(), (64 + reach).tolist(), (255,), -1)
        else:
            cv2.fillPoly(mask, [cv2.convexHull(rng.integers(20, 108, (12, 2)).astype(np.int32))], (255,), cv2.LINE_AA)
        piece = _piece(photos, rng)[:SPRITE_PX, :SPRITE_PX]
        grey[:] = cv2.convertScaleAbs(piece, alpha=rng.random() ** 2, beta=200 * rng.random() ** 2)
    return np.stack([cv2.multiply(grey, mask, scale=1 / 255), mask])


def _piece(photos: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    photo = photos[rng.integers(len(photos))]
    warp = cv2.getRotationMatrix2D((128, 128), rng.choice([0, 0, rng.uniform(0, 360)]), np.exp(rng.uniform(-0.6, 0.9)))
    warp[:, 2] = warp[:, 2] - rng.uniform(0, 100, 2)
    return cv2.warpAffine(photo, warp, (SCENE_PX, SCENE_PX), borderMode=cv2.BORDER_REFLECT)


def _hand(grey: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> None:
    """An arm, a palm and five fingers, each a limb shaded as a cylinder."""
    spread, curl, edge = rng.uniform(0, 0.25), rng.uniform(0.4, 1), rng.uniform(0.45, 0.85)
    limbs = [((64.0, 140.0), (64.0, 85.0), 20.0), ((60.0, 78.0), (68.0, 68.0), 26.0)]
    for finger in (-1.5, -0.5, 0.5, 1.5):
        base, angle = (64 + 7.5 * finger, 62.0), spread * finger + rng.normal(0, 0.05)
        length = (34 - 4 * abs(finger)) * curl * rng.uniform(0.8, 1.1)
        limbs.append((base, (base[0] + length * np.sin(angle), base[1] - length * np.cos(angle)), 7.5))
    limbs.append(((54.0, 82.0), (rng.uniform(32, 48), rng.uniform(56, 70)), 9.0))
    for start, end, width in limbs:
        base_px, tip_px = ((round(x), round(y)) for x, y in (start, end))
        cv2.line(mask, base_px, tip_px, (255,), round(width), cv2.LINE_AA)
        tone = rng.uniform(120, 150)
        for depth in (0, 0.3, 0.6):
            shade = tone * (edge + (1 - edge) * (depth / 0.6) ** 0.5)
            cv2.line(grey, base_px, tip_px, (shade,), round(width * (1 - depth)) + (depth == 0), cv2.LINE_AA)
    cv2.GaussianBlur(grey, (0, 0), 0.8, grey)
