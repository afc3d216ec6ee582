"""What is particular to NSGA-II, SMS-EMOA and Omni-Optimizer, and their agreement with the originals."""

from pathlib import Path

import moocore
import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from moaac import Problem, instances
from moaac.targets import nsga2, omni, score, sms_emoa, solve, variation
from moaac.targets.randomness import seeded
from moaac.targets.sorting import lexsort

RUNS = pd.read_csv(Path(__file__).parents[1] / "data" / "solver_runs.csv")


@pytest.mark.parametrize("instance", sorted(set(RUNS.instance)))
@pytest.mark.parametrize(
    ("name", "solver", "label", "config"),
    [
        ("nsga2", "NSGA-II", "default", {}),
        ("sms-emoa", "SMS-EMOA", "default", {}),
        ("omni", "Omni-Optimizer", "default", {}),
        ("omni", "Omni-Optimizer", "niching_var", {"space_niching": "var"}),
        ("omni", "Omni-Optimizer", "niching_both", {"space_niching": "both"}),
    ],
)
def test_agrees_with_the_original(name, solver, label, config, instance):
    runs = RUNS[(RUNS.solver == solver) & (RUNS.instance == instance)]
    # In ecr, the original MMF4 overwrites the individuals; `copy_x` prevents that.
    original = runs[runs.configuration == ("copy_x" if "copy_x" in set(runs.configuration) else label)]
    problem = instance.replace("ZDT4", "ZDT4-smoof")
    ours = pd.DataFrame([score(solve(name, problem, config, seed=seed)) for seed in range(15)])
    if (name, instance) == ("sms-emoa", "BiObjBBOB1"):  # this front lies beyond ecr's fixed reference point
        assert ours.hv.median() > original.hv_normalised.max()
        return
    for a, b, negligible in [(ours.hv, original.hv_normalised, 1e-4), (ours.sp, original.sp_decision, 0.005)]:
        assert a.median() == pytest.approx(b.median(), rel=negligible) or mannwhitneyu(a, b).pvalue > 0.01


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("n_obj", [2, 3])
def test_nsga2_keeps_whole_fronts_and_then_the_least_crowded(n_obj, normalised):
    F = np.random.default_rng(1).random((120, n_obj)) * [1, 100, 3][:n_obj]
    ranks, crowding = moocore.pareto_rank(F), np.zeros(120)
    for rank in set(ranks):
        for values in F.T:
            line = sorted(np.flatnonzero(ranks == rank), key=values.__getitem__)
            scale = np.ptp(values[line]) if normalised else 1
            crowding[line[1:-1]] += (values[line[2:]] - values[line[:-2]]) / scale
            crowding[[line[0], line[-1]]] = np.inf
    for mu in range(1, 120, 7):
        survivors = nsga2.select(F, mu, nsga2.Selection(mu, True, normalised))[0]
        assert set(survivors) == set(np.lexsort([-crowding, ranks])[:mu])


def test_tournaments_speed_nsga2_up():
    def hv(mating):
        problem = instances.get("ZDT1", n_var=30)
        return np.mean([score(solve("nsga2", problem, {"mating": mating}, 6000, s))["hv"] for s in range(8)])

    assert hv("tournament") > hv("uniform")


@pytest.mark.parametrize(
    ("config", "changed"),
    [
        ({"p_recombination": 0}, 0.3 * 0.2),
        ({"p_recombination": 0, "mutator": "mutUniform"}, 0.3 / 4),
        ({"p_recombination": 0, "mutator": "mutGauss", "mutGauss_p": 0.5}, 0.3 * 0.5),
        ({"p_mutation": 0, "recSBX_p": 0.5}, 0.7 * 0.5),
        ({"p_mutation": 0, "recombinator": "recIntermediate"}, 0.7 / 1.3),
        ({"p_mutation": 0, "recombinator": "recCrossover"}, 0.0),
    ],
)
def test_the_share_of_new_values_follows_the_rates(config, changed):
    X, children = np.array([[0.3] * 4, [0.6] * 4]), np.empty((4000, 4))
    how = variation.variation_of(nsga2.SPACE.complete(config))
    variation.breed(seeded(1), X, np.tile([0, 1], 4000), children, np.zeros(4), np.ones(4), how)
    assert np.mean(~np.isin(children, X)) == pytest.approx(changed, rel=0.08)


@pytest.mark.parametrize(
    ("n_obj", "scatter"), [(2, 0), (2, 0.05), (2, 3), (3, 0), (3, 0.3), (3, 3), (5, 0.1)]
)
def test_sms_emoa_drops_what_moocore_would(n_obj, scatter):
    rng, mu = np.random.default_rng(n_obj), 16
    stream = rng.dirichlet(np.ones(n_obj), 500) ** 0.5 * (1 + scatter * rng.random((500, 1)))
    feed = iter(stream)
    problem = Problem(lambda X: np.array([next(feed) for _ in X]), [0, 0], [1, 1], n_obj)
    config = sms_emoa.SPACE.complete({"mu": mu, "reference_offset": 0.5})
    ours = sms_emoa.TARGET.runner(problem, config, len(stream), 1)[1]

    # The two ends of a front of two tie, so the twin follows both choices.
    populations = {tuple(range(mu))}
    for child in range(mu, len(stream)):
        grown, populations = [np.array([*rows, child]) for rows in populations], set()
        for rows in grown:
            ranks = moocore.pareto_rank(stream[rows])
            front = rows[ranks == ranks.max()]
            F = stream[front]
            worth = moocore.hv_contributions(F, ref=F.max(axis=0) + 0.5 * np.ptp(F, axis=0))
            populations |= {tuple(rows[rows != loser]) for loser in front[worth <= worth.min() * (1 + 1e-9)]}
    assert sorted(ours.tolist()) in [sorted(stream[list(rows)].tolist()) for rows in populations]


@pytest.mark.parametrize("delta", [0.0, 0.05, 0.3, 1.0])
@pytest.mark.parametrize("n_obj", [2, 3, 5])
def test_loose_fronts_are_those_of_peeling(n_obj, delta):
    F = np.random.default_rng(n_obj).integers(12, size=(150, n_obj)).astype(float)
    lead = F[None] - F[:, None]
    beats = (lead >= 0).all(axis=2) & (lead > delta * np.ptp(F, axis=0)).any(axis=2)
    ranks, left = np.zeros(150, int), np.ones(150, bool)
    while left.any():
        left &= beats[left].any(axis=0)
        ranks += left
    assert omni.loose_ranks(F, lexsort(F), delta).tolist() == ranks.tolist()


def test_restricted_rivals_are_nearest_neighbours():
    X, entrants = np.random.default_rng(0).random((41, 3)) * [1, 1000, 0.01], np.arange(41)
    omni.pair_with_nearest(X, entrants)
    assert sorted(entrants) == list(range(41))
    scaled = (X / np.ptp(X, axis=0))[entrants]
    for at in range(0, 40, 2):
        assert np.linalg.norm(scaled[at + 1 :] - scaled[at], axis=1).argmin() == 0


@pytest.mark.parametrize("niching", ["var", "both"])
def test_niching_keeps_both_pareto_sets_of_mmf4(niching):
    for seed in range(5):
        x1, x2 = solve("omni", "MMF4", {"space_niching": niching}, seed=seed).X.T
        for shift in (0, 1):
            assert np.mean(abs(x2 - shift - np.sin(np.pi * abs(x1))) < 0.1) > 0.25
