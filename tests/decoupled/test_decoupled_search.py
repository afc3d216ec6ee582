import json
import math
import sqlite3
import time
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest
from toy_searches import TINY, TOY, TWO, tiny_target, toy_target

import moaac
from moaac.cli import main
from moaac.decoupled.design import DESIGNS
from moaac.decoupled.informed import InformedModel
from moaac.decoupled.ledger import Ledger
from moaac.scenario import build_scenario
from moaac.search.history import History
from moaac.space import Real, Space

COSTS = {"f0": 1, "f1": 10}


def part(name, config, instance, seed, target=toy_target):
    return target(config, instance, seed)[name]


def functions_of(target, names=TWO):
    return {name: partial(part, name, target=target) for name in names}


def search(target=toy_target, **options):
    defaults = {"functions": functions_of(target), "space": TOY, "objectives": TWO, "instances": [0, 1, 2]}
    return moaac.configure_decoupled(**defaults | {"total_cost": 330.5, "costs": COSTS} | options)


def fragile(name, config, instance, seed):
    return 1 / (config["x"] < 0.75) * part(name, config, instance, seed)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_total_is_spent_and_incumbents_are_measured_in_every_objective(design):
    made = []

    def function(name, *arguments):
        made.append((name, *arguments))
        return part(name, *arguments)

    result = search(functions={name: partial(function, name) for name in TWO}, design=design)
    assert 330.5 - 11 < sum(COSTS[each[0]] for each in made) == result.calls["cost"].sum() <= 330.5
    assert len(set(map(repr, made))) == len(made) and result.stopped == "budget"
    assert len(result.incumbents) > 1 and result.trials[list(TWO)].notna().all(axis=None)
    for each, name in ((each, name) for each in result.incumbents for name in TWO):
        calls = [(name, each.config, int(instance), seed) for instance, seed in result.pairs]
        assert all(call in made for call in calls)
        assert each.performance[name] == pytest.approx(np.mean([part(*call) for call in calls]))


def test_the_designs_differ_as_their_names_say():
    places = {}
    for design in DESIGNS:
        calls = search(design=design, total_cost=154, design_cost=154).calls[8:]
        places[design] = [set(calls.loc[calls["objective"] == name, "config_id"]) for name in TWO]
    cheap, dear = places["coupled"]
    assert cheap == dear and len(cheap) == 10
    cheap, dear = places["naive"]
    assert not cheap & dear and len(cheap) == len(dear) == 10
    assert all(len(places[name][0]) > 1.5 * len(places[name][1]) for name in ("cost-aware", "printed"))


def test_partial_measurements_inform_the_searchs_model():
    space, wave = Space([Real("x", 0, 1, 0.5)]), lambda x: np.sin(14 * x)
    history = History(build_scenario(print, space=space, objectives=TWO, deterministic=True), 50)
    ledger, pair, probes = Ledger(history, np.ones(2)), history.pair(0, 0), np.linspace(0.05, 0.95, 31)
    for x in (0.1, 0.35, 0.6, 0.9):
        history.finish(history.register({"x": x}), pair, [wave(x), x])

    def agreement():
        model = InformedModel(ledger)
        model.update(keep=[])
        assert model.means.shape == (4, 2)
        return np.corrcoef(model.costs(model.predict(probes[:, None])[0])[:, 0], wave(probes))[0, 1]

    before = agreement()
    for x in np.linspace(0, 1, 20).tolist():
        ledger.add((history.register({"x": x}), pair), 0, wave(x), 0.0)
    assert before < 0.7 and agreement() > 0.99


@pytest.mark.parametrize("fatal", [2, 15, 45])
def test_a_resumed_search_equals_an_unbroken_one(fatal, tmp_path):
    made = Counter()

    def dying(config, instance, seed):
        made["calls"] += 1
        if made["calls"] == fatal:
            raise KeyboardInterrupt
        return {name: fragile(name, config, instance, seed) for name in TWO}

    with pytest.raises(moaac.Interrupted):
        search(dying, out=tmp_path)
    assert len(moaac.load(tmp_path).calls) == fatal - 1
    resumed = search(dying, out=tmp_path)
    assert made["calls"] == len(resumed.calls) + 1
    unbroken = search(dying)
    pd.testing.assert_frame_equal(*(each.calls.drop(columns="seconds") for each in (resumed, unbroken)))
    assert resumed.incumbents == unbroken.incumbents


def test_it_is_stored_shown_extended_reported_exported_and_validated(tmp_path, capsys):
    first = search(out=tmp_path, total_cost=200)
    assert search(out=tmp_path, total_cost=200).calls.equals(first.calls)
    result = search(out=tmp_path, workers=2)
    assert result.calls[: len(first.calls)].equals(first.calls) and 319 < result.calls["cost"].sum() <= 330.5
    assert moaac.load(tmp_path).incumbents == result.incumbents and result.budget == 330.5
    db = sqlite3.connect(tmp_path / "moaac.sqlite")
    stored = [json.loads(each) for (each,) in db.execute("SELECT objectives FROM trials")]
    assert db.execute("PRAGMA user_version").fetchone() == (1,) and {each.count(None) for each in stored} == {
        1
    }
    db.close()
    for change in ({"costs": COSTS | {"f1": 9}}, {"design": "naive"}):
        with pytest.raises(moaac.MoaacError, match="another scenario"):
            search(out=tmp_path, **change)

    target = moaac.Functions(functions_of(toy_target))
    checked = moaac.validate(result, [4], target=target, seeds=1)
    row = checked.trials.iloc[0]
    assert row["f1"] == part("f1", result.configs[row["config_id"]], 4, int(row["seed"]))
    assert main(["show", str(tmp_path)]) == main(["report", str(tmp_path), "--save", "csv"]) == 0
    assert "by cost-aware+mosmac" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "report" / "costs.csv")["cost"].sum() == result.calls["cost"].sum()
    assert json.loads(moaac.export(tmp_path))["config"] == result.pick().config
    assert (search(start=result, seed=1).trials["phase"] == "imported").sum() == len(result.trials)


@pytest.mark.parametrize("name", TWO)
def test_a_failing_function_is_paid_for_and_rules_its_configuration_out(name):
    result = search(functions=functions_of(toy_target) | {name: partial(fragile, name)}, total_cost=440)
    failed = result.calls.query("status == 'failed'")
    assert set(failed["objective"]) == {name} and failed["message"].str.contains("ZeroDivisionError").all()
    assert result.statuses["failed"] == len(failed) and 429 < result.calls["cost"].sum() <= 440
    assert result.incumbents and all(each.config["x"] < 0.75 for each in result.incumbents)
    last = result.calls.drop_duplicates(["config_id", "instance", "seed"], keep="last")
    assert set(failed.index) <= set(last.index)


def test_a_function_that_always_fails_stops_the_search_early(tmp_path):
    with pytest.raises(moaac.TargetError, match="Measuring 'f1': The objective 'f1' is nan"):
        search(
            functions=functions_of(toy_target) | {"f1": lambda *_: math.nan}, total_cost=9999, out=tmp_path
        )
    assert len(moaac.load(tmp_path).calls) == 20
    assert search(out=tmp_path, total_cost=50).incumbents


def test_learned_costs_are_seconds_and_favour_the_quick_function(monkeypatch):
    clock = Counter()
    monkeypatch.setattr(time, "perf_counter", lambda: clock["now"])

    def timed(name, *arguments):
        clock["now"] += COSTS[name]
        return part(name, *arguments)

    learned = search(functions={name: partial(timed, name) for name in TWO}, costs=None)
    assert learned.calls.drop(columns="seconds").equals(search().calls.drop(columns="seconds"))


def test_a_small_space_runs_out_with_its_best_configuration():
    result = search(tiny_target, space=TINY, deterministic=True)
    assert result.stopped == "exhausted" and len(result.calls) == 4 * 3 * 2
    assert [each.config for each in result.incumbents] == [{"left": 0, "right": 1}]


@pytest.mark.parametrize(("count", "total"), [(1, 3.0), (3, 0.3), (3, 9.0)])
def test_other_numbers_of_objectives_and_fractional_costs(count, total):
    names = {f"f{at}": "max" if at % 2 else "min" for at in range(count)}
    options = {"objectives": names, "costs": dict.fromkeys(names, 0.1), "instances": None}
    result = search(functions=functions_of(toy_target, names), total_cost=total, **options)
    assert result.incumbents and total * 10 - count < len(result.calls) <= round(total * 10)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"functions": toy_target}, "a function for each objective"),
        ({"functions": functions_of(toy_target, ["f0"])}, "functions must have an entry"),
        ({"costs": [1, 10]}, "costs must have an entry"),
        ({"costs": COSTS | {"f0": 0}}, "cost of 'f0' must be a positive"),
        ({"total_cost": math.inf}, "total_cost must be a positive"),
        ({"total_cost": 10}, "whole trials at 11"),
        ({"design_cost": 999}, "more than total_cost"),
        ({"design": "naiv"}, "Did you mean 'naive'"),
        ({"trials": 5}, "Unknown option"),
    ],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(moaac.InputError, match=cause):
        search(**options)
