"""A few real trials with nothing stored, to see whether a scenario works."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from io import TextIOWrapper
from typing import NamedTuple, cast

import numpy as np

from moaac.execution.command import Command
from moaac.execution.executors import open_executor
from moaac.execution.interrupts import Interrupts
from moaac.execution.program import TAIL_BYTES, printable
from moaac.execution.trials import Trials, as_outcome
from moaac.execution.worker import flush_output
from moaac.scenario import Scenario
from moaac.search.history import trial_seed
from moaac.search.session import call_for
from moaac.target import Call, Outcome


class CheckedTrial(NamedTuple):
    description: str  # the call, as a user could repeat it
    output: str  # the end of what the target printed
    outcome: Outcome


def check_trials(scenario: Scenario, count: int) -> Iterator[CheckedTrial]:
    """Run the default and then random configurations, each on the next instance.

    They run in a worker process within the scenario's limits, so even a crash is reported.
    """
    scenario = scenario.prepared()
    space = scenario.space
    rows = space.sample(max(count - 1, 0), np.random.default_rng(scenario.seed))
    with tempfile.NamedTemporaryFile(buffering=0) as log:
        work = _LoggedTrials(scenario, log.name)
        work.warm_up()
        with closing(open_executor(work, 1, None, True, Interrupts())) as executor:
            for number, config in enumerate([space.default, *map(space.decode, rows)][:count]):
                position = number % len(scenario.instances)
                seed = trial_seed(scenario.seed, scenario.instances[position], 0)
                call = call_for(scenario, config, number, position, seed)
                outcome = as_outcome(executor.submit(work.job(call)).result())
                log.seek(max(0, os.path.getsize(log.name) - TAIL_BYTES))
                yield CheckedTrial(scenario.target.describe_call(call), printable(log.read()), outcome)


class _LoggedTrials(Trials):
    """Writes each trial's output to a file, which outlasts a crash."""

    def __init__(self, scenario: Scenario, log: str) -> None:
        super().__init__(scenario)
        self._log = log

    def __call__(self, call: Call, /) -> Outcome:
        flush_output()
        with open(self._log, "wb") as log:
            if isinstance(self.target, Command):
                outcome, output = self.target.run_with_output(self.whole(call))
                log.write(output.encode())
                return outcome
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log.fileno(), stream.fileno())
                cast(TextIOWrapper, stream).reconfigure(line_buffering=True)
        return super().__call__(call)
