"""The one loop: ask, run, tell."""

import logging
import math
import signal
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any

from rich.console import Console

from moaac.execution.command import Command
from moaac.execution.executors import check_workers, open_executor
from moaac.execution.interrupts import Interrupted, Interrupts
from moaac.execution.jobs import Executor
from moaac.execution.trials import Trials, as_outcome
from moaac.results.display import progress_bar, summary
from moaac.search.session import Session, Trial

# In repeatable mode, this many trials per worker are under way, so that a slow one stalls no others.
_AHEAD = 3
_SECONDS_BETWEEN_LOOKS = 0.25  # at the cluster's size and the clock, while no result comes
_log = logging.getLogger("moaac")


def run_search(
    session: Session,
    *,
    workers: int = 1,
    scheduler: object = None,
    repeatable: bool = False,
    progress: bool | None = None,
) -> None:
    """Run trials until the search is done. Ctrl-C and SIGTERM print the front and raise `Interrupted`."""
    workers = check_workers(workers, scheduler)
    if session.done:
        _log.warning("This search had ended, so no trial ran. If the target has changed, use a new folder.")
        return
    scenario = session.scenario
    work = Trials(scenario)
    limits = (scenario.timeout, scenario.memory_limit, scenario.time_limit)
    isolated = any(limits) or isinstance(scenario.target, Command)
    with Interrupts() as interrupts:
        try:
            with interrupts.allowed():
                first = session.ask()
                if first is None:
                    return
                work.warm_up()
            executor = open_executor(work, workers, scheduler, isolated, interrupts)
            with closing(executor), progress_bar(progress) as show:
                _Loop(session, work, executor, interrupts, repeatable).run(first, show)
            interrupts.raise_if_received()
        except KeyboardInterrupt:
            session.stop("interrupted")
            result = session.result()
            Console(stderr=True).print(summary(result))
            raise Interrupted(result, interrupts.received or signal.SIGINT) from None


class _Loop:
    def __init__(
        self,
        session: Session,
        work: Trials,
        executor: Executor,
        interrupts: Interrupts,
        repeatable: bool,
    ) -> None:
        self._session, self._work, self._executor, self._interrupts = session, work, executor, interrupts
        self._repeatable = repeatable
        self._workers = 0
        self._told_to_wait = False  # asking again before the next result would depend on timing
        self._untold: dict[Future[Any], Trial] = {}  # in the order asked
        self._ended: SimpleQueue[Future[Any]] = SimpleQueue()
        self._deadline = session.opened + (session.scenario.time_limit or math.inf)
        self._started, self._spent_before = time.monotonic(), session.spent

    def run(self, first: Trial, show: Callable[[int, float, int], None]) -> None:
        session = self._session
        try:
            self._submit(first)
            while not session.done and time.monotonic() < self._deadline:
                self._fill()
                if future := self._next_result():
                    self._tell(future)
                show(session.spent, self._share_done(), session.front_size)
        except KeyboardInterrupt:
            self._keep_what_has_ended()
            raise
        self._keep_what_has_ended()
        session.stop("time_limit")

    def _fill(self) -> None:
        while not self._told_to_wait and time.monotonic() < self._deadline:
            with self._interrupts.allowed():
                if len(self._untold) >= self._room():
                    return
                self._plan()
                trial = self._session.ask()
            if trial is None:
                self._told_to_wait = True
                return
            self._submit(trial)

    def _room(self) -> int:
        if not (self._repeatable and self._workers):
            self._workers = self._executor.capacity
        return self._workers * (_AHEAD if self._repeatable and self._workers > 1 else 1)

    def _submit(self, trial: Trial) -> None:
        future = self._executor.submit(self._work.job(trial.call))
        self._untold[future] = trial
        if not self._repeatable:
            future.add_done_callback(self._ended.put)

    def _next_result(self) -> Future[Any] | None:
        """A trial to tell, if one ends soon."""
        oldest = next(iter(self._untold), None)
        if oldest is None and self._session.done:
            return None
        seconds = max(0.0, min(_SECONDS_BETWEEN_LOOKS, self._deadline - time.monotonic()))
        with self._interrupts.allowed(), suppress(Empty):
            if self._repeatable and oldest is not None and self._workers:
                return oldest if wait([oldest], seconds).done else None
            return self._ended.get(timeout=seconds)
        return None

    def _tell(self, future: Future[Any]) -> None:
        self._told_to_wait = False
        self._session.tell(self._untold.pop(future), as_outcome(future.result()))

    def _keep_what_has_ended(self) -> None:
        """After a signal, a trial without values may have been hit by that very signal, so it is repeated."""
        for future in [each for each in self._untold if each.done() and not each.exception()]:
            if not self._session.done and (
                not self._interrupts.received or as_outcome(future.result()).values
            ):
                self._tell(future)

    def _plan(self) -> None:
        """Tell the session how many more trials fit before the deadline, at the pace so far."""
        told, now = self._session.spent - self._spent_before, time.monotonic()
        if told and self._deadline < math.inf:
            half_done = min(len(self._untold), self._workers) / 2
            pace = (told + half_done) / (now - self._started)
            self._session.expect(int(pace * (self._deadline - now) - len(self._untold) + half_done))

    def _share_done(self) -> float:
        session = self._session
        by_time = (time.monotonic() - session.opened) / (self._deadline - session.opened)
        return min(1.0, max(by_time, session.spent / session.budget))
