"""One view of a search or a campaign: what was picked on training values, and how it then did.

In the frames here, an objective's column is its position, so that no name can clash with another column.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from moaac.arrays import Floats
from moaac.campaign.held_out import Validation, read_validation
from moaac.campaign.records import LAST_FIT, PLAN
from moaac.campaign.results import DEFAULT, Campaign
from moaac.results.failures import Failures
from moaac.results.picking import TRADEOFF, pick_position
from moaac.results.result import Incumbent, Result
from moaac.space import Space
from moaac.store import Store
from moaac.target import Direction, signs_of

POOLED = "all"  # stands in the column `configurator` for the front of several together
SEARCH = ["target", "configurator", "fold", "search"]
_FEWEST_INSTANCES = 8  # with fewer, a paired test over instances could hardly ever find anything

Basis = Literal["cross-validation", "validation", "training"]


class Pick(NamedTuple):
    """A way to choose one configuration. The configurator "default" has the default under every rule."""

    target: str
    configurator: str
    rule: str

    @property
    def default(self) -> Pick:
        return self._replace(configurator=DEFAULT)


class Evidence(ABC):
    """`pooled` is the configurator whose front is shipped, and `basis` says where `scores` come from."""

    objectives: Mapping[str, Direction]
    targets: list[str]
    configurators: list[str]
    basis: Basis
    folder: Path | None
    trials: pd.DataFrame

    @abstractmethod
    def space(self, target: str) -> Space: ...

    @abstractmethod
    def search(self, target: str, configurator: str, fold: int, search: int) -> Result: ...

    @abstractmethod
    def front(self, target: str) -> list[Incumbent]:
        """The configurations to ship, with their training means."""

    @abstractmethod
    def default(self, target: str) -> Incumbent | None: ...

    @abstractmethod
    def _fronts(self) -> Iterator[tuple[str, str, int, Sequence[Incumbent]]]:
        """Each target's, configurator's and fold's front, with its training means."""

    @abstractmethod
    def _scored_trials(self) -> pd.DataFrame:
        """The trials by which those fronts are judged."""

    @property
    def pooled(self) -> str:
        return POOLED if len(self.configurators) > 1 else self.configurators[0]

    @property
    def signs(self) -> Floats:
        return signs_of(self.objectives)

    @property
    def columns(self) -> list[int]:
        return list(range(len(self.objectives)))

    @property
    def rules(self) -> list[str]:
        """The first is the rule of the recommendation."""
        return list(dict.fromkeys([TRADEOFF, *self.objectives] if len(self.columns) > 1 else self.objectives))

    def pick(self, front: Sequence[Incumbent], rule: str) -> Incumbent:
        return front[pick_position(means_of(front), self.signs, list(self.objectives), rule, {}, {})]

    @cached_property
    def unit(self) -> Literal["instance", "pair"]:
        """What intervals and tests resample. Training means are over pairs, as everywhere else."""
        many = self._scored["instance"].nunique() >= _FEWEST_INSTANCES
        return "instance" if many and self.basis != "training" else "pair"

    @cached_property
    def scores(self) -> dict[Pick, pd.DataFrame]:
        """Each pick's values by unit, with the `instance`, the `failures` and its fold's `training` means."""
        picks = [
            (target, configurator, rule, fold, picked.config_id, means_of([picked])[0])
            for target, configurator, fold, front in self._fronts()
            for rule in (self.rules if front else ())
            for picked in [self.pick(front, rule)]
        ]
        folds = [
            self._with_failures_as_worst(each)
            for _, each in self._scored.groupby(["target", "fold"], observed=True)
        ]
        if not picks or not folds:
            return {}
        trials = pd.concat(folds)
        by_unit = ["instance"] if self.unit == "instance" else ["instance", "seed"]
        trials["unit"] = trials.groupby(by_unit, observed=True).ngroup()
        means = trials.groupby(["target", "fold", "config_id", "instance", "unit"], observed=True).agg(
            dict.fromkeys(self.columns, "mean") | {"failures": "sum"}
        )
        chosen = pd.DataFrame(picks, columns=[*Pick._fields, "fold", "config_id", "training"])
        groups = chosen.merge(means.reset_index()).groupby(list(Pick._fields), sort=False)
        return {Pick._make(pick): rows.set_index("unit").sort_index() for pick, rows in groups}

    def tuned_scores(self) -> Iterator[tuple[Pick, pd.DataFrame, pd.DataFrame]]:
        """Each pick that can be compared with the default, its scores and the default's."""
        for pick, scores in self.scores.items():
            if pick.configurator != DEFAULT and pick.default in self.scores:
                yield pick, scores, self.scores[pick.default].loc[scores.index]

    @cached_property
    def _scored(self) -> pd.DataFrame:
        return self._scored_trials()

    def _with_failures_as_worst(self, trials: pd.DataFrame) -> pd.DataFrame:
        """As in the means of a front, where broken instances are left out too."""
        failed, failures = trials[0].isna(), Failures()
        for each in zip(trials["config_id"], trials["instance"], failed, strict=True) if failed.any() else ():
            failures.add(*each)
        worst = (trials[self.columns] * self.signs).max() * self.signs
        filled = trials.assign(failures=failed).fillna(worst.to_dict())
        return filled[~filled["instance"].isin(failures.broken) & filled[0].notna()]


class SearchEvidence(Evidence):
    """A validation counts only if it has all the present incumbents; otherwise it is `outdated`."""

    def __init__(self, result: Result) -> None:
        self.result, self.objectives, self.folder = result, result.objectives, result.folder
        with Store(result.folder) as store:
            if store.read_note(PLAN):  # the folder's report and export are the whole campaign's
                self.folder = None
        self.targets = [result.scenario["target"]["name"]]
        self.configurators = [result.scenario["configurator"]]
        found = read_validation(result)
        checked = [each.config for each in found.incumbents] if found else []
        self.outdated = bool(found) and any(each.config not in checked for each in result.incumbents)
        self.validation: Validation | None = None if self.outdated else found
        self.basis = "validation" if self.validation else "training"

        head = ["config_id", "instance", "seed", "status", "seconds"]
        trials = result.trials.set_axis([*head, *self.columns, "message", "phase"], axis=1)
        parts = [trials[trials["phase"] != "validate"]]
        if self.validation:
            parts.append(
                _by_position(self.validation.trials, self.validation.columns).assign(phase="validate")
            )
        own: dict[str, Any] = dict(
            zip(SEARCH, (self.targets[0], self.configurators[0], LAST_FIT, 1), strict=True)
        )
        self.trials = _with_named_instances(pd.concat(parts, ignore_index=True).assign(**own))

    def space(self, target: str) -> Space:
        return self.result.space

    def search(self, target: str, configurator: str, fold: int, search: int) -> Result:
        return self.result

    def front(self, target: str) -> list[Incumbent]:
        return self.result.incumbents

    def default(self, target: str) -> Incumbent | None:
        return self.result.default

    def _fronts(self) -> Iterator[tuple[str, str, int, Sequence[Incumbent]]]:
        yield self.targets[0], self.pooled, LAST_FIT, self.result.incumbents
        if self.result.default or self.validation:
            unmeasured = Incumbent({}, dict.fromkeys(self.objectives, np.nan), 0, self._default_id)
            yield self.targets[0], DEFAULT, LAST_FIT, [self.result.default or unmeasured]

    def _scored_trials(self) -> pd.DataFrame:
        if self.validation:
            return self.trials[self.trials["phase"] == "validate"]
        pairs = pd.MultiIndex.from_frame(self.trials[["instance", "seed"]])
        shared = pairs.isin([(name or "", seed) for name, seed in self.result.pairs])
        with_default = shared & pairs.isin(pairs[self.trials["config_id"] == self._default_id])
        return self.trials[with_default if with_default.any() else shared]

    @property
    def _default_id(self) -> int:
        default = self.validation.default if self.validation else self.result.default
        return default.config_id if default else -1


class CampaignEvidence(Evidence):
    def __init__(self, campaign: Campaign) -> None:
        self.campaign, self.objectives, self.folder = campaign, campaign.objectives, campaign.folder
        self.targets, self.configurators = campaign.targets, campaign.configurators
        self.basis = "cross-validation" if len(campaign.test) else "training"
        self.trials = _with_named_instances(_by_position(campaign.trials(), campaign.columns))

    def space(self, target: str) -> Space:
        return self.campaign.space(target)

    def search(self, target: str, configurator: str, fold: int, search: int) -> Result:
        return self.campaign.search(target, configurator, fold, search)

    def front(self, target: str) -> list[Incumbent]:
        return self.campaign.front(target)

    def default(self, target: str) -> Incumbent | None:
        return self.campaign.default(target)

    def _fronts(self) -> Iterator[tuple[str, str, int, Sequence[Incumbent]]]:
        for target, fold in self._judged()[["target", "fold"]].drop_duplicates().itertuples(index=False):
            for name in dict.fromkeys([self.pooled, *self.configurators]):
                yield target, name, fold, self.campaign.front(target, None if name == POOLED else name, fold)
            if default := self.campaign.default(target, fold):
                yield target, DEFAULT, fold, [default]

    def _scored_trials(self) -> pd.DataFrame:
        trials = self.trials[self.trials["phase"] == ("select" if self.basis == "training" else "validate")]
        return trials.merge(self._judged()[["target", "fold", "config_id"]].drop_duplicates())

    def _judged(self) -> pd.DataFrame:
        return self.campaign.last_fit if self.basis == "training" else self.campaign.selected


def means_of(incumbents: Sequence[Incumbent]) -> Floats:
    return np.array([list(each.performance.values()) for each in incumbents])


def _by_position(trials: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    positions: dict[Any, Any] = {column: at for at, column in enumerate(columns.values())}
    return trials.rename(columns=positions)


def _with_named_instances(trials: pd.DataFrame) -> pd.DataFrame:
    """Grouping would drop the trials of a search without instances."""
    return trials.assign(instance=trials["instance"].astype(object).fillna("").astype("category"))
