import pickle
import subprocess
import sys

import numpy as np
import pytest
from pymoo.algorithms.moo.gde3 import GDE3
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.omni import OmniOptimizer
from pymoo.algorithms.moo.rvea import RVEA
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.core.problem import Problem as NativeProblem
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

import moaac
from moaac.functions import EvaluationError
from moaac.indicators import non_dominated
from moaac.registry import find_target
from moaac.space import Integer, Space
from moaac.targets import score, solve
from moaac.targets.pymoo import PymooTarget

PLAIN = {
    "pymoo:nsga2": lambda: NSGA2(20),
    "pymoo:sms-emoa": lambda: SMSEMOA(20),
    "pymoo:moead": lambda: MOEAD(get_reference_directions("das-dennis", 2, n_partitions=19)),
    "pymoo:omni": lambda: OmniOptimizer(20),
}
SIZES = Space([Integer("size", 10, 30, 20)])


def spea2(config, problem):
    return SPEA2(pop_size=config["size"])


class Fenced(NativeProblem):
    """Feasible where x0 <= `fence`. Elsewhere the first objective is `outside`."""

    def __init__(self, fence, outside=0.0):
        super().__init__(n_var=2, n_obj=2, n_ieq_constr=1, xl=0.0, xu=1.0)
        self.fence, self.outside = fence, outside

    def _evaluate(self, X, out, *args, **kwargs):
        out["G"] = X[:, 0] - self.fence
        out["F"] = np.c_[np.where(out["G"] > 0, self.outside, X[:, 0]), 1 - X[:, 0] + X[:, 1]]


def pymoos_own(algorithm, problem):
    result = minimize(problem, algorithm, ("n_eval", 200), seed=3)
    return result.X[non_dominated(result.F)]


@pytest.mark.parametrize("name", PLAIN)
def test_the_default_is_pymoos_own_run(name):
    problem = get_problem("zdt1", n_var=5)
    run = solve(name, problem, {"mu": 20}, evaluations=200, seed=3)
    np.testing.assert_array_equal(run.X, pymoos_own(PLAIN[name](), problem))
    assert run.evaluations == 200


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize("instance", ["MMF4", "DTLZ2-n5-m3"])
def test_random_configurations_keep_the_contract(name, instance):
    space, problem = find_target(name).space.fix({"mu": 12}), moaac.instances.get(instance)
    for row in space.sample(5, np.random.default_rng(0)):
        run, again = (solve(name, problem, space.decode(row), evaluations=65) for _ in range(2))
        assert 65 - 12 < run.evaluations <= 65
        assert ((problem.lower <= run.X) & (problem.upper >= run.X)).all()
        np.testing.assert_array_equal(run.F, problem.evaluate(run.X))
        np.testing.assert_array_equal(run.X, again.X)


@pytest.mark.parametrize("name", PLAIN)
def test_exported_source_builds_the_same_algorithm(name):
    config, problem, module = {"mu": 20, "sbx_eta": 3.0}, get_problem("zdt1", n_var=5), {}
    source = find_target(name).python_source(config)
    assert "moaac" not in source
    exec(f"{source}config = {config}", module)
    run = solve(name, problem, config, evaluations=200, seed=3)
    np.testing.assert_array_equal(run.X, pymoos_own(module["algorithm"](problem), problem))


@pytest.mark.parametrize(
    "build",
    [
        spea2,
        lambda config, problem: GDE3(pop_size=config["size"]),
        lambda config, problem: RVEA(get_reference_directions("das-dennis", problem.n_obj, n_partitions=19)),
    ],
)
def test_any_algorithm_solves_a_constrained_problem(build):
    run = solve(PymooTarget(build, SIZES), Fenced(0.5), evaluations=210)
    assert run.evaluations == 200
    assert len(run.X) > 1 and (run.X[:, 0] <= 0.5).all()


def test_a_search_over_a_constrained_problem():
    target = pickle.loads(pickle.dumps(PymooTarget(spea2, SIZES).with_options({"evaluations": 200})))
    result = moaac.configure(target, instances=[get_problem("bnh")], trials=8)
    assert set(result.trials["status"]) == {"ok"}
    assert result.trials["hv"].between(0.9, 1.1).all()


def test_no_feasible_point_scores_nothing():
    run = solve("pymoo:nsga2", Fenced(-1.0), {"mu": 10}, evaluations=100)
    assert run.F.shape == (0, 2)
    assert score(run, ["sp"]) == {"sp": 0.0}


def test_nan_is_reported_and_an_infeasible_infinity_is_not():
    with pytest.raises(EvaluationError, match=r"Fenced.* returned \[NaN"):
        solve("pymoo:nsga2", Fenced(0.5, np.nan), evaluations=100)
    assert np.isfinite(solve("pymoo:nsga2", Fenced(0.5, np.inf), evaluations=200).F).all()


def test_mistakes_are_explained():
    with pytest.raises(moaac.InputError, match="has constraints"):
        solve("pymoo:moead", Fenced(0.5))
    with pytest.raises(moaac.InputError, match="first generation"):
        solve(PymooTarget(spea2, SIZES), "ZDT1", evaluations=5)
    with pytest.raises(moaac.InputError, match="must be a function"):
        PymooTarget(SPEA2, SIZES)
    with pytest.raises(moaac.TargetError, match="not a pymoo algorithm"):
        solve(PymooTarget(lambda config, problem: None, SIZES), "ZDT1")


def test_without_pymoo_the_targets_load_and_say_what_to_install():
    script = (
        "import sys; sys.modules['pymoo'] = None\n"
        "import moaac.targets, moaac.registry\n"
        "print(moaac.registry.find_target('pymoo:omni').summary)\n"
        "moaac.targets.solve('pymoo:omni', 'ZDT1')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "pymoo's Omni-Optimizer"
    assert "InputError: pymoo:omni needs pymoo" in done.stderr
