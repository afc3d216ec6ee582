"""Keeps the workers busy with the tasks of many folds at once."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

from moaac.execution.interrupts import Interrupts
from moaac.execution.jobs import Cut, Executor, Job
from moaac.target import Outcome

Task = Generator[Job, Any]  # yields one job after another, and is sent each one's result
Flow = Iterator[list[Task]]  # yields tasks that may run at once, and goes on when all have ended

_SECONDS_BETWEEN_LOOKS = 0.25  # at the cluster's size, while no result comes


@dataclass
class _Stage:
    flow: Flow
    unfinished: int


class Scheduler:
    """A flow starts only when the earlier ones leave a worker idle, so few are under way at a time."""

    def __init__(self, executor: Executor, interrupts: Interrupts) -> None:
        self._executor, self._interrupts = executor, interrupts
        self._ready: deque[tuple[Task, _Stage]] = deque()
        self._running: dict[Future[Any], tuple[Task, _Stage, int]] = {}
        self._ended: SimpleQueue[Future[Any]] = SimpleQueue()
        self._free_lanes: list[int] = []
        self._new_lanes = count()

    def run(self, flows: Iterable[Flow]) -> None:
        flows = iter(flows)
        try:
            while self._fill(flows):
                future = None
                with self._interrupts.allowed(), suppress(Empty):
                    future = self._ended.get(timeout=_SECONDS_BETWEEN_LOOKS)
                if future is not None:
                    self._step(*self._running.pop(future), future.result())
        except KeyboardInterrupt:
            self._keep_what_has_ended()
            raise

    def _fill(self, flows: Iterator[Flow]) -> bool:
        """Start what there is room for, and say whether anything is running."""
        while len(self._running) < max(self._executor.capacity, 1):
            self._interrupts.raise_if_received()
            if self._ready:
                lane = self._free_lanes.pop() if self._free_lanes else next(self._new_lanes)
                self._step(*self._ready.popleft(), lane, None)
            elif (flow := next(flows, None)) is not None:
                self._next_stage(flow)
            else:
                break
        return bool(self._running)

    def _step(self, task: Task, stage: _Stage, lane: int, result: Any) -> None:
        try:
            job = task.send(result)
        except StopIteration:
            self._free_lanes.append(lane)
            stage.unfinished -= 1
            if not stage.unfinished:
                self._next_stage(stage.flow)
            return
        future = self._executor.submit(job._replace(lane=lane))
        self._running[future] = task, stage, lane
        future.add_done_callback(self._ended.put)

    def _next_stage(self, flow: Flow) -> None:
        tasks = next(filter(None, flow), [])
        stage = _Stage(flow, len(tasks))
        self._ready.extendleft((task, stage) for task in reversed(tasks))

    def _keep_what_has_ended(self) -> None:
        """A trial without values may have been hit by the very signal, so it is left to be repeated."""
        for future, (task, _, _) in self._running.items():
            if future.done() and not future.exception() and _is_sound(future.result()):
                with suppress(StopIteration):
                    task.send(future.result())


def _is_sound(result: Any) -> bool:
    if isinstance(result, list):
        return all(map(_is_sound, result))
    return result.values is not None if isinstance(result, Outcome) else not isinstance(result, Cut)
