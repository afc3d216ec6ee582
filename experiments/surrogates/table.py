"""Rebuilds the table of Loshchilov, Schoenauer and Sebag's talk (Dagstuhl 2014), and prints both.

    python experiments/surrogates/table.py [--minutes 40]

A round runs ten variants on four problems with one seed. Each run is appended to table.csv as it ends, and
a later call goes on from there. With --minutes 0, the stored rounds are only printed.
"""

import argparse
import csv
import time
from functools import cache
from itertools import count, product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from moaac import indicators, instances
from moaac.registry import find_target
from moaac.targets.counter import SPENT, counting
from moaac.targets.randomness import seeded

ROWS, TALK = (Path(__file__).with_name(name) for name in ("table.csv", "talk.csv"))
PROBLEMS = {"ZDT1": 30, "ZDT2": 30, "IHR1": 10, "IHR2": 10}  # and their variables
FILTERS = [("none", 1), *product(("asm", "rasm"), (2, 10))]
RUNS = [
    (problem, name, *each) for problem, name, each in product(PROBLEMS, ("s-nsga2", "mo-cma-es"), FILTERS)
]
KEYS = ["problem", "optimiser", "surrogate", "prechildren"]
GAPS = ["1", "0.1", "0.01", "0.001", "0.0001"]
EVALUATIONS, MU = 100_000, 100


@cache
def scale(name):
    """The reference point, and the hypervolume of the best `MU` points on the true front."""
    front = instances.get(name, n_var=PROBLEMS[name]).front()
    reference = np.array([1.1 * front[-1, 0], 11.0])
    lengths = np.append(0.0, np.linalg.norm(np.diff(front, axis=0), axis=1).cumsum())
    curve = CubicSpline(lengths, front)

    def loss(places):
        (x, y), (dx, dy) = curve(places).T, curve(places, 1).T
        widths, heights = np.diff(x, append=reference[0]), -np.diff(y, prepend=reference[1])
        return -widths @ (reference[1] - y), heights * dx + widths * dy

    start, bounds = np.linspace(0.0, lengths[-1], MU), [(0.0, lengths[-1])] * MU
    best = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-15, "gtol": 1e-10})
    return reference, indicators.hypervolume(curve(best.x), reference)


def evaluations_needed(name, optimiser, config, seed):
    """When the population first came within each gap of that hypervolume; infinite if it never did."""
    problem, target = instances.get(name, n_var=PROBLEMS[name]), find_target(optimiser)
    (reference, best), needed = scale(name), []
    with counting(problem, EVALUATIONS) as counter:
        for _, F in target.loop.populations(problem, target.space.complete(config), counter, seeded(seed)):
            gap = best - indicators.hypervolume(F, reference)
            needed += [int(counter[SPENT]) for each in GAPS[len(needed) :] if gap <= float(each)]
            if len(needed) == len(GAPS):
                break
    return needed + [np.inf] * (len(GAPS) - len(needed))


def add_rounds(minutes):
    """A round is begun only if one of the usual length fits into what is left of the CPU time."""
    deadline = time.process_time() + 60 * minutes
    if not ROWS.exists():
        ROWS.write_text(",".join([*KEYS, "seed", *GAPS, "cpu_seconds"]) + "\n")
    for seed in count(1):
        stored = pd.read_csv(ROWS)
        done = set(stored.loc[stored["seed"] == seed, KEYS].itertuples(index=False, name=None))
        missing = [run for run in RUNS if run not in done]
        expected = len(missing) * stored["cpu_seconds"].mean() if len(stored) else 0.0
        if time.process_time() + expected >= deadline:
            return
        for run in missing:
            name, optimiser, surrogate, prechildren = run
            config = {} if surrogate == "none" else {"surrogate": surrogate, "prechildren": prechildren}
            start = time.process_time()
            needed = evaluations_needed(name, optimiser, config, seed)
            with ROWS.open("a", newline="") as file:
                row = [*run, seed, *needed, f"{time.process_time() - start:.2f}"]
                csv.writer(file, lineterminator="\n").writerow(row)


def print_tables():
    rows = pd.read_csv(ROWS)
    rows = rows[rows.groupby("seed")["seed"].transform("size") == len(RUNS)]
    print(f"Medians of {rows['seed'].nunique()} runs. The talk's figures are in brackets.")
    talk = pd.read_csv(TALK, dtype=str).set_index(KEYS)
    for name, runs in rows.groupby("problem", sort=False):
        ours = runs.groupby(KEYS, sort=False)[GAPS].median()
        print(f"\n| {name}, ΔH = | " + " | ".join(GAPS) + " |\n" + "|---" * (1 + len(GAPS)) + "|")
        print_row("Best", ours.min(), ",.0f", talk.loc[name, "best", "-", "-"])
        for (_, optimiser, surrogate, prechildren), medians in ours.iterrows():
            label = f"`{optimiser}`" if surrogate == "none" else f"with {surrogate.upper()}, {prechildren}"
            print_row(
                label, medians / ours.min(), ".1f", talk.loc[name, optimiser, surrogate, str(prechildren)]
            )


def print_row(label, ours, style, theirs):
    cells = [
        f"{format(a, style) if np.isfinite(a) else '–'} ({b if pd.notna(b) else '–'})"
        for a, b in zip(ours, theirs, strict=True)
    ]
    print(f"| {label} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=40.0, help="CPU time to spend on further rounds")
    with threadpool_limits(1):
        add_rounds(parser.parse_args().minutes)
    print_tables()
