from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landscapes import off_the_segment, seeds_starting_in_the_local_basin, two_basins, two_spheres

from moaac import indicators, instances
from moaac.errors import InputError
from moaac.problem import Problem
from moaac.targets import paths, solve
from moaac.targets.counter import counting
from moaac.targets.mole import SPACE, TARGET
from moaac.targets.mole_descent import _HISTORY, _WORST, _remember, descend, descent_of, find_direction
from moaac.targets.mole_refinement import _pop, new_refinement, queue_open_gaps
from moaac.targets.mole_sets import ARCHIVE, SET_COUNT, find_set, keep, new_points
from moaac.targets.paths import NONE, landscape_of
from moaac.targets.staircases import add

UNREFINED = {"starting_points": 1, "refine_hv_target": 0.1}


def all_points(problem, config, evaluations=20_000, seed=1):
    return TARGET.runner(problem, SPACE.complete(config), evaluations, seed)


def descended(problem, start, reach=np.inf, **config):
    x = np.array(start, dtype=float)
    f = problem.evaluate(x)
    with counting(problem, 5000) as counter:
        descend(landscape_of(problem, counter, 1e-8), descent_of(SPACE.complete(config), x.size), x, f, reach)
    np.testing.assert_array_equal(f, problem.evaluate(x))
    return x


def direction_at(problem, x):
    x, direction = np.array(x, dtype=float), np.empty(len(x))
    with counting(problem, 100) as counter:
        land = landscape_of(problem, counter, 1e-6)
        find_direction(land, x, problem.evaluate(x), np.empty((2, x.size)), direction)
    return direction


def test_direction_bisects_the_gradients():
    first, second = np.array([0.0, 2.0]), np.array([-2.0, 2.0])  # at (0, 1)
    expected = -0.5 * np.sqrt(2 * 8**0.5) * (first / 2 + second / 8**0.5)
    np.testing.assert_allclose(direction_at(two_spheres(), [0, 1]), expected, rtol=1e-8)


def test_direction_is_zero_where_a_gradient_vanishes():
    assert direction_at(two_spheres(), [0, 0]).tolist() == [0, 0]


def test_direction_does_not_leave_the_box():
    along, outwards = direction_at(instances.get("ZDT1"), [0.5, 0])
    assert along != 0
    assert outwards == 0


@pytest.mark.parametrize("n_var", [2, 10])
@pytest.mark.parametrize("history", [1, 100])
def test_descent_ends_on_the_efficient_set_and_dominates_its_start(n_var, history):
    problem = two_spheres(n_var)
    for start in np.random.default_rng(0).uniform(-2, 2, (4, n_var)):
        end = descended(problem, start, descent_history_size=history)
        assert off_the_segment(end) < 1e-4
        assert (problem.evaluate(end) < problem.evaluate(start)).all()


def test_descent_stops_within_a_step_of_its_reach():
    assert 0.5 <= np.linalg.norm(descended(two_spheres(), [0.5, 2], reach=0.5) - [0.5, 2]) <= 0.6


def test_descent_moves_when_its_step_limits_are_equal():
    end = descended(two_spheres(), [0.5, 1], descent_step_min=0.01, descent_step_max=0.01)
    assert off_the_segment(end) < 0.01


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=20), st.integers(1, 5))
def test_history_knows_the_worst_of_the_last_values(values, size):
    F, table = np.array(values, dtype=float), np.empty((_HISTORY + size, 2))
    table[_HISTORY] = table[_WORST] = F[0]
    for moves in range(1, len(F)):
        _remember(table, F[moves], moves)
        np.testing.assert_array_equal(table[_WORST], F[: moves + 1][-size:].max(axis=0))


@pytest.mark.parametrize("n_var", [1, 2, 30])
def test_exploration_traces_the_whole_set_in_steps_below_the_limit(n_var):
    X, _, _ = all_points(two_spheres(n_var), UNREFINED | {"explore_step_max": 0.05})
    assert off_the_segment(X).max() < 1e-3
    assert np.diff(np.sort([0, *X[:, 0], 1])).max() < 0.0501
    assert len(X) < 100


def test_exploration_follows_a_curved_set():
    def values(X):
        penalty = (X[:, 1] - np.sin(3 * X[:, 0])) ** 2
        return np.column_stack([X[:, 0] + penalty, 1 - X[:, 0] + penalty])

    X, _, _ = all_points(Problem(values, [0, -2], [2, 2]), UNREFINED)
    assert np.ptp(X[:, 0]) > 1.99
    np.testing.assert_allclose(X[:, 1], np.sin(3 * X[:, 0]), atol=0.01)


def test_crosses_a_ridge_from_a_local_set_to_the_pareto_set():
    seeds = seeds_starting_in_the_local_basin("mole")
    assert len(seeds) == 5
    for seed in seeds:
        trapped, _, _ = all_points(two_basins(), UNREFINED | {"max_local_sets": 1}, seed=seed)
        assert trapped[:, 1].min() > 0.99
        run = solve("mole", two_basins(), UNREFINED, seed=seed)
        assert off_the_segment(run.X).max() < 1e-3
        assert np.ptp(run.X[:, 0]) > 0.99


def test_later_starts_join_the_known_set():
    once, _, _ = all_points(two_spheres(), UNREFINED)
    often, _, _ = all_points(two_spheres(), UNREFINED | {"starting_points": 20})
    assert len(once) < len(often) <= len(once) + 19


def stored(*sets):
    """Points whose rows are (x, f1, f2), in local sets and in the archive."""
    points = new_points(sum(map(len, sets)) + 1, 1, len(sets))
    points.tally[SET_COUNT] = len(sets)
    for head, members in enumerate(sets):
        for x, *f in members:
            row = keep(points)
            points.X[row], points.F[row] = x, f
            add(points.sets, head, row)
            add(points.archive, ARCHIVE, row)
    return points


@pytest.mark.parametrize(
    ("x", "f", "head"),
    [
        (0.5, (1, 3), 0),
        (5.5, (1, 3), 1),  # the same values, but between the points of the other set
        (3.0, (1, 3), NONE),
        (0.5, (1, 1), NONE),  # between two neighbours, but better than they allow
        (2.005, (9, 9), 0),  # close to an end
        (2.02, (9, 9), NONE),
    ],
)
def test_membership(x, f, head):
    points = stored([(0, 0, 4), (1, 2, 2), (2, 4, 0)], [(5, 0, 4), (6, 2, 2)])
    row = keep(points)
    points.X[row], points.F[row] = x, f
    assert find_set(points, row, 0.01) == head


@given(st.integers(0, 1000))
def test_open_gaps_leave_the_heap_largest_first(seed):
    rng = np.random.default_rng(seed)
    firsts, seconds = np.sort([[rng.permutation(12)[:6] for _ in range(3)] for _ in range(2)])
    sets = np.stack([firsts, firsts, seconds[:, ::-1]], axis=2).astype(float)
    F = sets.reshape(-1, 3)[:, 1:]
    expected = [
        (b[1] - a[1]) * (a[2] - b[2])
        for members in sets
        for a, b in pairwise(members)
        if not ([a[1], b[2]] >= F).all(axis=1).any()
    ]
    heap = new_refinement(0.1, len(F))
    size, total = queue_open_gaps(heap, stored(*sets))
    popped = []
    while size:
        popped.append(heap.potentials[0])
        size = _pop(heap, size)
    assert popped == sorted(expected, reverse=True)
    assert total == sum(expected)


@pytest.mark.parametrize("target", [1e-2, 1e-3])
def test_refinement_stops_at_its_target(target):
    run = solve("mole", two_spheres(), {"starting_points": 1, "refine_hv_target": target})
    F = run.F[np.argsort(run.F[:, 0])]
    assert 0.9 * target < -np.diff(F, axis=0).prod(axis=1).sum() / np.ptp(F, axis=0).prod() <= target
    # The front is f2 = (1 - √f1)², which leaves 5/6 of the unit square dominated.
    assert 5 / 6 - target < indicators.hypervolume(F, ref=[1, 1]) < 5 / 6


@pytest.mark.parametrize("values", [lambda X: 0 * X, lambda X: 1e300 * X, lambda X: np.floor(5 * X)])
def test_flat_and_huge_objectives(values):
    problem = Problem(values, [0, 0], [1, 1])
    X, F, _ = all_points(problem, {}, evaluations=2000)
    assert len(X) > 0
    np.testing.assert_array_equal(F, problem.evaluate(X))


def test_a_run_ends_when_its_store_is_full(monkeypatch):
    monkeypatch.setattr(paths, "_MOST_NUMBERS", 500 * (2 + paths._NUMBERS_BESIDE_X))
    X, _, spent = all_points(instances.get("DTLZ2"), {}, evaluations=10**9)
    assert 400 < len(X) <= 500
    assert spent < 20_000


def test_refuses_crossed_step_limits_and_a_third_objective():
    with pytest.raises(InputError, match="descent_step_min > descent_step_max"):
        solve("mole", "ZDT1", {"descent_step_min": 0.01, "descent_step_max": 0.001})
    with pytest.raises(InputError, match="two objectives only"):
        solve("mole", Problem(lambda X: X, [0, 0, 0], 1, n_obj=3))
