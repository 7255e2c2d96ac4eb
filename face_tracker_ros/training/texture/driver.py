"""Builds the artificial driver's mesh and texture model from the London set's neutral photographs."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.shape import POINTS
from face_tracker_ros.synthetic.people import MODE_STEP_M, SWATCH_PX, TEXTURE_PX
from face_tracker_ros.training.heads import HeadMesh
from face_tracker_ros.training.labels.photo_fit import PhotoFit
from face_tracker_ros.training.labels.photos import read_image
from face_tracker_ros.training.texture.bust import GLOBE_CENTRE_M, PHOTOGRAPHED, Bust
from face_tracker_ros.training.texture.unwrap import Unwrapper, filled

TEXTURE_MODES = 24
JPEG_QUALITY = 88
SIDE_VIEWS = ("neutral_left_3quarter", "neutral_right_3quarter")
HAIRLINE_M = (-0.16, -0.13, -0.112, -0.075, -0.05, -0.02), (-0.08, -0.05, 0.015, 0.012, 0.05, 0.066)
"""Its height, from the back of the head to the front."""
HAIR_M = 0.011


def driver_part(data: Path, fits: Mapping[str, PhotoFit], mesh: HeadMesh, bust: Bust) -> dict[str, np.ndarray]:
    unwrapper = Unwrapper(mesh, bust, TEXTURE_PX)
    scalp = unwrapper.spread(_above_hairline(bust.mean)[:, None])
    textures = [_with_hair(_texture(unwrapper, data, views, fits), scalp) for views in _people(fits)]
    if len(textures) <= TEXTURE_MODES:
        raise InputError(f"The artificial driver needs more than {TEXTURE_MODES} people in {data / 'london'}")
    images, gains = _principal_components(np.array(textures))
    swatches = SWATCH_PX * np.column_stack([bust.swatch + 0.5, np.full(len(bust.mean), 0.5)]) + (0, TEXTURE_PX)
    texels = np.where(bust.swatch[:, None] == PHOTOGRAPHED, unwrapper.texels, swatches)
    return {
        "mean": _with_hair_volume(bust.mean).astype(np.float32),
        "modes": np.rint(bust.modes / MODE_STEP_M).astype(np.int16).transpose(0, 2, 1).copy(),
        "triangles": bust.triangles.astype(np.int16),
        "texels": texels.astype(np.float32),
        "follows_head": bust.follows_head.astype(np.float32),
        "texture_jpeg": cv2.imencode(".jpg", np.vstack(images), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].ravel(),
        "texture_gains": gains,
    }


def _people(fits: Mapping[str, PhotoFit]) -> list[list[str]]:
    """The frontal view and both side views of each person who has a fit for all three."""
    views: dict[str, list[str]] = {}
    for view in ("neutral_front", *SIDE_VIEWS):
        for file in fits:
            if file.startswith(f"london/{view}/"):
                views.setdefault(Path(file).stem.partition("_")[0], []).append(file)
    return [files for files in views.values() if len(files) == 1 + len(SIDE_VIEWS)]


def _texture(unwrapper: Unwrapper, data: Path, views: list[str], fits: Mapping[str, PhotoFit]) -> np.ndarray:
    """The face from the front, and the sides of the head from the side views."""
    aside = np.interp(abs(np.linspace(-1, 1, TEXTURE_PX)), (0.33, 0.5, 0.7), (0.001, 0.2, 1)).astype(np.float32)
    total, weight = np.zeros((TEXTURE_PX, TEXTURE_PX, 3), np.float32), np.zeros((TEXTURE_PX, TEXTURE_PX), np.float32)
    for file, share in zip(views, (1.001 - aside, aside, aside), strict=True):
        photo = read_image(data / file, cv2.IMREAD_COLOR)
        texture, seen = unwrapper.unwrap(photo, fits[file])
        seen *= unwrapper.unwrap(_foreground(photo), fits[file])[0].clip(0, 1)
        total += texture * (share * seen**2)[..., None]
        weight += share * seen**2
    return filled(total / (weight[..., None] + 1e-9), cv2.GaussianBlur((weight / 0.02).clip(0, 1), (0, 0), 1.5) ** 4)


def _foreground(photo: np.ndarray) -> np.ndarray:
    """1 on the person, and 0 on and beside the studio's pale wall and the white shirt."""
    _, saturation, value = cv2.split(cv2.cvtColor(cv2.blur(photo, (3, 3)), cv2.COLOR_BGR2HSV))
    regions = cv2.connectedComponents(((saturation < 30) & (value > 150)).astype(np.uint8))[1]
    rim = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    return cv2.erode((~np.isin(regions, rim[rim > 0])).astype(np.float32), np.ones((9, 9), np.uint8))


def _above_hairline(points: np.ndarray) -> np.ndarray:
    return points[:, 2] - np.interp(points[:, 0], *HAIRLINE_M)


def _with_hair(texture: np.ndarray, scalp: np.ndarray) -> np.ndarray:
    """Hair styles do not average. Everybody gets the same short one, in the colour of their own hair."""
    samples = texture[scalp[..., 0] > 0.01]
    colour = samples[samples.sum(1) <= np.median(samples.sum(1))].mean(0)
    noise = np.random.default_rng(0).normal(size=(TEXTURE_PX // 20, TEXTURE_PX // 2)).astype(np.float32)
    strands = cv2.resize(noise, (TEXTURE_PX, TEXTURE_PX), interpolation=cv2.INTER_CUBIC)[..., None]
    cover = ((scalp + 0.0015 * strands) / 0.012).clip(0, 1) * (scalp != 0)
    return (1 - cover) * texture + cover * (colour + 4) * (1 + 0.16 * strands)


def _with_hair_volume(points: np.ndarray) -> np.ndarray:
    """The scalp pushed outwards, but for where the landmarks are."""
    clearance = np.linalg.norm(points[:, None] - points[:POINTS], axis=2).min(1)
    share = (_above_hairline(points) / 0.03).clip(0, 1) * (1 - np.exp(-clearance / 0.02))
    outward = points - GLOBE_CENTRE_M
    return points + outward * (HAIR_M * share / np.linalg.norm(outward, axis=1))[:, None]


def _principal_components(textures: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The mean and the modes as 8-bit images, and the gain that makes each mode one standard deviation."""
    mean = textures.mean(0)
    offsets = (textures - mean).reshape(len(textures), -1)
    mix = np.linalg.eigh(offsets @ offsets.T)[1][:, ::-1][:, :TEXTURE_MODES].T
    mix *= np.sign(mix[np.arange(TEXTURE_MODES), abs(mix).argmax(1)])[:, None]
    modes = (mix @ offsets / np.sqrt(len(textures) - 1)).reshape(-1, *mean.shape)
    gains = np.maximum(abs(modes).max((1, 2, 3)) / 127, 0.2)
    images = [mean, *(128 + modes / gains[:, None, None, None])]
    return [np.rint(image).clip(0, 255).astype(np.uint8) for image in images], gains
