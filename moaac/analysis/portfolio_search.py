"""Best-first branch and bound on the hypervolume gap (Bauß and Stiglmayr, Dagstuhl Seminar 23361).

The portfolios found so far are the upper bound set. The next node is the one whose lower bound set leaves
the largest area below them, and the area that all open nodes leave bounds what an early stop misses.
"""

import heapq
import math
import time
from itertools import count
from typing import NamedTuple

import numpy as np

from moaac.analysis.portfolio_bounds import Bounds, Node, Outline, tune
from moaac.analysis.portfolio_front import BETTER, Front, Members
from moaac.arrays import Floats

_MARGIN = 0.1
_PRICES = np.geomspace(1 / 30, 8, 9)  # as multiples of what the best portfolio gains per cost
_TUNING_STEPS = 40
_GRID = 200  # budgets at which the gap left is measured, besides the front's costs
_OUTLINES_AT_ONCE = 64


class Found(NamedTuple):
    members: list[Members]  # the cheapest first
    nodes: int
    gap: float  # at most this share of the true front's hypervolume is missing
    bound: float  # no portfolio has a lower loss
    reference: tuple[float, float]  # the loss and the cost that hypervolumes are measured from


class BranchAndBound:
    """Finds the front of loss against cost among the sets of at most `size` rows. Costs are not negative."""

    def __init__(self, losses: Floats, costs: Floats, size: int) -> None:
        floor = losses.min(axis=0)
        self._offset = float(floor.mean())
        self._front = Front(np.ascontiguousarray(losses - floor), costs, min(size, len(costs)))
        self._ceiling = (1 + _MARGIN) * np.sort(costs)[-size:].sum() or 1.0
        self._open: list[tuple[float, int, Node, Outline]] = []
        self._numbers = count()
        self._nodes = 0
        self._max_nodes = self._deadline = math.inf

    def run(self, max_nodes: float = math.inf, max_seconds: float = math.inf) -> Found:
        self._max_nodes, self._deadline = max_nodes, time.monotonic() + max_seconds
        front = self._front
        singles = front.extend((), front.rows)
        if front.size > 1:
            self._bounds = self._start()
            self._push(self._bounds.measured((), front.rows, singles))
        while self._open and not self._must_stop():
            _, number, node, outline = heapq.heappop(self._open)
            budgets, areas = self._gaps(outline)
            if len(budgets):
                priority = self._priority(node, areas.sum(), number)
                if self._open and priority > self._open[0][0]:  # the front has moved since it was queued
                    heapq.heappush(self._open, (priority, number, node, outline))
                else:
                    self._nodes += 1
                    self._expand(node, budgets)
        return self._found()

    def _start(self) -> Bounds:
        """Fill the front greedily, and tune the bounds, at several prices of cost."""
        front = self._front
        best_single = front.losses[-1]
        front.climb(0.0, self._out_of_time)
        gain, cost = best_single - front.losses[-1], front.costs[-1]
        prices = np.array([0.0, *(_PRICES * gain / cost if gain > 0 and cost > 0 else ())])
        for price in prices[1:]:
            front.climb(price, self._out_of_time)
        # A step reads the whole table, so a few portfolios are sooner enumerated.
        rows = len(front.rows)
        steps = min(_TUNING_STEPS, math.comb(rows, min(front.size, rows // 2)) // (rows * len(prices)))
        return Bounds(
            front, prices, np.array([tune(front, each, steps, self._out_of_time) for each in prices])
        )

    def _priority(self, node: Node, gap: float, number: int) -> float:
        """The node with the lowest goes first. `number` counts the nodes as they are made."""
        return -gap

    def _expand(self, node: Node, budgets: Floats) -> None:
        """Split a node that is measured. Otherwise try each free row with its members."""
        if node.measured and len(node.members) + 2 == self._front.size:
            self._try_pairs(node)
            return
        if node.measured:
            for branch in self._bounds.branches(node):
                self._push(branch)
            return
        free = self._narrowed(node, budgets).free
        losses = self._front.extend(node.members, free)
        if len(node.members) + 1 < self._front.size and len(free) > 1:
            self._push(self._bounds.measured(node.members, free, losses))

    def _try_pairs(self, node: Node) -> None:
        """With two places left, bound all the node's portfolios at once. Each first row tried is a node."""
        front, free = self._front, node.free
        costs = np.add.outer(node.cost + front.row_costs[free], front.row_costs[free])
        useful = np.triu(self._bounds.losses_by_pair(node) < BETTER * front.loss_within(costs), 1)
        for at in np.flatnonzero(useful.any(axis=1)):
            if self._must_stop():
                self._push(node._replace(free=free[at:], gains=node.gains[at:]))
                return
            self._nodes += 1
            front.extend((*node.members, int(free[at])), free[useful[at]])

    def _narrowed(self, node: Node, budgets: Floats) -> Node:
        """Without the free rows that can improve the front at none of the `budgets`."""
        below = self._bounds.losses_below(self._bounds.outlines_by_row(node), budgets)
        useful = (below < BETTER * self._losses_before(budgets)).any(axis=1)
        return node._replace(free=node.free[useful], gains=node.gains[useful])

    def _push(self, node: Node) -> None:
        if len(node.free) > node.measured:
            outline = self._bounds.outline(node)
            budgets, areas = self._gaps(outline)
            if len(budgets):
                number = next(self._numbers)
                heapq.heappush(self._open, (self._priority(node, areas.sum(), number), number, node, outline))

    def _gaps(self, outline: Outline) -> tuple[Floats, Floats]:
        """The ends of the front's steps that the outline reaches below, and the area below each."""
        front = self._front
        ends = np.append(front.costs[1:], self._ceiling)
        depths = BETTER * front.losses - self._bounds.losses_below(outline, ends)
        reached = depths > 0
        widths = ends - np.maximum(front.costs, outline.least_cost)
        return ends[reached], depths[reached] * widths[reached]

    def _losses_before(self, budgets: Floats) -> Floats:
        return self._front.losses[self._front.costs.searchsorted(budgets) - 1]

    def _found(self) -> Found:
        front = self._front
        front.trim()
        edges = np.union1d(front.costs, np.linspace(front.costs[0], self._ceiling, _GRID))
        found = self._losses_before(edges[1:])
        lowest = found.copy()
        for start in range(0, len(self._open), _OUTLINES_AT_ONCE):
            outlines = [entry[-1] for entry in self._open[start : start + _OUTLINES_AT_ONCE]]
            below = self._bounds.losses_below(Outline(*map(np.array, zip(*outlines, strict=True))), edges[1:])
            np.minimum(lowest, below.min(axis=0), out=lowest)
        lowest = np.where(lowest < BETTER * found, lowest, found)
        worst = (1 + _MARGIN) * front.losses[0] or 1.0
        missing, most = np.diff(edges) @ (found - lowest), np.diff(edges) @ (worst - lowest)
        reference = float(worst + self._offset), float(self._ceiling)
        return Found(
            front.members, self._nodes, float(missing / most), float(lowest[-1] + self._offset), reference
        )

    def _must_stop(self) -> bool:
        return self._nodes >= self._max_nodes or self._out_of_time()

    def _out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline
