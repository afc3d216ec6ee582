"""Stored results as a table of missed hypervolume, and the quick comparison."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.quality.scenarios import SCENARIOS
from experiments.quality.scoring import yardstick
from moaac.arrays import Floats

FLOOR = 0.2  # per cent; smaller misses count as this in geometric means, lest one scenario rule them
NOISY = ("gp-motpe", "gp-mei", "motpe")  # moaac's own methods for noisy targets
CELL = ["configurator", "scenario", "budget"]


def read_results(paths: Iterable[Path]) -> pd.DataFrame:
    """One row per scored answer, with `missed` in per cent. Of repeated rows, the last file's stays.

    Each of Optuna's samplers keeps its best number of instances for each scenario and budget.
    """
    rows = pd.concat(map(pd.read_csv, paths)).drop_duplicates([*CELL, "seed"], keep="last")
    rows = rows[rows.scenario.isin(SCENARIOS)].reset_index(drop=True)
    best = rows.scenario.map(lambda name: yardstick(name)["hypervolume"])
    rows["missed"] = 100 * (1 - rows.hypervolume / best)
    rows["variant"], rows["mean"] = rows.configurator, rows.groupby(CELL).missed.transform("mean")
    rows["configurator"] = rows.variant.str.replace(r"/\d+", "", regex=True)
    return rows[
        rows.variant == rows.sort_values("mean").groupby(CELL).variant.transform("first").sort_index()
    ]


def is_rival(name: str) -> bool:
    """Whether this is a multi-objective configurator other than `mosmac` and its labelled variants."""
    return name.split("@")[0] != "mosmac" and ":" not in name


def geometric_mean(missed: Floats, axis: int = 0) -> Floats:
    return np.exp(np.log(np.maximum(missed, FLOOR)).mean(axis=axis))


def comparison(rows: pd.DataFrame, scenarios: Sequence[str], budgets: Sequence[int]) -> str:
    """Mean missed hypervolume as plain text, with the best rival at equal and at twice the trials."""
    rows = rows[rows.scenario.isin(scenarios) & ~rows.configurator.str.contains(":")]
    means = rows.pivot_table("missed", ["budget", "configurator"], "scenario").reindex(columns=scenarios)
    rivals = means[[is_rival(name) for _, name in means.index]].groupby("budget").min()
    blocks = []
    for budget in sorted(set(budgets) & set(rows.budget)):
        table = means.loc[budget].copy()
        for name, trials in (("best rival", budget), ("best rival, 2N", 125 if budget == 60 else 2 * budget)):
            if trials in rivals.index:
                table.loc[name] = rivals.loc[trials]
        table["geomean"] = geometric_mean(table.to_numpy(), axis=1)
        table["own ms"] = rows[rows.budget == budget].groupby("configurator").own_ms.mean()
        table = table.sort_values("geomean").rename_axis(index=None, columns=f"{budget} trials, % missed")
        blocks.append(table.to_string(float_format="{:.2f}".format, na_rep="-"))
    return "\n\n".join(blocks)
