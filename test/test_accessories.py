"""What the trainer draws on a head."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial import ConvexHull

from face_tracker_ros.model.shape import SEARCHED, ShapeModel
from face_tracker_ros.synthetic.motion import turned
from face_tracker_ros.synthetic.raster import rasterise
from face_tracker_ros.tracking.geometry.head import CENTRE_M
from face_tracker_ros.training.examples.eyewear import draw_glasses
from face_tracker_ros.training.examples.hair import LongHair
from face_tracker_ros.training.examples.projector import DOTS_PX, once_dotted
from face_tracker_ros.training.heads import Part

POINTS = ShapeModel.load().mean[:SEARCHED]
SIZE, PX_PER_M = (400, 400), 1200


def seen_from(rotation):
    def project(points):
        posed = (points - CENTRE_M) @ rotation.T
        return posed[:, :2] * PX_PER_M + 200, posed[:, 2] + 1

    return project


def hair_over(points, heading_deg, seed):
    """On an egg for a head."""
    rng, rotation = np.random.default_rng(seed), turned(heading_deg, 0, 0)
    ways = rng.normal(size=(3000, 3))
    egg = ways / np.linalg.norm(ways, axis=1)[:, None] * (0.095, 0.078, 0.115) + (-0.09, 0, -0.005)
    project, mesh = seen_from(rotation), SimpleNamespace(neutral=egg, part=np.full(len(egg), Part.HEAD))
    depth = rasterise(*project(egg), ConvexHull(egg).simplices, egg[:, :0], SIZE)[1]
    cover = LongHair(mesh).draw(np.full(SIZE, 200.0), depth, egg, project, rotation, rng)[1]
    x, y = np.rint(project(np.array(points))[0]).astype(int).T
    return cover[y, x]


@pytest.mark.parametrize("seed", range(4))
def test_long_hair_hides_the_ears_and_leaves_the_face(seed):
    assert hair_over(POINTS[[27, 30, 39, 42, 48, 54, 8]], 0, seed).max() == 0
    for heading_deg in (-90, 90):
        assert hair_over([(-0.1, 0.078, -0.015), (-0.1, -0.078, -0.015)], heading_deg, seed).min() == 1


@pytest.mark.parametrize("seed", range(4))
def test_strong_lenses_shrink_what_is_behind_them(seed):
    project, nothing = seen_from(turned(0, 0, 0)), np.full(SIZE, np.inf)
    plain = np.full(SIZE, 200.0)
    marked = cv2.circle(plain.copy(), np.rint(project(POINTS[68:69])[0][0] + (0, 8)).astype(int).tolist(), 8, 199, -1)

    def area(shrinking):
        without, with_mark = (
            draw_glasses(
                grey,
                nothing,
                POINTS,
                project,
                PX_PER_M,
                np.zeros((8, 8)),
                False,
                np.random.default_rng(seed),
                shrinking,
            ).grey
            for grey in (plain, marked)
        )
        return (without - with_mark).sum()

    assert area(0.2) / area(1e-6) == pytest.approx(0.8**2, abs=0.08)


@pytest.mark.parametrize("seed", range(4))
def test_a_picture_whose_dots_were_removed_keeps_its_edges_in_place(seed):
    grey = np.full((DOTS_PX, DOTS_PX), 60.0)
    grey[:, 100:] = 180
    columns = once_dotted(grey, np.random.default_rng(seed)).mean(0)
    assert np.diff(columns).argmax() == pytest.approx(99, abs=1)
    assert columns[110:].mean() / columns[:90].mean() == pytest.approx(3, rel=0.15)
