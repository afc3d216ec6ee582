"""What a search starts from: known configurations and earlier trials."""

import logging
import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moaac.errors import InputError, match_name, unknown
from moaac.files.tables import Row, csv_rows, frame_rows, is_missing, number_in
from moaac.results.result import Incumbent, Result, load
from moaac.space import Categorical, Config, Integer, Ordinal, Space
from moaac.space.parameters import label
from moaac.store import FILE_NAME
from moaac.target import Direction, Instance, Outcome, outcome_of
from moaac.text import located, missing_file, read_document

_BOOKKEEPING = (
    "",
    "config_id",
    "trials",
    "instance",
    "seed",
    "status",
    "seconds",
    "message",
    "phase",
    ".ID.",
)
_STATUSES = {"ok": "ok", "success": "ok", "timeout": "timeout", "failed": "failed", "crashed": "failed"}
_SEED = Integer("seed", 0, 2**63 - 1)
_log = logging.getLogger("moaac")


@dataclass(frozen=True)
class EarlierTrial:
    config: Config
    instance: int  # its position among the scenario's instances
    seed: int
    outcome: Outcome


def as_starts(
    source: Any,
    space: Space,
    objectives: Mapping[str, Direction],
    instances: Sequence[Instance],
    conditions: Mapping[str, Any] | None = None,
) -> tuple[tuple[Config, ...], tuple[EarlierTrial, ...]]:
    """An earlier search's trials are refused unless its stored scenario has these `conditions`."""
    starts = _Starts(space, list(objectives), instances, conditions or {})
    if source is not None:
        several = isinstance(source, Iterable) and not isinstance(source, str | Mapping)
        for each in source if several and not hasattr(source, "columns") else [source]:
            starts.add(each)
    return tuple(starts.configs), tuple(starts.trials)


class _Starts:
    def __init__(
        self,
        space: Space,
        objectives: list[str],
        instances: Sequence[Instance],
        conditions: Mapping[str, Any],
    ) -> None:
        self.configs: list[Config] = []
        self.trials: list[EarlierTrial] = []
        self._space, self._objectives, self._instances = space, objectives, instances
        self._conditions = conditions
        self._positions = {each.name: at for at, each in enumerate(instances)}
        self._checked: dict[str, Config] = {}
        self._repeats: Counter[tuple[int, int]] = Counter()

    def add(self, source: Any) -> None:
        if isinstance(source, Mapping | Incumbent):
            values = source.config if isinstance(source, Incumbent) else source
            self.configs.append(self._space.complete(values, "A starting configuration"))
        elif isinstance(source, Result):
            self._add_search(source)
        elif hasattr(source, "columns"):
            self._add_table(list(frame_rows(source, "start")))
        elif isinstance(source, str | os.PathLike):
            self._add_path(Path(source).expanduser())
        else:
            raise InputError(f"start takes configurations, results, tables or files, not {source!r:.100}.")

    def _add_path(self, path: Path) -> None:
        if not path.exists():
            raise missing_file(path)
        if path.is_dir() or path.name == FILE_NAME:
            self._add_search(load(path if path.is_dir() else path.parent))
        elif path.suffix.lower() in (".json", ".toml", ".yaml", ".yml"):
            self._add_document(read_document(path), path)
        elif rows := list(csv_rows(path)):
            self._add_table(rows)
        else:
            raise InputError(f"{path} is empty.")

    def _add_document(self, document: Any, path: Path) -> None:
        """One configuration, a list of them, or what `moaac show --json` prints."""
        if isinstance(document, dict):
            document = next(
                (document[key] for key in ("incumbents", "configs") if key in document), [document]
            )
        for number, entry in enumerate(document if isinstance(document, list) else [document], start=1):
            with located(f"{path}, configuration {number}"):
                if not isinstance(entry, dict):
                    raise InputError(f"It must map parameters to values, not be {entry!r:.100}.")
                self.add(entry["config"] if isinstance(entry.get("config"), dict) else entry)

    def _add_search(self, result: Result) -> None:
        """Spaces get narrowed and instances swapped, so trials that no longer fit are left out."""
        what = f"The search in {result.folder}" if result.folder else "The earlier search"
        for key, value in self._conditions.items():
            if label(value) != label(result.scenario[key]):
                raise InputError(
                    f"{what} had another {key}, {result.scenario[key]}, so its trials do not carry over. "
                    "Start from its incumbents instead."
                )
        for name in self._objectives:
            if name not in result.objectives:
                raise InputError(f"{what} did not measure {name!r}. Start from its incumbents instead.")
        columns = [list(result.objectives).index(name) for name in self._objectives]
        configs = [self._fitting(config) for config in result.configs]
        positions = {
            each["name"]: at
            for each in result.scenario["instances"]
            if (at := self._positions.get(each["name"])) is not None
            and self._instances[at].details.get("content") in (None, each["details"].get("content"))
        }
        trials = [trial for trial in result.stored.trials if trial.phase in ("search", "imported")]
        before = len(self.trials)
        for trial in trials:
            if (config := configs[trial.config_id]) is not None and trial.instance in positions:
                values = None if trial.values is None else tuple(trial.values[at] for at in columns)
                outcome = Outcome(trial.status, values, trial.seconds, trial.message)
                self.trials.append(EarlierTrial(config, positions[trial.instance], trial.seed, outcome))
        incumbents = [config for each in result.incumbents if (config := configs[each.config_id]) is not None]
        self.configs += incumbents
        taken = len(self.trials) - before
        if not taken and not incumbents:
            raise InputError(f"{what} has no trial within this space and these instances.")
        if taken < len(trials):
            _log.warning(f"{what} has {len(trials) - taken} trials outside this space or these instances.")

    def _fitting(self, values: Config) -> Config | None:
        try:
            config = self._as_run(values)
        except InputError:
            return None
        return config if len(config) >= len(values) else None

    def _as_run(self, values: Config) -> Config:
        """The configuration behind a result. A default cannot stand in for a value that is not known."""
        key = label(values)
        if key not in self._checked:
            config = self._space.complete(values)
            for name in config.keys() - values.keys() - self._space.fixed.keys():
                raise InputError(f"The trial has no value for {name!r}.")
            self._checked[key] = config
        return self._checked[key]

    def _add_table(self, rows: list[Row]) -> None:
        (where, header), *body = rows
        with located(where):
            parameters, others = self._columns(header)
            holds_trials = self._holds_trials(others)
        for where, cells in body:
            with located(where):
                if len(cells) < len(header) or not all(map(is_missing, cells[len(header) :])):
                    raise InputError(f"There are {len(cells)} cells here, but {len(header)} in the header.")
                values = {
                    name: cells[at] for name, at in parameters.items() if self._is_value(name, cells[at])
                }
                if holds_trials:
                    self._add_trial(self._as_run(values), {name: cells[at] for name, at in others.items()})
                else:
                    self.add(values)

    def _holds_trials(self, columns: Iterable[str]) -> bool:
        """Whether a table has a row per trial, and not per configuration, from its other columns."""
        per_trial = "instance" in columns or (self._instances[0].name is None and "trials" not in columns)
        missing = [name for name in self._objectives if name not in columns]
        if per_trial and missing != self._objectives:
            if missing:
                raise InputError(f"There is no column for the objective {missing[0]!r}.")
            return True
        for name in columns:
            if name not in (*_BOOKKEEPING, *self._objectives):
                raise unknown("column", name, [*self._space.names, *self._objectives])
        return False

    def _columns(self, header: list[str]) -> tuple[dict[str, int], dict[str, int]]:
        """Where the parameters are, and all else. `result.front` and Optuna put prefixes on parameters."""
        parameters, others = {}, {}
        for at, written in enumerate(header):
            if written and header.index(written) != at:
                raise InputError(f"There are two columns {written!r}.")
            bare = written.removeprefix("parameter_").removeprefix("params_")
            names = [name for name in (written, bare) if name in self._space.index]
            if names and written not in self._objectives and f"parameter_{written}" not in header:
                parameters[names[0]] = at
            else:
                is_known = written.lower() in _BOOKKEEPING and written not in self._objectives
                others[written.lower() if is_known else written] = at
        if not parameters:
            raise InputError(f"No column is named after a parameter, such as {self._space.names[0]!r}.")
        return parameters, others

    def _is_value(self, name: str, cell: Any) -> bool:
        """A missing cell stands for an inactive parameter, unless it spells a choice."""
        parameter = self._space[name]
        return not is_missing(cell) or (
            isinstance(parameter, Categorical | Ordinal) and cell in parameter.choices
        )

    def _add_trial(self, config: Config, row: dict[str, Any]) -> None:
        position = 0
        if self._instances[0].name is not None:
            if str(row["instance"]) not in self._positions:
                raise unknown("instance", row["instance"], self._positions)
            position = self._positions[str(row["instance"])]
        facts = {
            key: cell for key, cell in row.items() if key not in self._objectives and not is_missing(cell)
        }
        seed = _SEED.check(facts["seed"]) if "seed" in facts else self._repeats[id(config), position]
        self._repeats[id(config), position] += 1
        seconds = number_in(facts.get("seconds", 0.0))
        values = {name: number_in(row[name]) for name in self._objectives}
        outcome = outcome_of(values, self._objectives, seconds if math.isfinite(seconds) else 0.0)
        status: Any = _STATUSES[match_name("status", facts.get("status", "ok"), _STATUSES)]
        if status != "ok":  # a failed run's numbers are never used
            kept = outcome.values if status == "timeout" else None
            outcome = Outcome(status, kept, outcome.seconds, str(facts.get("message", "")))
        self.trials.append(EarlierTrial(config, position, seed, outcome))
