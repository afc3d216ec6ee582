"""HIGA-MO's gradient against finite differences of the hypervolume, and its rules against slow twins."""

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from moaac import instances
from moaac.targets import solve
from moaac.targets.higa_hypervolume import EXACT_OBJECTIVES, hypervolume_slopes
from moaac.targets.higa_mo import descend, fill_grid
from moaac.targets.higa_steering import M1, M2, M3, M4, M5, find_gaps, steer
from moaac.targets.higa_steps import adopt_median, cap_steps, separate
from moaac.targets.randomness import seeded
from moaac.targets.sorting import lexsort

SEEDS = st.integers(0, 10_000)


def random_front(seed, size, n_obj):
    points = np.abs(np.random.default_rng(seed).normal(size=(size, n_obj)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def slopes_of(F, reference, seed=1):
    slopes = np.empty_like(F)
    hypervolume_slopes(seeded(seed), F, lexsort(F), reference, slopes)
    return slopes


def falling_differences(volume, A, step=1e-6):
    """How fast `volume` grows as each entry of A falls."""
    nudges = step * np.eye(A.size).reshape(-1, *A.shape)
    return (np.array([volume(A - nudge) for nudge in nudges]).reshape(A.shape) - volume(A)) / step


@given(SEEDS, st.integers(1, 20), st.integers(2, EXACT_OBJECTIVES))
def test_slopes_match_finite_differences_of_the_hypervolume(seed, size, n_obj):
    F, reference = random_front(seed, size, n_obj), np.linspace(1.1, 1.5, n_obj)
    expected = falling_differences(lambda A: moocore.hypervolume(A, ref=reference), F)
    np.testing.assert_allclose(slopes_of(F, reference), expected, atol=1e-6)


def test_with_tied_values_slopes_are_those_of_an_improvement_and_a_copy_has_none():
    F = np.array([[a, b, 4.0 - a - b] for a in range(5) for b in range(5 - a)])
    reference = np.full(3, 5.0)
    expected = falling_differences(lambda A: moocore.hypervolume(A, ref=reference), F)
    np.testing.assert_allclose(slopes_of(np.vstack([F, F[7]]), reference), [*expected, [0, 0, 0]], atol=1e-5)


def test_estimated_slopes_point_the_right_way_and_have_no_bias():
    F, reference = random_front(1, 30, EXACT_OBJECTIVES + 2), np.full(EXACT_OBJECTIVES + 2, 1.2)
    expected = falling_differences(lambda A: moocore.hypervolume(A, ref=reference), F)
    estimates = np.array([slopes_of(F, reference, seed) for seed in range(50)])
    assert np.diag(cdist(estimates[0], expected, "cosine")).max() < 0.05
    np.testing.assert_allclose(estimates.mean(axis=0), expected, rtol=0.1)


@pytest.mark.parametrize(("n_obj", "n_var"), [(2, 2), (2, 6), (3, 5), (5, 7)])
def test_the_first_move_follows_finite_differences_of_the_hypervolume_by_the_variables(n_obj, n_var):
    dtlz, calls = instances.get("DTLZ2", n_var=n_var, n_obj=n_obj), []

    def recorded(X):
        calls.append(X.copy())
        return dtlz.evaluate(X)

    reference = np.full(n_obj, 4.0)
    problem = type(dtlz)(recorded, dtlz.lower, dtlz.upper, n_obj, reference=reference)
    solve("higa-mo", problem, {"mu": 12, "step_size": 1e-4}, evaluations=12 * (n_var + 2))
    start, moved = (X for X in calls if len(X) == 12)
    ranks = moocore.pareto_rank(dtlz.evaluate(start))
    for rank in np.unique(ranks):
        front = ranks == rank
        gradient = -falling_differences(
            lambda X: moocore.hypervolume(dtlz.evaluate(X), ref=reference), start[front]
        )
        directions = gradient / np.linalg.norm(gradient, axis=1, keepdims=True)
        np.testing.assert_allclose((moved - start)[front] / 1e-4, directions, atol=1e-3)


@pytest.mark.parametrize(
    ("x", "gradients", "direction"),
    [
        ([0.0, 0.5], [[3, 0], [0, 4]], [0, -1]),  # slides along the bound
        ([0.0, 0.5], [[-3, 0], [0, 4]], [0.6, -0.8]),  # leaves it
        ([0.5, 0.5], [[3e-20, 0], [0, 4e-20]], [-0.6, -0.8]),
        ([0.5, 0.5], [[1, 2], [-1, -2]], [0, 0]),
        ([0.5, 0.5], [[0, 0], [0, 0]], [0, 0]),
        ([0.5, 0.5], [[np.inf, 0], [0, 1]], [0, 0]),
        ([0.5, 0.5], [[1e-170, 1e-170], [0, 0]], [0, 0]),  # as on the plateau of DTLZ4
    ],
)
def test_directions_stay_in_the_box_and_vanish_where_gradients_cancel(x, gradients, direction):
    J, directions, strengths = np.array([gradients], dtype=float), np.empty((1, 2)), np.empty(1)
    descend(
        np.array([x]),
        np.zeros(2),
        np.ones(2),
        J,
        np.linalg.norm(J, axis=2),
        np.ones((1, 2)),
        directions,
        strengths,
    )
    np.testing.assert_allclose(directions[0], direction)
    assert (strengths[0] > 0) == any(direction)


def slow_weights(mode, F, size, lengths, preferences):
    """For two objectives, whose first `size` rows are the first front."""
    front, gaps = F[:size][F[:size, 0].argsort()], []
    for i in range(size, len(F)):
        if mode in (M1, M2, M3) or size == 1:
            yield {M1: np.ones(2), M2: preferences[i]}.get(mode, 1 / lengths[i])
            continue
        gaps = gaps or list(range(size - 1))
        gap = gaps.pop(cdist([F[i]], (front[:-1] + front[1:])[gaps] / 2).argmin())
        run, rise = front[gap + 1] - front[gap]
        w = -(rise / run) / (1 - rise / run)
        yield np.array([w, 1 - w]) if mode == M4 else F[i] - front[gap : gap + 2].mean(axis=0)


@pytest.mark.parametrize("mode", [M1, M2, M3, M4, M5])
@pytest.mark.parametrize("size", [1, 2, 7, 30])
def test_steering_matches_a_slow_twin(mode, size):
    rng = np.random.default_rng(size)
    F = np.vstack([random_front(1, size, 2), 1 + rng.random((20, 2))])
    lengths, preferences, weights = rng.random(F.shape), rng.random(F.shape), np.zeros(F.shape)
    steer(mode, F, lengths, np.int64(np.arange(len(F)) >= size), lexsort(F[:size]), preferences, weights)
    expected = list(slow_weights(mode, F, size, lengths, preferences))
    np.testing.assert_allclose(np.diag(cdist(weights[size:], expected, "cosine")), 0, atol=1e-12)
    assert not weights[:size].any()


def test_m4_weighs_three_objectives_at_a_right_angle_to_the_gap():
    F, weights = np.array([[0.0, 2, 5], [1, 4, 0], [9, 9, 9]]), np.zeros((3, 3))
    steer(M4, F, np.ones((3, 3)), np.array([0, 0, 1]), np.arange(2), np.ones((3, 3)), weights)
    assert weights[2].min() > 0 and weights[2] @ (F[0] - F[1]) == 0


@given(SEEDS, st.integers(2, 30), st.integers(2, 5))
def test_gaps_span_the_distinct_points_of_a_front_as_shortly_as_possible(seed, size, n_obj):
    distinct = random_front(seed, size, n_obj)
    F = np.vstack([distinct, distinct[:2]])
    gaps = find_gaps(F, lexsort(F))
    lengths = np.linalg.norm(F[gaps[:, 0]] - F[gaps[:, 1]], axis=1)
    np.testing.assert_allclose(
        np.sort(lengths), np.sort(minimum_spanning_tree(cdist(distinct, distinct)).data)
    )


@given(SEEDS, st.integers(1, 30), st.sampled_from([3, 1000]))
def test_newcomers_take_the_median_step_one_after_another(seed, size, levels):
    rng = np.random.default_rng(seed)
    front, newcomer, steps = (
        np.sort(rng.permutation(30)[:size]),
        rng.random(30) < 0.5,
        rng.integers(0, levels, 30) / 8,
    )
    expected = steps.copy()
    for i in front[newcomer[front]]:
        expected[i] = np.median(expected[front])
    adopt_median(front, newcomer, steps)
    np.testing.assert_array_equal(steps, expected)


@given(SEEDS, st.integers(1, 40), st.integers(1, 4))
def test_steps_are_capped_by_the_nearest_fellow(seed, size, n_var):
    rng = np.random.default_rng(seed)
    X, front, steps = rng.integers(0, 20, (40, n_var)) / 20, rng.permutation(40)[:size], 0.01 + rng.random(40)
    nearest = (cdist(X[front], X[front]) + np.diag(np.full(size, np.inf))).min(axis=1)
    expected = steps.copy()
    expected[front] = np.minimum(steps[front], 0.7 * nearest if size > 1 else 0.4).clip(1e-6)
    cap_steps(X, front, 0.4, 1e-6, steps)
    np.testing.assert_allclose(steps, expected)


@pytest.mark.parametrize(("stalled", "place", "step"), [(True, 0.25, 0.02), (False, 0.0, 1.0)])
def test_a_stalled_copy_moves_halfway_to_its_nearest_distinct_fellow(stalled, place, step):
    X, steps = np.array([[0.0], [0.0], [0.5], [1.0]]), np.ones(4)
    separate(X, np.hstack([X, -X]), np.arange(4), np.array([stalled, False, False, False]), 4, 0.02, steps)
    assert (X[:, 0].tolist(), steps.tolist()) == ([0, place, 0.5, 1], [1, step, 1, 1])


@pytest.mark.parametrize(
    ("count", "n_var", "side"), [(100, 2, 10), (101, 2, 11), (10, 1, 10), (27, 3, 3), (1000, 70, 2)]
)
def test_the_grid_has_distinct_inset_nodes(count, n_var, side):
    X = np.empty((count, n_var))
    fill_grid(seeded(1), X, np.full(n_var, -10.0), np.full(n_var, 10.0))
    assert len(np.unique(X, axis=0)) == count
    np.testing.assert_allclose(np.unique(X), np.linspace(-9, 9, side), atol=1e-12)
