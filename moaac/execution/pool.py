"""Local worker processes, under a supervisor process."""

import os
import pickle
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection, Pipe
from subprocess import Popen
from typing import Any

import psutil

from moaac.errors import TargetError
from moaac.execution import processes, supervisor
from moaac.execution.jobs import Cut, Job
from moaac.execution.shipping import Parcel, dumps
from moaac.execution.worker import start_python

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_SECONDS_TO_LEAVE = 2.0


class PoolClosed(Exception):
    """The pool was closed before the job had ended."""


class Pool:
    """Runs jobs in up to `capacity` processes, which start when they are needed. Any thread may submit."""

    def __init__(self, parcel: Parcel, capacity: int) -> None:
        self.capacity = capacity
        self._parcel = parcel
        self._may_fork = processes.LINUX
        self._numbers = count()
        self._unfinished: dict[int, tuple[Job, Future[Any]]] = {}
        self._orphaned: set[int] = set()  # jobs that have outlived one supervisor
        self._lock = threading.Lock()
        self._process: Popen[bytes] | None = None
        self._connection: Connection | None = None  # set while the supervisor takes jobs
        self._error: Exception | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._keep_going, name="moaac pool", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> Future[Any]:
        future: Future[Any] = Future()
        number, job = next(self._numbers), job._replace(argument=dumps(job.argument))
        with self._lock:
            if self._error is not None:
                future.set_exception(self._error)
                return future
            self._unfinished[number] = job, future
            if self._connection is not None:
                with suppress(OSError):  # the next supervisor gets the job
                    self._connection.send([(number, job)])
        return future

    def close(self) -> None:
        with self._lock:
            self._closed, process = True, self._process
        if process is not None:
            process.terminate()
            self._thread.join(_SECONDS_TO_LEAVE)
            if process.poll() is None:  # it is stuck in compiled code, warming up
                processes.kill_tree(process.pid)
        self._thread.join()

    def _keep_going(self) -> None:
        """Supervisors start from this thread, because Linux ends them when the thread that did so ends."""
        error: Exception = PoolClosed()
        try:
            while not self._closed:
                self._run_supervisor()
        except Exception as raised:
            error = raised
        with self._lock:
            self._error = error
        for _, future in self._unfinished.values():
            future.set_exception(error)

    def _run_supervisor(self) -> None:
        ours, theirs = Pipe()
        with self._lock, theirs:
            if self._closed:
                return
            env = (
                None
                if os.environ.keys() & _THREAD_COUNTS
                else os.environ | dict.fromkeys(_THREAD_COUNTS, "1")
            )
            process = self._process = start_python(supervisor.__name__, theirs.fileno(), env=env)
        try:
            ours.send((self._parcel, self.capacity, self._may_fork))
            self._listen(ours)
        except EOFError, OSError:
            if not self._closed:
                self._survive(process)
        finally:
            with self._lock:
                self._connection = None
            ours.close()
            process.wait()

    def _listen(self, connection: Connection) -> None:
        while True:
            kind, detail = connection.recv()
            if kind == supervisor.RESULT:
                number, pickled = detail
                result = pickle.loads(pickled)
                self._unfinished.pop(number)[1].set_result(result)
            elif kind == supervisor.READY:
                with self._lock:
                    self._connection = connection
                    connection.send([(number, job) for number, (job, _) in self._unfinished.items()])
            elif kind == supervisor.CANNOT_FORK:
                self._may_fork = False
                return
            else:
                raise TargetError(f"The target cannot start in a worker process. {detail}")

    def _survive(self, process: Popen[bytes]) -> None:
        """After a supervisor's death: end what it left, and fail the jobs that have seen that twice."""
        for other in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getsid(other.pid) == process.pid:
                    other.kill()
        ending = processes.ending(process.wait())
        if self._connection is None:
            raise TargetError(f"The target cannot start in a worker process, which {ending}.")
        running = list(self._unfinished)[: self.capacity]
        for number in self._orphaned.intersection(running):
            self._unfinished.pop(number)[1].set_result(
                Cut("crash", 0.0, f"The workers' supervisor {ending}.")
            )
        self._orphaned.update(running)
