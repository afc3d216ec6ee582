"""Portfolios: a few configurations that together serve the instances best, against their cost."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from moaac.analysis.portfolio_search import BranchAndBound
from moaac.arrays import Floats, Mask
from moaac.campaign.frames import objective_columns
from moaac.campaign.held_out import Validation, read_validation
from moaac.campaign.loading import Source, opened
from moaac.campaign.records import LAST_FIT
from moaac.campaign.results import Campaign
from moaac.campaign.summary import table_text
from moaac.errors import InputError, MoaacError, match_name
from moaac.results.picking import TRADEOFF, pick_position
from moaac.results.result import Incumbent, Result
from moaac.scenario import MAX_INCUMBENTS, limit_or_none, whole_number
from moaac.target import Direction, signs_of

if TYPE_CHECKING:
    import pandas as pd

SECONDS = "seconds"
DEFAULT_NODES = 30_000
MAX_NODES = 1_000_000


@dataclass(frozen=True)
class Portfolio:
    """`performance` has the mean of each instance's best member, and the members' total cost.

    `serves` gives that member's `config_id` by instance, or None if no member ever succeeded on it.
    """

    members: list[Incumbent]
    performance: dict[str, float]
    serves: dict[str | None, int | None]


class _Table:
    """Means by candidate and instance, without the instances on which all failed.

    A failed trial counts as the worst value seen.
    """

    def __init__(
        self,
        trials: pd.DataFrame,
        candidates: Sequence[Incumbent],
        objectives: Mapping[str, Direction],
        objective: str,
        cost: str,
    ) -> None:
        self.candidates = list({each.config_id: each for each in candidates}.values())
        self.rows = {each.config_id: row for row, each in enumerate(self.candidates)}
        self.sign = float(signs_of({objective: objectives[objective]})[0])
        trials, columns = trials[trials["config_id"].isin(self.rows)], objective_columns(objectives)
        losses, costs = (
            self.sign * trials[columns[objective]].to_numpy(),
            trials[columns.get(cost, cost)].to_numpy(),
        )
        if np.isnan(losses).all():
            raise MoaacError("There is no portfolio to choose: no trial has succeeded.")
        if np.nanmin(costs) < 0:
            raise InputError(
                f"Costs add up, so they cannot be negative, and {cost!r} is {np.nanmin(costs):g}."
            )

        names = [None, *trials["instance"].cat.categories]  # a search without instances has the code -1
        rows = trials["config_id"].map(self.rows).to_numpy(np.int64)
        cells = rows * len(names) + trials["instance"].cat.codes.to_numpy() + 1

        def sums(values: Any) -> Floats:
            return np.bincount(cells, values, len(self.rows) * len(names)).reshape(-1, len(names))

        succeeded = sums(~np.isnan(losses)) > 0
        kept = np.flatnonzero(succeeded.any(axis=0))
        counts = sums(None)[:, kept]
        self.instances: list[str | None] = [names[at] for at in kept]
        self.succeeded: Mask = succeeded[:, kept]
        self.losses: Floats = sums(np.nan_to_num(losses, nan=np.nanmax(losses)))[:, kept] / counts
        self.costs: Floats = (sums(np.nan_to_num(costs, nan=np.nanmax(costs)))[:, kept] / counts).mean(axis=1)


class Portfolios:
    """The `front` of portfolios of at most `k` candidates, the cheapest first.

    At most the share `gap` of the true front's hypervolume is missing, and no portfolio is better in the
    objective than `bound`. `note` says which instances the figures are those of.

    Args:
        trials: of every candidate and the default, on the same pairs.
        side: what these instances were to the search: "training" or "validation".
        objective: what the members are to be best in; by default, the first that is not the cost.
        cost: an objective that is minimised and never negative, or the measured "seconds".
        max_nodes, max_seconds: when to stop early.
    """

    def __init__(
        self,
        trials: pd.DataFrame,
        candidates: Sequence[Incumbent],
        default: Incumbent,
        objectives: Mapping[str, Direction],
        side: str,
        k: int,
        *,
        objective: str | None = None,
        cost: str = SECONDS,
        max_nodes: int = DEFAULT_NODES,
        max_seconds: Any = math.inf,
    ) -> None:
        self.k = whole_number("The size of a portfolio", k, 1, MAX_INCUMBENTS)
        max_nodes = whole_number("max_nodes", max_nodes, 0, MAX_NODES)
        max_seconds = limit_or_none("max_seconds", max_seconds, "seconds") or math.inf
        self.cost = match_name("cost", cost, dict.fromkeys([*objectives, SECONDS]))
        if objectives.get(self.cost) == "max":
            raise InputError(f"{self.cost!r} is maximised, so it cannot be the cost.")
        usual = next((name for name in objectives if name != self.cost), self.cost)
        self.objective = match_name("objective", objective or usual, objectives)
        total = f"total_{self.cost}" + "_" * (self.objective == f"total_{self.cost}")
        self.objectives: dict[str, Direction] = {self.objective: objectives[self.objective], total: "min"}
        self._all_objectives = objectives

        table = _Table(trials, [*candidates, default], objectives, self.objective, self.cost)
        usable = np.flatnonzero(table.succeeded.any(axis=1))
        search = BranchAndBound(table.losses[usable], table.costs[usable], self.k)
        found = search.run(max_nodes, max_seconds)
        self.front = [self._portfolio(table, usable[list(members)]) for members in found.members]
        self.default = self._portfolio(table, [table.rows[default.config_id]])
        self.gap, self.nodes, self.bound = found.gap, found.nodes, table.sign * found.bound
        self.note = (
            f"The portfolios were chosen on these {len(table.instances)} {side} instances. Their figures "
            "are those of the same instances, and so are no estimate for unseen ones."
        )

    def pick(
        self,
        rule: str | None = None,
        *,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
    ) -> Portfolio:
        """One portfolio, as in `Result.pick`. By default, the best in the objective within the bounds."""
        values = np.array([list(each.performance.values()) for each in self.front])
        names, signs = list(self.objectives), signs_of(self.objectives)
        rule = match_name("rule", rule or self.objective, [*names, TRADEOFF])
        return self.front[pick_position(values, signs, names, rule, at_least or {}, at_most or {})]

    def measure(self, portfolio: Portfolio, validation: Validation) -> Portfolio:
        """The same members on the instances of another validation. Nothing is chosen again."""
        measured = [*validation.incumbents, validation.default]
        configs = [each.config for each in measured]
        if validation.objectives != self._all_objectives or any(
            each.config not in configs for each in portfolio.members
        ):
            raise InputError("This validation has not measured every member of the portfolio.")
        table = _Table(validation.trials, measured, self._all_objectives, self.objective, self.cost)
        ids = [measured[configs.index(each.config)].config_id for each in portfolio.members]
        return self._portfolio(table, [table.rows[each] for each in ids])

    def __repr__(self) -> str:
        named = [(", ".join(str(one.config_id) for one in each.members), each) for each in self.front]
        rows = [
            ([name, str(list(each.serves.values()).count(None))], list(each.performance.values()))
            for name, each in [*named, ("default", self.default)]
        ]
        ending = (
            f"The search stopped after {self.nodes:,} nodes. At most {100 * self.gap:.2g}% of the "
            f"hypervolume is missing, and no portfolio has a better {self.objective} than {self.bound:.6g}."
            if self.gap
            else f"The front is complete for portfolios of at most {self.k}."
        )
        return "\n".join([table_text(["configs", "unserved"], self.objectives, rows), ending, self.note])

    def _portfolio(self, table: _Table, rows: Iterable[Any]) -> Portfolio:
        rows = list(rows)
        losses, succeeded = table.losses[rows], table.succeeded[rows]
        members = [table.candidates[row] for row in rows]
        values = table.sign * float(losses.min(axis=0).mean()), float(table.costs[rows].sum())
        best = np.where(succeeded, losses, np.inf).argmin(axis=0).tolist()
        serves = {
            name: members[at].config_id if succeeded[at, column] else None
            for column, (name, at) in enumerate(zip(table.instances, best, strict=True))
        }
        return Portfolio(members, dict(zip(self.objectives, values, strict=True)), serves)


def portfolios(
    source: Validation | Source,
    k: int,
    *,
    target: str | None = None,
    configurator: str | None = None,
    **options: Any,
) -> Portfolios:
    """Sets of at most `k` configurations that together serve the instances best, against their cost.

    A search's are chosen on its latest validation, whose instances then test them no more. A campaign's
    are chosen on its last fit's selection trials, for one `target` and perhaps one `configurator`.
    The options are `objective`, `cost`, `max_nodes` and `max_seconds`.
    """
    found = source if isinstance(source, Validation) else opened(source)
    if isinstance(found, Campaign):
        if (default := found.default(target)) is None:
            raise MoaacError(f"Nothing is selected for {found.target(target)}. Run the campaign to its end.")
        # One that is dominated in the mean may still be the best on some instances.
        nominees = found.nominees(target, configurator)
        trials = found.trials("select", target=found.target(target), fold=LAST_FIT)
        return Portfolios(trials, nominees, default, found.objectives, "training", k, **options)
    if target or configurator:
        raise InputError("`target` and `configurator` choose within a campaign, and this is a single search.")
    validation = read_validation(found) if isinstance(found, Result) else found
    if validation is None:
        raise InputError(
            "A portfolio needs every configuration measured on the same instances. Run `moaac validate` "
            "on the folder first, or in Python pass what moaac.validate(...) returns."
        )
    candidates = validation.incumbents, validation.default
    return Portfolios(validation.trials, *candidates, validation.objectives, "validation", k, **options)
