"""Fronts and picks from hand-made trials."""

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moaac
from moaac.pareto import best_subset, front_of
from moaac.results.result import Result
from moaac.space import Integer, Space
from moaac.store import StoredConfigs, StoredSearch, StoredTrial, config_text


def result_of(values, nominees, objectives=None, parameter="n"):
    """`values[config]` maps instances to objectives, or to None for a failure. Config 0 is the default."""
    trials = [
        StoredTrial("search", config, instance, 1, "ok" if each else "failed", 0.5, "", each)
        for config, by_instance in enumerate(values)
        for instance, each in by_instance.items()
    ]
    scenario = {
        "target": {"name": "[bold]t"},
        "configurator": "mosmac",
        "instances": [{"name": name} for name in {name for each in values for name in each}],
        "space": Space([Integer(parameter, 0, 9, 0)]).describe(),
        "objectives": objectives or {"err": "min", "hv": "max"},
    }
    configs = [{parameter: at} for at in range(len(values))]
    texts = StoredConfigs([config_text(each) for each in configs])
    return Result(StoredSearch("search", scenario, {}, len(trials), 0, nominees, "budget", texts, trials))


def ids(result):
    return [each.config_id for each in result.incumbents]


THREE = [{"a": [0.9, 1.0]}, {"a": [0.1, 2.0]}, {"a": [0.3, 8.0]}, {"a": [0.8, 9.0]}]


def test_means_are_over_shared_pairs_and_dominated_nominees_go():
    values = [
        {"a": [9, 0]},
        {"a": [1, 1], "b": [3, 3], "c": [99, 0]},
        {"a": [4, 5], "b": [4, 7]},
        {"a": [5, 1], "b": [5, 1]},
    ]
    result = result_of(values, [1, 2, 3])
    assert [(each.performance, each.trials) for each in result.incumbents] == [
        ({"err": 2, "hv": 2}, 2),
        ({"err": 4, "hv": 6}, 2),
    ]
    assert "not run on the same pairs" in repr(result)


def test_a_nominee_that_failed_anywhere_is_dropped():
    result = result_of([{"a": [5, 5], "b": [5, 5]}, {"a": [0, 9], "b": None}], [0, 1])
    assert ids(result) == [0]


def test_if_all_failed_somewhere_failures_count_as_the_worst():
    result = result_of([{"a": [8, 2], "b": None}, {"a": None, "b": [2, 6]}], [0, 1])
    assert [(each.performance, each.failures) for each in result.incumbents] == [({"err": 5, "hv": 4}, 1)]


def test_an_instance_that_fails_for_all_is_left_out_and_named():
    result = result_of([{"a": [at, at], "bad": None} for at in range(4)], [1, 2])
    assert (ids(result), result.pairs, result.broken_instances) == ([1, 2], [("a", 1)], ["bad"])
    assert "bad" in repr(result)


def test_picks():
    result = result_of(THREE, [1, 2, 3])
    assert [result.pick(rule).config_id for rule in ("err", "HV", "tradeoff")] == [1, 3, 2]
    assert result.pick("hv", at_most={"err": 0.4}).config == {"n": 2}
    assert result.pick("err", at_least={"hv": 8.5}).config == {"n": 3}
    with pytest.raises(moaac.InputError, match=r"err at most 0\.05 \(the front has 0\.1 to 0\.8\)"):
        result.pick("hv", at_most={"err": 0.05})
    with pytest.raises(moaac.InputError, match="Did you mean 'tradeoff'"):
        result.pick("trade-off")


def test_objectives_and_parameters_may_have_any_name():
    result = result_of(THREE, [1], {"seconds": "min", "trials": "max"}, parameter="trials")
    assert result.trials.seconds.tolist() == [0.9, 0.1, 0.3, 0.8] and set(result.trials.trial_seconds) == {
        0.5
    }
    assert result.front.to_dict("records") == [
        {"config_id": 1, "seconds": 0.1, "trials": 2.0, "incumbent_trials": 1, "parameter_trials": 1}
    ]
    assert repr(result).startswith("[bold]t")


@given(st.integers(1, 4), st.integers(1, 25), st.integers(0, 2**32))
def test_front_is_what_nothing_dominates(objectives, count, seed):
    costs = np.random.default_rng(seed).integers(0, 4, (count, objectives)).astype(float)
    covers = (costs[:, None] <= costs).all(axis=2)
    beaten = covers & (~covers.T | np.tri(count, k=-1, dtype=bool).T)
    assert front_of(costs).tolist() == np.flatnonzero(~beaten.any(axis=0)).tolist()


def test_best_subset_keeps_nearly_the_best_hypervolume():
    line = np.linspace(0, 1, 101)
    costs = np.column_stack([line, 1 - line])
    kept, evenly = costs[best_subset(costs, 6)], costs[::20]
    assert len(kept) == 6
    assert moocore.hypervolume(kept, ref=1.1) > 0.97 * moocore.hypervolume(evenly, ref=1.1)


@pytest.mark.parametrize("objectives", [4, 6])
@pytest.mark.parametrize("bend", [0.5, 2.0])
def test_estimated_thinning_keeps_nearly_the_hypervolume_of_exact_thinning(objectives, bend):
    costs = np.random.default_rng(0).dirichlet(np.ones(objectives), 25) ** bend
    costs = (costs - costs.min(axis=0)) / np.ptp(costs, axis=0)
    estimated, exact = (costs[best_subset(costs, 8, most_exact=each)] for each in (3, 6))
    assert len(np.unique(estimated, axis=0)) == 8
    assert moocore.hypervolume(estimated, ref=1.1) > 0.97 * moocore.hypervolume(exact, ref=1.1)


@given(st.integers(1, 12), st.integers(0, 2**32))
def test_two_objectives_are_thinned_by_least_contribution(size, seed):
    costs = np.sort(np.random.default_rng(seed).random((20, 2)), axis=0)
    costs = (costs - costs.min(axis=0)) / np.ptp(costs, axis=0)
    costs[:, 1] = costs[::-1, 1]
    kept = np.arange(20)
    while len(kept) > size:
        kept = np.delete(kept, moocore.hv_contributions(costs[kept], ref=1.1).argmin())
    assert moocore.hypervolume(costs[best_subset(costs, size)], ref=1.1) == pytest.approx(
        moocore.hypervolume(costs[kept], ref=1.1)
    )
