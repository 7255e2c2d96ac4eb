"""The pipeline: an image in, faces out."""

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.config import Config
from face_tracker_ros.errors import InputError
from face_tracker_ros.tracking.detection.schedule import Search
from face_tracker_ros.tracking.face import Face, State
from face_tracker_ros.tracking.frame import Frame, Frames
from face_tracker_ros.tracking.methods import load_methods, same_methods
from face_tracker_ros.tracking.people import People
from face_tracker_ros.tracking.starts import follow_2d, follow_3d, start_2d, start_3d


class FaceTracker:
    """Follows the faces in one stream of images. `config` and `camera` may be replaced between frames.

    Without a camera, a view of `config.horizontal_fov_deg` is assumed. Use one tracker from one thread at a time.
    """

    def __init__(self, config: Config | None = None, camera: Camera | None = None) -> None:
        self.camera = camera
        self._config = Config() if config is None else _checked(config)
        self._methods = load_methods(self._config)
        self._frames = Frames()
        self._search = Search(self._methods, self._config)
        self._people = People(self._config)

    def process(self, image: np.ndarray, stamp: float) -> list[Face]:
        """The faces in a uint8 grey or BGR image taken at `stamp` seconds, the primary one first.

        Bad input raises `InputError` and leaves the tracker as it was.
        """
        frame = self._frames.next(image, stamp, self.camera, self._config.horizontal_fov_deg)
        if frame.jumped:
            self._people.restart(self._methods.anybody, frame)
        self._follow(frame)
        self._find(frame)
        self._fall_back(frame)
        return self._people.report(frame)

    def _follow(self, frame: Frame) -> None:
        """Refine each face from the last frame."""
        for track in self._people.tracks:
            if track.state is State.TRACKING:
                self._people.follow(track, follow_3d(track, frame), frame)
            elif track.state is State.FALLBACK and self._config.patches == "none":
                self._people.follow(track, follow_2d(track, frame), frame)
        self._people.separate(frame)

    def _find(self, frame: Frame) -> None:
        """Start afresh wherever a face is proposed. This also takes a face back from the fallback."""
        for head, owner in self._search.proposals(frame, self._people):
            person = owner.person if owner else self._methods.anybody.another()
            if person.patches:
                sighting = start_3d(person.patches, frame, head, self._methods.start_distances)
            else:
                sighting = start_2d(person, frame, head, self._config)
            if sighting:
                self._people.admit(sighting, person, owner, frame)

    def _fall_back(self, frame: Frame) -> None:
        """Let the templates hold, for a while, a face on which the 3D fit has failed."""
        for track in self._people.missing():
            if track.may_fall_back(frame, self._config.fallback_limit_s):
                self._people.hold(track, follow_2d(track, frame), frame)

    def reset(self) -> None:
        """Forget everybody, and search the whole of the next image. Ids go on counting."""
        self._frames = Frames()
        self._people.tracks.clear()

    @property
    def searched_fully(self) -> bool:
        """Whether the last frame had a full search, which costs several times as much as any other frame."""
        return self._search.was_full

    @property
    def config(self) -> Config:
        return self._config

    @config.setter
    def config(self, config: Config) -> None:
        if not same_methods(_checked(config), self._config):
            self._methods = load_methods(config)
            self._frames.jump()
        self._config = config
        self._search = Search(self._methods, config)
        self._people.configure(config)


def _checked(config: Config) -> Config:
    if not isinstance(config, Config):
        raise InputError(f"The configuration must be a Config, as from Config.from_yaml(path), not {config!r:.80}")
    return config
