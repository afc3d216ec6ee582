"""The empirical performance model: one process per objective, and one for failures."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from moaac.arrays import Floats, Ints, Mask
from moaac.gaussian_process import Embedding, Kernel
from moaac.pareto import best_subset, reference_for
from moaac.search.history import History
from moaac.search.hypervolume import expected_improvement
from moaac.search.mosmac.effects import Effects, Layout
from moaac.search.mosmac.failure_model import FailureModel
from moaac.search.mosmac.likeness import likeness, traits_of

CAPACITY = 480  # configurations
RELEARN = 2.0  # hyper-parameters are fitted again each time that the trials have grown by this factor
INFLUENCE = 0.5  # the power that tempers how much more an influential instance is run, and counts
FRONT_SIZE = 60  # over the number of objectives, since boxes multiply with it
LENGTHSCALE = 0.38  # the prior's, for one parameter
MARGIN = 0.5  # of the reference point; a wide one makes the ends of the front worth extending
_LAST_LESSON = 0.8  # as a share of the budget; a later one would cost most and change least
_MOST_INSTANCES = 200
FIRST = 12  # the earliest configurations show what is typical of the space, and are never forgotten


class Model:
    """Estimates are on each objective's own scale, on which errors are about normal.

    It holds a bounded number of configurations, `ids`, so that a round's cost does not grow with the
    search. `means`, `sound` and positions all refer to them.
    """

    def __init__(self, history: History, objectives: Sequence[int]) -> None:
        self._history, self._objectives = history, list(objectives)
        self._embed = Embedding(history.space)
        self._effects = [Effects(Kernel.prior(self._embed, LENGTHSCALE)) for _ in objectives]
        self._failures = FailureModel(history, self._embed)
        self._read = self._learned_at = 0
        self._front_size = max(FRONT_SIZE // len(objectives), 10)
        self._fronts: dict[int, Ints] = {}
        self.ids: Ints = np.empty(0, np.int64)
        self.means: Floats = np.empty((0, len(objectives)))
        self.sound: Mask = np.empty(0, bool)

    @property
    def is_fitted(self) -> bool:
        return bool(self._read)

    @property
    def noise(self) -> float:
        """One trial's error, relative to the spread of all values, in the noisiest objective."""
        processes = [each.process for each in self._effects]
        return max(each.kernel.noise * np.median(each.noise.shares) for each in processes) ** 0.5

    @property
    def hazards(self) -> list[int]:
        return self._failures.hazards

    def update(self, keep: Iterable[int]) -> None:
        """Take in the new trials. At least one trial must have succeeded. `keep` is not forgotten."""
        history, count = self._history, len(self._history.costs)
        if self._read == count:
            return
        lessons = int(
            count >= self._learned_at * RELEARN + 4 and history.asked < _LAST_LESSON * history.budget
        )
        if not self.is_fitted:
            lessons = 1 if count < 40 else 3
        self._learned_at = count if lessons else self._learned_at
        usable = self._usable_trials()
        fresh = history.trial_configs[self._read :][usable[self._read :]]
        self.ids = np.intersect1d(self._remembered(fresh, keep), history.trial_configs[usable])
        self._read = count

        used = usable & np.isin(history.trial_configs, self.ids)
        instances = np.unique(history.trial_instances[used])
        layout = Layout.of(
            self._embed(history.rows[self.ids]),
            np.searchsorted(self.ids, history.trial_configs[used]),
            history.trial_instances[used],
            history.trial_seeds[used],
            self._overlaps(instances.tolist()),
            history.n_instances if history.deterministic else np.inf,
        )
        influence = self._tempered(instances.tolist())
        for objective, effects, own in zip(self._objectives, self._effects, influence, strict=True):
            weights = (own / influence.mean(axis=0))[layout.instances]
            effects.fit(layout, history.costs[used, objective], weights / weights.mean(), lessons)
        self.means = np.column_stack([each.means for each in self._effects])
        rates = self._failures.update(self.ids, learn=lessons > 0)
        self.sound = rates == rates.min()
        self._fronts = {}
        front = self.means[self.front()]
        self._reference = self._beyond(front)
        self._behind = reduce(np.minimum, self.means.T[:, :, None] - front.T[:, None, :]).max(axis=1)

    def sds(self, positions: Ints) -> Floats:
        return np.column_stack([each.process.observed(positions) for each in self._effects])

    def safety(self, positions: Ints) -> Floats:
        return self._failures.safety(self._embed(self._history.rows[self.ids[positions]]))

    def predict(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """For new configurations: means and standard deviations (n, objectives), and safety from failure."""
        points = self._embed(rows)
        means, sds = np.transpose([each.predict(points) for each in self._effects], (1, 2, 0))
        return means, sds, self._failures.safety(points)

    def costs(self, values: Floats) -> Floats:
        """Mean costs over the instances, up to a shift and a factor per objective."""
        return np.array([each.link.cost(row) for each, row in zip(self._effects, values.T, strict=True)]).T

    def front(self, size: int = 0) -> Ints:
        """The positions of the best configurations that have not failed."""
        size = size or self._front_size
        if size not in self._fronts:
            sound = np.flatnonzero(self.sound) if size >= self._front_size else self.front()
            self._fronts[size] = sound[best_subset(self.costs(self.means[sound]), size)]
        return self._fronts[size]

    def distances_behind(self) -> Floats:
        """By how much each configuration would have to improve to reach the front."""
        return self._behind

    def reference(self) -> Floats:
        return self._reference

    def gain(self, means: Floats, sds: Floats, front: Floats, reference: Floats) -> Floats:
        """The expected improvement in the hypervolume of mean costs."""
        return expected_improvement(means, sds, front, reference, self._slopes)

    def influence(self, instances: Sequence[int]) -> Floats:
        """How much each instance (columns) moves each objective's mean (rows); 1 on average."""
        return np.array([[each.influence.get(at, 1.0) for at in instances] for each in self._effects])

    def interest(self, instances: Sequence[int]) -> Floats:
        """How often to run each instance: more if it moves the objectives more."""
        return self._tempered(instances).mean(axis=0)

    def likeness(self, instances: Sequence[int]) -> Floats:
        """Instances are alike if they are about as hard, and have like features."""
        traits = traits_of(np.column_stack([each.difficulty(instances) for each in self._effects]))
        if self._history.features is not None:
            traits = np.hstack([traits, 1.4 * traits_of(self._history.features[instances])])
        return likeness(traits)

    def _overlaps(self, instances: Sequence[int]) -> Floats | None:
        """Which instances are the same, and how alike they are, each less its mean over the instances."""
        if self._history.n_instances == 1:
            return None
        alike = self.likeness(instances)
        alike -= alike.mean(axis=0)
        alike -= alike.mean(axis=1, keepdims=True)
        return np.stack([np.eye(len(instances)) - 1 / self._history.n_instances, alike])

    def _beyond(self, front: Floats) -> Floats:
        """The reference point, on the model's scales."""
        beyond = reference_for(self.costs(front), self.costs(self.means[:FIRST]), MARGIN)
        values = [each.link.value(cost) for each, cost in zip(self._effects, beyond, strict=True)]
        return np.clip(values, front.max(axis=0) + 0.2, front.max(axis=0) + 4.0)

    def _slopes(self, levels: Floats) -> Floats:
        return np.array([each.link.slope(row) for each, row in zip(self._effects, levels, strict=True)])

    def _tempered(self, instances: Sequence[int]) -> Floats:
        tempered = np.maximum(self.influence(instances), 0.02) ** INFLUENCE
        return tempered / tempered.mean(axis=1, keepdims=True)

    def _usable_trials(self) -> Mask:
        """Those with values. Of imported trials on very many instances, only some instances are used."""
        history = self._history
        usable = ~np.isnan(history.costs[:, 0])
        own = np.arange(len(usable)) >= len(usable) - history.spent
        worth = np.bincount(history.trial_instances, usable * (1 + own * len(usable)))
        if np.count_nonzero(worth) > _MOST_INSTANCES:
            usable &= np.isin(history.trial_instances, np.argsort(-worth, kind="stable")[:_MOST_INSTANCES])
        return usable

    def _remembered(self, fresh: Ints, keep: Iterable[int]) -> Ints:
        """Past its capacity, the model forgets configurations that are far from the front."""
        history = self._history
        ids = np.union1d(self.ids, fresh)
        if len(ids) <= CAPACITY:
            return ids
        rng = history.rng(stream=1)
        if self.is_fitted:
            # By chance some poor ones stay, or their regions would look unexplored again.
            ranks = np.minimum(
                np.argsort(np.argsort(self.distances_behind(), kind="stable")), 0.7 * len(self.ids)
            )
            worth = np.ones(len(ids))
            worth[np.searchsorted(ids, self.ids)] = rng.random(len(ranks)) ** 0.1 / (ranks + 10)
        else:
            worth = np.bincount(history.trial_configs)[ids] + rng.random(len(ids)) + ids / ids.max()
            costs = history.costs[:, self._objectives]
            good = np.flatnonzero(~np.isnan(costs[:, 0]))
            keep = [*keep, *history.trial_configs[good[best_subset(costs[good], self._front_size)]]]
        worth[np.isin(ids, [*keep, *ids[:FIRST]])] = np.inf
        size = max(CAPACITY, int(np.isinf(worth).sum()) + self._front_size)
        return np.sort(ids[np.argsort(-worth, kind="stable")[:size]])
