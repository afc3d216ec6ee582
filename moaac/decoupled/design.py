"""The initial design: a small coupled start, then rounds that each learn from all before them."""

from itertools import islice

import numpy as np

from moaac.decoupled import allocation
from moaac.decoupled.allocation import Doubt, affordable
from moaac.decoupled.hypercubes import augmenting, maximin
from moaac.decoupled.ledger import Ledger, Place
from moaac.gaussian_process import Embedding
from moaac.search.objective_model import ObjectiveModel, Observations

DESIGNS = ("cost-aware", "coupled", "naive", "printed")
START = 4  # whole trials, the default's among them
MOST_POINTS = 200  # per objective
SHARE, _MOST_TRIALS = 0.25, 30  # by default, the design gets this share, or the cost of so many whole trials
_GROWTH = 2.0  # a round costs at most this many times all before it
_CANDIDATES = 512
_PAIRS = 3
_STREAM = 7

Order = dict[Place, list[int]]  # the objectives to measure at each place


class Design:
    """It reads all that it knows from the ledger, so it can go on from any earlier calls."""

    def __init__(self, ledger: Ledger, name: str, total_cost: float, design_cost: float | None) -> None:
        self._ledger, self._history, self._name = ledger, ledger.history, name
        self._total_cost, self._design_cost = total_cost, design_cost
        self._embed = Embedding(ledger.history.space)

    def next_round(self) -> Order:
        """To be called when nothing is running. It is empty when the design is complete."""
        ledger, history = self._ledger, self._history
        rng = np.random.default_rng([history.seed, _STREAM, int(ledger.calls.sum())])
        whole = ledger.prices.sum()
        funds = (self._design_cost or min(SHARE * self._total_cost, _MOST_TRIALS * whole)) - ledger.spent
        if not ledger.calls.any() and not history.is_tried(history.default):
            return self._whole([history.default])  # alone, since learned costs are still unknown
        lacking = START - int(np.isfinite(history.costs[:, 0]).sum())
        starts = [each for each in history.starts if not history.is_tried(each)]
        if starts or lacking > 0:
            count = min(lacking, affordable(funds, whole)) - len(starts)
            return self._whole([*starts, *self._spread(max(count, 0), rng)])
        if not affordable(funds, ledger.prices.min()) or len(history.costs) >= MOST_POINTS:
            return {}
        if self._name == "naive":
            count = min(affordable(funds, whole), MOST_POINTS - int(ledger.calls.max()))
            steps = [
                (at, each) for at in range(len(ledger.calls)) for each in self._spread(max(count, 0), rng)
            ]
        else:
            steps = self._by_imspe(min(funds, max(_GROWTH * ledger.spent, START * whole)), rng)
        order: Order = {}
        for objective, config in steps:
            order.setdefault(self._place(config), []).append(objective)
        return self._still_missing(order)

    def _by_imspe(self, funds: float, rng: np.random.Generator) -> list[tuple[int, int]]:
        ledger, history = self._ledger, self._history
        cube = augmenting(np.empty((0, len(history.space))), _CANDIDATES, rng)
        failed = np.unique(history.trial_configs[np.isnan(history.costs[:, 0])])
        rows = np.concatenate([history.rows[failed], history.space.rows_or_samples(cube, rng)])
        rows = rows[np.sort(np.unique(np.nan_to_num(rows, nan=-1.0), axis=0, return_index=True)[1])]
        doubts, counts = [], []
        for at in range(len(ledger.calls)):
            seen = Observations.joined([ledger.whole_observations(at), ledger.partial_observations(at)])
            model = ObjectiveModel(
                self._embed, history.rows, seen, history.n_instances, history.deterministic
            )
            doubt = Doubt(model.joint(rows)[1], model.trial_noise, MOST_POINTS - len(seen.costs))
            for candidate in range(len(failed)):  # or where trials fail would look unexplored for ever
                doubt.measure(candidate)
            measured = {row.tobytes() for row in history.rows[seen.configs]}
            doubt.open &= [row.tobytes() not in measured for row in rows]
            doubts.append(doubt)
            counts.append(len(seen.costs))
        if self._name == "printed":
            steps = allocation.printed(doubts, ledger.prices, funds, counts)
        else:
            rule = allocation.coupled if self._name == "coupled" else allocation.cost_aware
            steps = rule(doubts, ledger.prices, funds)
        return [(objective, history.register_row(rows[candidate])) for objective, candidate in steps]

    def _spread(self, count: int, rng: np.random.Generator) -> list[int]:
        """Configurations that augment all that are known to a Latin hypercube."""
        history = self._history
        points = maximin(history.space.positions(history.rows[-2 * MOST_POINTS :]), count, rng)
        return list(map(history.register_row, history.space.rows_or_samples(points, rng))) if count else []

    def _place(self, config: int) -> Place:
        """The design takes turns on a few instances, so that their effects can be told from the rest."""
        history = self._history
        sound = (int(each) for each in history.instance_order if each not in history.failures.broken)
        instances = list(islice(sound, _PAIRS)) or [0]
        return config, history.pair(instances[config % len(instances)], 0)

    def _whole(self, configs: list[int]) -> Order:
        return self._still_missing(
            {self._place(each): list(range(len(self._ledger.calls))) for each in configs}
        )

    def _still_missing(self, order: Order) -> Order:
        kept = {place: [at for at in self._ledger.missing(place) if at in order[place]] for place in order}
        return {place: objectives for place, objectives in kept.items() if objectives}
