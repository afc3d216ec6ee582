"""Experiment B (the report's Figure 5): the IMSPE of each design when the second objective is dearer.

python -m experiments.decoupled.unequal_costs [--starts 20]
"""

import argparse

import numpy as np
import pandas as pd

from experiments.decoupled.testbed import NO_POINTS, RESULTS, interval, posterior, publish, sobol
from moaac.decoupled.allocation import Doubt, cost_aware, coupled, printed
from moaac.decoupled.design import DESIGNS
from moaac.decoupled.hypercubes import maximin
from moaac.report.content import Axis, Figure, Panel, Series, colours_of
from moaac.report.static import save_figure

START = 4
GRID = sobol(512)
FUNDS = {1: 26, 5: 66, 10: 88}  # by cost ratio: about 26 decoupled evaluations, and whole coupled ones


def steps(design, start, covariances, costs, funds, rng):
    """Each evaluation's objective, and both IMSPEs after it."""
    if design == "naive":
        count = int(funds // costs.sum())
        first = maximin(start, count, rng)
        added = [first, maximin(np.vstack([start, first]), count, rng)]
        errors = [each.diagonal().mean() for each in covariances]
        for size, at in np.ndindex(count, 2):
            known = np.vstack([start, added[at][: size + 1]])
            errors[at] = np.mean([posterior(part, known, at)[1].diagonal() for part in np.split(GRID, 16)])
            yield at, *errors
        return
    doubts = [Doubt(each) for each in covariances]
    if design == "printed":
        plan = printed(doubts, costs, funds, [START, START])
    else:
        plan = (coupled if design == "coupled" else cost_aware)(doubts, costs, funds)
    for objective, _ in plan:
        yield objective, *(each.imspe for each in doubts)


def one_start(seed):
    rng, tables = np.random.default_rng(seed), []
    start = maximin(NO_POINTS, START, rng)
    covariances = [posterior(GRID, start, at)[1] for at in range(2)]
    for ratio, funds in FUNDS.items():
        costs = np.array([1.0, ratio])
        for design in DESIGNS:
            found = steps(design, start, covariances, costs, funds, rng)
            table = pd.DataFrame(found, columns=["objective", "f1", "f2"])
            table["cost"] = costs[table["objective"]].cumsum()
            tables.append(table.assign(ratio=ratio, design=design, start=seed))
    return pd.concat(tables)


def figure(table):
    panels, colours = [], colours_of(DESIGNS)
    for ratio, own in table.groupby("ratio"):
        title, designs = f"f2 costs {ratio}", list(own.groupby("design"))
        for name in ("f1", "f2"):
            lines = [Series(each, "steps", rows["cost"], rows[name], colours[each]) for each, rows in designs]
            panels.append(Panel(title, Axis("cost"), Axis(f"IMSPE of {name}"), lines))
        chosen = own.loc[own["design"] == "cost-aware", "objective"]
        marks = Series("cost-aware", "points", np.arange(len(chosen)) + 1, chosen, colours["cost-aware"])
        panels.append(Panel(title, Axis("evaluation"), Axis(names=["f1", "f2"]), [marks]))
    return Figure("unequal_costs", "", "", panels, 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=20)
    table = pd.concat(map(one_start, range(parser.parse_args().starts)))
    runs = table.groupby(["ratio", "design", "start"])
    ends = runs[["f1", "f2"]].last().assign(sum=lambda each: each["f1"] + each["f2"])
    relative = ends.div(ends.xs("coupled", level="design")).add_suffix(" over coupled's")
    summary = ends.join(relative).groupby(["ratio", "design"]).agg(interval)
    counts = pd.DataFrame({"n1": runs.size() - runs["objective"].sum(), "n2": runs["objective"].sum()})
    publish(counts.groupby(["ratio", "design"]).mean().round(1).join(summary), "unequal_costs")
    save_figure(figure(table[table["start"] == 0]), [RESULTS / "unequal_costs.png"])


if __name__ == "__main__":
    main()
