"""Whole runs of HIGA-MO."""

import numpy as np
import pytest

from moaac import indicators, instances
from moaac.problem import Problem
from moaac.targets import score, solve
from moaac.targets.higa_mo import SPACE
from moaac.targets.higa_steering import MODES


def two_spheres(X):
    return np.column_stack([np.square(X - 0.25).sum(axis=1), np.square(X - 0.75).sum(axis=1)])


@pytest.mark.parametrize("mode", MODES)
def test_every_steering_mode_brings_all_points_to_the_pareto_set(mode):
    run = solve("higa-mo", Problem(two_spheres, [0] * 3, [1] * 3), {"mu": 15, "dominated_steer": mode}, 6000)
    assert len(run.X) >= 14
    assert np.ptp(run.X, axis=1).max() < 0.02
    assert np.ptp(run.X) > 0.4  # the set runs from 0.25 to 0.75


def test_on_a_straight_front_the_points_end_evenly_spaced_and_the_search_stops():
    line = Problem(lambda X: np.hstack([X, 1 - X]), [0], [1], reference=[2, 2])
    run = solve("higa-mo", line, {"mu": 11}, evaluations=100_000)
    np.testing.assert_allclose(np.sort(run.X[:, 0]), np.linspace(0, 1, 11), atol=2e-3)
    assert run.evaluations < 100_000


def test_every_parameter_changes_the_run():
    for parameter in SPACE.parameters:
        values = getattr(parameter, "choices", None) or (parameter.lower, parameter.upper)
        runs = [solve("higa-mo", "MMF1", {parameter.name: value}, 4000) for value in values]
        assert len({run.X.tobytes() for run in runs}) == len(values), parameter.name


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("n_obj", [3, 5, 8])
def test_it_reaches_the_front_with_many_objectives(n_obj, mode):
    problem = instances.get("DTLZ2", n_var=n_obj + 2, n_obj=n_obj)
    run = solve("higa-mo", problem, {"mu": 20, "dominated_steer": mode}, evaluations=12_000)
    assert len(run.F) > 10
    assert np.median(np.linalg.norm(run.F, axis=1)) < 1.02


def test_the_least_first_step_does_not_end_the_search_in_a_wide_box():
    run = solve("higa-mo", "MMF1e", {"step_size": 1e-4})
    assert run.evaluations > 19_990
    assert score(run)["hv"] > 0.95


def test_the_unit_of_the_objectives_does_not_matter():
    plain, tiny = (
        Problem(lambda X, unit=unit: two_spheres(X) * unit, [0, 0], [1, 1]) for unit in (1, 2.0**-60)
    )
    np.testing.assert_array_equal(*(solve("higa-mo", each, {"mu": 10}, 1000).X for each in (plain, tiny)))


def test_the_ends_of_a_front_beyond_the_reference_point_still_move_outwards():
    run = solve("higa-mo", Problem(two_spheres, [0, 0], [1, 1], reference=[0.01, 0.01]), {"mu": 10}, 3000)
    assert run.F.min(axis=0).max() < 0.01
    assert indicators.hypervolume(run.F, ref=[0.5, 0.5]) > 0.19  # the true front has 5/24


@pytest.mark.parametrize(("evaluations", "spent"), [(10, 10), (12, 10), (13, 13), (59, 58)])
def test_the_last_iteration_moves_the_points_that_the_budget_pays_for(evaluations, spent):
    run = solve("higa-mo", "MMF1", {"mu": 10}, evaluations)
    assert run.evaluations == spent
    np.testing.assert_allclose(run.F, run.problem.evaluate(run.X))
