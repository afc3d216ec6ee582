"""ASM, the aggregated surrogate model of Loshchilov, Schoenauer and Sebag (2010).

It holds the non-dominated points within ε of one level, and the others at least ε below it. The score is
Σ β k(x, ·), where β solves the dual problem

    minimise ½ βᵀKβ + ε Σ_front |β| + ε Σ_others β,  with Σ β = −1, |β| ≤ C, and β ≤ 0 off the front.
"""

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import bare, kernel
from moaac.space import Config, Real
from moaac.targets.sorting import front_ranks, lexsort

_TOLERANCE = 0.1  # of ε


class Asm:
    PARAMETERS = (
        Real("asm_penalty", 1.0, 1e4, 1000.0, log=True),
        Real("asm_epsilon", 1e-7, 0.1, 1e-5, log=True),
        Real("asm_iterations", 0.1, 100.0, 1.0, log=True),
    )

    def __init__(self, config: Config) -> None:
        self.penalty, self.epsilon, self.iterations = (float(config[each.name]) for each in self.PARAMETERS)

    def fit(self, gram: Floats, F: Floats) -> Floats:
        """The weights of the training points, whose objective values are F."""
        ranks = front_ranks(F, lexsort(F))
        start = np.where(ranks == 0, -1.0 / np.count_nonzero(ranks == 0), 0.0)
        return _descend(gram, ranks, start, self.penalty, self.epsilon, int(self.iterations * len(F)))


@kernel
def _descend(gram: Floats, ranks: Ints, beta: Floats, penalty: float, epsilon: float, steps: int) -> Floats:
    """Sequential minimal optimisation: each step moves weight between the two points that gain most by it."""
    count = beta.size
    scores = np.zeros(count)
    up, down = np.empty(count), np.empty(count)  # the slope of the ε terms each way; infinite at a bound
    for i in range(count):
        up[i], down[i] = _slopes(beta[i], ranks[i] == 0, penalty, epsilon)
        for k in range(count * (beta[i] != 0.0)):
            scores[k] += beta[i] * gram[i, k]
    for _ in range(steps):
        i, j, least, most = 0, 0, np.inf, -np.inf
        for k in range(count):
            if scores[k] + up[k] < least:
                i, least = k, scores[k] + up[k]
            if scores[k] + down[k] > most:
                j, most = k, scores[k] + down[k]
        if not most - least > _TOLERANCE * epsilon:
            break
        # A weight that would change its sign stops at 0, where its slope jumps.
        room = min(-beta[i] if beta[i] < 0.0 else penalty - beta[i], beta[j] + penalty * (beta[j] <= 0.0))
        step = min((most - least) / max(2.0 - 2.0 * gram[i, j], 1e-300), room)
        beta[i] += step
        beta[j] -= step
        for k in (i, j):
            up[k], down[k] = _slopes(beta[k], ranks[k] == 0, penalty, epsilon)
        rising, falling = gram[i], gram[j]
        for k in range(count):
            scores[k] += step * (rising[k] - falling[k])
    return beta


@bare
def _slopes(beta: float, on_front: bool, penalty: float, epsilon: float) -> tuple[float, float]:
    negative = -epsilon if on_front else epsilon
    up = np.inf if beta >= penalty * on_front else epsilon if beta >= 0.0 else negative
    down = -np.inf if beta <= -penalty else epsilon if beta > 0.0 else negative
    return up, down
