"""Whole searches by `mosmac` on targets whose true front is known."""

import zlib
from functools import cache

import moocore
import numpy as np
import pytest

import moaac
from moaac.space import Categorical, Integer, OneOf, Real, Space

SPACE = Space(
    [
        Real("x", 0, 1),
        *(Real(f"y{at}", 0, 1, 0.9) for at in range(3)),
        Categorical("m", "ab"),
        Integer("k", 1, 9),
    ],
    {"k": OneOf("m", ("b",))},
)
BOTH = {"f": "min", "g": "min"}
OFFSETS, SCALES = np.random.default_rng(0).normal(0, 3, 30), np.geomspace(0.3, 3, 30)
REFERENCE = [1.5, 1.5]
BEST = 1.5**2 - 1 / 3  # under the front g = 1 - sqrt(f)


def truth(config):
    misfit = sum((config[f"y{at}"] - 0.3) ** 2 for at in range(3)) + 0.02 * abs(config.get("k", 0) - 6)
    return np.array([config["x"] + misfit, 1 - np.sqrt(config["x"]) + misfit])


def noisy(config, instance, seed):
    rng = np.random.default_rng([seed, zlib.crc32(repr(config).encode())])
    return dict(
        zip(
            BOTH, OFFSETS[instance] + SCALES[instance] * (truth(config) + rng.normal(0, 0.05, 2)), strict=True
        )
    )


@cache
def searched(configurator, seed):
    return moaac.configure(noisy, SPACE, BOTH, range(30), trials=200, seed=seed, configurator=configurator)


def missed(result):
    return 1 - moocore.hypervolume([truth(each.config) for each in result.incumbents], ref=REFERENCE) / BEST


@pytest.mark.parametrize("rival", ["mosmac-paper", "random"])
def test_it_beats_the_published_rules_and_random_search(rival):
    ours, theirs = (
        np.array([missed(searched(name, seed)) for seed in range(10)]) for name in ("mosmac", rival)
    )
    assert ours.mean() < 0.5 * theirs.mean()
    assert (ours < theirs).sum() >= 9


def test_incumbents_and_default_are_measured_on_the_same_pairs():
    result = searched("mosmac", 0)
    assert len({instance for instance, _ in result.pairs}) >= 5
    by_config = result.trials.set_index(["config_id", "instance", "seed"]).sort_index()
    for each in [*result.incumbents, result.default]:
        rows = by_config.loc[[(each.config_id, *pair) for pair in result.pairs]]
        assert each.trials == len(rows)
        assert each.performance == pytest.approx(rows[list(BOTH)].mean().to_dict())


def test_no_incumbent_is_a_lucky_draw():
    errors = []
    for result in (searched("mosmac", seed) for seed in range(10)):
        instances = [int(instance) for instance, _ in result.pairs]
        for each in result.incumbents:
            measured = np.array(list(each.performance.values()))
            errors.append(
                (measured - OFFSETS[instances].mean()) / SCALES[instances].mean() - truth(each.config)
            )
    assert abs(np.mean(errors)) < 0.01  # a fifth of one trial's noise


def test_dominated_challengers_are_dropped_after_few_trials():
    result = searched("mosmac", 0)
    front = np.array([truth(each.config) for each in result.incumbents])
    counts = result.trials.config_id.value_counts().drop(result.default.config_id)
    poor = [
        count for at, count in counts.items() if (front + 0.4 < truth(result.configs[at])).all(axis=1).any()
    ]
    assert len(poor) >= 5 and max(poor) <= 3 and np.median(poor) == 1


def test_one_objective_is_minimised():
    result = moaac.configure(noisy, SPACE, {"f": "min"}, range(30), trials=150)
    (best,) = result.incumbents
    assert truth(best.config)[0] < 0.08


def test_smac_tunes_one_objective_and_records_all():
    result = moaac.configure(noisy, SPACE, BOTH, range(30), trials=150, configurator="smac:g")
    (best,) = result.incumbents
    assert truth(best.config)[1] < 0.08 and set(best.performance) == {"f", "g"}


def test_it_learns_to_avoid_a_failing_region():
    def target(config, instance, seed):
        return 1 / 0 if config["x"] > 0.7 else noisy(config, instance, seed)

    late = [
        moaac.configure(target, SPACE, BOTH, range(5), trials=100, seed=seed).trials[30:70]
        for seed in range(3)
    ]
    assert np.mean([(each.status != "ok").mean() for each in late]) < 0.15


@pytest.mark.parametrize("seed", range(3))
def test_failing_on_one_instance_is_not_overlooked(seed):
    def target(config, instance, seed):
        if config["m"] == "b" and instance == 3:
            raise MemoryError
        return {
            name: value - 2 * (config["m"] == "b") for name, value in noisy(config, instance, seed).items()
        }

    result = moaac.configure(target, SPACE, BOTH, range(12), trials=200, seed=seed)
    assert {each.config["m"] for each in result.incumbents} == {"a"}


def test_random_crashes_still_leave_a_front():
    def target(config, instance, seed):
        return 1 / 0 if zlib.crc32(repr((config, seed)).encode()) % 12 == 0 else noisy(config, instance, seed)

    result = moaac.configure(target, SPACE, BOTH, range(30), trials=200)
    assert missed(result) < 0.3 and len(result.pairs) >= 3
    assert not any(each.failures for each in result.incumbents)


@pytest.mark.parametrize(
    "other", [lambda x: 0.0, lambda x: float(x > 0.5), lambda x: 1e300 * x, lambda x: 10 ** (-200 * x)]
)
def test_objectives_of_any_shape_are_survived(other):
    def target(config, instance, seed):
        return {"f": truth(config)[0], "g": other(config["y0"])}

    result = moaac.configure(target, SPACE, BOTH, range(3), trials=80)
    assert result.pick("f").performance["f"] < 0.5 * result.default.performance["f"]


def test_extension_keeps_the_evidence_and_improves(tmp_path):
    first, second = (
        moaac.configure(noisy, SPACE, BOTH, range(30), trials=n, out=tmp_path) for n in (80, 240)
    )
    assert len(second.pairs) >= len(first.pairs) and second.default.trials == len(second.pairs)
    assert missed(second) < missed(first)


def test_short_extension_does_not_spoil_the_front(tmp_path):
    first, second = (
        moaac.configure(noisy, SPACE, BOTH, range(30), trials=n, out=tmp_path) for n in (200, 203)
    )
    assert len(second.pairs) >= len(first.pairs)
    assert missed(second) < missed(first) + 0.03


def test_interrupted_search_has_a_front_on_shared_pairs():
    with moaac.Search(SPACE, BOTH, range(30), trials=1000) as search:
        for _ in range(200):
            trial = search.ask()
            search.tell(trial, noisy(trial.config, trial.instance, trial.seed))
    assert len(search.result().pairs) >= 2 and missed(search.result()) < 0.25


def test_main_job_beats_the_default_on_fresh_seeds():
    result = moaac.configure("nsga2", instances="study33", trials=500)
    problems = moaac.instances.get_set("study33")

    def fresh(config):
        runs = [
            (each, moaac.targets.solve("nsga2", each, config, seed=seed))
            for each in problems
            for seed in range(6)
        ]
        return {
            "hv": np.mean(
                [moaac.indicators.hypervolume(run.F, ref=each.reference) / each.best_hv for each, run in runs]
            ),
            "sp": np.mean([moaac.indicators.solow_polasky(run.X) for _, run in runs]),
        }

    default, found = fresh({}), [fresh(each.config) for each in result.incumbents]
    assert all(max(each[name] for each in found) > default[name] for name in default)
