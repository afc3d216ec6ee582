"""Portfolios by branch and bound: its speed on a large table, and the order of its nodes.

    python experiments/portfolios.py speed
    python experiments/portfolios.py orders

The tables are synthetic. Configurations and instances are points of a cube. A loss is the squared distance
between the two, plus a term that falls with the configuration's cost, plus noise.
"""

import argparse
import time
from itertools import combinations

import moocore
import numpy as np

from moaac.analysis.portfolio_bounds import Bounds, Node
from moaac.analysis.portfolio_search import BranchAndBound, Found
from moaac.analysis.portfolios import DEFAULT_NODES
from moaac.arrays import Floats

STOPS = (100, 1000)


def table(configs: int, instances: int, seed: int, structured: bool = True) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(seed)
    costs = rng.lognormal(0, 0.7, configs)
    if not structured:
        return rng.random((configs, instances)), costs
    distances = ((rng.random((configs, 1, 4)) - rng.random((instances, 4))) ** 2).sum(axis=2)
    return distances + 0.1 / costs[:, None] + rng.normal(0, 0.05, distances.shape), costs


def points(found: Found, losses: Floats, costs: Floats) -> Floats:
    return np.array(
        [(losses[list(each)].min(axis=0).mean(), costs[list(each)].sum()) for each in found.members]
    )


def enumerated(losses: Floats, costs: Floats, size: int) -> Floats:
    """The front of all portfolios, with the last member of each vectorised."""
    found = [np.column_stack([losses.mean(axis=1), costs])]
    for count in range(1, size):
        for members in map(list, combinations(range(len(costs) - 1), count)):
            later = slice(members[-1] + 1, None)
            means = np.minimum(losses[later], losses[members].min(axis=0)).mean(axis=1)
            found.append(np.column_stack([means, costs[members].sum() + costs[later]]))
    return moocore.filter_dominated(np.concatenate(found))


def speed() -> None:
    print("| Table | k | Nodes | Gap left | CPU seconds | Enumeration |\n|---|---|---|---|---|---|")
    for structured, size in [(True, 3), (True, 5), (True, 10), (False, 3), (False, 5)]:
        losses, costs = table(200, 5000, 100, structured)
        started = time.process_time()
        found = BranchAndBound(losses, costs, size).run(DEFAULT_NODES)
        ours, theirs = time.process_time() - started, ""
        if size == 3:
            started = time.process_time()
            front = enumerated(losses, costs, size)
            theirs = f"{time.process_time() - started:.1f}"
            np.testing.assert_allclose(points(found, losses, costs), front[front[:, 1].argsort()])
        name = "structured" if structured else "pure noise"
        print(f"| {name} | {size} | {found.nodes:,} | {found.gap:.2%} | {ours:.1f} | {theirs} |", flush=True)


class Cold(BranchAndBound):
    """The same bounds, but no greedy start: the front holds only what the nodes find."""

    def _start(self) -> Bounds:
        front = self._front
        singles = list(front.members), front.costs, front.losses
        bounds = super()._start()
        front.members, front.costs, front.losses = singles
        return bounds


class DepthFirst(BranchAndBound):
    def _priority(self, node: Node, gap: float, number: int) -> float:
        return -number


class BreadthFirst(BranchAndBound):
    def _priority(self, node: Node, gap: float, number: int) -> float:
        return number


def orders() -> None:
    """Means over five tables of 40 configurations and 200 instances, with k = 5."""
    tables = [table(40, 200, seed) for seed in range(5)]
    stops = " | ".join(f"Missing at {stop:,} | Stated" for stop in STOPS)
    print(f"| Start | Order | {stops} | Nodes to finish |\n{'|---' * (3 + 2 * len(STOPS))}|")
    for start, first in {"none": (Cold,), "greedy": ()}.items():
        for name, order in {"gap": BranchAndBound, "depth": DepthFirst, "breadth": BreadthFirst}.items():
            search, rows = type("Search", (*first, order), {}), []
            for losses, costs in tables:
                *early, whole = (search(losses, costs, 5).run(stop) for stop in (*STOPS, np.inf))
                most = moocore.hypervolume(points(whole, losses, costs), ref=whole.reference)
                volumes = [
                    moocore.hypervolume(points(each, losses, costs), ref=whole.reference) for each in early
                ]
                shares = [(1 - volume / most, each.gap) for volume, each in zip(volumes, early, strict=True)]
                rows.append([*np.ravel(shares), whole.nodes])
            *means, nodes = np.mean(rows, axis=0)
            print(
                f"| {start} | {name} | {' | '.join(f'{each:.2%}' for each in means)} | {nodes:,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=["speed", "orders"])
    {"speed": speed, "orders": orders}[parser.parse_args().experiment]()
