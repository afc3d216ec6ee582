"""MOEA/D and HIGA-MO at their defaults, against runs of the originals on eight instances."""

from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from moaac.targets import score, solve

RUNS = pd.read_csv(Path(__file__).parents[1] / "data" / "solver_runs.csv")
RUNS = RUNS.rename(columns={"hv": "raw_hv", "hv_normalised": "hv", "sp_decision": "sp"})

pytestmark = pytest.mark.parametrize("instance", sorted(set(RUNS.instance)))


def theirs(solver, configuration, instance):
    return RUNS[(RUNS.solver == solver) & (RUNS.configuration == configuration) & (RUNS.instance == instance)]


def ours(name, instance):
    problem = instance.replace("ZDT4", "ZDT4-smoof")
    return pd.DataFrame([score(solve(name, problem, seed=seed)) for seed in range(30)])


def agree(a, b, negligible):
    return a.median() == pytest.approx(b.median(), rel=negligible) or mannwhitneyu(a, b).pvalue > 0.01


def test_moead_agrees_with_moeadr(instance):
    original, runs = theirs("MOEA/D", "default", instance), ours("moead", instance)
    assert agree(runs.hv, original.hv, 1e-4)
    assert agree(runs.sp, original.sp, 0.005)


def test_higa_mo_agrees_with_the_original_given_a_correct_jacobian(instance):
    original, runs = theirs("HIGA-MO", "jacobian_fixed", instance), ours("higa-mo", instance)
    # On MMF1 and MMF4, the margin of the reference point lets the front reach its ends.
    if instance in ("MMF1", "MMF4"):
        assert runs.hv.median() > original.hv.median()
    else:
        assert agree(runs.hv, original.hv, 1e-3)
    # On ZDT4, the front's end is not pinned to its bound, and stays far from the other points.
    if instance == "ZDT4":
        assert runs.sp.median() > original.sp.median()
    else:
        assert agree(runs.sp, original.sp, 0.02)
    assert runs.hv.median() > theirs("HIGA-MO", "default", instance).hv.median()
