"""Chooses where jobs run."""

import os
from concurrent.futures import Future
from importlib.util import find_spec
from typing import Any

from moaac.errors import InputError
from moaac.execution.interrupts import Interrupts
from moaac.execution.jobs import Executor, Job, Work
from moaac.scenario import whole_number

MAX_LOCAL_WORKERS = 1024
MAX_CLUSTER_WORKERS = 100_000


def check_workers(workers: Any, scheduler: Any) -> int:
    if scheduler is None:
        return whole_number("workers", workers, 1, MAX_LOCAL_WORKERS)
    if find_spec("distributed") is None:
        raise InputError("A scheduler needs Dask: pip install 'dask[distributed]'.")
    return whole_number("workers", workers, 1, MAX_CLUSTER_WORKERS)


def open_executor(
    work: Work, workers: int, scheduler: Any, isolated: bool, interrupts: Interrupts
) -> Executor:
    """With one worker, jobs run in this process unless they must be `isolated` to be cut or measured.

    With a scheduler, `workers` above 1 is the number of jobs to hand it at once, whatever its size.
    """
    if scheduler is None and workers == 1 and not isolated:
        return InProcess(work, interrupts)
    if os.name != "posix":
        raise InputError("Programs, limits and several workers need Linux or macOS. On Windows, use WSL.")
    from moaac.execution.pool import Pool
    from moaac.execution.shipping import pack

    if scheduler is None:
        return Pool(pack(work), workers)
    from moaac.execution.cluster import Cluster

    with interrupts.allowed():
        return Cluster(pack(work), scheduler, workers if workers > 1 else None)


class InProcess:
    """Runs each job as it is submitted, where a debugger can follow it. It enforces no limits."""

    capacity = 1

    def __init__(self, work: Work, interrupts: Interrupts) -> None:
        self._work, self._interrupts = work, interrupts
        interrupts.end_new_children()

    def submit(self, job: Job) -> Future[Any]:
        future: Future[Any] = Future()
        with self._interrupts.allowed():
            future.set_result(self._work(job.argument))
        return future

    def close(self) -> None:
        """Nothing is running."""
