"""The fronts that one search's trials leave possible: joint draws from the model's posterior."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import moocore
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from moaac.analysis.attainment import Attainment, attainment, chosen_objectives
from moaac.arrays import Floats, Ints, Mask
from moaac.errors import MoaacError, match_name
from moaac.gaussian_process import Embedding
from moaac.results.result import Result
from moaac.scenario import whole_number
from moaac.search.objective_model import ObjectiveModel, Observations
from moaac.store import StoredTrial
from moaac.target import signs_of

FEWEST_CONFIGS = 5
DRAWS, _DRAWS_FOR_THREE, _MOST_DRAWS = 200, 30, 5_000
_MOST_CONFIGS = 300
_MOST_INSTANCES = 200
_UNTRIED = 500
_NEIGHBOURS = 3


class TooFewTrialsError(MoaacError):
    """A search has too little to fit a model to."""


class Posterior:
    """One model per objective, fitted to a search's trials. Values are means over the instances it ran."""

    def __init__(self, result: Result) -> None:
        trials = [trial for trial in result.stored_calls if trial.phase in ("search", "imported")]
        self._result, self._signs = result, signs_of(result.objectives)
        self._embed, rng = Embedding(result.space), np.random.default_rng(0)
        broken = set(result.broken_instances)
        keys, costs = _arrays([each for each in trials if each.instance not in broken], result)
        failed = np.isnan(costs).sum(axis=1) == costs.shape[1]
        incumbents = np.array([each.config_id for each in result.incumbents], np.int64)
        used = ~failed & _most_run(keys[:, 1], ~failed, np.isin(keys[:, 0], incumbents))
        known = [len(np.unique(keys[used & ~np.isnan(column), 0])) for column in costs.T]
        if min(known) < FEWEST_CONFIGS or not len(incumbents):
            raise TooFewTrialsError(
                f"A model needs each objective measured on {FEWEST_CONFIGS} configurations, not {min(known)}."
            )
        ids = np.union1d(incumbents, _modelled(keys[used], costs[used], rng))
        blamed = np.setdiff1d(keys[failed, 0], incumbents)
        rows = self._encoded(ids)
        sound = ~np.isin(ids, blamed)
        untried = self._untried(rows[sound], rows[np.isin(ids, incumbents)], blamed[-_MOST_CONFIGS:], rng)
        self._ids, self._rows = ids[sound], np.concatenate([rows[sound], untried])

        used &= np.isin(keys[:, 0], ids)
        keys = np.column_stack([np.searchsorted(ids, keys[used, 0]), keys[used, 1:]])
        n_instances = len(result.scenario["instances"]) - len(result.broken_instances)
        deterministic = result.scenario["deterministic"]
        self._models, self._exact = [], np.full((len(self._rows), len(self._signs)), np.nan)
        for at, column in enumerate(costs[used].T):
            seen = Observations.of(keys, column)
            with threadpool_limits(1):
                self._models.append(ObjectiveModel(self._embed, rows, seen, n_instances, deterministic))
            if np.ptp(seen.costs) == 0:
                self._exact[:, at] = seen.costs[0]
            elif deterministic:
                whole = np.bincount(seen.configs, minlength=len(ids)) == n_instances
                means = np.where(whole, np.bincount(seen.configs, seen.costs, len(ids)) / n_instances, np.nan)
                self._exact[: sound.sum(), at] = means[sound]
        self._draws: dict[tuple[int, int], Floats] = {}

    def attainment(
        self,
        among: str = "space",
        *,
        objectives: Iterable[str] | None = None,
        levels: Iterable[float] | None = None,
        reference: Mapping[str, float] | None = None,
        draws: int | None = None,
        seed: int = 0,
    ) -> Attainment:
        """Where the true front may lie: that of the whole "space", or of the configurations "tried"."""
        chosen = chosen_objectives(self._result.objectives, objectives)
        count = len(self._ids) if match_name("set", among, ["space", "tried"]) == "tried" else None
        if draws is None:
            draws = DRAWS if len(chosen) < 3 else _DRAWS_FOR_THREE
        values = self._drawn(
            whole_number("draws", draws, 1, _MOST_DRAWS), whole_number("seed", seed, 0, 2**63)
        )
        return attainment(list(values[:, :count]), self._result.objectives, chosen, levels, reference)

    @cached_property
    def incumbents(self) -> pd.DataFrame:
        """Each incumbent's estimates with 90% intervals, and its chance that nothing tried dominates it."""
        values = self._drawn(DRAWS, 0)[:, : len(self._ids)]
        costs, rows = values * self._signs, []
        for each in self._result.incumbents:
            at = np.searchsorted(self._ids, each.config_id)
            own = costs[:, [at]]
            beaten = (((costs - own).max(axis=2) <= 0) & ((costs - own).min(axis=2) < 0)).any(axis=1)
            quantiles = np.quantile(values[:, at], [0.5, 0.05, 0.95], axis=0).T
            rows += [
                (each.config_id, name, *ends, 1 - beaten.mean())
                for name, ends in zip(self._result.objectives, quantiles, strict=True)
            ]
        return pd.DataFrame(rows, columns=["config_id", "objective", "estimate", "low", "high", "on_front"])

    def _drawn(self, draws: int, seed: int) -> Floats:
        """(draws, configurations, objectives) in the user's signs; the tried configurations come first."""
        if (draws, seed) not in self._draws:
            rng = np.random.default_rng(seed)
            with threadpool_limits(1):
                costs = [each.draws(self._rows, draws, rng) for each in self._models]
            exact = np.where(np.isnan(self._exact), np.stack(costs, axis=2), self._exact)
            self._draws = {(draws, seed): exact * self._signs}
        return self._draws[draws, seed]

    def _encoded(self, ids: Ints) -> Floats:
        space, config = self._result.space, self._result.config
        return np.array([space.encode(config(each)) for each in ids]).reshape(len(ids), len(space))

    def _untried(self, tried: Floats, incumbents: Floats, blamed: Ints, rng: np.random.Generator) -> Floats:
        """Random configurations and neighbours of incumbents, unless one of the nearest known ones failed."""
        space = self._result.space
        near = space.positions(incumbents)[rng.integers(len(incumbents), size=_UNTRIED // 2)]
        moved = np.where(space.categorical, rng.random(near.shape), rng.normal(near, 0.15)).clip(0, 1)
        rates = len(space) ** -rng.random((len(near), 1))
        rows, allowed = space.rows(np.where(rng.random(near.shape) < rates, moved, near))
        rows = np.concatenate([tried, rows[allowed], space.sample(_UNTRIED // 2, rng)])
        first = np.unique(np.nan_to_num(rows, nan=-1.0).round(12), axis=0, return_index=True)[1]
        rows = rows[np.sort(first[first >= len(tried)])]
        if not len(blamed):
            return rows
        known = self._embed(np.concatenate([tried, self._encoded(blamed)]))
        width = len(self._embed.owners)
        nearest = cdist(self._embed(rows)[:, :width], known[:, :width]).argsort(axis=1)[:, :_NEIGHBOURS]
        return rows[(nearest < len(tried)).all(axis=1)]


def _arrays(trials: Sequence[StoredTrial], result: Result) -> tuple[Ints, Floats]:
    """Rows of configuration, instance and seed, and their costs: NaN where failed or not measured."""
    places = {each["name"]: at for at, each in enumerate(result.scenario["instances"])}
    missing = [None] * len(result.objectives)
    keys = np.array([(each.config_id, places[each.instance], each.seed) for each in trials], np.int64)
    values = np.array([each.values or missing for each in trials], float).reshape(-1, len(missing))
    return keys.reshape(-1, 3), values * signs_of(result.objectives)


def _most_run(instances: Ints, succeeded: Mask, favoured: Mask) -> Mask:
    worth = np.bincount(instances, succeeded * (1 + favoured))
    return np.isin(instances, np.argsort(-worth, kind="stable")[:_MOST_INSTANCES])


def _modelled(keys: Ints, costs: Floats, rng: np.random.Generator) -> Ints:
    """If there are too many configurations: the most run, those nearest the front, and random ones."""
    ids, counts = np.unique(keys[:, 0], return_counts=True)
    if len(ids) <= _MOST_CONFIGS:
        return ids
    ranks = pd.DataFrame(costs).groupby(keys[:, 1]).rank(pct=True).groupby(keys[:, 0]).mean()
    layers = moocore.pareto_rank(np.pad(ranks.fillna(1.0).to_numpy(), ((0, 0), (0, 1))))
    luck = rng.permutation(len(ids))
    orders = np.column_stack([np.lexsort((luck, layers)), np.lexsort((luck, layers, -counts)), luck])
    return ids[pd.unique(orders.ravel())[:_MOST_CONFIGS]]
