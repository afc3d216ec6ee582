"""MOLE and MOGSA at their defaults, against ten runs of each original on eight instances."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from moaac.targets import score, solve

RUNS = pd.read_csv(Path(__file__).parents[1] / "data" / "solver_runs.csv").query("configuration == 'default'")
INSTANCES = ["BiObjBBOB1", "DTLZ2", "MMF1", "MMF10", "MMF14", "MMF4", "ZDT1", "ZDT4"]
# Medians this close agree, however sure a rank test is that they differ.
NEGLIGIBLE = {"hv_normalised": 0.001, "sp_decision": 0.005, "n_nondominated": 0.1}


@pytest.mark.parametrize("instance", INSTANCES)
@pytest.mark.parametrize(("name", "seeds"), [("mole", 15), ("mogsa", 100)])
def test_agrees_with_the_original(name, seeds, instance):
    original = RUNS[(RUNS.solver == name.upper()) & (RUNS.instance == instance)]
    assert len(original) == 10
    runs = [solve(name, instance.replace("ZDT4", "ZDT4-smoof"), seed=seed) for seed in range(seeds)]
    measured = np.array([[*score(run, ("hv", "sp")).values(), len(run.X)] for run in runs])
    for ours, (column, tolerance) in zip(measured.T, NEGLIGIBLE.items(), strict=True):
        close = np.median(ours) == pytest.approx(original[column].median(), rel=tolerance)
        assert close or mannwhitneyu(ours, original[column]).pvalue > 0.01, column
