"""The eyes that the eye network trains on: both eyes of every photograph, and renders of the sharpest."""

import numpy as np

from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples.eyes.driver import driver_eyes
from face_tracker_ros.training.examples.eyes.renders import EyeRenderer
from face_tracker_ros.training.examples.eyes.tiles import EyeTile, from_photo, mirrored
from face_tracker_ros.training.examples.pack import Pack, Photo
from face_tracker_ros.training.labels.tags import has_tag

VIEWS = 8
DRIVER_SHARE = 0.06
ODDS = {"sunglasses": 7.0, "eyes_closed": 8.0, "eyes_down": 4.0, "lens": 0.5}


class EyeSource:
    def __init__(self, pack: Pack, shape: ShapeModel) -> None:
        self._pack, self._shape, self.scenes = pack, shape, pack.scenes
        self.photo_odds = np.repeat([_odds(photo) for photo in pack.photos], 2)
        donors = np.repeat([_donor_odds(photo) for photo in pack.photos], 2)
        self._donor_odds = donors / donors.sum()

    def photographed(self, index: int) -> EyeTile:
        return from_photo(self._photo(index))

    def rendered(self, rng: np.random.Generator) -> list[EyeTile]:
        if rng.random() < DRIVER_SHARE:
            return driver_eyes(VIEWS, rng)
        photo = self._photo(rng.choice(len(self._donor_odds), p=self._donor_odds))
        if photo.fit.rotation[2, 1] < -0.3:  # This is the far eye.
            return []
        renderer = EyeRenderer(self._pack.mesh, photo)
        if renderer.socket.gap_mm < 4.5 or renderer.contrast < rng.uniform(0.15, 0.5):
            return []
        return [renderer.render(self.scenes[rng.integers(len(self.scenes))], rng) for _ in range(VIEWS)]

    def _photo(self, index: int) -> Photo:
        photo = self._pack.photos[index // 2]
        return mirrored(photo, self._shape) if index % 2 else photo


def _odds(photo: Photo) -> float:
    return max([odds for tag, odds in ODDS.items() if has_tag(photo.file, tag)], default=1.0)


def _donor_odds(photo: Photo) -> float:
    """Studio portraits are the sharpest. A photographed spectacle frame would lie flat on the skin."""
    studio, small = photo.file.startswith(("london", "webmorph")), photo.fit.px_per_m < 850
    usable = has_tag(photo.file, "lens") and photo.fit.turn_deg < 35
    return usable * (4 if studio else 0.3 if small else 1) * (0.3 if has_tag(photo.file, "glasses") else 1)
