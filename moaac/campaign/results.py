"""What a campaign found, read from its folder."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from moaac.campaign import records
from moaac.campaign.frames import as_incumbent, campaign_frame, measured_frame, objective_columns
from moaac.campaign.records import LAST_FIT, Key, Tally
from moaac.campaign.reference import point_beyond
from moaac.errors import InputError, MoaacError, match_name
from moaac.pareto import front_of
from moaac.preference.answers import Subject
from moaac.results.picking import TRADEOFF, match_rule, pick_position
from moaac.results.result import Incumbent, Result
from moaac.space import Space
from moaac.store import Phase, Store
from moaac.target import Direction, signs_of

if TYPE_CHECKING:
    import pandas as pd

DEFAULT = "default"  # stands in the column `configurator` for the target's default configuration
_GROUP = ["target", "configurator", "fold"]


class Campaign:
    """A campaign's tables. Folds count from 1, and fold 0 is the last fit, on all instances.

    Only finished folds have selections and test results. Outside the `search` phase, a `config_id`
    counts within its target and fold, and 0 is the default.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with Store(folder) as store:
            self.plan: dict[str, Any] = store.read_note(records.PLAN)
            self.notes = records.finished_folds(store, self.plan)
        self.objectives: dict[str, Direction] = self.plan["objectives"]
        self.columns = objective_columns(self.objectives)
        self.targets: list[str] = list(self.plan["targets"])
        self.configurators: list[str] = self.plan["configurators"]
        self.finished = len(self.notes) == len(records.fold_keys(self.plan))
        self._spaces: dict[str, Space] = {}

    def scenario(self, target: str | None = None) -> Mapping[str, Any]:
        """A target's identity, space and limits, as `Result.scenario` has them."""
        return self.plan["targets"][self.target(target)]

    def space(self, target: str | None = None) -> Space:
        target = self.target(target)
        if target not in self._spaces:
            self._spaces[target] = Space.from_description(self.scenario(target)["space"])
        return self._spaces[target]

    def subject(self, target: str | None = None) -> Subject:
        """Where `choose` keeps its answers about a target."""
        return Subject(self.folder, f"target {self.target(target)}", {"objectives": self.objectives})

    def target(self, name: str | None = None) -> str:
        """The checked name of a target. It may be left out if there is only one."""
        if name is None and len(self.targets) > 1:
            raise InputError(f"The campaign has several targets. Name one of {', '.join(self.targets)}.")
        return match_name("target", name or self.targets[0], self.targets)

    def configurator(self, name: str) -> str:
        return match_name("configurator", name, self.configurators)

    @cached_property
    def folds(self) -> pd.DataFrame:
        """One row per instance: its `family`, its twins' `same_as`, and the `fold` that tests on it."""
        import pandas as pd

        return pd.DataFrame(self.plan["instances"], columns=["instance", "family", "same_as", "fold"])

    @cached_property
    def searches(self) -> pd.DataFrame:
        """One row per planned search: its counts so far, its trials' seconds and why it `stopped`."""
        import pandas as pd

        with Store(self.folder) as store:
            tallies, endings = records.tallies(store), records.endings(store)
        rows = [
            (*key, *tallies.get(key.name, Tally()), *endings.get(key.name, ("", 0)), key.name)
            for fold in records.fold_keys(self.plan)
            for key in records.search_keys(self.plan, fold)
        ]
        return pd.DataFrame(rows, columns=[*Key._fields, *Tally._fields, "stopped", "incumbents", "name"])

    def search(self, target: str, configurator: str, fold: int, search: int) -> Result:
        """One search, loaded without the rest."""
        key = Key(self.target(target), self.configurator(configurator), fold, search)
        with Store(self.folder) as store:
            return Result(store.read(key.name), self.space(target), self.folder)

    def trials(
        self,
        phase: str | None = None,
        *,
        target: str | None = None,
        configurator: str | None = None,
        fold: int | None = None,
    ) -> pd.DataFrame:
        """One row per trial; a search's are in the order in which they ran.

        Configurators share the `select` and `validate` trials, which so have no `configurator` and the
        `search` 0.
        """
        phase = phase and match_name("phase", phase, get_args(Phase))
        target = target and self.target(target)
        configurator = configurator and self.configurator(configurator)
        keys = [
            key
            for each in records.fold_keys(self.plan)
            if target in (None, each.target) and fold in (None, each.fold)
            for key in [*records.search_keys(self.plan, each), each]
            if configurator in (None, key.configurator)
            and (phase is None or (phase in ("select", "validate")) == (key.configurator is None))
        ]
        with Store(self.folder) as store:
            return campaign_frame(store, self.plan, keys, phase)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """Every incumbent and the default, as means over the common training pairs.

        `searches` lists the searches that returned it. The default also competes in each selection.
        """
        return measured_frame(self._rows(), [*_GROUP, "searches", "selected"], self.objectives)

    @cached_property
    def selected(self) -> pd.DataFrame:
        """What each fold selected, beside the default, as means over the common training pairs."""
        rows = (row for row in self._chosen() if row["fold"] != LAST_FIT)
        return measured_frame(rows, _GROUP, self.objectives)

    @cached_property
    def last_fit(self) -> pd.DataFrame:
        """The configurations to ship, beside the default, as means over all instances."""
        rows = (row for row in self._chosen() if row["fold"] == LAST_FIT)
        return measured_frame(rows, _GROUP, self.objectives)

    @cached_property
    def test(self) -> pd.DataFrame:
        """The rows of `selected`, as means over the test pairs. A failure counts as the worst value seen."""
        return measured_frame(self._tested(), _GROUP, self.objectives)

    @cached_property
    def test_trials(self) -> pd.DataFrame:
        """The trials behind each row of `test`."""
        trials = self.trials("validate").drop(columns=["configurator", "search", "phase"])
        return self.test[[*_GROUP, "config_id"]].merge(trials, on=["target", "fold", "config_id"])

    @cached_property
    def reference(self) -> dict[str, float] | None:
        """The one reference point of all hypervolumes; None before any fold has a test result.

        Unless the user gave one, it lies a tenth of their extent beyond the worst means in `test`.
        """
        if self.plan["reference"]:
            return self.plan["reference"]
        signs = signs_of(self.objectives)
        means = [row["means"] for row in self._tested() if row["means"]]
        if not means:
            return None
        costs = np.array(means) * signs
        point = point_beyond(costs.min(axis=0), costs.max(axis=0))
        return dict(zip(self.objectives, (point * signs).tolist(), strict=True))

    @cached_property
    def hypervolumes(self) -> pd.DataFrame:
        """HV*: the `hypervolume` of each selected front's test means, from `reference`."""
        import pandas as pd

        from moaac.indicators import hypervolume  # it loads Numba

        signs, volumes = signs_of(self.objectives), []
        for group, rows in self.test.groupby(_GROUP, sort=False):
            costs = rows[list(self.columns.values())].dropna().to_numpy() * signs
            volume = hypervolume(costs, signs * list(self.reference.values())) if self.reference else 0.0
            volumes.append((*group, volume))
        return pd.DataFrame(volumes, columns=[*_GROUP, "hypervolume"])

    def front(
        self, target: str | None = None, configurator: str | None = None, fold: int = LAST_FIT
    ) -> list[Incumbent]:
        """A fold's selection with its training means; with no `configurator`, the front of them all."""
        wanted = self.configurators if configurator is None else [self.configurator(configurator)]
        rows = [
            row
            for row in self._rows([Key(self.target(target), None, fold)])
            if row["selected"] and row["configurator"] in wanted
        ]
        rows = [row for row in rows if not row["failures"]] or rows
        if not rows:
            return []
        costs = np.array([row["means"] for row in rows]) * signs_of(self.objectives)
        return [
            as_incumbent(rows[at], self.objectives)
            for at in sorted(front_of(costs), key=lambda at: tuple(costs[at]))
        ]

    def default(self, target: str | None = None, fold: int = LAST_FIT) -> Incumbent | None:
        """The default on the same training pairs as `front`."""
        rows = self._rows([Key(self.target(target), None, fold)])
        return next(
            (as_incumbent(row, self.objectives) for row in rows if row["is_default"] and row["means"]), None
        )

    def pick(
        self,
        rule: str = TRADEOFF,
        *,
        target: str | None = None,
        configurator: str | None = None,
        fold: int = LAST_FIT,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> Incumbent:
        """One member of `front`, chosen as by `Result.pick`: by default, the configuration to ship."""
        front = self.front(target, configurator, fold)
        if not front:
            name = Key(self.target(target), None, fold).name
            raise MoaacError(f"Nothing is selected for {name}. Run the campaign to its end.")
        values = np.array([list(each.performance.values()) for each in front])
        names, signs = list(self.objectives), signs_of(self.objectives)
        at = pick_position(values, signs, names, rule, at_least or {}, at_most or {}, self.subject(target))
        return front[at]

    def estimate(
        self,
        rule: str = TRADEOFF,
        *,
        target: str | None = None,
        configurator: str | None = None,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> pd.DataFrame:
        """How `pick` does on unseen instances: per fold, the test means of its choice and of the default.

        `selected` marks the choices. A fold in which nothing keeps the bounds has no rows.
        """
        target, rows = self.target(target), []
        match_rule(rule, list(self.objectives))
        for name in [*(at_least or ()), *(at_most or ())]:
            match_name("objective", name, self.objectives)
        for key, note in self.notes.items():
            if key.target != target or key.fold == LAST_FIT or not self.front(target, configurator, key.fold):
                continue
            choice = {"target": target, "configurator": configurator, "fold": key.fold}
            try:
                picked = self.pick(rule, **choice, at_least=at_least, at_most=at_most)  # type: ignore[arg-type]
            except InputError:
                continue
            for config_id, selected in ((picked.config_id, True), (0, False)):
                own = self._configuration(key, config_id) | {"selected": selected}
                rows.append(own | note["test"][str(config_id)])
        return measured_frame(rows, ["target", "fold", "selected"], self.objectives)

    def nominees(self, target: str | None = None, configurator: str | None = None) -> list[Incumbent]:
        """The incumbents of all searches of the last fit, selected or not, with their training means."""
        wanted = self.configurators if configurator is None else [self.configurator(configurator)]
        rows = self._rows([Key(self.target(target), None, LAST_FIT)])
        return [as_incumbent(row, self.objectives) for row in rows if row["configurator"] in wanted]

    def __repr__(self) -> str:
        from moaac.campaign.summary import campaign_text

        return campaign_text(self)

    def _configuration(self, key: Key, config_id: int) -> dict[str, Any]:
        config = self.space(key.target).restore(self.notes[key]["configs"][config_id])
        own = {"config_id": config_id, "is_default": config_id == 0, "config": config}
        return {"target": key.target, "fold": key.fold} | own

    def _rows(self, keys: Iterable[Key] | None = None) -> Iterator[dict[str, Any]]:
        for key in self.notes if keys is None else keys:
            for row in self.notes[key]["candidates"] if key in self.notes else ():
                yield row | self._configuration(key, row["config_id"])

    def _chosen(self) -> Iterator[dict[str, Any]]:
        return (row for row in self._rows() if row["selected"] or row["configurator"] == DEFAULT)

    def _tested(self) -> Iterator[dict[str, Any]]:
        for row in self._chosen():
            if row["fold"] != LAST_FIT:
                yield row | self.notes[Key(row["target"], None, row["fold"])]["test"][str(row["config_id"])]
