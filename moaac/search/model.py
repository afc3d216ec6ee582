"""The empirical performance model of `mosmac`: one process per objective, and one for failures."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import ndtr

from moaac.arrays import Floats, Ints
from moaac.pareto import best_subset
from moaac.search.effects import Effects, Layout
from moaac.search.gaussian_process import Embedding, Kernel, Noise, Process, fit_kernel
from moaac.search.history import History
from moaac.search.hypervolume import expected_improvement
from moaac.search.settings import SETTINGS


class Model:
    """Predictions are on each objective's own scale, on which errors are about normal.

    It holds a bounded number of configurations, `ids`, so that a round's cost does not grow with the
    search: those far from the front are forgotten first.
    """

    def __init__(self, history: History, objectives: Sequence[int]) -> None:
        self._history, self._objectives = history, list(objectives)
        self._embed = Embedding(history.space)
        self._prior = self._failure_kernel = Kernel.prior(self._embed)
        self._effects = [Effects(self._prior) for _ in objectives]
        self._failures: tuple[Process, Floats] | None = None
        self._read = self._learned_at = 0
        self.ids: Ints = np.empty(0, np.int64)
        self.means: Floats = np.empty((0, len(objectives)))

    def update(self, keep: Iterable[int]) -> None:
        """Take in the new trials, of which at least one has succeeded. `keep` is never forgotten."""
        history = self._history
        if self._read == len(history.costs):
            return
        succeeded = ~np.isnan(history.costs[:, 0])
        fresh = history.trial_configs[self._read :][succeeded[self._read :]]
        learn = 0
        if len(succeeded) >= self._learned_at * SETTINGS.refit_rate + 4 or not self._read:
            learn = 1 if self._read or len(succeeded) < 40 else 3
            self._learned_at = len(succeeded)
        self._read = len(succeeded)
        self.ids = self._remembered(fresh, keep)
        self._positions = np.full(len(history.configs), -1)
        self._positions[self.ids] = np.arange(len(self.ids))

        used = succeeded & (self._positions[history.trial_configs] >= 0)
        layout = Layout.of(
            self._embed(history.rows[self.ids]),
            self._positions[history.trial_configs[used]],
            history.trial_instances[used],
            history.trial_seeds[used],
            history.n_instances if history.deterministic else np.inf,
        )
        influence = self._influence(layout.instance_ids.tolist())
        for objective, effects, own in zip(self._objectives, self._effects, influence, strict=True):
            weights = (own / influence.mean(axis=0))[layout.instances]
            effects.fit(layout, history.costs[used, objective], weights / weights.mean(), learn)
        self.means = np.column_stack([each.means for each in self._effects])
        self.sound = np.array([not history.failures.blamed(each) for each in self.ids.tolist()])
        if not self.sound.any():
            self.sound = self._failure_rates()[self.ids] <= self._failure_rates()[self.ids].min()
        self._fit_failures(learn)

    def positions(self, configs: Iterable[int]) -> Ints:
        """Where configurations stand in `ids`; -1 for those that are not there."""
        return np.array(
            [self._positions[each] if each < len(self._positions) else -1 for each in configs], int
        )

    def sds(self, positions: Ints) -> Floats:
        return np.column_stack([each.sds(positions) for each in self._effects])

    def predict(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """Means and standard deviations (n, objectives), and the chance that each row does not fail."""
        points = self._embed(rows)
        means, sds = np.transpose([each.predict(points) for each in self._effects], (1, 2, 0))
        if self._failures is None:
            return means, sds, np.ones(len(rows))
        process, weights = self._failures
        mean, sd = process.predict(weights, points)
        return means, sds, ndtr((self._tolerated - mean) / sd) ** 2

    def costs(self, values: Floats) -> Floats:
        """Mean costs, up to a shift and a factor per objective."""
        return np.column_stack(
            [each.link.cost(column) for each, column in zip(self._effects, values.T, strict=True)]
        )

    def front(self, size: int) -> Ints:
        """The positions of the best configurations that have not failed."""
        sound = np.flatnonzero(self.sound)
        return sound[best_subset(self.costs(self.means[sound]), size)]

    def reference(self, front: Floats, margin: float) -> Floats:
        """A point somewhat beyond the front's worst corner."""
        costs = self.costs(front)
        beyond = costs.max(axis=0) + margin * np.ptp(costs, axis=0)
        values = [each.link.value(cost) for each, cost in zip(self._effects, beyond, strict=True)]
        return np.clip(values, front.max(axis=0) + margin, front.max(axis=0) + 3.0)

    def gain(self, means: Floats, sds: Floats, front: Floats, reference: Floats) -> Floats:
        """The expected improvement in the hypervolume of mean costs."""
        return expected_improvement(means, sds, front, reference, self._slopes)

    def interest(self, instances: Sequence[int]) -> Floats:
        """How often to run each instance: more if it moves the objectives more."""
        return self._influence(instances).mean(axis=0)

    def difficulty(self) -> dict[int, Floats]:
        """For each instance seen, its typical cost in each objective."""
        return {
            instance: np.array([each._placements[instance][0] for each in self._effects])
            for instance in self._effects[0]._placements
        }

    def _slopes(self, levels: Floats) -> Floats:
        return np.array([each.link.slope(row) for each, row in zip(self._effects, levels, strict=True)])

    def _influence(self, instances: Sequence[int]) -> Floats:
        raw = np.array([[each.influence.get(at, 1.0) for at in instances] for each in self._effects])
        tempered = np.maximum(raw, 0.02) ** SETTINGS.importance
        return tempered / tempered.mean(axis=1, keepdims=True)

    def _remembered(self, fresh: Ints, keep: Iterable[int]) -> Ints:
        ids = np.union1d(self.ids, fresh)
        if len(ids) <= SETTINGS.capacity:
            return ids
        rng = self._history.rng(stream=7)
        if len(self.ids):
            front = self.means[self.front(SETTINGS.front_size)]
            behind = (self.means[:, None] - front).min(axis=2).max(axis=1)
            # Some poor ones stay, or their regions would look unexplored again.
            ranks = np.argsort(np.argsort(behind)) + 10.0
            worth = np.full(len(ids), np.inf)
            worth[np.searchsorted(ids, self.ids)] = rng.random(len(ranks)) ** 0.1 / np.minimum(
                ranks, 0.7 * len(ranks)
            )
        else:
            worth = np.bincount(self._history.trial_configs)[ids] + rng.random(len(ids)) + ids / ids.max()
        worth[np.isin(ids, list(keep))] = np.inf
        size = max(SETTINGS.capacity, int(np.isinf(worth).sum()))
        return np.sort(ids[np.argsort(-worth, kind="stable")[:size]])

    def _failure_rates(self) -> Floats:
        history = self._history
        counted = ~np.isin(history.trial_instances, list(history.failures.broken))
        configs, size = history.trial_configs[counted], len(history.configs)
        self._trial_counts = np.bincount(configs, minlength=size)
        return np.bincount(configs, np.isnan(history.costs[counted, 0]), size) / np.maximum(
            self._trial_counts, 1
        )

    def _fit_failures(self, learn: int) -> None:
        history = self._history
        if not np.isnan(history.costs[:, 0]).any():
            return
        rates = self._failure_rates()
        failing = np.flatnonzero(rates > 0)[-SETTINGS.capacity // 2 :]
        if not len(failing):
            self._failures = None
            return
        ids = np.union1d(self.ids, failing)
        # One failure rules a configuration out, so it counts in full; success needs repeating to be sure.
        failed = rates[ids] > 0
        values = np.where(failed, 1.0, -1.0)
        noise = Noise(np.where(failed, 0.3, 1.0 / np.maximum(self._trial_counts[ids], 1)))
        points = self._embed(history.rows[ids])
        if learn or self._failures is None:
            self._failure_kernel = fit_kernel(
                self._failure_kernel, self._prior, points, values, noise, steps=8
            )
        process = Process(self._failure_kernel, points, noise)
        self._failures, self._tolerated = (process, process.solve(values)), -0.4
