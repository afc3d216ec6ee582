import ctypes
import json
import math
import os
import signal
import sqlite3
import sys
import time

import pytest
from toy_job import OBJECTIVES, SPACE, configure, is_running, noted_pids, start_daemon, toy

import moaac
from moaac.execution.check import check_trials
from moaac.scenario import build_scenario
from moaac.space import Categorical, Space
from moaac.target import Outcome


def beyond(bound, misbehave):
    return lambda config, *rest: misbehave() if config["x"] > bound else toy(config, *rest)


def failures(result, bound=0.7):
    """The trials beyond the bound, which must be exactly those that went wrong."""
    trials = result.trials
    expected = [result.configs[each]["x"] > bound for each in trials.config_id]
    assert list(trials.status != "ok") == expected and any(expected)
    assert result.incumbents and all(each.config["x"] <= bound for each in result.incumbents)
    return trials[expected]


def diverge():
    raise ArithmeticError("diverged")


@pytest.mark.parametrize("workers", [1, 2])
def test_an_exception_is_one_trial_that_says_where_it_was_raised(workers):
    result = configure(beyond(0.7, diverge), workers=workers, start=[{"x": 0.9}])
    assert len(result.trials) == 40
    for message in failures(result).message:
        assert message.startswith("ArithmeticError: diverged") and message.endswith("in diverge")
        assert "test_failures.py" in message and "trials.py" not in message


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        ({"err": math.nan, "hv": 1}, "'err' is nan"),
        ({"err": -math.inf, "hv": 1}, "'err' is -inf"),
        ({"err": 0, "hv": "high"}, "'hv' is 'high'"),
        ({"err": 0}, "lacks the objective 'hv'"),
        (None, "returned None"),
        (Outcome("ok", (0.0, math.nan)), "'hv' is nan"),
        (Outcome("ok"), "lacks the objective 'err'"),
    ],
)
def test_a_value_that_is_no_finite_number_reaches_neither_front_nor_store(returned, words, tmp_path):
    result = configure(beyond(0.7, lambda: returned), out=tmp_path, start=[{"x": 0.9}], trials=20)
    for message in failures(result).message:
        assert words in message
    with sqlite3.connect(tmp_path / "moaac.sqlite") as db:
        for (text,) in db.execute("SELECT objectives FROM trials"):
            json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("misbehave", "workers", "words"),
    [
        (lambda: sys.exit(3), 1, "SystemExit: 3"),
        (lambda: sys.exit(3), 2, "SystemExit: 3"),
        (lambda: os._exit(4), 2, "exited with code 4"),
        (lambda: ctypes.string_at(0), 2, "test_failures.py"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), 2, "killed by signal 9"),
    ],
)
def test_an_exit_or_a_crash_is_one_trial(misbehave, workers, words):
    result = configure(beyond(0.7, misbehave), workers=workers, start=[{"x": 0.9}], trials=20)
    assert len(result.trials) == 20
    for message in failures(result).message:
        assert words in message


@pytest.mark.parametrize("workers", [1, 2])
def test_a_search_whose_trials_all_fail_stops_early_with_the_cause_and_the_call(workers, tmp_path):
    def mistyped(config, instance, seed):
        return {"err": 1, "HV": 2}

    with pytest.raises(
        moaac.TargetError, match=r"(?s)lacks the objective 'hv'.*mistyped\(\{'x': .*'i\d', \d+"
    ):
        configure(mistyped, out=tmp_path, workers=workers, trials=500)
    assert len(moaac.load(tmp_path).trials) <= 26
    assert len(configure(out=tmp_path, trials=12).trials) == 12  # the mended scenario may use the folder


def test_a_small_space_in_which_all_fails_is_an_error_too():
    space = Space([Categorical("m", ("a", "b"))])
    with pytest.raises(moaac.TargetError, match="first 2 trials failed"):
        configure(lambda *call: diverge(), space=space, instances=None, deterministic=True)


def test_quick_failures_do_not_stop_a_search_whose_good_trials_are_still_running():
    with moaac.Search(SPACE, OBJECTIVES, trials=100, configurator="random") as search:
        slow = search.ask()
        while trial := search.ask():
            search.tell(trial, ValueError("quick"))
        assert not search.done and search.spent < 30
        search.tell(slow, {"err": 1, "hv": 1})
        assert search.ask()


@pytest.mark.parametrize("workers", [1, 2])
def test_a_timeout_ends_a_function_and_all_that_it_started(workers, tmp_path):
    def target(config, instance, seed):
        if config["x"] == 0.875:
            start_daemon(tmp_path)
            time.sleep(600)
        assert workers > 1 or not any(map(is_running, noted_pids(tmp_path)))
        return toy(config, "i0", seed)

    options = {"instances": None, "deterministic": True, "start": [{"x": 0.875}], "trials": 6}
    result = configure(target, timeout=1, workers=workers, configurator="random", **options)
    assert result.statuses == {"ok": 5, "timeout": 1}
    assert noted_pids(tmp_path) and not any(map(is_running, noted_pids(tmp_path)))


def test_a_memory_limit_counts_what_a_trial_adds():
    ballast = b"x" * 60_000_000

    def hog():
        held = b"x" * 100_000_000
        time.sleep(600)
        return held

    def target(config, instance, seed):
        time.sleep(0.03)
        return beyond(0.7, hog)(config, "i0", seed + len(ballast))

    options = {"instances": None, "deterministic": True, "start": [{"x": 0.9}], "trials": 4}
    result = configure(target, memory_limit=50, configurator="random", **options)
    assert set(failures(result).message) == {"The memory limit of 50 MB was passed."}


@pytest.mark.parametrize("workers", [1, 2])
def test_the_time_limit_cuts_running_trials_without_blaming_them(workers, tmp_path):
    def target(*call):
        start_daemon(tmp_path)
        time.sleep(600)

    result = configure(target, time_limit=1.5, workers=workers)
    assert result.stopped == "time_limit" and result.trials.empty
    assert not any(map(is_running, noted_pids(tmp_path)))


def test_a_check_shows_each_call_with_its_output_and_outcome():
    def talkative(config, instance, seed):
        print("working on", instance)
        return toy(config, instance, seed) if instance == "i0" else ctypes.string_at(0)

    scenario = build_scenario(talkative, space=SPACE, objectives=OBJECTIVES, instances=["i0", "i1"])
    first, second, third = check_trials(scenario, 3)
    assert first.description.startswith("talkative({'x': 0.5, 'y': 0.5, 'm': 'a'}, 'i0', ")
    assert [each.output for each in (first, second, third)] == [f"working on i{n}" for n in (0, 1, 0)]
    assert [each.outcome.status for each in (first, second, third)] == ["ok", "failed", "ok"]
    assert "Segmentation fault" in second.outcome.message
