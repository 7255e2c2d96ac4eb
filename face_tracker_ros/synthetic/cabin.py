"""What stands behind and before the artificial driver."""

from functools import lru_cache

import cv2
import numpy as np

from face_tracker_ros.camera import Camera

_SIDE_PX = 800
_SPAN_RAD = 2.0
"""The cabin is painted once, over longitude and latitude. Beyond this span it repeats, mirrored."""
_RAY_STEP_PX = 8


@lru_cache(maxsize=4)
def cabin(camera: Camera, seed: int = 0) -> np.ndarray:
    """An empty car seen from its dashboard through this camera: BGR, read-only."""
    size = camera.width, camera.height
    x, y = ((np.arange(n := -(-side // _RAY_STEP_PX)) + 0.5) * side / n - 0.5 for side in size)
    rays = camera.rays(np.stack(np.meshgrid(x, y), axis=2).reshape(-1, 2)).reshape(len(y), len(x), 3)
    angles = np.dstack([np.arctan2(rays[..., 0], rays[..., 2]), np.arcsin(rays[..., 1])])
    places = cv2.resize(((angles / _SPAN_RAD + 0.5) * _SIDE_PX).astype(np.float32), size)
    image = cv2.remap(_painting(seed), places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    image.flags.writeable = False
    return image


def with_hand(image: np.ndarray, centre_px: tuple[float, float], width_px: float) -> np.ndarray:
    """A copy of a BGR image with a raised hand in front. Its palm hides a disc of `width_px` about `centre_px`."""
    covered = image.copy()
    fingers = [((x, -0.2), (1.25 * x, -1.15 + 1.6 * x * x), 0.24) for x in (-0.37, -0.125, 0.125, 0.37)]
    strokes = [((0, 0.5), (0.3, 4), 0.7), ((0.2, 0.3), (0.8, -0.15), 0.27), *fingers, ((0, -0.05), (0, 0.15), 1.0)]
    for share, colour in ((1.0, (92, 112, 156)), (0.85, (108, 132, 180)), (0.6, (118, 144, 194))):
        for start, end, thickness in strokes:
            first, last = np.rint(np.multiply((start, end), width_px) + centre_px).astype(int).tolist()
            cv2.line(covered, first, last, colour, max(1, round(share * thickness * width_px)), cv2.LINE_AA)
    return covered


@lru_cache(maxsize=4)
def _painting(seed: int) -> np.ndarray:
    rng = np.random.RandomState(seed)

    def clouds(cells: int) -> np.ndarray:
        noise = rng.randn(cells, cells).astype(np.float32)
        return cv2.resize(noise, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_CUBIC)[..., None]

    def paint(colour: np.ndarray, *corners: tuple[int, int], rounding_px: int = 24) -> None:
        mask = np.zeros((_SIDE_PX, _SIDE_PX), np.uint8)
        cv2.fillPoly(mask, [np.array(corners, np.int32)], (255,))
        cv2.polylines(mask, [np.array(corners, np.int32)], True, (255,), rounding_px)
        relief = 0.55 + 0.45 / 255 * cv2.blur(mask, (25, 25))[..., None].astype(np.float32)
        np.copyto(scene, colour * relief, where=mask[..., None] > 0, casting="unsafe")

    height = np.linspace(0, 1, _SIDE_PX, dtype=np.float32)[:, None, None]
    trees = (height + 0.012 * clouds(30) + 0.005 * clouds(110) - 0.43).clip(0, 0.01) * 100
    outside = (1 - trees) * (250, 232, 214) + trees * (1 + 0.16 * clouds(90) + 0.1 * clouds(35)) * (100, 142, 112)
    trim, cloth = rng.uniform(125, 160) * np.array((1, 1.02, 1.05)), rng.uniform(55, 80) + rng.uniform(-6, 6, 3)
    scene = trim * (1.35 - 1.3 * height) * (1 + 0.03 * clouds(8))
    paint(outside, (50, 325), (215, 318), (235, 415), (40, 430))
    paint(outside, (300, 322), (480, 322), (495, 385), (285, 385))
    paint(outside, (560, 312), (770, 270), (780, 470), (548, 425))
    paint(0.7 * cloth, (215, 455), (540, 455), (560, 800), (190, 800))
    paint(cloth, (90, 400), (160, 400), (165, 455), (85, 455), rounding_px=40)
    paint(cloth, (60, 510), (200, 510), (225, 800), (30, 800), rounding_px=50)
    paint(cloth, (365, 365), (445, 365), (450, 450), (360, 450), rounding_px=50)
    paint(cloth, (305, 520), (505, 520), (535, 800), (275, 800), rounding_px=60)
    return cv2.GaussianBlur((scene * (1 + 0.02 * clouds(300))).clip(0, 255).astype(np.uint8), (0, 0), 1.0)
