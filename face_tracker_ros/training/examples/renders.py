"""Renders photographed people at any pose, light and expression, with exact labels."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from face_tracker_ros.model.shape import SEARCHED
from face_tracker_ros.synthetic.raster import Surface, lit, rasterise, uncovered
from face_tracker_ros.tracking.geometry.head import CENTRE_M, FRONTAL
from face_tracker_ros.training.examples.eyewear import Projection, draw_glasses
from face_tracker_ros.training.examples.hair import LongHair
from face_tracker_ros.training.examples.masks import Masks
from face_tracker_ros.training.examples.pack import Pack, Photo
from face_tracker_ros.training.examples.projector import once_dotted
from face_tracker_ros.training.examples.skins import Look, Skin, Wardrobe, ramp
from face_tracker_ros.training.examples.tiles import MIDDLE_PX, PX_PER_M, TILE_PX, Tile, Tiler, levelling
from face_tracker_ros.training.expressions import Expressions
from face_tracker_ros.training.heads import IDENTITIES, Part
from face_tracker_ros.training.labels.photo_fit import DISTANCE_M
from face_tracker_ros.training.labels.photos import number_people
from face_tracker_ros.training.labels.tags import has_tag, shown_points

NECK_M = np.array([-0.1, 0, -0.1], np.float32)
GAMMA = 2.2
SHADELESS = 0.15
"""The share of heads with little shading, as under a flat lamp. The chin merges with the neck."""
LONG_HAIRED, ONCE_DOTTED = 0.25, 0.08


class Subject(NamedTuple):
    skin: Skin
    look: Look
    vertices: np.ndarray
    normals: np.ndarray
    points: np.ndarray
    blends: np.ndarray


class Worn(NamedTuple):
    """An image with accessories drawn on it."""

    grey: np.ndarray
    opacity: np.ndarray
    shown: np.ndarray
    """How well each searched point shows through them."""


class Renderer:
    def __init__(self, pack: Pack, tiler: Tiler) -> None:
        self._pack, self._tiler, self._mesh = pack, tiler, pack.mesh
        mesh = pack.mesh
        self._wardrobe, self._expressions = Wardrobe(mesh), Expressions(mesh.expression_names)
        self._outer = Surface(mesh.triangles[mesh.triangle_part <= Part.HEAD], len(mesh.part))
        self._drawn = mesh.triangles[~np.isin(mesh.triangle_part, (Part.LEFT_IRIS, Part.RIGHT_IRIS))]
        x, _, z = mesh.neutral.T
        self._torso = (ramp(z + 0.25 * (x + 0.06), -0.125, -0.19) * (x < -0.03))[:, None]
        sky = Rotation.random(48, 0).apply([1, 0, 0])
        cosines = np.maximum(sky @ mesh.normals.T, 0)
        open_sky = (cosines * [lit(mesh.neutral, self._outer.triangles, way, 0.001, 0.003) for way in sky]).sum(0)
        self._openness = np.where(mesh.part <= Part.HEAD, open_sky / cosines.sum(0), 0.8).astype(np.float32)
        self._named = {
            start: np.array([name.startswith(start) for name in mesh.expression_names])
            for start in ("eyeBlink", "eyeSquint", "eyeLookDown", "eye", "gaze", "jawOpen")
        }
        turns = np.array([photo.fit.turn_deg for photo in pack.photos])
        sideways = np.array([abs(photo.fit.rotation[2, 1]) for photo in pack.photos])
        sharp = np.array([photo.fit.px_per_m > 550 for photo in pack.photos])
        bare = np.array([shown_points(photo.file).min() == 1 for photo in pack.photos])
        self._face_odds, self._side_odds, self._dress_odds = (
            (bare * odds + 1e-9) / (bare * odds + 1e-9).sum()
            for odds in ((turns < 50) * (0.2 + sharp), sideways**8, 1 + turns / 60)
        )
        self._masks, self._hair = Masks(mesh), LongHair(mesh)
        self._people = number_people([photo.file for photo in pack.photos])

    def tiles(self, rng: np.random.Generator) -> Iterator[Tile]:
        """One photographed person in two shapes and three views of each, and two more photographs, dressed up."""
        skins = self.skins(rng)
        for _ in range(2):
            subject = self.subject(*skins, rng)
            for _ in range(3):
                yield self.render(subject, random_rotation(rng), float(np.exp(rng.uniform(-1.05, 0.7))), rng)
            yield self.dressed(rng)

    def skins(self, rng: np.random.Generator) -> tuple[Skin, Skin]:
        face, side = (self._pack.photos[rng.choice(len(odds), p=odds)] for odds in (self._face_odds, self._side_odds))
        return self._wardrobe.skin(face), self._wardrobe.skin(side)

    def subject(self, skin: Skin, side: Skin, rng: np.random.Generator) -> Subject:
        mesh, fit, named = self._mesh, skin.photo.fit, self._named
        look, hair = self._wardrobe.look(skin, side, rng)
        novelty = rng.uniform(0.3, 1)
        identity = np.sqrt(1.1 - novelty**2) * fit.identity + novelty * rng.normal(size=IDENTITIES)
        blends = fit.expression
        if rng.random() < 0.65:
            blends = np.minimum(blends * rng.uniform(0.2, 1) + self._expressions.sample(rng), 1.1)
            shut = 1 - 0.3 * blends[named["eyeSquint"]] - 0.3 * blends[named["eyeLookDown"]]
            blends[named["eyeBlink"]] = np.minimum(blends[named["eyeBlink"]], shut)
            closing = float((blends - fit.expression)[named["eyeBlink"]].mean().clip(0))
            if closing > 0.1 or rng.random() < 0.5:
                look = self._wardrobe.with_lids(self._wardrobe.with_eyes(look, skin.tone, rng), skin.tone, closing, rng)
            else:
                blends = np.where(named["eye"] | named["gaze"], fit.expression, blends)
        vertices = mesh.vertices(identity, blends)
        points = vertices[mesh.landmarks[:SEARCHED]]
        vertices[:, 2] += self._wardrobe.tongue * blends[named["jawOpen"]] * rng.uniform(-0.005, 0.018)
        lumps = 1 + 0.4 * np.sin(mesh.neutral @ rng.normal(0, 30, 3) + rng.uniform(0, 7))
        radial = mesh.neutral - (-0.09, 0, -0.01)
        vertices += (hair * lumps * rng.uniform(0.02, 0.2))[:, None] * radial
        normals = np.where((mesh.part <= Part.HEAD)[:, None], self._outer.normals(vertices), mesh.normals)
        return Subject(skin, look, vertices, normals, points, blends)

    def render(self, subject: Subject, rotation: np.ndarray, distance_m: float, rng: np.random.Generator) -> Tile:
        project = _projection(rotation, distance_m)
        mesh, look, skin = self._mesh, subject.look, subject.skin
        twist = Rotation.from_matrix(rotation.T @ FRONTAL).as_rotvec() * rng.choice([0, 0.4, 0.7])
        twist = Rotation.from_rotvec(twist.clip(-0.9, 0.9) + rng.normal(0, 0.1, 3)).as_matrix() - np.eye(3)
        vertices = subject.vertices + self._torso * ((subject.vertices - NECK_M) @ twist.T.astype(np.float32))
        x, y, z = mesh.neutral.T
        columns = [*skin.pixels.T, *skin.pixels[mesh.mirror].T, *look, (x + abs(y)) * 500 + 190, z * 400 + 150]
        columns += self._light(vertices, subject.normals, rotation, rng)
        attributes = np.array(columns, np.float32).T
        values, depth = rasterise(*project(vertices), self._drawn, attributes, (TILE_PX, TILE_PX))
        u, v, mirror_u, mirror_v, direct, mirrored, paint, grain, grain_u, grain_v, shade, shine = cv2.split(values)
        photo, scene = skin.photo.grey, self._pack.scenes[rng.integers(len(self._pack.scenes))]
        albedo = paint + direct * cv2.remap(photo, u, v, cv2.INTER_CUBIC)
        albedo = albedo + mirrored * cv2.remap(photo, mirror_u, mirror_v, cv2.INTER_LINEAR)
        pattern = cv2.remap(scene, grain_u, grain_v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) / 100 - 1.1
        albedo *= 1 + grain * (pattern + 0.14 * rng.standard_normal(albedo.shape, np.float32))
        grey = (shade * (albedo.clip(0) / skin.tone) ** GAMMA + shine).clip(0) ** (1 / GAMMA)
        opacity = np.isfinite(depth).astype(np.float32)
        grey *= rng.uniform(150, 250) / (np.percentile(grey[52:-52:2, 52:-52:2], 98) + 1e-3)
        points_px, point_depth = project(subject.points)
        shown = uncovered(points_px, point_depth, cv2.dilate(depth, np.ones((3, 3))), 0.01)
        worn = self._accessories(grey, depth, vertices, subject.points, rotation, project, skin.photo, rng)
        grey, opacity = worn.grey, np.maximum(opacity, worn.opacity)
        if rng.random() < LONG_HAIRED:
            grey, hair = self._hair.draw(grey, depth, subject.vertices, project, rotation, rng)
            opacity, shown = np.maximum(opacity, hair), shown * _clear_at(1 - hair, points_px)
        smooth = cv2.GaussianBlur(opacity, (3, 3), 0.6)
        grey = cv2.GaussianBlur(grey * opacity, (3, 3), 0.4) / (cv2.GaussianBlur(opacity, (3, 3), 0.4) + 1e-6)
        if rng.random() < ONCE_DOTTED:
            grey = once_dotted(np.where(smooth > 0, grey, scene[:TILE_PX, :TILE_PX]), rng)
        labels = points_px, shown * worn.shown, rotation, distance_m, subject.blends
        return self._tiler.tile(grey, smooth, *labels, self._people[skin.photo.file])

    def dressed(self, rng: np.random.Generator) -> Tile:
        """A photograph as it is, but for glasses or a mask."""
        photo = self._pack.photos[rng.choice(len(self._dress_odds), p=self._dress_odds)]
        tile, mesh = self._tiler.from_photo(photo, self._people[photo.file]), self._mesh
        vertices, project = (
            mesh.vertices(photo.fit.identity, photo.fit.expression),
            _projection(tile.rotation, DISTANCE_M),
        )
        depth = rasterise(*project(vertices), self._outer.triangles, vertices[:, :0], (TILE_PX, TILE_PX))[1]
        grey, opacity = tile.layers.astype(np.float32)
        points = vertices[mesh.landmarks[:SEARCHED]]
        worn = self._accessories(grey, depth, vertices, points, tile.rotation, project, photo, rng, surely=True)
        layers = np.stack([np.minimum(worn.grey, opacity).clip(0), opacity]).round().astype(np.uint8)
        return tile._replace(layers=layers, visible=tile.visible * worn.shown)

    def _accessories(
        self,
        grey: np.ndarray,
        depth: np.ndarray,
        vertices: np.ndarray,
        points: np.ndarray,
        rotation: np.ndarray,
        project: Projection,
        photo: Photo,
        rng: np.random.Generator,
        surely: bool = False,
    ) -> Worn:
        scene, kind = (
            self._pack.scenes[rng.integers(len(self._pack.scenes))],
            0.3 * rng.random() ** 1.3 if surely else rng.random(),
        )
        opacity, clarity = np.zeros(grey.shape, np.float32), np.ones(grey.shape, np.float32)
        if kind < 0.08:
            grey, opacity = self._masks.draw(grey, depth, vertices, points, project, -rotation[2], scene, rng)
            clarity -= opacity
        if 0.065 < kind < 0.36 and not has_tag(photo.file, "glasses"):
            dark = rng.random() < (0.55 if surely else 0.25)
            shrinking = rng.uniform(0.03, 0.2) * (not dark and rng.random() < 0.5)
            grey, frame, through = draw_glasses(grey, depth, points, project, PX_PER_M, scene, dark, rng, shrinking)
            opacity, clarity = np.maximum(opacity, frame).astype(np.float32), (clarity * through).astype(np.float32)
        return Worn(grey, opacity, _clear_at(clarity, project(points)[0]))

    def _light(
        self, vertices: np.ndarray, normals: np.ndarray, rotation: np.ndarray, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """Diffuse and specular light at each vertex: a sky, a fill, and a key that is often at the camera."""
        camera = -rotation[2]
        key, fill = (camera * rng.choice([0.3, 1, 6]) + rng.normal(0, 0.7, 3) + (0, 0, 0.4) for _ in range(2))
        key, fill, half = (way / np.linalg.norm(way) for way in (key, fill, key / np.linalg.norm(key) + camera))
        to_key, to_fill, to_half = np.array([key, fill, half], np.float32) @ normals.T
        direct = to_key.clip(0)
        if rng.random() < 0.5:
            direct *= lit(vertices, self._outer.triangles, key, 0.0025, 0.007)
        strength = float(np.exp(rng.uniform(-1, 2.8)))
        shade = (
            self._openness ** rng.uniform(0.3, 1.5) * (1 + rng.uniform(0, 1.5) * to_fill.clip(0)) + strength * direct
        )
        gloss = rng.uniform(0, 0.7) ** 2 * to_half.clip(0.3) ** rng.uniform(8, 50)
        relief = rng.uniform(0, 0.4) if rng.random() < SHADELESS else 1.0
        return [shade**relief, relief * strength * direct * gloss]


def _clear_at(clarity: np.ndarray, points_px: np.ndarray) -> np.ndarray:
    at_points = cv2.remap(cv2.blur(clarity, (5, 5)), points_px[None].astype(np.float32), None, 1)  # type: ignore[call-overload]
    return ramp(at_points[0], 0.35, 0.65)


def _projection(rotation: np.ndarray, distance_m: float) -> Projection:
    def project(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y, z = rotation.astype(np.float32) @ (points - CENTRE_M.astype(np.float32)).T
        z = z + distance_m
        return np.column_stack([x, y]) * (PX_PER_M * distance_m / z)[:, None] + MIDDLE_PX, z

    return project


def random_rotation(rng: np.random.Generator) -> np.ndarray:
    """An upright head from any side. One in sixteen faces away, to teach that there is no face to see."""
    kind = rng.random()
    yaw = rng.uniform(-105, 105) if kind < 0.7 else rng.normal(0, 25) if kind < 0.94 else rng.uniform(120, 240)
    pitch = rng.uniform(-75, 70) if rng.random() < 0.5 else rng.normal(-3, 20)
    if rng.random() < 0.12:  # A camera by the mirror sees a look at the lap.
        yaw, pitch = rng.normal(0, 22), rng.uniform(25, 60)
    rotation = FRONTAL @ Rotation.from_euler("YZ", [pitch, yaw], degrees=True).as_matrix()
    return levelling(rotation) @ rotation
