"""S-NSGA-II: NSGA-II with hypervolume contributions in place of crowding (Igel, Hansen and Roth 2007)."""

from typing import TYPE_CHECKING

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.space import Config, Real
from moaac.targets.generations import Generational, Loop
from moaac.targets.hypervolume_selection import contributions
from moaac.targets.randomness import Random, below
from moaac.targets.variation import Variation, breed, variation_of

if TYPE_CHECKING:
    from moaac.problem import Problem

PARAMETERS = (
    Real("p_recombination", 0.0, 1.0, 0.9),
    Real("recSBX_eta", 1.0, 50.0, 20.0, log=True),
    Real("recSBX_p", 0.0, 1.0, 0.5),
    Real("mutations", 0.1, 10.0, 1.0, log=True),
    Real("mutPolynomial_eta", 1.0, 100.0, 20.0, log=True),
)


class _Mating:
    """Binary tournaments, simulated binary crossover and polynomial mutation."""

    def __init__(self, problem: Problem, config: Config, mu: int) -> None:
        mutation = {"p_mutation": 1.0, "mutPolynomial_p": config["mutations"] / problem.n_var}
        self.vary = variation_of(config | mutation | {"recombinator": "recSBX", "mutator": "mutPolynomial"})
        self.lower, self.upper = problem.lower, problem.upper

    def propose(self, rng: Random, X: Floats, F: Floats, starts: Ints, count: int, rounds: int) -> Floats:
        volumes = contributions(F, starts)
        return _mate(rng, X, starts, volumes, count * rounds, self.lower, self.upper, self.vary)

    def learn(self, X: Floats, survivors: Ints) -> None:
        """These operators do not adapt."""


@kernel
def _mate(
    rng: Random,
    X: Floats,
    starts: Ints,
    volumes: Floats,
    count: int,
    lower: Floats,
    upper: Floats,
    vary: Variation,
) -> Floats:
    mu = X.shape[0]
    ranks, mates = np.empty(mu, np.int64), np.empty(2 * count, np.int64)
    for rank in range(starts.size - 1):
        for i in range(starts[rank], starts[rank + 1]):
            ranks[i] = rank
    for i in range(mates.size):
        a, b = below(rng, mu), below(rng, mu)
        mates[i] = b if (ranks[b], -volumes[b]) < (ranks[a], -volumes[a]) else a
    children = np.empty((count, X.shape[1]))
    breed(rng, X, mates, children, lower, upper, vary)
    return children


TARGET = Generational(
    "s-nsga2", "S-NSGA-II: selection by hypervolume, with an optional surrogate", PARAMETERS, Loop(_Mating)
)
