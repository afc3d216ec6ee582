import json
import pickle
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau

import moaac
from moaac import InputError, MoaacError, Problem, instances
from moaac.cli import main
from moaac.instances import coco
from moaac.targets import acm_es_search, score, solve
from moaac.targets.acm_es import SPACE, TARGET
from moaac.targets.acm_es_model import Metric, Settings, learn
from moaac.targets.acm_es_strategy import Strategy

QUICK = {"iterations": 100, "max_lifelength": 4}


def ellipsoid(n_var):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(n_var, n_var)))[0]
    return lambda X: ((X - 1) @ rotation) ** 2 @ np.logspace(0, 6, n_var)


def rastrigin(X):
    return (X**2 + 10 - 10 * np.cos(2 * np.pi * X)).sum(axis=1)


def problem_of(function, n_var=2, **more):
    return Problem(function, np.full(n_var, -5), 5, n_obj=1, **more)


def points_tried(function, config, evaluations, seed=1):
    batches = []
    solve("acm-es", problem_of(lambda X: batches.append(X) or function(X)), config, evaluations, seed)
    return np.vstack(batches)


@pytest.fixture
def starts(monkeypatch):
    """The population and first step size of each run of CMA-ES."""
    TARGET.warm_up([], [])
    found = []

    def recording(mean, sigma, size, rng):
        found.append((size, sigma))
        return Strategy(mean, sigma, size, rng)

    monkeypatch.setattr(acm_es_search, "Strategy", recording)
    return found


def test_it_needs_at_most_half_of_pycmas_evaluations_on_a_rotated_ellipsoid():
    import cma

    function, rng = ellipsoid(10), np.random.default_rng(1)
    options = {"ftarget": 1e-8, "verbose": -10, "seed": np.nan, "randn": lambda *size: rng.normal(size=size)}
    peer = cma.CMAEvolutionStrategy(rng.uniform(-4, 4, 10), 2, options)
    while not peer.stop():
        points = peer.ask()
        peer.tell(points, function(np.array(points)).tolist())
    run = solve("acm-es", problem_of(function, 10, optimum=0))
    assert max(run.F[0, 0], peer.best.f) <= 1e-8
    assert run.evaluations <= peer.countevals / 2


@pytest.mark.parametrize(
    ("config", "evaluations"),
    [
        ({"surrogate": "none", "restarts": "bipop"}, 2000),
        ({"surrogate": "preselection", "iterations": 100, "prechildren": 50}, 500),
        (QUICK, 800),
        (QUICK | {"adapt": True}, 600),
    ],
)
def test_only_the_order_of_values_matters_even_for_restarts(config, evaluations, starts):
    def shifted(X):
        return rastrigin(X) - 3

    plain = points_tried(shifted, config, evaluations)
    assert len(starts) > 1
    np.testing.assert_array_equal(points_tried(lambda X: shifted(X) ** 3, config, evaluations), plain)


def test_preselection_saves_evaluations():
    problem = problem_of(ellipsoid(4), 4, optimum=0)
    plain, helped = (solve("acm-es", problem, {"surrogate": each}) for each in ("none", "preselection"))
    assert helped.F[0, 0] <= 1e-8
    assert helped.evaluations < plain.evaluations


def test_adaptation_repairs_poor_hyperparameters():
    problem = problem_of(ellipsoid(4), 4, optimum=0)
    poor = {"training_factor": 0.2, "penalty_base": 0, "penalty_power": 0, "iterations": 200}
    fixed, adapted = (solve("acm-es", problem, poor | {"adapt": each}) for each in (False, True))
    assert adapted.evaluations < 0.75 * fixed.evaluations


def test_the_models_error_is_kendalls_distance():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(90, 2))
    values = (points**2).sum(axis=1)
    model = learn(points[:60], values[:60], Metric(np.zeros(2), np.eye(2)), Settings(60, 6, 3, 1, 1000), rng)
    tau = kendalltau(model.predict(points[60:]), values[60:]).statistic
    assert model.error(points[60:], values[60:]) == pytest.approx((1 - tau) / 2)
    assert tau > 0.8


def test_the_metric_makes_samples_standard_normal():
    strategy, function = Strategy(np.full(3, 0.5), 0.3, 8, np.random.default_rng(0)), ellipsoid(3)
    for _ in range(40):
        points = strategy.sample()
        strategy.update(points, function(10 * points - 5))
    whitened = strategy.metric().apply(strategy.sample(5000))
    np.testing.assert_allclose(whitened.T @ whitened / 5000, np.eye(3), atol=0.1)


def test_restarts(starts):
    def starts_of(restarts):
        starts.clear()
        flat = problem_of(lambda X: np.zeros(len(X)))
        return solve("acm-es", flat, {"surrogate": "none", "restarts": restarts}, 600).evaluations

    assert starts_of("none") < 600
    assert starts == [(6, 0.2)]
    assert starts_of("ipop") == 600
    assert starts[:4] == [(6, 0.2), (12, 0.2), (24, 0.2), (48, 0.2)]
    assert starts_of("bipop") == 600
    assert [size for size, sigma in starts if sigma == 0.2][:3] == [6, 12, 24]
    small = [(size, sigma) for size, sigma in starts if sigma != 0.2]
    assert small and all(size >= 6 and 0.002 < sigma < 0.2 for size, sigma in small)


def test_an_optimum_on_the_boundary_of_an_uneven_box():
    problem = Problem(lambda X: X[:, 0] + (X[:, 1] / 1000 - 0.3) ** 2, [2, 0], [3, 1000], 1, optimum=2)
    np.testing.assert_allclose(solve("acm-es", problem, evaluations=1000).X, [[2, 300]], rtol=1e-3)


@settings(max_examples=25, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 120), st.booleans())
def test_any_configuration_keeps_to_the_box_and_the_budget_and_returns_the_best(seed, budget, steps):
    rng = np.random.default_rng(seed)
    config, batches = SPACE.decode(SPACE.sample(1, rng)[0]), []

    def function(X):
        batches.append(X)
        return np.floor(rastrigin(X) / 30) if steps else rastrigin(X)

    TARGET.warm_up([], [])
    with warnings.catch_warnings(action="error"):
        run = solve("acm-es", problem_of(function), config, budget, seed)
    tried = np.vstack(batches)
    assert len(tried) == run.evaluations <= budget
    assert np.abs(tried).max() <= 5
    assert run.F[0, 0] == function(tried).min() == function(run.X)[0]


def test_a_run_depends_on_its_seed_alone_and_leaves_no_trace(tmp_path, monkeypatch, capfd):
    TARGET.warm_up([], [])
    monkeypatch.chdir(tmp_path)
    capfd.readouterr()
    before = pickle.dumps(np.random.get_state())
    config = QUICK | {"adapt": True, "population_factor": 0.5}
    first, again, other = (points_tried(rastrigin, config, 100, seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert pickle.dumps(np.random.get_state()) == before
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_scores_of_a_hit_and_of_a_miss():
    problem = problem_of(lambda X: (X**2).sum(axis=1) + 7, optimum=7)
    hit = TARGET.with_options({"target_gap": 0.01}).solve(problem)
    assert 7 <= hit.F[0, 0] <= 7.01 and hit.evaluations < 200
    assert score(hit) == {"log_precision": -2, "time": hit.seconds}
    assert score(hit, ["evaluations_to_target"]) == {"evaluations_to_target": hit.evaluations}
    miss = solve("acm-es", problem_of(lambda X: np.full(len(X), 100.0), optimum=0), evaluations=9)
    expected = {"best_value": 100, "log_precision": 2, "evaluations_to_target": 10 * 11}
    assert score(miss, list(expected)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: solve("acm-es", "ZDT1"), "needs n_obj=1"),
        (lambda: solve("nsga2", problem_of(rastrigin)), "Try acm-es"),
        (lambda: solve("acm-es", problem_of(rastrigin, 1)), "2 to 1,000 variables"),
        (lambda: solve("acm-es", problem_of(lambda x: sum(x**2), 10)), r"shape \(1, 1\)"),
        (lambda: solve("acm-es", problem_of(lambda X: X[:, 0] * np.nan)), "must be finite"),
        (lambda: solve("acm-es", problem_of(rastrigin), {"prechildren": 50}), "has no effect"),
        (lambda: moaac.configure("acm-es", instances=[problem_of(rastrigin)]), "or choose the objective"),
        (lambda: TARGET.with_options({"sp_points": 5}), "Unknown option"),
        (lambda: TARGET.with_options({"target_gap": 0}), "target_gap"),
        (lambda: Problem(rastrigin, 0, 1, optimum=0), "needs n_obj=1"),
        (lambda: instances.get("BBOB-f25"), "f1 to f24"),
        (lambda: instances.get("BBOB-f1-n41"), "from 2 to 40"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(MoaacError, match=message):
        call()


@pytest.mark.parametrize("n_var", [2, 20])
def test_the_bbob_functions_are_cocos_and_have_their_optima(n_var):
    import cocoex

    X = np.random.default_rng(0).uniform(-5, 5, (5, n_var))
    for original in cocoex.Suite("bbob", "instances: 2", f"dimensions: {n_var}"):
        problem = pickle.loads(pickle.dumps(instances.get(f"bbob-f{original.id_function}-i2", n_var)))
        assert problem.evaluate(X)[:, 0].tolist() == [original(x) for x in X]
        best = cocoex.BareProblem("bbob", original.id_function, n_var, 2).best_parameter()
        assert not original.final_target_hit
        assert original(best) == pytest.approx(problem.optimum, abs=1e-10)
        assert original.final_target_hit


def test_bbob_names_the_missing_extra(monkeypatch):
    coco._load.cache_clear()
    monkeypatch.setitem(sys.modules, "cocoex", None)
    with pytest.raises(InputError, match="pip install coco-experiment"):
        moaac.configure("acm-es")


def test_a_campaign_is_reported_and_exported(tmp_path, capsys):
    scenario = tmp_path / "campaign.toml"
    scenario.write_text(
        'targets = ["acm-es"]\ninstances = ["BBOB-f1", "BBOB-f8"]\nconfigurators = ["random"]\n'
        "trials = 6\nfolds = 2\nsearches = 1\n[options]\nevaluations = 30\ntarget_gap = 0.001\n"
    )
    out = str(tmp_path / "out")
    assert main(["campaign", str(scenario), "--out", out]) == main(["report", out]) == 0
    capsys.readouterr()
    assert main(["export", out]) == 0
    exported = json.loads(capsys.readouterr().out)
    assert exported["provenance"]["target"] == {"name": "acm-es", "evaluations": 30, "target_gap": 0.001}
    assert solve("acm-es", "BBOB-f1", exported["config"], 30).evaluations == 30
