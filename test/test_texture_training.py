"""The steps that build the textures, on data made here."""

import numpy as np

from face_tracker_ros.synthetic.raster import Surface
from face_tracker_ros.training.texture.decimate import decimate
from face_tracker_ros.training.texture.unwrap import filled


def test_thinning_keeps_named_vertices_and_a_crease_and_folds_nothing():
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, 21)] * 2))
    roof = np.column_stack([x, y, -abs(x)])
    a = np.arange(441).reshape(21, 21)[:-1, :-1].ravel()
    triangles = np.column_stack([a, a + 1, a + 21, a + 1, a + 22, a + 21]).reshape(-1, 3)
    kept = np.array([0, 20, 420, 440, 111])
    thinned, origins = decimate(roof[None], triangles, np.ones(441), kept, 120)
    used = np.unique(thinned)
    assert len(used) == 120
    assert len(origins) == len(thinned)
    assert np.isin(kept, used).all()
    assert (x[thinned].min(1) * x[thinned].max(1) > -1e-9).all()
    assert (Surface(thinned, 441).normals(roof)[used, 2] > 0).all()


def test_a_gap_takes_the_colour_around_it():
    texture = np.where(np.arange(128) < 64, 50, 200).astype(np.float32)[None, :, None].repeat(128, 0)
    known = np.ones((128, 128), np.float32)
    known[50:70, 10:30] = 0
    np.testing.assert_allclose(filled(texture * known[..., None], known), texture, atol=3)
