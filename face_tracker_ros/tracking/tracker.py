"""The pipeline: an image in, faces out. Each frame is predicted, fitted, associated and committed, in that order."""

import numpy as np

from face_tracker_ros.camera import Camera
from face_tracker_ros.config import Config
from face_tracker_ros.errors import InputError
from face_tracker_ros.tracking.attention.events import Event
from face_tracker_ros.tracking.attention.monitor import Attention, Sight
from face_tracker_ros.tracking.attention.watch import Watch
from face_tracker_ros.tracking.detection.region import in_region
from face_tracker_ros.tracking.detection.schedule import Missing, Search
from face_tracker_ros.tracking.dots import DotFilter
from face_tracker_ros.tracking.face import Face, Pose, State
from face_tracker_ros.tracking.features.expression import FittedExpression
from face_tracker_ros.tracking.fitting.fit import Fit
from face_tracker_ros.tracking.fitting.learned import keyframe
from face_tracker_ros.tracking.fitting.observation import Observation
from face_tracker_ros.tracking.frame import Frame, Frames
from face_tracker_ros.tracking.geometry.lens_doubt import with_lens_doubt
from face_tracker_ros.tracking.geometry.mounting import ahead_from_camera
from face_tracker_ros.tracking.geometry.spots import overlap
from face_tracker_ros.tracking.methods import load_method, same_method
from face_tracker_ros.tracking.tracks.association import associate, surplus
from face_tracker_ros.tracking.tracks.camera_motion import CameraMotion
from face_tracker_ros.tracking.tracks.motion import COAST_S, GAP_S, MOST_LOG_RATIO
from face_tracker_ros.tracking.tracks.roster import Roster
from face_tracker_ros.tracking.tracks.track import Track, TrackState

Sources = dict[Observation, Track | None]
"""Each observation, and the track from whose prediction it was fitted."""


class FaceTracker:
    """Follows the faces in one stream of images. `config` and `camera` may be replaced between frames.

    Without a camera, a view of `config.horizontal_fov_deg` is assumed. Use one tracker from one thread at a time.
    """

    def __init__(self, config: Config | None = None, camera: Camera | None = None) -> None:
        self.camera = camera
        self._config = Config() if config is None else _checked(config)
        self._method = load_method(self._config)
        self._frames, self._camera_motion, self._roster = Frames(), CameraMotion(), Roster(self._config)
        self._dots, self._watch = DotFilter(), Watch(self._config)
        self.config = self._config

    def process(self, image: np.ndarray, stamp: float, number: int | None = None) -> list[Face]:
        """The faces in a uint8 grey or BGR image taken at `stamp` seconds, the primary one first.

        `number` is the frame's, for `events`. By default frames count from 0.
        Bad input raises `InputError` and leaves the tracker as it was.
        """
        frame = self._frames.next(image, stamp, self.camera, self._config.horizontal_fov_deg, number)
        followed = (track.landmarks for track in self._roster.tracks if track.state is TrackState.CONFIRMED)
        frame = self._dots.clean(frame, next(followed, None))
        self._predict(frame)
        sources = self._fit(frame)
        matched, strangers = self._associate(frame, sources)
        self._fall_back(frame, matched, strangers)
        return self._commit(frame, matched, strangers)

    def _predict(self, frame: Frame) -> None:
        roster = self._roster
        self._watch.begin(frame)
        for track in roster.expire(frame.time_s, frame.period_s):
            self._watch.forget(track.id)
        if frame.jumped:
            roster.tentative = []
            for track in roster.tracks:
                track.restart(frame, self._method.appearance())
        if roster.tracks or roster.tentative:
            turn = self._camera_motion.measure(frame)
            for track in roster.tracks + roster.tentative:
                track.motion.predict(frame.step_s, turn)
        else:
            self._camera_motion.forget()

    def _fit(self, frame: Frame) -> Sources:
        """Fit from each prediction and from the detectors' proposals, and keep one observation of each face."""
        roster, followed = self._roster, {}
        for track in roster.tracks + roster.tentative:
            if frame.time_s - track.seen_s <= max(self._method.refit_s, frame.step_s) + 1e-6:
                fresh = frame.time_s - track.fitted_s > max(GAP_S, frame.step_s) + 1e-6
                seen = self._method.follow(frame, track.predicted, track.landmarks, track.appearance, fresh)
                if seen and in_region(self._config, frame.camera, seen.centre, loosely=True):
                    followed[track] = seen
                    self._check(frame, track, seen)
        followed = _one_to_a_face(followed)
        missing = [
            Missing(track.predicted, frame.time_s - track.seen_s) for track in roster.tracks if track not in followed
        ]
        found = self._search.find(frame, list(followed.values()), missing, roster.wanted(followed))
        sources: Sources = {seen: track for track, seen in followed.items()}
        for new in found:
            rivals = [seen for seen in sources if overlap(seen.centre, new.centre)]
            better = all(new.fit.quality > rival.fit.quality for rival in rivals)
            if better and in_region(self._config, frame.camera, new.centre):
                new.looks = self._method.looks(frame, new)
                sources[new] = max((sources.pop(rival) for rival in rivals), key=bool, default=None)
        return sources

    def _check(self, frame: Frame, track: Track, seen: Observation) -> None:
        """Note what vouches for this being the same person. Looks cost a fifth of a fit, so take them sparingly."""
        expected = track.state is TrackState.CONFIRMED and track.motion.log_ratio(seen.place) > MOST_LOG_RATIO + 1
        if expected and seen.continued:
            seen.surely_id = track.id
        due = not seen.carried and frame.time_s - track.looked_s >= keyframe.LIFE_S
        if due or not expected or seen.continued is False:
            seen.looks = self._method.looks(frame, seen)

    def _associate(self, frame: Frame, sources: Sources) -> tuple[dict[Track, Observation], Sources]:
        """The observation of each track that has an id, and those that are left over."""
        for seen, track in sources.items():
            seen.pasts = track.pasts if track and not track.id else None
        tracks, observations = self._roster.tracks, list(sources)
        pairs = associate(tracks, observations)
        strangers: Sources = {}
        for index, (seen, track) in enumerate(sources.items()):
            if index not in pairs:
                tentative = track if track and not track.id and surplus(track, seen) > 0 else None
                seen.pasts = tentative.pasts if tentative else None
                if (tentative or seen.convincing) and in_region(self._config, frame.camera, seen.centre):
                    strangers[seen] = tentative
        return {tracks[track]: observations[seen] for seen, track in pairs.items()}, strangers

    def _fall_back(self, frame: Frame, matched: dict[Track, Observation], strangers: Sources) -> None:
        """Let the templates hold, for a while, a face for which no 3D fit was accepted."""
        for track in self._roster.tracks:
            recent = frame.time_s - track.seen_s < COAST_S + frame.step_s
            if track not in matched and recent and frame.time_s - track.fitted_s <= self._config.fallback_limit_s:
                seen = self._method.fall_back(
                    frame, track.head, track.landmarks, track.appearance, not track.motion.unbroken
                )
                if (
                    seen
                    and surplus(track, seen) > 0
                    and in_region(self._config, frame.camera, seen.centre, loosely=True)
                    and not any(overlap(other.centre, seen.centre) for other in (*matched.values(), *strangers))
                ):
                    matched[track] = seen

    def _commit(self, frame: Frame, matched: dict[Track, Observation], strangers: Sources) -> list[Face]:
        """Only now does a track learn, and change its state."""
        roster, faces = self._roster, []
        everybody = roster.admit(matched, list(strangers.items()), self._method.appearance, frame.time_s)
        primary = roster.primary(frame.time_s)
        for track in roster.tracks + roster.tentative:
            if track.state is TrackState.CONFIRMED:
                faces.append(self._report(frame, track, everybody[track], track is primary))
            elif track.state is TrackState.TENTATIVE:
                seen = everybody[track]
                track.learn(
                    frame,
                    seen,
                    frame.camera.project(seen.fit.points) if isinstance(seen.fit, Fit) else seen.fit.landmarks,
                )
        if lost := [track.id for track in roster.tracks if track.state is TrackState.LOST]:
            self._watch.miss(frame, lost, self._camera_motion.thumbnail)
        return faces

    def _report(self, frame: Frame, track: Track, seen: Observation, primary: bool) -> Face:
        """Arrays that the track keeps are copied, because the caller may write to what it is given."""
        fit = seen.fit
        if not isinstance(fit, Fit):
            track.learn(frame, seen, fit.landmarks)
            return Face(
                track.id,
                primary,
                State.FALLBACK,
                fit.landmarks.copy(),
                fit.confidence,
                fit.quality,
                attention=self._watch.see(frame, track.id, None),
            )
        self._method.sharpen(frame, fit)
        track.learn(frame, seen, frame.camera.project(fit.points))
        eyes = self._method.read_eyes(frame, fit, track.eye_memory)
        head = track.steadied(fit, eyes, frame.time_s)
        covariance = with_lens_doubt(fit.covariance, head.translation) if frame.camera.assumed else fit.covariance
        pose = Pose(head.rotation, head.translation, covariance, self._ahead_from_camera)
        sight = Sight(head, eyes, self._method.read_mouth(fit), fit.fingerprint, seen.sure)
        attention, expression = (
            self._watch.see(frame, track.id, sight),
            FittedExpression(self._method.blends, head.shape),
        )
        return Face(
            track.id, primary, State.TRACKING, frame.camera.project(fit.points), fit.confidence, fit.quality, pose,
            fit.points, attention, eyes, sight.mouth, expression,
        )  # fmt: skip

    def idle(self, elapsed_s: float) -> None:
        """Call this while the camera is silent, with the time since its last image.

        It ends the events that go on, and forgets whoever has now been unseen for `memory_s`.
        """
        self._watch.interrupt()
        self._roster.tentative = []
        self._camera_motion.forget()
        for track in self._roster.expire(self._frames.time_s + elapsed_s, 0):
            self._watch.forget(track.id)
        if not self._roster.tracks:
            self._frames.jump()

    def reset(self) -> None:
        """Forget everybody, and search the whole of the next image. Ids go on counting."""
        self._frames = Frames()
        self._roster.clear()
        self._camera_motion.forget()
        self._watch.clear()

    @property
    def events(self) -> list[Event]:
        """Those that ended in the last frame, or with `idle` or `reset`."""
        return self._watch.ended

    @property
    def ongoing_events(self) -> list[Event]:
        """Those that are certain, and have not ended."""
        return self._watch.ongoing

    @property
    def absent(self) -> dict[int, Attention]:
        """By id, the attention of those who are remembered, and were not reported in the last frame."""
        return self._watch.absent

    @property
    def camera_in_use(self) -> Camera | None:
        """That of the last image: `camera` scaled to it, or else the assumed view. None before the first image."""
        return self._frames.camera

    @property
    def searched_fully(self) -> bool:
        """Whether the last frame had a full search, which costs several times as much as any other frame."""
        return self._search.was_full

    @property
    def config(self) -> Config:
        return self._config

    @config.setter
    def config(self, config: Config) -> None:
        if not same_method(_checked(config), self._config):
            self._method = load_method(config)
            self._frames.jump()
        self._config = self._roster.config = config
        self._search, self._ahead_from_camera = Search(self._method, config), ahead_from_camera(config)
        self._watch.configure(config)


def _one_to_a_face(followed: dict[Track, Observation]) -> dict[Track, Observation]:
    """Where the fits of two tracks have met, the one is kept that follows on best from the last frame."""
    if len(followed) < 2:
        return followed
    kept: dict[Track, Observation] = {}
    claims = {track: (track.seen_s, seen.carried, surplus(track, seen)) for track, seen in followed.items()}
    for track in sorted(followed, key=claims.__getitem__, reverse=True):
        seen = followed[track]
        if not any(overlap(other.centre, seen.centre) for other in kept.values()):
            kept[track] = seen
    return {track: seen for track, seen in followed.items() if track in kept}


def _checked(config: Config) -> Config:
    if not isinstance(config, Config):
        raise InputError(f"The configuration must be a Config, as from Config.from_yaml(path), not {config!r:.80}")
    return config
