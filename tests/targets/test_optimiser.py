"""An optimiser as a target: options, checks, and the scale of its objectives."""

import json
from dataclasses import replace

import moocore
import numpy as np
import pytest

from moaac import InputError, Problem, indicators, instances
from moaac.target import Call, Instance
from moaac.targets import score, solve
from moaac.targets.nsga2 import TARGET


def parabolas(scale=1.0):
    return Problem(lambda X: np.hstack([X**2, scale * (X - 1) ** 2 + scale]), [-2], [2], name="parabolas")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "nsga"}, "Did you mean 'nsga2'"),
        ({"problem": "ZDT11"}, "Did you mean 'ZDT1'"),
        ({"problem": 3}, "needs a moaac.Problem"),
        ({"config": {"mutatr": "mutGauss"}}, "Did you mean 'mutator'"),
        ({"config": {"mutator": "mutGaus"}}, "Did you mean 'mutGauss'"),
        ({"config": {"mutGauss_p": 0.5}}, "only if mutator == mutGauss"),
        ({"config": ["mu"]}, "config must map"),
        ({"evaluations": 99}, "at least 100 evaluations"),
        ({"evaluations": 0.5}, "whole number"),
        ({"seed": "one"}, "whole number"),
    ],
)
def test_solve_names_what_is_wrong(arguments, message):
    with pytest.raises(InputError, match=message):
        solve(**{"name": "nsga2", "problem": "ZDT1"} | arguments)


def test_options_make_another_target():
    changed = TARGET.with_options({"evaluations": "500", "sp_points": 20})
    assert changed.identity() == {"name": "nsga2", "evaluations": 500, "sp_points": 20}
    assert TARGET.identity() == {"name": "nsga2", "evaluations": 20_000, "sp_points": 500}
    with pytest.raises(InputError, match="Did you mean 'evaluations'"):
        TARGET.with_options({"evaluation": 5})


def test_scores_are_the_indicators_of_the_run():
    problem = instances.get("MMF4")
    run = solve("nsga2", problem)
    assert score(run, ["hv", "sp", "igd_plus", "time"], sp_points=10) == pytest.approx(
        {
            "hv": moocore.hypervolume(run.F, ref=problem.reference) / problem.best_hv,
            "sp": indicators.solow_polasky(run.X[indicators.thin(run.X, 10)]),
            "igd_plus": moocore.igd_plus(run.F, ref=problem.front()),
            "time": run.seconds,
        }
    )


def test_a_search_is_refused_before_it_starts():
    with pytest.raises(InputError, match="known Pareto front"):
        TARGET.prepare([Instance("mine", parabolas())], ["igd_plus"])
    with pytest.raises(InputError, match="at least 100"):
        TARGET.with_options({"evaluations": 50}).prepare([Instance("ZDT1")], ["hv"])


@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e6])
def test_hypervolume_is_near_one_in_any_units(scale):
    assert score(solve("nsga2", parabolas(scale)))["hv"] == pytest.approx(1, abs=0.01)


def test_an_estimate_is_repeatable_and_a_recorded_one_is_kept():
    given = Instance("mine", parabolas())
    (first,), (second,) = (TARGET.prepare([given], ["hv"]) for _ in range(2))
    assert json.loads(json.dumps(first.details)) == second.details
    recorded = {**first.details, "estimate": {"reference": [2.0, 3.0], "best_hv": 2.0}}
    (resumed,) = TARGET.prepare([replace(given, details=recorded)], ["hv"])
    assert resumed.details == recorded
    hv = TARGET.run(Call(TARGET.space.default, resumed, 1, ("hv",)))["hv"]
    assert hv == pytest.approx((4 - 1 / 6) / 2, rel=0.01)
