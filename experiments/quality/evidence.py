"""Means over seeds with their bootstrap, and what follows from them: trial factors and clear losses."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from experiments.quality.results import CELL, FLOOR, NOISY, geometric_mean, is_rival
from experiments.quality.runner import BUDGETS
from moaac.arrays import Floats

BEST_RIVAL = "best rival"
BEST_ESTABLISHED = "best established rival"  # any but the methods for noisy targets
BESTS = (BEST_ESTABLISHED, BEST_RIVAL)
_DRAWS = 1000
_LEAST_SEEDS = 3  # for a verdict


class Evidence:
    """Every estimate is an array: the mean over the seeds first, then its bootstrap draws."""

    def __init__(self, rows: pd.DataFrame, column: str = "missed") -> None:
        self.cells: dict[tuple, Floats] = {}
        self.seeds: dict[tuple, int] = {}
        for (name, scenario, budget), cell in rows.sort_values("seed").groupby(CELL):
            values = cell[column].to_numpy()
            # One search gives a result at each budget, so the budgets share their draws of seeds.
            rng = np.random.default_rng(zlib.crc32(f"{name} {scenario}".encode()))
            draws = values[rng.integers(len(values), size=(_DRAWS, len(values)))].mean(axis=1)
            estimate = self.cells[name, scenario, budget] = np.append(values.mean(), draws)
            self.seeds[name, scenario, budget] = len(values)
            for best in [BEST_RIVAL] if name in NOISY else BESTS:
                if is_rival(name) and estimate[0] < self.cells.get((best, scenario, budget), [np.inf])[0]:
                    self.cells[best, scenario, budget] = estimate
        self.names = list(dict.fromkeys(name for name, _, _ in self.cells))

    def overall(self, name: str, scenarios: Sequence[str], budget: int) -> Floats | None:
        """The geometric mean, if there is a result on every one of the scenarios."""
        cells = [self.cells.get((name, scenario, budget)) for scenario in scenarios]
        return geometric_mean(np.array(cells)) if cells and all(each is not None for each in cells) else None

    def shared(self, name: str, rival: str, scenarios: Sequence[str], budget: int) -> list[str]:
        """The scenarios on which `name` has run with this budget, and the rival with the largest."""
        cells = self.cells
        return [
            each for each in scenarios if {(name, each, budget), (rival, each, BUDGETS[-1])} <= cells.keys()
        ]

    def factor(self, name: str, rival: str, scenarios: Sequence[str], budget: int) -> Floats:
        """How many times the budget the rival needs to be as good."""
        curves = np.array([self.overall(rival, scenarios, each) for each in BUDGETS]).T
        goals = np.asarray(self.overall(name, scenarios, budget))
        return np.array(list(map(trials_to_reach, goals, curves, strict=True))) / budget

    def losses(self, name: str) -> Iterator[tuple[str, int, str, Floats]]:
        """Scenario, budget, rival and difference, wherever the difference is surely above 0 and matters."""
        for (rival, scenario, budget), seeds in self.seeds.items():
            if is_rival(rival) and min(seeds, self.seeds.get((name, scenario, budget), 0)) >= _LEAST_SEEDS:
                difference = self.cells[name, scenario, budget] - self.cells[rival, scenario, budget]
                if difference[0] > FLOOR and interval(difference)[0] > 0:
                    yield scenario, budget, rival, difference


def interval(estimate: Floats) -> Floats:
    """The central 95% of the draws."""
    return np.quantile(estimate[1:], [0.025, 0.975], method="nearest")


def trials_to_reach(goal: float, curve: Floats) -> float:
    """Where misses at `BUDGETS` first fall to the goal, on log scales: 0 if at once, infinity if never."""
    reached = np.flatnonzero(curve <= goal)
    if not len(reached):
        return np.inf
    if reached[0] == 0:
        return 0.0
    around = [reached[0], reached[0] - 1]
    return float(np.exp(np.interp(np.log(goal), np.log(curve[around]), np.log(BUDGETS)[around])))
