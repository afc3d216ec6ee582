"""Trials as jobs."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from moaac.execution.command import Command
from moaac.execution.jobs import Cut, Job
from moaac.execution.worker import describe_error
from moaac.target import Call, Instance, Outcome, outcome_of

if TYPE_CHECKING:
    from moaac.scenario import Scenario

_LEFT_OUT = Instance(None)


class Trials:
    """A scenario's work. It holds the target and the instances, so that a job carries neither."""

    def __init__(self, scenario: Scenario) -> None:
        self.target, self.instances = scenario.target, scenario.instances
        self.objectives = tuple(scenario.objectives)
        if isinstance(self.target, Command):
            self.target.check(scenario.space, self.objectives)

    def warm_up(self) -> None:
        self.target.warm_up(self.instances, self.objectives)

    def job(self, call: Call) -> Job:
        light = replace(call, instance=_LEFT_OUT)
        # A command enforces its own limits, since it has values to give for a timeout.
        return Job(light) if isinstance(self.target, Command) else Job(light, call.timeout, call.memory_limit)

    def whole(self, call: Call) -> Call:
        return replace(call, instance=self.instances[call.instance_index])

    def __call__(self, call: Call, /) -> Outcome:
        call = self.whole(call)
        started = time.perf_counter()
        try:
            returned = self.target.run(call)
            return outcome_of(returned, call.objectives, time.perf_counter() - started)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return Outcome("failed", None, time.perf_counter() - started, describe_error(error))


def as_outcome(result: Outcome | Cut) -> Outcome:
    if isinstance(result, Outcome):
        return result
    return Outcome("timeout" if result.cause == "timeout" else "failed", None, result.seconds, result.message)
