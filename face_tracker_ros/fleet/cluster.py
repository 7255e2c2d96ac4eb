"""Runs tasks on Dask: on local processes, or on a cluster that is there already."""

import logging
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

import dask
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, as_completed, get_worker

from face_tracker_ros.errors import InputError, log

Key = TypeVar("Key", bound=Hashable)

_CONNECT_S = 10
_START_S = 120
_LOOPBACK = "127.0.0.1"
_LOCAL = {
    # A worker is given no task in advance, which its death would cast doubt on too.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.scheduler.allowed-failures": 1,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Each of these monitors would wake up many times a second, and take the interpreter from the tracker.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    # Dask would have every freed image handed back to the kernel, and faulted in again for the next frame.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 64 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 32 << 20,
}


class Failure(NamedTuple):
    reason: str


class Cluster(ExitStack):
    """Nothing is started, and nobody is contacted, before the first task."""

    def __init__(self, jobs: int | None, scheduler: str | None) -> None:
        super().__init__()
        self._jobs, self._scheduler = jobs or CPU_COUNT, scheduler
        self._local_workers = 0

    def run(self, task: Callable[..., Any], arguments: Mapping[Key, tuple]) -> Iterator[tuple[Key, Any]]:
        """Start the calls in the order given. Yields each one's key as it ends, with its result or a `Failure`.

        Dask gives up on all the tasks that a dying worker held too often. Each of those gets another chance, alone.
        """
        suspects = []
        for key, outcome in self._outcomes(task, arguments):
            if isinstance(outcome, KilledWorker):
                suspects.append(key)
            else:
                yield key, outcome
        for suspect in suspects:
            for key, outcome in self._outcomes(task, {suspect: arguments[suspect]}):
                died = isinstance(outcome, KilledWorker)
                yield key, Failure("Its worker crashed or was killed each time it was tried") if died else outcome

    def on_progress(self, topic: str, receive: Callable[[Any], None]) -> None:
        """`receive` is called on another thread, with what tasks give to `report_progress`."""
        self._client.subscribe_topic(topic, lambda event: receive(event[1]))

    def _outcomes(self, task: Callable[..., Any], arguments: Mapping[Key, tuple]) -> Iterator[tuple[Key, Any]]:
        if not arguments:
            return
        self._add_local_workers(len(arguments))
        keys = {}
        for rank, (key, given) in enumerate(arguments.items()):
            label = f"{task.__name__}-{uuid4().hex}"
            keys[self._client.submit(_guarded, task, _Sealed(given), key=label, priority=-rank)] = key
        for future, result in as_completed(keys, with_results=True, raise_errors=False):
            if isinstance(result, CancelledError):
                raise InputError("The connection to the scheduler is lost. Run the command again to go on")
            if future.status == "error":
                result = result[1] if isinstance(result[1], KilledWorker) else Failure(repr(result[1]))
            future.release()  # Or Dask would compute it again when its worker dies.
            yield keys.pop(future), result

    def _add_local_workers(self, tasks: int) -> None:
        """No more than can be kept busy."""
        if not self._scheduler and (wanted := min(tasks, self._jobs)) > self._local_workers:
            self._client.cluster.scale(wanted)
            self._client.wait_for_workers(wanted, _START_S)
            self._local_workers = wanted

    @cached_property
    def _client(self) -> Client:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        if not self._scheduler:
            return self.enter_context(Client(self._start_local()))
        try:
            client = self.enter_context(Client(self._scheduler, timeout=_CONNECT_S))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach the scheduler {self._scheduler}: {error}") from error
        if not client.nthreads():
            log.warning("The scheduler has no workers. The run waits for one")
        return client

    def _start_local(self) -> LocalCluster:
        self.enter_context(dask.config.set(_LOCAL))
        scratch = self.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        self.enter_context(dask.config.set({"temporary-directory": scratch}))
        cluster = LocalCluster(
            n_workers=0,
            threads_per_worker=1,
            processes=True,
            memory_limit=0,
            host=_LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},  # Even with no dashboard, it opens this port.
            preload=[*dask.config.get("distributed.worker.preload"), f"{__package__}.preload"],
            silence_logs=logging.CRITICAL,
        )
        return self.enter_context(cluster)


def report_progress(topic: str, message: Any) -> None:
    get_worker().log_event(topic, message)


class _Sealed:
    """Keeps Dask from taking a task's arguments apart, in search of other tasks."""

    def __init__(self, arguments: tuple) -> None:
        self.arguments = arguments


def _guarded(task: Callable[..., Any], given: _Sealed) -> Any:
    try:
        return task(*given.arguments)
    except (InputError, OSError) as error:
        return Failure(str(error))
