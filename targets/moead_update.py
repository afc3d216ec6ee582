"""How MOEA/D's children replace incumbents."""

from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.targets.moead_aggregation import Subproblems, aggregate, best_suited, scale
from moaac.targets.moead_keys import LAST_KEY, NO_ROW, key_of, row_of
from moaac.targets.moead_neighbours import Rows


class Update(NamedTuple):
    copies: int  # the most subproblems that may take one child
    offers: int  # `best`: the subproblems that each child is offered to; 0 for the other updates


@kernel
def choose_children(
    subproblems: Subproblems, F: Floats, neighbours: Rows, how: Update, visits: Ints, chosen: Ints
) -> None:
    """Overwrite `chosen` with the row of F that each subproblem keeps. They choose in the order `visits`.

    F holds the children, which may be fewer than the subproblems, and then the incumbents.
    """
    weights, theta = subproblems
    count, size = neighbours.shape
    born, Y = F.shape[0] - count, scale(F)
    candidates, sizes = neighbours, np.empty(count, np.int64)
    taken, barred = np.empty(count, np.int64), np.empty(count, np.int64)
    for i in range(count):
        sizes[i], taken[i], barred[i] = 0 if how.offers else size, 0, 0 if i < born else LAST_KEY
    if how.offers:
        candidates, suited = np.empty((count, born), np.uint16), best_suited(subproblems, Y[:born])
        for child in range(born):
            for t in range(how.offers):
                s = neighbours[suited[child], t]
                candidates[s, sizes[s]] = child
                sizes[s] += 1

    for visit in range(count):
        s = np.uint64(visits[visit])
        least = key_of(aggregate(weights, theta, s, Y, born + visits[visit]), NO_ROW)  # children win ties
        for t in range(sizes[s]):
            child = candidates[s, t]
            least = min(least, key_of(aggregate(weights, theta, s, Y, child), child) | barred[child])
        winner = row_of(least)
        chosen[s] = born + visits[visit] if winner == NO_ROW else winner
        if how.copies < count and winner != NO_ROW:
            taken[winner] += 1
            barred[winner] = LAST_KEY * (taken[winner] >= how.copies)
