"""MOEA/D's components against slow twins and exact distributions."""

import math
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import chisquare, kstest

from moaac.problem import Problem
from moaac.targets.counter import SPENT, counting
from moaac.targets.moead import SPACE
from moaac.targets.moead_aggregation import best_suited, rank_neighbours, scale, subproblems_of
from moaac.targets.moead_keys import NO_ROW
from moaac.targets.moead_local import dvls, tpqa
from moaac.targets.moead_neighbours import draw_mates, find_neighbours
from moaac.targets.moead_update import Update, choose_children
from moaac.targets.moead_variation import base_shares, binrec, bounds_of, diffmut, polymut, sbx
from moaac.targets.moead_weights import simplex_lattice, uniform_design
from moaac.targets.randomness import seeded

SEEDS = st.integers(0, 10_000)
AGGREGATIONS = st.sampled_from([("wt", 0.0), ("awt", 0.0), ("pbi", 2.0), ("pbi", 20.0)])


def neighbours_of(points, size, inner=None):
    neighbours = np.empty((len(points), size), np.uint16)
    find_neighbours(points, inner or size, neighbours)
    return neighbours


def slow_values(weights, F, aggregation, theta):
    """(subproblems, points), straight from the formulas."""
    Y = (F - F.min(axis=0)) / (np.ptp(F, axis=0) + 1e-16)
    if aggregation == "pbi":
        units = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        along = units @ Y.T
        return along + theta * np.linalg.norm(Y - along[:, :, None] * units[:, None], axis=2)
    if aggregation == "awt":
        weights = 1 / (weights + 1e-16) / (1 / (weights + 1e-16)).sum(axis=1, keepdims=True)
    return (weights[:, None] * (Y + 1e-16)).max(axis=2)


def test_every_row_of_the_largest_population_fits_a_key():
    assert SPACE["mu"].upper < NO_ROW


@pytest.mark.parametrize(
    ("most", "n_obj", "count", "divisions"),
    [(100, 2, 100, 99), (100, 3, 91, 12), (91, 3, 91, 12), (100, 10, 55, 2), (4, 7, 7, 1)],
)
def test_the_lattice_is_the_finest_that_fits(most, n_obj, count, divisions):
    steps = simplex_lattice(most, n_obj) * divisions
    np.testing.assert_allclose(steps, np.rint(steps), atol=1e-9)
    np.testing.assert_allclose(steps.sum(axis=1), divisions)
    assert steps.min() == 0
    assert len(np.unique(np.rint(steps), axis=0)) == len(steps) == count


def test_the_uniform_design_for_two_objectives_takes_the_midpoints():
    np.testing.assert_allclose(np.sort(uniform_design(100, 2), axis=0).T, [(np.arange(100) + 0.5) / 100] * 2)


@pytest.mark.parametrize("n_obj", [3, 5])
def test_the_uniform_design_is_more_even_than_random_weights(n_obj):
    weights = uniform_design(100, n_obj)
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert all(kstest(column, "beta", (1, n_obj - 1)).statistic < 0.08 for column in weights.T)
    rng = np.random.default_rng(0)
    probes = rng.dirichlet(np.ones(n_obj), 2000)
    random = [cdist(probes, rng.dirichlet(np.ones(n_obj), 100)).min(axis=1).mean() for _ in range(10)]
    assert cdist(probes, weights).min(axis=1).mean() < min(random)


@given(
    SEEDS,
    st.integers(4, 150),
    st.sampled_from([1, 2, 3, 9]),
    st.sampled_from(["spread", "ties", "clusters", "copies"]),
)
def test_neighbours_are_the_nearest_points(seed, count, n, layout):
    rng = np.random.default_rng(seed)
    points = {
        "spread": rng.random((count, n)),
        "ties": rng.integers(0, 3, (count, n)) / 2,
        "clusters": rng.random((count, n)) * 10.0 ** rng.integers(-200, 1, (count, 1)),
        "copies": rng.random((4, n))[rng.integers(0, 4, count)],
    }[layout]
    size = int(rng.integers(4, min(count, 40) + 1))
    inner = int(rng.integers(4, size + 1))
    neighbours, squares = neighbours_of(points, size, inner), cdist(points, points, "sqeuclidean")
    assert neighbours[:, 0].tolist() == list(range(count))
    assert all(len(set(row)) == size for row in neighbours.tolist())
    for first in (inner, size):
        found = np.sort(np.take_along_axis(squares, neighbours[:, :first], axis=1))
        np.testing.assert_allclose(found, np.sort(squares)[:, :first], rtol=1e-12, atol=1e-300)


@pytest.mark.parametrize(("size", "delta"), [(3, 0.6), (5, 0.1), (4, 1.0), (6, 0.3)])
def test_mates_are_drawn_without_replacement_by_the_mating_probabilities(size, delta):
    count, draws, rng = 6, 5000, seeded(1)
    neighbours = neighbours_of(np.array([[0.0], [0.9], [0.2], [1.0], [0.1], [0.3]]), size)
    chances = np.full(count, (1 - delta) / max(count - size, 1))
    chances[neighbours[0]] = delta / size if size < count else 1 / count
    mates, seen = np.empty((count, 3), np.uint16), Counter()
    for _ in range(draws):
        draw_mates(rng, neighbours, delta, mates)
        seen[tuple(mates[0].tolist())] += 1
    possible = list(permutations(np.flatnonzero(chances).tolist(), 3))
    expected = [draws * a * b / (1 - a) * c / (1 - a - b) for a, b, c in chances[possible]]
    assert set(seen) <= set(possible)
    assert chisquare([seen[each] for each in possible], expected).pvalue > 1e-3


@given(SEEDS, st.integers(2, 5), st.integers(4, 40), AGGREGATIONS)
def test_rankings_follow_the_aggregation_formulas(seed, n_obj, size, aggregation):
    rng = np.random.default_rng(seed)
    weights = simplex_lattice(70, n_obj)
    F = rng.random((len(weights), n_obj)) * 10.0 ** rng.integers(-3, 4, n_obj) - 5
    subproblems, values = subproblems_of(weights, *aggregation), slow_values(weights, F, *aggregation)
    neighbours = neighbours_of(weights, size)
    ranked = np.empty_like(neighbours)
    rank_neighbours(subproblems, F, neighbours, ranked)
    np.testing.assert_array_equal(np.sort(ranked), np.sort(neighbours))
    assert np.diff(np.take_along_axis(values, ranked, axis=1)).min() > -1e-9
    suited = best_suited(subproblems, scale(F))
    np.testing.assert_allclose(values[suited, np.arange(len(F))], values.min(axis=0), atol=1e-9)


@given(
    SEEDS,
    st.integers(2, 4),
    AGGREGATIONS,
    st.sampled_from([(30, 0), (1, 0), (3, 0), (1, 4), (2, 10)]),
    st.sampled_from([30, 30, 11, 0]),
)
def test_updates_match_a_slow_twin(seed, n_obj, aggregation, update, born):
    rng, count, (copies, offers) = np.random.default_rng(seed), 30, update
    weights, F = rng.dirichlet(np.ones(n_obj), count), rng.random((born + count, n_obj))
    neighbours, visits = neighbours_of(weights, 10, offers), rng.permutation(count)
    chosen = np.empty(count, np.int64)
    choose_children(subproblems_of(weights, *aggregation), F, neighbours, Update(*update), visits, chosen)

    values, taken = slow_values(weights, F, *aggregation), Counter()
    for s in visits:
        if offers:
            candidates = [
                child for child in range(born) if s in neighbours[values[:, child].argmin(), :offers]
            ]
        else:
            candidates = [child for child in neighbours[s].tolist() if child < born]
        best = min([*(child for child in candidates if taken[child] < copies), born + s], key=values[s].item)
        taken[best] += 1
        assert chosen[s] == best


def test_a_child_wins_a_tie_with_the_incumbent():
    weights, chosen = simplex_lattice(4, 2), np.empty(4, np.int64)
    subproblems, F = subproblems_of(weights, "wt", 0.0), np.ones((8, 2))
    choose_children(subproblems, F, neighbours_of(weights, 4), Update(1, 0), np.arange(4), chosen)
    assert sorted(chosen) == [0, 1, 2, 3]


def test_sbx_is_one_sided_and_follows_the_bounded_formula():
    count, eta = 4000, 2.0
    V, mates = np.tile([[0.1, 0.8], [0.5, 0.6]], (count // 2, 1)), np.tile(np.uint16([0, 1]), (count, 1))
    children = np.empty_like(V)
    sbx(seeded(1), V, mates, 1.0, eta, children)
    low = children < [0.3, 0.7]
    np.testing.assert_array_equal(low[:, 0], low[:, 1])
    assert 0.47 < low.mean() < 0.53
    for side, room in ((low[:, 0], 0.1), (~low[:, 0], 0.5)):
        spread = np.abs(children[side, 0] - 0.3) / 0.2
        mass = np.where(spread <= 1, spread ** (eta + 1), 2 - spread ** -(eta + 1))
        assert kstest(mass / (2 - (1 + room / 0.2) ** -(eta + 1)), "uniform").pvalue > 1e-3

    sbx(seeded(1), V, mates, 0.0, eta, children)
    assert np.unique(children, axis=0).tolist() == V[:2].tolist()


def test_polymut_changes_its_share_of_entries_inside_the_box_that_holds_the_children():
    V = np.random.default_rng(0).uniform([-1, 0.4], [3, 0.6], (2000, 2))
    mutated = np.empty_like(V)
    polymut(seeded(1), V, 0.3, 1.0, mutated)
    assert (mutated != V).mean() == pytest.approx(0.3, abs=0.03)
    assert (mutated >= V.min(axis=0)).all() and (mutated <= V.max(axis=0) + 1e-6).all()
    np.testing.assert_allclose(bounds_of(V), [V.min(axis=0), V.max(axis=0) + 1e-6])
    np.testing.assert_array_equal(bounds_of(V.clip(0.1, 0.9)), [[0, 0], [1, 1]])


@pytest.mark.parametrize(("size", "by_rank"), [(1, False), (20, False), (20, True)])
def test_diffmut_adds_a_uniform_part_of_a_difference_to_its_base(size, by_rank):
    rng = np.random.default_rng(0)
    V, base = rng.random((500, 3)), rng.integers(0, 500, (500, 20), np.uint16)
    mates, varied = np.uint16([rng.choice(500, 3, replace=False) for _ in V]), np.empty_like(V)
    diffmut(seeded(1), V, mates, base, base_shares(size, by_rank), varied)
    shares = math.log(size + 0.5) - np.log(np.arange(1, size + 1)) if by_rank else np.ones(size)
    phi = (varied - np.average(V[base[:, :size]], axis=1, weights=shares)) / (V[mates[:, 1]] - V[mates[:, 2]])
    assert np.ptp(phi, axis=1).max() < 1e-9
    assert kstest(phi[:, 0], "uniform").pvalue > 1e-3


@pytest.mark.parametrize("rate", [0.0, 0.3, 1.0])
def test_binrec_keeps_its_share_and_at_least_one_entry(rate):
    kept = np.empty((4000, 4))
    binrec(seeded(1), np.ones_like(kept), np.zeros_like(kept), rate, kept)
    assert kept.sum(axis=1).min() >= 1
    np.testing.assert_allclose(kept.mean(axis=0), rate + (1 - rate) ** 4 / 4, atol=0.03)


def test_tpqa_reads_the_three_best_neighbours():
    X, V = np.array([[9.0, 9.0], [0.1, 0.9], [0.5, 0.2], [0.4, 0.3]]), np.zeros((4, 2))
    tpqa(np.array([2]), X, np.tile(np.uint16([3, 1, 2, 0]), (4, 1)), V)
    # The second coordinate curves downwards, so it keeps the best neighbour's value.
    np.testing.assert_allclose(V, [[0, 0], [0, 0], [(0.16 - 0.02 + 0.25) / 1.4, 0.3], [0, 0]])


def test_dvls_takes_the_best_of_the_incumbent_and_two_opposite_steps():
    seen = []

    def distances(X):
        return np.square(X - 0.5).sum(axis=1)

    def bowl(X):
        seen.append(X.copy())
        return np.column_stack([distances(X)] * 2)

    problem, weights = Problem(bowl, [0, 0], [1, 1]), uniform_design(40, 2)
    X, V, rows = np.random.default_rng(0).uniform(0.4, 0.6, (40, 2)), np.zeros((40, 2)), np.arange(0, 40, 2)
    subproblems, neighbours, F = subproblems_of(weights, "wt", 0.0), neighbours_of(weights, 10), bowl(X)
    with counting(problem, 1000) as counter:
        dvls(counter, seeded(1), problem.lower, problem.upper, subproblems, neighbours, rows, X, F, V)
    back, forth = seen[-2:]
    assert counter[SPENT] == 40
    np.testing.assert_allclose(back + forth, 2 * X[rows])
    np.testing.assert_array_equal(
        distances(V[rows]), np.min([distances(each) for each in (back, forth, X[rows])], axis=0)
    )
    assert (V[rows] != X[rows]).any() and not V[1::2].any()
