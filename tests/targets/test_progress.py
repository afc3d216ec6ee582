"""The objective `evaluations_to_target`, against moocore's hypervolume of the points that were evaluated."""

import math

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.problems import get_problem

import moaac
from moaac import InputError, Problem, instances
from moaac.errors import StoreError
from moaac.registry import find_target
from moaac.space import Real, Space
from moaac.target import Call, Instance
from moaac.targets import Optimiser, score, solve
from moaac.targets.progress import Progress
from moaac.targets.scoring import TO_TARGET

NAMES = [
    "nsga2",
    "sms-emoa",
    "moead",
    "omni",
    "higa-mo",
    "mole",
    "mogsa",
    "mo-cma-es",
    "s-nsga2",
    "pymoo:nsga2",
    "pymoo:moead",
]


def recorded(name):
    """A built-in problem, and a list of the values that it has given."""
    inner, seen = instances.get(name), []

    def function(X):
        seen.extend(F := inner.evaluate(X))
        return F

    return Problem(
        function, inner.lower, inner.upper, inner.n_obj, name, inner.reference, inner.best_hv
    ), seen


def trial(name, problem, objectives=(TO_TARGET,), **options):
    target = find_target(name).with_options(options)
    (instance,) = target.prepare([Instance("mine", problem)], objectives)
    target.warm_up([instance], objectives)
    return target.run(Call(target.space.default, instance, 1, objectives))


def gap(problem, F):
    return 1 - moocore.hypervolume(np.array(F), ref=problem.reference) / problem.best_hv


@given(st.integers(2, 5), st.sampled_from([3, 8, 10**6]), st.integers(0, 10**6))
def test_the_gap_is_moocores_after_every_point(n_obj, levels, seed):
    F = np.random.default_rng(seed).integers(levels + 1, size=(60, n_obj)) / levels
    F[0], reference = 0.8, np.full(n_obj, 0.9)
    progress = Progress(instances.get("DTLZ2", n_obj=n_obj), (reference, 2.0), 0.01, len(F), stops=False)
    for spent in range(1, len(F) + 1):
        progress.record(F[spent - 1])
        assert progress.gap == pytest.approx(1 - moocore.hypervolume(F[:spent], ref=reference) / 2)


@pytest.mark.parametrize(
    ("name", "instance", "target_gap"),
    [*((name, "MMF1", 0.03) for name in NAMES), ("nsga2", "DTLZ2-m3", 0.1)],
)
def test_a_run_stops_at_the_first_evaluation_that_reaches_the_target(name, instance, target_gap):
    problem, seen = recorded(instance)
    target_gap = 0.6 if name == "mogsa" else target_gap  # it follows one local set
    hit = int(trial(name, problem, target_gap=target_gap)[TO_TARGET])
    assert gap(problem, seen[:hit]) <= target_gap < gap(problem, seen[: hit - 1])
    assert hit <= len(seen) < hit + 300


def test_a_users_optimiser_is_followed_too():
    def scatter(problem, config, evaluations, seed):  # it spends twice its budget
        X = np.random.default_rng(seed).uniform(problem.lower, problem.upper, (2 * evaluations, 2))
        return X, np.array([problem.evaluate(x) for x in X]), evaluations

    problem, seen = recorded("MMF1")
    target = Optimiser("scatter", "", Space([Real("unused", 0, 1)]), scatter).with_options(
        {"evaluations": 300}
    )
    call = Call({}, Instance("mine", problem), 1, (TO_TARGET,))
    assert target.with_options({"target_gap": 0.2}).run(call) == {TO_TARGET: len(seen)}
    assert gap(problem, seen) <= 0.2 < gap(problem, seen[:-1])
    seen.clear()
    assert target.run(call)[TO_TARGET] == pytest.approx(301 * (3 + math.log10(gap(problem, seen[:300]))))


def test_other_objectives_get_the_whole_run_unchanged():
    values = trial("nsga2", instances.get("MMF1"), (TO_TARGET, "hv", "sp"))
    run = solve("nsga2", "MMF1")
    assert values == score(run) | score(run, [TO_TARGET])
    assert values[TO_TARGET] < run.evaluations


def test_a_miss_costs_a_budget_for_each_factor_of_ten():
    problem, seen = recorded("MMF1")
    value = trial("nsga2", problem, target_gap=1e-5, evaluations=300)[TO_TARGET]
    assert value == pytest.approx(301 * (1 + math.log10(gap(problem, seen) / 1e-5)))


def test_misses_beyond_the_reference_point_are_told_apart():
    problem = instances.get("ZDT2-n30")
    far, near = (
        trial("nsga2", problem, evaluations=budget)[TO_TARGET] / (budget + 1) for budget in (100, 900)
    )
    assert far > near > 3


def test_infeasible_points_do_not_count():
    problem = get_problem("tnk")  # its objectives are its variables, and the corner (0, 0) is infeasible
    target = find_target("pymoo:nsga2").with_options({"evaluations": 1000, "target_gap": 0.001})
    assert score(target.solve(problem, seed=0), [TO_TARGET])[TO_TARGET] > 700


def test_a_search_keeps_its_gap(tmp_path):
    search = {"objectives": [TO_TARGET, "cpu_time"], "instances": ["MMF1"], "trials": 6, "out": tmp_path}
    trials = moaac.configure("nsga2", options={"target_gap": 0.05}, **search).trials
    assert (trials["status"] == "ok").all()
    assert trials[TO_TARGET].min() < 1000
    with pytest.raises(StoreError, match="target_gap"):
        moaac.configure("nsga2", **search)


@pytest.mark.parametrize(
    ("instance", "options", "message"),
    [
        ("ZDT1", {"target_gap": 0}, "target_gap"),
        ("ZDT1", {"target_gap": "nan"}, "target_gap"),
        ("ZDT1", {"evaluations": 10**8}, "at most 10,000,000 evaluations"),
        ("DTLZ2-m6", {}, "at most 5 objectives"),
    ],
)
def test_what_cannot_be_followed_is_refused(instance, options, message):
    with pytest.raises(InputError, match=message):
        trial("nsga2", instances.get(instance), **options)
