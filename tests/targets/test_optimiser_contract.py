"""What all built-in optimisers promise, whatever their configuration."""

import pickle
import subprocess
import sys

import moocore
import numba
import numpy as np
import pytest

from moaac import InputError, Problem, instances
from moaac.registry import find_target
from moaac.target import Call, Instance
from moaac.targets import score, solve

NAMES = ["nsga2", "sms-emoa", "moead", "omni", "higa-mo", "mole", "mogsa", "mo-cma-es", "s-nsga2"]
# The surrogates' work grows with these, and their code stays the same.
QUICK = {"training_points": 60, "prechildren": 3, "asm_iterations": 1.0, "rasm_iterations": 20}
pytestmark = pytest.mark.parametrize("name", NAMES)


def quick(config):
    return config | {name: min(config[name], most) for name, most in QUICK.items() if name in config}


def configurations(name, count, corners=False):
    space, rng = find_target(name).space, np.random.default_rng(count)
    if not corners:
        return [quick(space.decode(row)) for row in space.sample(count, rng)]
    positions = rng.random((50 * count, len(space)))
    rows, allowed = space.rows(np.where(space.categorical, positions, positions.round()))
    return [quick(space.decode(row)) for row in rows[allowed][:count]]


def keeps_the_contract(name, problem, config, budget):
    target = find_target(name).with_options({"evaluations": budget})
    run, again = (target._run(problem, config, 7) for _ in range(2))
    assert 0 < len(run.X) <= run.evaluations <= budget, config
    assert ((problem.lower <= run.X) & (problem.upper >= run.X)).all(), config
    np.testing.assert_allclose(run.F, problem.evaluate(run.X), rtol=1e-12, atol=1e-14, err_msg=str(config))
    assert moocore.is_nondominated(run.F, keep_weakly=True).all(), config
    np.testing.assert_array_equal(run.X, again.X)
    return run


def test_random_configurations_on_every_instance(name):
    problems = [instances.get(each) for each in instances.CATALOGUE.names]
    problems = [each for each in problems if each.n_obj == 2 or not find_target(name).two_objectives_only]
    for i, config in enumerate(configurations(name, 3 * len(problems))):
        budget = 300 if "prechildren" in config else 2000
        keeps_the_contract(name, problems[i % len(problems)], config, budget + i)


def test_the_ends_of_every_range(name):
    for config in configurations(name, 30, corners=True):
        keeps_the_contract(name, instances.get("DTLZ1"), config, 3001)


@pytest.mark.parametrize(("n_var", "n_obj"), [(30, 2), (7, 3), (9, 5)])
def test_other_sizes(name, n_var, n_obj):
    problem = instances.get("DTLZ2", n_var=n_var, n_obj=n_obj)
    if n_obj > 2 and find_target(name).two_objectives_only:
        with pytest.raises(InputError, match="two objectives only"):
            find_target(name).prepare([Instance(problem.name, problem)], ["sp"])
        return
    for config in configurations(name, 5):
        keeps_the_contract(name, problem, config, 1100)


@pytest.mark.parametrize("budget", [1, 2, 3, 5, 17, 333])
@pytest.mark.parametrize("slope", [0, 1], ids=["flat", "sloped"])
def test_every_evaluation_is_counted_on_one_variable(name, budget, slope):
    seen = []

    def parabolas(X):
        seen.append(len(X))
        return slope * np.hstack([X**2, (X - 1) ** 2])

    for config in configurations(name, 4):
        seen.clear()
        run = keeps_the_contract(name, Problem(parabolas, [-2], [2]), config, budget)
        assert sum(seen) == 2 * run.evaluations + len(run.X)


@numba.njit
def bowls(X):
    return np.column_stack((X[:, 0] ** 2 + X[:, 1] ** 2, (X[:, 0] - 1) ** 2 + X[:, 1] ** 2))


def test_python_and_numba_problems_give_the_run_of_a_compiled_one(name):
    built_in = instances.get("ZDT1")
    python = Problem(built_in.evaluate, built_in.lower, built_in.upper, reference=built_in.reference)
    expected = solve(name, built_in, evaluations=600)
    np.testing.assert_array_equal(solve(name, python, evaluations=600).X, expected.X)
    jitted, plain = Problem(bowls, [-1, -1], [2, 2]), Problem(bowls.py_func, [-1, -1], [2, 2])
    np.testing.assert_array_equal(solve(name, jitted, None, 600).X, solve(name, plain, None, 600).X)


def test_a_failure_of_the_problem_is_reported(name):
    seen = []

    def failing(X):
        seen.extend(X)
        if len(seen) > 3 + 200 * ("mu" in find_target(name).space.names):
            raise KeyError("out of paper")
        return bowls.py_func(X)

    with pytest.raises(KeyError, match="out of paper"):
        solve(name, Problem(failing, [-1, -1], [2, 2]))
    with pytest.raises(ValueError, match="NaN"):
        solve(name, Problem(lambda X: X * np.nan, [-1, -1], [2, 2]))


def test_a_trial_in_a_worker_scores_what_solve_does(name):
    target, objectives = find_target(name), ("hv", "sp", "igd_plus")
    target, (instance,) = pickle.loads(pickle.dumps((target, target.prepare([Instance("MMF1")], objectives))))
    target.warm_up([instance], objectives)
    values = target.run(Call(target.space.default, instance, 3, objectives))
    assert values == score(solve(name, "MMF1", seed=3), objectives)
    assert values != score(solve(name, "MMF1", seed=4), objectives)


def test_a_second_process_compiles_nothing_and_repeats_the_run(name):
    code = f"from moaac.targets import *; print(score(solve({name!r}, 'ZDT1')))"
    expected = score(solve(name, "ZDT1"))
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout.strip(), done.stderr) == (str(expected), "")
