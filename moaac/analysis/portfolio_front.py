"""The best portfolios found so far, and the heuristics that find the first ones.

A portfolio is a set of rows of a table of losses, none of them negative. Its loss is the mean over the
columns of its least entry, and its cost is the sum of its rows' costs.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from moaac.arrays import Floats, Ints

Members = tuple[int, ...]

_BLOCK = 32_768  # entries handled at a time, which keeps them in the processor's cache
BETTER = 1 - 1e-12  # a loss beats another if it is below this share of it; the rest is rounding


class Front:
    """The non-dominated `members`, with their `costs` rising and their `losses` falling."""

    def __init__(self, table: Floats, row_costs: Floats, size: int) -> None:
        self.table, self.row_costs, self.size = table, row_costs, size
        self.rows: Ints = np.arange(len(table))
        self._worst = table.max(axis=0)
        self.members: list[Members] = []
        self.costs: Floats = np.empty(0)
        self.losses: Floats = np.empty(0)

    @cached_property
    def medians(self) -> Floats:
        return np.median(self.table, axis=0)

    def least(self, members: Members) -> Floats:
        """The members' least loss on each instance. With none, a loss that any row matches."""
        return self.table[list(members)].min(axis=0) if members else self._worst

    def cost(self, members: Members) -> float:
        return float(self.row_costs[list(members)].sum())

    def losses_with(self, least: Floats, rows: Ints) -> Floats:
        """For each of the rows, the mean of its minimum with `least`."""
        sums, step = np.empty(len(rows)), max(_BLOCK // len(least), 1)
        for start in range(0, len(rows), step):
            block = self.table[rows[start : start + step]]
            np.minimum(block, least, out=block).sum(axis=1, out=sums[start : start + step])
        return sums / len(least)

    def extend(self, members: Members, rows: Ints) -> Floats:
        """Offer the members with each of the rows in turn, and return those portfolios' losses."""
        losses = self.losses_with(self.least(members), rows)
        costs = self.cost(members) + self.row_costs[rows]
        for at in np.flatnonzero(losses < BETTER * self.loss_within(costs)):
            self._offer((*members, int(rows[at])), costs[at], losses[at])
        return losses

    def loss_within(self, budgets: Floats) -> Floats:
        """The least loss found at no more than each cost."""
        return np.concatenate([[np.inf], self.losses])[self.costs.searchsorted(budgets, "right")]

    def best_at(self, price: float) -> tuple[Members, float]:
        """The portfolio with the least loss + price × cost, and that sum."""
        sums = self.losses + price * self.costs
        return self.members[sums.argmin()], sums.min()

    def climb(self, price: float, out_of_time: Callable[[], bool]) -> None:
        """Lower loss + price × cost greedily, and then by swaps. Every portfolio on the way is offered."""
        members: Members = ()
        best, idle = np.inf, 0
        while idle <= len(members) and not out_of_time():
            # Each turn fills a free place, or else the place of the member that has stood longest.
            grow = idle == 0 and len(members) < self.size
            kept = members if grow else members[1:]
            rows = np.delete(self.rows, kept)
            sums = self.extend(kept, rows) + price * (self.cost(kept) + self.row_costs[rows])
            if sums.min() < BETTER * best:
                members, best, idle = (*kept, int(rows[sums.argmin()])), sums.min(), 0
            else:
                members, idle = members[1:] + members[:1], idle + 1

    def trim(self) -> None:
        """Drop the members that their portfolios do as well without."""
        found, self.members, self.costs, self.losses = self.members, [], np.empty(0), np.empty(0)
        for members in found:
            least = self.least(members)
            for member in members:
                rest = tuple(each for each in members if each != member)
                if rest and (self.least(rest) == least).all():
                    members = rest
            self._offer(members, self.cost(members), least.mean())

    def _offer(self, members: Members, cost: float, loss: float) -> None:
        if loss < BETTER * self.loss_within(np.array(cost)):
            start = int(self.costs.searchsorted(cost))
            end = start + np.count_nonzero(self.losses[start:] >= BETTER * loss)
            self.members[start:end] = [tuple(sorted(members))]
            self.costs = np.concatenate([self.costs[:start], [cost], self.costs[end:]])
            self.losses = np.concatenate([self.losses[:start], [loss], self.losses[end:]])
