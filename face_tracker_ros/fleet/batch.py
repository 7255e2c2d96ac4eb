"""The whole procedure: find the recordings, keep what is finished, track the rest, and sum up."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Lock

from face_tracker_ros.calibration import Calibration
from face_tracker_ros.errors import log
from face_tracker_ros.fleet import tasks
from face_tracker_ros.fleet.cluster import Cluster, Failure
from face_tracker_ros.fleet.discovery import find_inputs
from face_tracker_ros.fleet.fingerprints import Settings, digest, input_fingerprint, name_of
from face_tracker_ros.fleet.page import write_page
from face_tracker_ros.fleet.results import PAGE, SUMMARY, Results, open_results
from face_tracker_ros.fleet.rows import Row, write_summary
from face_tracker_ros.fleet.tasks import Recording
from face_tracker_ros.recordings.destinations import open_output
from face_tracker_ros.recordings.options import Options
from face_tracker_ros.tracking.methods import load_method

Progress = Callable[[int], AbstractContextManager[Callable[[int], object]]]
"""Takes the number of frames to be tracked, and gives the function to call with each further number of them."""

_STOPPED = "The run ended before it was tracked. Run the command again to go on"


def run_batch(
    names: Sequence[str], options: Options, out: Path, cluster: Cluster, progress: Progress
) -> tuple[list[Row], int]:
    """A row for each recording, and how many were kept from an earlier run. A run that is stopped sums up too."""
    settings = Settings.of(options)
    Calibration(settings.options.camera)  # A fault in these two would fail every recording.
    load_method(settings.config)
    inputs = {item.path: input_fingerprint(item) for item in find_inputs(names)}
    with open_results(out) as results:
        run = _Run(settings, inputs, results, cluster)
        waiting = run.keep_finished(run.survey())
        kept = sum(row.status != "failed" for row in run.rows.values())
        try:
            if waiting:
                run.sum_up()  # So that even a kill leaves no row of a table that has gone.
                run.track(waiting, progress)
        finally:
            rows = run.sum_up()
    return rows, kept


class _Run:
    def __init__(self, settings: Settings, inputs: dict[Path, str], results: Results, cluster: Cluster) -> None:
        """`inputs` has the fingerprint of each."""
        self._settings, self._inputs, self._results, self._cluster = settings, inputs, results, cluster
        self._fingerprint = settings.fingerprint()
        self.rows: dict[Recording, Row] = {}

    def survey(self) -> list[Recording]:
        """The inputs' cameras. Workers look for them, since a junk file may crash whoever opens it."""
        options, recordings, unknown = self._settings.options, [], {}
        for path, fingerprint in self._inputs.items():
            note = "cameras", name_of(path), digest(fingerprint, options.topic, options.stream)
            if cameras := self._results.recall(*note):
                recordings += [Recording(path, *camera) for camera in cameras]
            else:
                unknown[path] = note
        for path, found in self._cluster.run(tasks.survey, {path: (path, options) for path in unknown}):
            if isinstance(found, Failure):
                self.rows[Recording(path)] = Recording(path).failed(found.reason)
            else:
                self._results.remember(*unknown[path], [recording[1:] for recording in found])
                recordings += found
        return recordings

    def keep_finished(self, recordings: list[Recording]) -> list[Recording]:
        """Returns the others, the longest first."""
        for recording in recordings:
            finished = self._results.finished(recording.name, self._fingerprint_of(recording))
            self.rows[recording] = finished or recording.failed(_STOPPED)
        moved = self._results.keep_only({row.recording for row in self.rows.values()})
        if others := len(moved - {recording.name for recording in recordings}):
            log.warning("The tables of recordings that are not in this run are now in set_aside/: %d", others)
        waiting = [recording for recording in recordings if self.rows[recording].status == "failed"]
        return sorted(waiting, key=lambda recording: (-recording.length, recording.name))

    def track(self, recordings: list[Recording], progress: Progress) -> None:
        drafts, lock = self._results.drafts, Lock()
        left = {recording.name: recording.length for recording in recordings}
        lengths = left.copy()

        def reached(name: str, frames: int) -> None:
            with lock:
                now_left = min(left[name], max(lengths[name] - frames, 0))
                advance(left[name] - now_left)
                left[name] = now_left

        calls = {recording: (recording, self._settings, self._fingerprint, drafts) for recording in recordings}
        with progress(sum(lengths.values())) as advance:
            self._cluster.on_progress(str(drafts), lambda message: reached(*message))
            for recording, outcome in self._cluster.run(tasks.track, calls):
                if isinstance(outcome, Failure):
                    outcome = recording.failed(outcome.reason)
                else:
                    self._results.commit(outcome, self._fingerprint_of(recording))
                self.rows[recording] = outcome
                reached(recording.name, recording.length)

    def sum_up(self) -> list[Row]:
        rows = sorted(self.rows.values(), key=lambda row: (row.input, row.camera))
        for name, write in ((SUMMARY, write_summary), (PAGE, write_page)):
            with open_output(self._results.folder / name, live=False) as file:
                write(file, rows)
        self._results.tidy()
        return rows

    def _fingerprint_of(self, recording: Recording) -> str:
        return digest(self._inputs[recording.path], self._fingerprint)
