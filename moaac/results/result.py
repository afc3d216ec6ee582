"""The result of a search, read from its stored trials."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from moaac.errors import InputError, MoaacError, StoreError
from moaac.preference.answers import Subject
from moaac.results.calls import call_frame, whole_trials
from moaac.results.front import Measurement, Measurements
from moaac.results.picking import TRADEOFF, pick_position
from moaac.space import Config, Space
from moaac.store import Store, StoredSearch
from moaac.target import Direction, signs_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Incumbent:
    """A configuration with its mean objectives over `trials` instance-seed pairs."""

    config: Config
    performance: dict[str, float]
    trials: int
    config_id: int
    failures: int = 0  # in the whole search; those among its `trials` count as the worst values seen


class Result:
    """What a search found. `stopped` says why it ended, and is empty if it is running or was killed."""

    def __init__(self, stored: StoredSearch, space: Space | None = None, folder: Path | None = None) -> None:
        self.stored_calls = stored.trials
        if "costs" in stored.scenario:  # a decoupled search stores each objective of a trial apart
            stored = replace(stored, trials=whole_trials(stored.trials))
        self.stored = stored
        self.folder = folder
        self.scenario: Mapping[str, Any] = stored.scenario
        self.versions = stored.versions
        self.stopped = stored.stopped
        self.budget = stored.budget
        self.space = space or Space.from_description(stored.scenario["space"])
        self.objectives: dict[str, Direction] = stored.scenario["objectives"]
        self.subject = Subject(folder, f"search {stored.name}", {"objectives": self.objectives})

        own_trials = [trial for trial in stored.trials if trial.phase in ("search", "imported")]
        self.statuses = Counter(trial.status for trial in own_trials if trial.phase == "search")
        measurements = Measurements(own_trials, signs_of(self.objectives))
        tried = map(self.space.restore, stored.configs)
        default_id = next((at for at, each in enumerate(tried) if each == self.space.default), -1)
        front, self.pairs = measurements.front(stored.incumbents, default_id)
        self.broken_instances = measurements.broken_instances
        self.incumbents = [self._incumbent(each) for each in front]
        default = measurements.beside(default_id, self.pairs)
        self.default = None if default is None else self._incumbent(default)

    @cached_property
    def configs(self) -> list[Config]:
        """Every configuration that was tried, by `config_id`."""
        return [self.space.restore(config) for config in self.stored.configs]

    def config(self, config_id: int) -> Config:
        return self.space.restore(self.stored.configs[config_id])

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row per trial, in the order in which they ended. A failed trial's objectives are NaN."""
        import pandas as pd

        trials = self.stored.trials
        missing = [np.nan] * len(self.objectives)
        values = np.array([trial.values or missing for trial in trials]).reshape(-1, len(missing))

        def columns(*names: str) -> dict[str, Any]:
            free_names = _apart(names, self.objectives, "trial_")
            return {free_names[name]: [getattr(trial, name) for trial in trials] for name in names}

        objectives = dict(zip(self.objectives, values.T, strict=True))
        head = columns("config_id", "instance", "seed", "status", "seconds")
        return pd.DataFrame(head | objectives | columns("message", "phase"))

    @cached_property
    def front(self) -> pd.DataFrame:
        """One row per incumbent: its objectives, its count of trials and its parameters."""
        import pandas as pd

        own = _apart(["config_id", "trials"], self.objectives, "incumbent_")
        parameters = _apart(self.space.names, [*self.objectives, *own.values()], "parameter_")
        rows = [
            {own["config_id"]: each.config_id, **each.performance, own["trials"]: each.trials}
            | {parameters[name]: value for name, value in each.config.items()}
            for each in self.incumbents
        ]
        return pd.DataFrame(
            rows, columns=[own["config_id"], *self.objectives, own["trials"], *parameters.values()]
        )

    @cached_property
    def calls(self) -> pd.DataFrame:
        """For a decoupled search, a row per call of a function, with its `objective`, `value` and `cost`."""
        return call_frame(self.stored_calls, self.scenario)

    def pick(
        self,
        rule: str = TRADEOFF,
        *,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> Incumbent:
        """One incumbent: the best in the objective `rule`, or for "tradeoff" the closest to the ideal point.

        "chosen" follows the answers given to `moaac.choose`.
        `at_least` and `at_most` bound objectives, as in `pick("sp", at_least={"hv": 0.99})`.
        """
        if not self.incumbents:
            raise MoaacError("There is no incumbent to pick: no trial has succeeded.")
        values = np.array([list(each.performance.values()) for each in self.incumbents])
        names, signs = list(self.objectives), signs_of(self.objectives)
        at = pick_position(values, signs, names, rule, at_least or {}, at_most or {}, self.subject)
        return self.incumbents[at]

    def __repr__(self) -> str:
        from moaac.results.display import as_text

        return as_text(self)

    def _incumbent(self, measured: Measurement) -> Incumbent:
        performance = dict(zip(self.objectives, measured.means.tolist(), strict=True))
        config = self.config(measured.config_id)
        return Incumbent(config, performance, measured.trials, measured.config_id, measured.failures)


def load(folder: str | os.PathLike[str], search: str | None = None) -> Result:
    """The result stored in an output folder, even while its search is running."""
    with Store(folder) as store:
        names = [search] if search else store.names()
        if not names:
            raise StoreError(f"{store.folder} holds no search yet.")
        if len(names) > 1:
            raise InputError(f"{store.folder} holds {len(names)} searches. Name one, such as {names[0]!r}.")
        return Result(store.read(names[0]), folder=store.folder)


def _apart(names: Iterable[str], taken: Iterable[str], prefix: str) -> dict[str, str]:
    """Column names for `names` that overwrite none of the `taken` ones."""
    taken = set(taken)
    return {name: prefix + name if name in taken else name for name in names}
