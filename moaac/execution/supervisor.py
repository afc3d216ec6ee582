"""The process between a pool and its workers. It hands out jobs, enforces limits and clears up.

It is a process of its own so that limits hold while the caller is busy, and so that someone is left
to end the workers if the caller is killed.
"""

import gc
import math
import os
import pickle
import selectors
import signal
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from multiprocessing.connection import Connection, Pipe
from typing import IO, NoReturn

import psutil

from moaac.execution import processes
from moaac.execution.jobs import Cut, Job, Work
from moaac.execution.shipping import Parcel
from moaac.execution.worker import FRAMES_SHOWN, flush_output, is_users, load, serve, start_python

# What the pool hears, each with a detail: nothing, nothing, a message, and a job's number and result.
READY, CANNOT_FORK, BROKEN, RESULT = range(4)

_FROM_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP)
_LONGEST_WAIT = 3600.0


@dataclass
class _Task:
    number: int
    job: Job  # with its argument pickled
    repeated: bool = False


@dataclass(eq=False)
class _Worker:
    process: psutil.Process
    connection: Connection
    crash_log: IO[bytes]
    ready: bool = False
    task: _Task | None = None
    lane: int | None = None
    started: float = 0.0
    deadline: float = math.inf
    megabytes_before: float = 0.0


def main(socket: int) -> NoReturn:
    os.set_inheritable(socket, False)
    pool = Connection(socket)
    try:
        signal.signal(signal.SIGTERM, _leave)
        processes.become_guardian(signal.SIGTERM)
        parcel, size, may_fork = pool.recv()
        open_files = psutil.Process().num_fds()
        work = load(parcel) if may_fork else parcel
        if isinstance(work, str):
            pool.send((BROKEN, work))
        elif may_fork and not _can_fork(open_files):
            pool.send((CANNOT_FORK, None))
        else:
            pool.send((READY, None))
            _Supervisor(pool, work, size).run()
    except EOFError, ConnectionError:
        pass  # the pool has gone
    except Exception as error:
        pool.send((BROKEN, f"{type(error).__name__}: {error}"))
    finally:
        _leave()


def _leave(*signal_and_frame: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        processes.kill_all(processes.descendants(os.getpid()))
        processes.end_children()
    finally:
        os._exit(0)


def _can_fork(open_files: int) -> bool:
    """Copies of a warm process start in milliseconds, but threads, files and children cannot be copied."""
    me = psutil.Process()
    return me.num_threads() == 1 and me.num_fds() == open_files and not processes.has_children()


class _Supervisor:
    def __init__(self, pool: Connection, work: Work | Parcel, size: int) -> None:
        self._pool, self._work, self._size = pool, work, size
        self._queue: deque[_Task] = deque()
        self._workers: list[_Worker] = []
        self._selector = selectors.PollSelector()
        self._selector.register(pool, selectors.EVENT_READ)
        self._next_weighing = 0.0
        self._lost_at_start = 0
        gc.freeze()  # or each worker's first collection would copy all shared pages

    def run(self) -> None:
        while True:
            for key, _ in self._selector.select(self._time_to_wait()):
                if key.data is None:
                    self._queue.extend(_Task(*each) for each in self._pool.recv())
                else:
                    self._hear(key.data)
            self._enforce_limits()
            self._hand_out()

    def _time_to_wait(self) -> float:
        moments = [each.deadline for each in self._workers]
        if self._weighed():
            moments.append(self._next_weighing)
        return min(_LONGEST_WAIT, min(moments, default=math.inf) - time.monotonic())

    def _weighed(self) -> list[tuple[_Worker, float]]:
        tasks = [(each, each.task) for each in self._workers if each.task]
        return [(worker, task.job.memory_limit) for worker, task in tasks if task.job.memory_limit]

    def _hear(self, worker: _Worker) -> None:
        try:
            message = worker.connection.recv_bytes()
        except EOFError, OSError:
            self._mourn(worker)
            return
        if worker.task is not None:
            self._pool.send((RESULT, (worker.task.number, message)))
            worker.task, worker.deadline = None, math.inf
        elif problem := pickle.loads(message):
            self._give_up(problem)
        else:
            worker.ready, self._lost_at_start = True, 0

    def _hand_out(self) -> None:
        idle = [each for each in self._workers if each.ready and each.task is None]
        while self._queue and idle:
            job = self._queue[0].job
            worker = min(idle, key=lambda each: (each.lane != job.lane, each.lane is not None))
            idle.remove(worker)
            worker.task, worker.lane = self._queue.popleft(), job.lane
            if job.memory_limit:
                worker.megabytes_before = processes.megabytes([worker.process])
            worker.started = time.monotonic()
            worker.deadline = worker.started + (job.timeout or math.inf)
            with suppress(OSError):  # its death is about to be heard
                worker.connection.send_bytes(job.argument)
        starting = sum(not each.ready for each in self._workers)
        for _ in range(min(len(self._queue) - starting, self._size - len(self._workers))):
            self._start_worker()

    def _enforce_limits(self) -> None:
        now = time.monotonic()
        for worker in [each for each in self._workers if each.deadline <= now]:
            if not worker.connection.poll():  # or its result came in time, and is read next
                seconds = worker.deadline - worker.started
                self._cut(worker, Cut("timeout", seconds, f"The timeout of {seconds:g} s was passed."))
        if now < self._next_weighing or not self._weighed():
            return
        before = time.process_time()
        # One look at all processes tells whether any worker has children, which most have not.
        alone = len(processes.descendants(os.getpid())) == len(self._workers)
        for worker, limit in self._weighed():
            own = processes.megabytes([worker.process]) - worker.megabytes_before
            if own + processes.megabytes([] if alone else processes.descendants(worker.process.pid)) > limit:
                message = f"The memory limit of {limit:g} MB was passed."
                self._cut(worker, Cut("memory_limit", now - worker.started, message))
        self._next_weighing = now + processes.pause_after(time.process_time() - before)

    def _cut(self, worker: _Worker, cut: Cut) -> None:
        self._remove(worker)
        self._report(worker, cut)

    def _report(self, worker: _Worker, cut: Cut) -> None:
        if worker.task is not None:
            self._pool.send((RESULT, (worker.task.number, pickle.dumps(cut))))

    def _mourn(self, worker: _Worker) -> None:
        seconds = time.monotonic() - worker.started
        worker.crash_log.seek(0)
        log = worker.crash_log.read().decode(errors="replace").splitlines()
        places = list(takewhile(is_users, (line for line in log if line.startswith("  File"))))
        code = self._remove(worker)
        message = "\n".join([f"The worker process {processes.ending(code)}.", *places[:FRAMES_SHOWN][::-1]])
        if not worker.ready:
            self._lost_at_start += 1
            if self._lost_at_start > self._size:
                self._give_up(message)
        elif worker.task is not None and code in _FROM_OUTSIDE and not worker.task.repeated:
            worker.task.repeated = True  # it is blamed only if it is killed again
            self._queue.appendleft(worker.task)
        else:
            self._report(worker, Cut("crash", seconds, message))

    def _give_up(self, message: str) -> NoReturn:
        self._pool.send((BROKEN, message))
        _leave()

    def _remove(self, worker: _Worker) -> int:
        """End a worker and all that it started, and give its exit code."""
        self._workers.remove(worker)
        self._selector.unregister(worker.connection)
        processes.kill_tree(worker.process.pid)
        _, status = os.waitpid(worker.process.pid, 0)
        processes.end_children(spared={each.process.pid for each in self._workers})
        worker.connection.close()
        worker.crash_log.close()
        return os.waitstatus_to_exitcode(status)

    def _start_worker(self) -> None:
        ours, theirs = Pipe()
        crash_log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the worker)
        if isinstance(self._work, Parcel):
            process = start_python("moaac.execution.worker", theirs.fileno(), crash_log.fileno())
            pid, process.returncode = process.pid, 0  # keeps subprocess from waiting for it before we do
            theirs.close()
            with suppress(OSError):
                ours.send(self._work)
        else:
            flush_output()
            if (pid := os.fork()) == 0:
                self._become_worker([ours, self._pool, *(each.connection for each in self._workers)])
                serve(theirs, crash_log.fileno(), self._work)
            theirs.close()
        worker = _Worker(psutil.Process(pid), ours, crash_log)
        self._workers.append(worker)
        self._selector.register(ours, selectors.EVENT_READ, worker)

    @staticmethod
    def _become_worker(inherited: list[Connection]) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.setpgid(0, 0)
        for connection in inherited:
            connection.close()
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()  # or all workers would draw the same unseeded numbers
