"""Lower bounds on the portfolios below a node of the search.

Take any loss u_i for each instance, no higher than the members' least. Let row j gain
g_j = mean_i max(u_i − L_ji, 0) on it. Then adding the rows S to the members leaves

    loss ≥ mean(u) − Σ_S g_j,  and so  loss + price × cost ≥ intercept

where the intercept counts the largest values of g_j − price × cost_j that the free places can hold. This
is the Lagrangian bound of the p-median problem. Each u and price give one line below the node's front.
Three kinds of u are used: one tuned for each price before the search; the members' least loss, whose gains
can only shrink as rows are added; and the least loss of the members and all free rows, the ideal point.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from moaac.analysis.portfolio_front import BETTER, Front, Members
from moaac.arrays import Floats, Ints

_ROUNDING = 1 + 1e-14  # what lowers a bound is rounded up, or one vast loss would swallow the small ones
_MOMENTUM = 0.6
_SHRINK = 0.8  # of the step, each time that it fails to raise the bound


class Node(NamedTuple):
    """The portfolios that add some `free` rows to the `members`. Those that have been offered are left out.

    Until it is `measured`, a node has the gains of its parent, and one free row is enough to add.
    """

    members: Members
    cost: float
    free: Ints  # in the order of branching
    gains: Floats  # of the free rows, on the members' least loss
    bases: Floats  # mean(u) for each line
    measured: bool


class Outline(NamedTuple):
    """The lower bound set of one node, or along the first axis of several."""

    intercepts: Floats
    least_cost: Floats
    most_cost: Floats


class Bounds:
    def __init__(self, front: Front, prices: Floats, tuned: Floats) -> None:
        self._front, self._tuned = front, tuned
        self._prices = np.concatenate([prices, prices, [0.0]])
        self._gains = np.zeros((len(self._prices), len(front.rows)))
        self._gains[: len(tuned)] = [_ROUNDING * u.mean() - front.losses_with(u, front.rows) for u in tuned]
        self._own = slice(len(tuned), -1)  # the lines from the members' least loss

    def measured(self, members: Members, free: Ints, losses: Floats) -> Node:
        """The node whose members have these `losses` with each free row. The best row comes first."""
        front = self._front
        least, block = front.least(members), front.table[free]
        order = losses.argsort(kind="stable")
        if members:
            order = order[np.logical_or.reduce(block < least, axis=1)[order]]
        gains = _ROUNDING * least.mean() - losses[order]
        bases = np.full(len(self._prices), least.mean())
        bases[: len(self._tuned)] = np.minimum(self._tuned, least).mean(axis=1)
        bases[-1] = np.minimum(least, block.min(axis=0)).mean()
        return Node(members, front.cost(members), free[order], gains, bases, True)

    def branches(self, node: Node) -> tuple[Node, Node]:
        """The node without its first free row, and with it."""
        row, without = int(node.free[0]), node._replace(free=node.free[1:], gains=node.gains[1:])
        bases = node.bases - self._gains[:, row]
        bases[self._own] -= node.gains[0]
        cost = node.cost + self._front.row_costs[row]
        return without, without._replace(members=(*node.members, row), cost=cost, bases=bases, measured=False)

    def outline(self, node: Node) -> Outline:
        places, costs = self._front.size - len(node.members), np.sort(self._front.row_costs[node.free])
        taken = _largest(self._profits(node), places).sum(axis=1)
        return Outline(
            node.bases + self._prices * node.cost - taken,
            np.asarray(node.cost + costs[: 1 + node.measured].sum()),
            np.asarray(node.cost + costs[-places:].sum()),
        )

    def outlines_by_row(self, node: Node) -> Outline:
        """For each free row, the outline of the node's portfolios that hold it."""
        places, costs = self._front.size - len(node.members), self._front.row_costs[node.free]
        profits = self._profits(node)
        taken = _largest(profits, places)
        displaced = taken.min(axis=1, keepdims=True) * (len(costs) >= places)
        intercepts = node.bases + self._prices * node.cost - taken.sum(axis=1)
        return Outline(
            intercepts + np.maximum(displaced - profits, 0).T,
            node.cost + costs + costs.min() * node.measured,
            node.cost + costs + np.sort(costs)[::-1][: places - 1].sum(),
        )

    def losses_by_pair(self, node: Node) -> Floats:
        """For each two free rows, a loss that the members with just these do not beat."""
        losses = np.full((len(node.free), len(node.free)), node.bases[-1])
        for base, gains in zip(
            node.bases, [*self._gains[: len(self._tuned), node.free], node.gains], strict=False
        ):
            np.maximum(losses, np.subtract.outer(base - gains, gains), out=losses)
        return losses

    def losses_below(self, outline: Outline, budgets: Floats) -> Floats:
        """For each budget, a loss that no portfolio of a lower cost beats."""
        spent = _ROUNDING * np.minimum(budgets, outline.most_cost[..., None])
        lines = outline.intercepts[..., None] - self._prices[:, None] * spent[..., None, :]
        return np.where(budgets > outline.least_cost[..., None], lines.max(axis=-2), np.inf)

    def _profits(self, node: Node) -> Floats:
        gains = self._gains[:, node.free]
        gains[self._own] = node.gains
        return gains - self._prices[:, None] * self._front.row_costs[node.free]


def tune(front: Front, price: float, steps: int, out_of_time: Callable[[], bool]) -> Floats:
    """A u whose bound on loss + price × cost is high, by subgradient ascent with Polyak's step length."""
    u = best = front.least(front.best_at(price)[0])
    scales = front.medians + u  # instances may differ by orders of magnitude
    direction, highest, step = np.zeros_like(u), -np.inf, 1.0
    for _ in range(steps):
        profits = u.mean() - front.losses_with(u, front.rows) - price * front.row_costs
        chosen = np.argsort(-profits, kind="stable")[: front.size]
        chosen = chosen[profits[chosen] > 0]
        bound = u.mean() - profits[chosen].sum()
        if bound > highest:
            best, highest = u, bound
        else:
            step *= _SHRINK
        direction = _MOMENTUM * direction + 1 - (front.table[chosen] < u).sum(axis=0)
        room, length = BETTER * front.best_at(price)[1] - bound, (scales * direction**2).mean()
        if room <= 0 or length == 0 or out_of_time():
            break
        u = np.clip(u + step * room / length * scales * direction, 0, front.least(()))
    return best


def _largest(profits: Floats, count: int) -> Floats:
    """The `count` largest of each row, and 0 for those below it."""
    return np.maximum(np.sort(profits, axis=1)[:, -count:], 0)
