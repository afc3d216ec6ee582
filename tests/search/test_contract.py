"""What every configurator promises."""

import math
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import toy_searches
from toy_searches import TINY, TOY, noise, search, shrink_smac3, tiny_target, toy_scenario, toy_target

from moaac.files.starts import EarlierTrial
from moaac.registry import entries
from moaac.search.configurators import make_configurator
from moaac.search.history import History, Pair
from moaac.space import Real, Space
from moaac.target import Outcome

NAMES = [name + "f0" if name.endswith(":") else name for name in entries("configurators")]


@pytest.fixture(params=NAMES)
def name(request, monkeypatch):
    if request.param.startswith("smac3"):
        shrink_smac3(monkeypatch)
    return request.param


@pytest.fixture
def budget(name):
    return 30 if name.startswith("smac3") else 90


def distinct(items):
    return list({repr(each): each for each in items}.values())


def assert_spent(result, asked, budget):
    assert len(asked) == len(distinct(asked)) == budget
    assert result.stopped == "budget"
    assert result.incumbents


def test_configurations_obey_conditions_and_forbidden_clauses(name, budget):
    result, asked = search(toy_scenario(name, trials=budget))
    assert_spent(result, asked, budget)
    assert len(result.configs) > 3
    for config in result.configs:
        assert ("elite" in config) == (config["mode"] != "a")
        assert config.get("elite", 0) <= config["pop"]
        assert (config["mode"], config["size"]) != ("b", "large")
        assert 0 <= config["x"] <= 1 and 2e-6 <= config["y"] <= 1
        assert type(config["pop"]) is int and type(config["x"]) is float


@pytest.mark.parametrize("count", [1, 3, 4])
def test_any_number_of_objectives(name, budget, count):
    objectives = {f"f{at}": ("min", "max")[at % 2] for at in range(count)}
    result, asked = search(toy_scenario(name, objectives=objectives, trials=budget))
    assert_spent(result, asked, budget)
    assert all(list(each.performance) == list(objectives) for each in result.incumbents)
    assert count > 1 or len(result.incumbents) == 1


@pytest.mark.parametrize(("direction", "best"), [("min", min), ("max", max)])
def test_direction_decides_the_incumbent(name, direction, best):
    scenario = toy_scenario(
        name,
        lambda config, instance, seed: {"f0": config["x"], "f1": config["x"]},
        Space([Real("x", 0, 1)]),
        {"f0": direction, "f1": direction},
        instances=None,
        deterministic=True,
        trials=20,
    )
    result, asked = search(scenario)
    assert_spent(result, asked, 20)
    assert [each.performance["f0"] for each in result.incumbents] == [best(c["x"] for c in result.configs)]


def test_fixed_parameters_never_move(name, budget):
    result, asked = search(toy_scenario(name, fixed={"mode": "b", "y": 0.25, "pop": 9}, trials=budget))
    assert_spent(result, asked, budget)
    assert {(each["mode"], each["y"], each["pop"]) for each in result.configs} == {("b", 0.25, 9)}
    assert all(each["elite"] <= 9 for each in result.configs)


def test_instance_features_are_taken(name):
    features = {str(at): np.random.default_rng(at).random(6).tolist() for at in range(5)}
    assert_spent(*search(toy_scenario(name, features=features, trials=25)), 25)


@pytest.mark.parametrize("edge", [0.3, 0.6], ids=["default fails", "default is sound"])
def test_failures_are_survived_and_kept_off_the_front(name, budget, edge):
    def target(config, instance, seed):
        values = toy_target(config, instance, seed)
        if edge < config["x"] < edge + 0.25 and instance != 1:
            return 1 / 0
        return values | {"f1": (math.nan, math.inf)[seed % 2]} if config["x"] > 0.9 else values

    result, asked = search(toy_scenario(name, target, trials=budget, seed=1))
    assert_spent(result, asked, budget)
    assert result.statuses["failed"] > 0
    failed = set(result.trials.query("status != 'ok'").config_id)
    assert not failed & {each.config_id for each in result.incumbents}


def test_an_instance_that_always_fails_is_no_configurations_fault(name, budget):
    def target(config, instance, seed):
        return 1 / 0 if instance == 2 else toy_target(config, instance, seed)

    result, asked = search(toy_scenario(name, target, instances=range(3), trials=budget))
    assert_spent(result, asked, budget)
    assert result.pairs and all(instance != "2" for instance, _ in result.pairs)


@pytest.mark.parametrize("trials", [1, 2, 7])
def test_small_budgets_are_exact(name, trials):
    assert_spent(*search(toy_scenario(name, trials=trials)), trials)


def test_default_comes_first_and_the_starts_next(name, budget):
    starts = [TOY.complete({"x": 0.123, "mode": "b"}), TOY.complete({"y": 2e-6, "pop": 40})]
    _, asked = search(toy_scenario(name, start=starts, trials=budget))
    assert distinct(config for config, _, _ in asked)[:3] == [TOY.default, *starts]


def test_imported_trials_are_not_repeated(name, budget):
    _, known = search(toy_scenario(name, trials=12))
    known.append((TOY.complete({"x": 0.9}), 3, 12345))
    earlier = [EarlierTrial(*each, Outcome("ok", tuple(toy_target(*each).values())[:2])) for each in known]
    result, asked = search(toy_scenario(name, earlier=earlier, trials=budget))
    assert_spent(result, asked, budget)
    assert not [trial for trial in asked if trial in known]


def test_default_is_tried_first_after_other_imports(name):
    config = TOY.complete({"x": 0.9})
    earlier = [EarlierTrial(config, instance, 7, Outcome("ok", (1.0, 0.0))) for instance in range(3)]
    _, asked = search(toy_scenario(name, earlier=earlier, trials=12))
    assert asked[0][0] == TOY.default


@pytest.mark.parametrize("workers", [3, 16])
def test_results_come_in_any_order(name, budget, workers):
    assert_spent(*search(toy_scenario(name, trials=budget), workers=workers), budget)


@pytest.mark.parametrize("workers", [1, 5])
def test_tiny_deterministic_space_is_run_once_and_the_search_stops(name, workers):
    scenario = toy_scenario(name, tiny_target, TINY, instances=range(3), deterministic=True, trials=50)
    result, asked = search(scenario, workers=workers)
    runs = Counter((config["left"], config["right"], instance) for config, instance, _ in asked)
    assert len(runs) == len(asked) == 12
    assert result.stopped == "exhausted"
    assert [(each.config, each.trials) for each in result.incumbents] == [({"left": 0, "right": 1}, 3)]


def test_tiny_noisy_space_spends_its_budget(name):
    def target(config, instance, seed):
        shift = noise(config, instance, seed)[0]
        return {key: value + shift for key, value in tiny_target(config, instance, seed).items()}

    result, asked = search(toy_scenario(name, target, TINY, instances=range(3), trials=80))
    assert_spent(result, asked, 80)
    assert [each.config for each in result.incumbents] == [{"left": 0, "right": 1}]


def test_space_of_one_configuration(name):
    scenario = toy_scenario(name, tiny_target, TINY, fixed={"left": 1, "right": 0}, trials=15)
    assert_spent(*search(scenario), 15)


def drive(scenario):
    """Runs a configurator with no session between, and yields it with its history after each trial."""
    history = History(scenario, scenario.trials)
    configurator = make_configurator(scenario.configurator, history)
    for _ in range(scenario.trials):
        config, pair = configurator.ask()
        history.start(config, pair)
        history.finish(config, pair, list(toy_target(history.configs[config], *pair).values())[:2])
        configurator.tell(config, pair)
        yield configurator, history


@pytest.mark.parametrize("most", [1, 3])
def test_incumbents_are_few_enough_and_share_pairs_throughout(name, budget, most):
    for configurator, history in drive(toy_scenario(name, max_incumbents=most, trials=budget)):
        incumbents = configurator.incumbents()
        assert len(set(incumbents)) == len(incumbents) <= most
        assert not incumbents or set.intersection(*(set(history.results[each]) for each in incumbents))
    assert incumbents


def test_reported_performance_is_the_mean_on_shared_pairs(name, budget):
    result, _ = search(toy_scenario(name, trials=budget))
    assert len(result.pairs) > 1
    for each in result.incumbents:
        values = [toy_target(each.config, int(instance), seed)["f1"] for instance, seed in result.pairs]
        assert each.performance["f1"] == pytest.approx(np.mean(values))


def test_resumed_search_equals_an_unbroken_one(name, budget, tmp_path):
    scenario = toy_scenario(name, trials=budget)
    whole, asked = search(scenario)
    _, before = search(scenario, tmp_path, stop_after=budget // 2 + 2)
    resumed, after = search(scenario, tmp_path)
    assert before + after == asked
    assert resumed.incumbents == whole.incumbents


def test_larger_budget_extends_a_search(name, budget, tmp_path):
    _, before = search(toy_scenario(name, trials=budget // 2), tmp_path)
    result, after = search(toy_scenario(name, trials=budget), tmp_path)
    assert_spent(result, before + after, budget)


def test_tell_alone_rebuilds_a_configurator(name, budget):
    scenario = toy_scenario(name, trials=budget)
    *_, (_, old) = drive(scenario)
    history = History(scenario, 2 * budget)
    configurator = make_configurator(name, history)

    def tell(config, pair):
        history.finish(config, pair, list(toy_target(history.configs[config], *pair).values())[:2])
        configurator.tell(config, pair)

    for config, *pair in zip(old.trial_configs, old.trial_instances, old.trial_seeds, strict=True):
        tell(history.register(old.configs[config]), Pair(*map(int, pair)))
    assert configurator.incumbents()
    for _ in range(10):
        config, pair = configurator.ask()
        assert not history.has(config, pair)
        tell(config, pair)
        assert configurator.incumbents()


def test_seeds_differ(name):
    first, second = (search(toy_scenario(name, trials=15, seed=seed))[1] for seed in (1, 2**62))
    assert first != second


def test_same_seed_gives_the_same_search_in_a_fresh_process():
    # SMAC3 iterates over sets of configurations, whose order follows the hash seed.
    names = [name for name in NAMES if not name.startswith("smac3")]
    script = f"from toy_searches import *\nfor n in {names}: print(search(toy_scenario(n, trials=90))[1])"
    environment = os.environ | {
        "PYTHONHASHSEED": "4321",
        "PYTHONPATH": str(Path(toy_searches.__file__).parent),
    }
    fresh = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert fresh.returncode == 0, fresh.stderr
    here = {name: str(search(toy_scenario(name, trials=90))[1]) for name in names}
    assert dict(zip(names, fresh.stdout.splitlines(), strict=True)) == here
