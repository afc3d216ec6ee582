import numpy as np
import pytest
from landscapes import off_the_segment, seeds_starting_in_the_local_basin, two_basins, two_spheres

from moaac.errors import InputError
from moaac.problem import Problem
from moaac.targets import solve
from moaac.targets.counter import SPENT, counting
from moaac.targets.mogsa import SPACE, TARGET
from moaac.targets.mogsa_path import LENGTH, advance, find_slopes, hold_slopes, new_path, visit
from moaac.targets.mogsa_search import local_search, local_search_of
from moaac.targets.paths import landscape_of
from moaac.targets.randomness import seeded


def whole_path(problem, config, evaluations=20_000, seed=1):
    return TARGET.runner(problem, SPACE.complete(config), evaluations, seed)


def path_from(problem, counter, start):
    land = landscape_of(problem, counter, 1e-6)
    path = new_path(land, 1e-6, slide=False)
    path.X[0] = start
    visit(land, path)
    return land, path


def searched(start, **config):
    """The points of one local search on two spheres, and the one that it settles on."""
    problem = two_spheres(len(start))
    with counting(problem, 10_000) as counter:
        land, path = path_from(problem, counter, start)
        row = local_search(land, seeded(1), local_search_of(SPACE.complete(config), len(start)), path, 0)
    return path.X[: path.tally[LENGTH]], path.X[row]


def test_slopes_are_unit_vectors_and_are_paid_for_once():
    with counting(two_spheres(), 100) as counter:
        land, path = path_from(two_spheres(), counter, [0, 1])
        find_slopes(land, path, 0)
        hold_slopes(path)
        advance(land, path, 0, 1.0, np.array([0.5, 0.0]), 0.0)
        for row in (1, 1, 0):
            find_slopes(land, path, row)
    np.testing.assert_allclose(path.slopes, [[0, -1], [0.5**0.5, -(0.5**0.5)]], atol=1e-9)
    assert counter[SPENT] == 2 * (1 + 4)


def test_a_move_is_shortened_to_the_first_bound_and_does_not_slide():
    direction = np.array([3.0, -1.0])
    with counting(two_spheres(), 100) as counter:
        land, path = path_from(two_spheres(), counter, [0.5, 0])
        assert advance(land, path, 0, 10.0, direction, 0.0)
        assert not advance(land, path, 1, 10.0, direction, 0.0)
    assert path.X[: path.tally[LENGTH]].tolist() == [[0.5, 0], [2, -0.5]]


@pytest.mark.parametrize("method", ["bisection", "mo-ls", "both"])
def test_each_method_closes_in_on_a_set_that_was_overshot(method):
    X, end = searched([0.5, 1.0], ls_method=method)
    # By symmetry the steps run along x1 = 0.5, and the slopes add up to 2 x2 / |x|.
    heights = [1.0]
    for _ in range(3):
        heights.append(heights[-1] - heights[-1] / np.hypot(0.5, heights[-1]))
    np.testing.assert_allclose(X[:4, 1], heights, atol=1e-8)
    a, b, c = heights[1:]
    assert X[4, 1] == pytest.approx(a + (b - a) * abs(b - a) / (abs(b - a) + abs(c - b)), abs=1e-8)
    assert off_the_segment(end) < 1e-6
    assert len(X) < 30


@pytest.mark.parametrize("steps", [10, 11, 12])
def test_restarts_do_not_jump_over_the_step_limit(steps):
    slope = Problem(lambda X: np.column_stack([X[:, 0], X[:, 0] + 0.1 * X[:, 1]]), [0, 0], [1, 1])
    with counting(slope, 10_000) as counter:
        land, path = path_from(slope, counter, [0.5, 0.5])
        local_search(land, seeded(1), local_search_of(SPACE.complete({"max_no_steps_ls": steps}), 2), path, 0)
    assert path.tally[LENGTH] == 1 + steps
    assert (path.X[: steps + 1, 0] > 0).sum() > 3


@pytest.mark.parametrize("n_var", [1, 2, 30])
def test_exploration_covers_the_set_at_its_step(n_var):
    run = solve("mogsa", two_spheres(n_var), {"exploration_step": 0.05})
    on_the_set = run.X[off_the_segment(run.X) < 1e-3, 0]
    assert np.diff(np.sort([0, *on_the_set, 1])).max() < 0.0501
    assert run.evaluations < 100 * (2 * n_var + 1)


def test_crosses_a_ridge_from_a_local_set_to_the_pareto_set():
    seeds = seeds_starting_in_the_local_basin("mogsa")
    config = {"scale_step": 0.1, "exploration_step": 0.05, "prec_angle": 0.01}
    assert len(seeds) == 5
    for seed in seeds:
        trapped, _, _ = whole_path(two_basins(), config | {"max_no_basins": 1}, seed=seed)
        assert 0.94 < trapped[:, 1].min() < 1
        X = solve("mogsa", two_basins(), config, seed=seed).X
        assert np.ptp(X[off_the_segment(X) < 1e-3, 0]) > 0.9


def test_sliding_traces_a_set_on_a_bound():
    run = solve("mogsa", "ZDT1", {"at_bounds": "slide", "exploration_step": 0.01})
    on_the_set = np.sort(run.X[run.X[:, 1] == 0, 0])
    assert np.ptp(on_the_set) > 0.95
    assert np.diff(on_the_set).max() < 0.0101
    assert run.evaluations < 1000 < solve("mogsa", "ZDT1", {"exploration_step": 0.01}).evaluations


def test_further_starts_continue_the_path_until_the_budget_is_spent():
    first, _, spent = whole_path(two_spheres(), {}, evaluations=1000)
    longer, _, all_spent = whole_path(two_spheres(), {"starts": "until_spent"}, evaluations=1000)
    assert spent < all_spent == 1000
    np.testing.assert_array_equal(longer[: len(first)], first)


@pytest.mark.parametrize("values", [lambda X: 0 * X, lambda X: 1e300 * X, lambda X: np.floor(5 * X)])
def test_flat_and_huge_objectives(values):
    problem = Problem(values, [0, 0], [1, 1])
    X, F, spent = whole_path(problem, {"starts": "until_spent"}, evaluations=500)
    assert spent == 500
    np.testing.assert_array_equal(F, problem.evaluate(X))


def test_refuses_a_third_objective():
    with pytest.raises(InputError, match="two objectives only"):
        solve("mogsa", Problem(lambda X: X, [0, 0, 0], 1, n_obj=3))
