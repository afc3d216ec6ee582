"""Jobs on a Dask cluster.

Each Dask worker runs its jobs in a pool of its own. So limits hold there too, a crash spares the worker
and its other tasks, and running jobs can be cut, none of which Dask's threads allow.
"""

import asyncio
import logging
import math
import threading
import time
import uuid
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker, Reschedule, WorkerPlugin, get_worker

from moaac.errors import InputError, MoaacError
from moaac.execution.jobs import Cut, Job
from moaac.execution.pool import Pool, PoolClosed
from moaac.execution.shipping import Parcel

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_COUNTS = 0.5
_IDLE_SECONDS = 60.0
_log = logging.getLogger("moaac")


class Cluster:
    """`scheduler` is a client, a cluster object or an address. A client that was given stays open."""

    def __init__(self, parcel: Parcel, scheduler: Any, capacity: int | None) -> None:
        self._own_client = not isinstance(scheduler, Client)
        self._client: Any = _connect(scheduler) if self._own_client else scheduler
        self._name, self._capacity = f"moaac-{uuid.uuid4().hex}", capacity
        self._running: set[Any] = set()
        self._lanes: list[str] = []  # each one's Dask worker
        self._threads, self._counted = 1, -math.inf
        try:
            self._check_connection()
            # The scheduler gives a plugin to each worker once, also to those that join later.
            self._client.register_plugin(_PoolPlugin(self._name, parcel))
        except BaseException:
            self.close()
            raise

    @property
    def capacity(self) -> int:
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS:
            self._check_connection()
            try:
                counts = self._client.nthreads()
            except OSError as error:
                raise _lost(error) from error
            self._lanes = [address for address in sorted(counts) for _ in range(counts[address])]
            threads = len(self._lanes)
            if self._threads and not threads:
                _log.warning("The Dask cluster has no workers. Trials go on as soon as one joins.")
            self._threads, self._counted = threads, time.monotonic()
        return self._capacity or self._threads

    def submit(self, job: Job) -> Future[Any]:
        self._check_connection()
        key = f"{self._name}-{uuid.uuid4().hex}"
        future: Future[Any] = Future()
        home = None if job.lane is None else self._lanes[job.lane : job.lane + 1] or None
        task = self._client.submit(
            _Task(self._name, job), key=key, workers=home, allow_other_workers=home is not None
        )
        self._running.add(task)
        self._client.loop.add_callback(self._collect, task, future)
        return future

    def close(self) -> None:
        with suppress(Exception):  # a scheduler that is gone has nothing left to cancel
            if self._client.status == "running":
                self._client.cancel(list(self._running))
                self._client.unregister_worker_plugin(self._name)
        if self._own_client:
            self._client.close()

    async def _collect(self, task: Any, future: Future[Any]) -> None:
        """Runs on the client's event loop. Dask's one callback thread would fetch results one by one."""
        try:
            future.set_result(await task)
        except KilledWorker:
            future.set_result(Cut("crash", 0.0, "Each Dask worker that ran this trial died."))
        except MoaacError as error:
            future.set_exception(error)
        except (Exception, asyncio.CancelledError) as error:
            future.set_exception(_lost(error))
        self._running.discard(task)

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise _lost(f"its client is {self._client.status}")


def _connect(scheduler: Any) -> Client:
    try:
        return Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"Cannot connect to the Dask scheduler {scheduler!r}: {error}") from error


def _lost(cause: object) -> MoaacError:
    return MoaacError(f"The Dask cluster cannot run trials: {cause}. Those that have ended are kept.")


class _Task:
    """A callable, because Dask would take a job apart if it were an argument."""

    def __init__(self, plugin: str, job: Job) -> None:
        self._plugin, self._job = plugin, job

    def __call__(self) -> Any:
        plugin: Any = get_worker().plugins[self._plugin]
        return plugin.run(self._job)


class _PoolPlugin(WorkerPlugin):
    """Keeps a Dask worker's pool, and closes it when the search ends, even if its client was killed."""

    def __init__(self, name: str, parcel: Parcel) -> None:
        self.name, self._parcel = name, parcel

    def setup(self, worker: Any) -> None:
        self._size = worker.state.nthreads
        self._lock = threading.Lock()
        self._pool: Pool | None = None
        self._wanted: set[str] = set()
        self._idle: asyncio.TimerHandle | None = None
        self._removed = False

    def run(self, job: Job) -> Any:
        with self._lock:
            if self._removed:
                raise Reschedule
            pool = self._pool = self._pool or Pool(self._parcel, self._size)
        try:
            return pool.submit(job).result()
        except PoolClosed:
            raise Reschedule from None  # this worker is leaving, which is no fault of the job

    def transition(self, key: Any, start: str, finish: str, **details: Any) -> None:
        if finish == "executing" and str(key).startswith(self.name):
            self._wanted.add(key)
            if self._idle is not None:
                self._idle.cancel()
        elif key in self._wanted:
            self._wanted.remove(key)
            if not self._wanted:
                seconds = 0.0 if finish == "released" else _IDLE_SECONDS  # released: nobody waits for it
                self._idle = asyncio.get_running_loop().call_later(seconds, self._close_pool)

    def teardown(self, worker: Any) -> None:
        self._removed = True
        self._close_pool()

    def _close_pool(self) -> None:
        with self._lock:
            pool, self._pool = self._pool, None
        if pool is not None:
            pool.close()
