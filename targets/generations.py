"""The (mu + mu) loop of MO-CMA-ES and S-NSGA-II, which differ only in how they make children.

With a surrogate, each child is the most promising of several pre-children (Loshchilov, Schoenauer and
Sebag 2010).
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.checks import MOST_VARIABLES
from moaac.errors import InputError
from moaac.jit import kernel
from moaac.space import Config, Parameter, Space
from moaac.target import Instance
from moaac.targets.contributions import MOST_OBJECTIVES
from moaac.targets.counter import Counter, evaluate, remaining
from moaac.targets.hypervolume_selection import select
from moaac.targets.optimiser import Compiled, Optimiser, population_size
from moaac.targets.randomness import Random, fill_uniform
from moaac.targets.surrogate import CONDITIONS, MODELS, PARAMETERS, Surrogate

if TYPE_CHECKING:
    from moaac.problem import Problem

_PENALTY = 1e-6  # added to each objective, times the squared distance from the box in units of its sides


class Breeder(Protocol):
    def propose(self, rng: Random, X: Floats, F: Floats, starts: Ints, count: int, rounds: int) -> Floats:
        """`rounds` times `count` pre-children, of which row r competes for the place of child r % count.

        The parents X and F are in the order of `select`, which also gives `starts`.
        """

    def learn(self, X: Floats, survivors: Ints) -> None:
        """X holds the parents and then their children, and the rows `survivors` are the next parents."""


@dataclass(frozen=True)
class Loop:
    new_breeder: Callable[[Problem, Config, int], Breeder]  # for a population of this size

    def __call__(
        self, problem: Problem, config: Config, counter: Counter, rng: Random
    ) -> tuple[Floats, Floats]:
        X, F = deque(self.populations(problem, config, counter, rng), maxlen=1)[0]
        return np.clip(X, problem.lower, problem.upper), F

    def populations(
        self, problem: Problem, config: Config, counter: Counter, rng: Random
    ) -> Iterator[tuple[Floats, Floats]]:
        """Each generation's parents. One outside the box has the values of the nearest point in it."""
        lower, upper, mu = problem.lower, problem.upper, min(config["mu"], remaining(counter))
        breeder = self.new_breeder(problem, config, mu)
        surrogate = None if config["surrogate"] == "none" else Surrogate(problem, config)
        X, F = np.empty((0, problem.n_var)), np.empty((0, problem.n_obj))
        children = np.empty((mu, problem.n_var))
        fill_uniform(rng, children, lower, upper)
        while True:
            X, F, penalised, evaluated = _join(counter, X, F, children, lower, upper)
            if not evaluated:  # the problem has failed
                yield X, F
                return
            if surrogate:
                surrogate.remember(children, F[-evaluated:])
            survivors, starts = select(rng, penalised, mu)
            breeder.learn(X, survivors)
            X, F, penalised = X.take(survivors, 0), F.take(survivors, 0), penalised.take(survivors, 0)
            yield X, F

            count = min(mu, remaining(counter))
            if not count:
                return
            children = breeder.propose(rng, X, penalised, starts, count, config.get("prechildren", 1))
            if surrogate:
                best = surrogate.gains(children, X).reshape(-1, count).argmax(axis=0)
                children = children[best * count + np.arange(count)]


@kernel
def _join(
    counter: Counter, parents: Floats, values: Floats, children: Floats, lower: Floats, upper: Floats
) -> tuple[Floats, Floats, Floats, int]:
    """Evaluate the children. Returns X and F of parents and children, F with penalties, and the count."""
    (mu, n_var), n_obj, total = parents.shape, values.shape[1], len(parents) + len(children)
    X, inside, penalties = np.empty((total, n_var)), np.empty((total, n_var)), np.empty(total)
    for i in range(total):
        penalties[i] = 0.0
        for j in range(n_var):
            x = X[i, j] = parents[i, j] if i < mu else children[i - mu, j]
            inside[i, j] = min(max(x, lower[j]), upper[j])
            penalties[i] += _PENALTY * ((x - inside[i, j]) / (upper[j] - lower[j])) ** 2
    F, penalised = np.empty((total, n_obj)), np.empty((total, n_obj))
    evaluated = evaluate(counter, inside[mu:], F[mu:])
    for i in range(total):
        for k in range(n_obj):
            if i < mu:
                F[i, k] = values[i, k]
            penalised[i, k] = F[i, k] + penalties[i]
    return X, F, penalised, evaluated


class Generational(Optimiser):
    """An optimiser that runs this loop. Its space has `mu`, its own parameters and the surrogate's."""

    def __init__(
        self,
        name: str,
        summary: str,
        own: Sequence[Parameter],
        loop: Loop,
        most_variables: int = MOST_VARIABLES,
    ) -> None:
        space = Space([population_size(), *own, *PARAMETERS], CONDITIONS)
        super().__init__(name, summary, space, Compiled(loop), most_objectives=MOST_OBJECTIVES)
        self.loop, self.most_variables = loop, most_variables

    def warm_up(self, instances: Sequence[Instance], objectives: Sequence[str]) -> None:
        super().warm_up(instances, objectives)
        problem = self.problem_of("DTLZ2-m3" if any(each.value.n_obj > 2 for each in instances) else "DTLZ2")
        for model in MODELS:
            config = {"mu": 20, "surrogate": model, "training_points": 50}
            self.with_options({"evaluations": 200}).solve(problem, config)

    def _check(self, problem: Problem, config: Config) -> None:
        super()._check(problem, config)
        if problem.n_var > self.most_variables:
            raise InputError(
                f"{self.name} takes at most {self.most_variables} variables, and {problem.name} has "
                f"{problem.n_var}."
            )
