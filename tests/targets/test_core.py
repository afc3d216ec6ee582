"""The optimisers' shared parts, against NumPy, moocore and the textbook formulas."""

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp, kstest

from moaac import instances
from moaac.targets import randomness
from moaac.targets.counter import SPENT, counting, evaluate, evaluate_point
from moaac.targets.operators import polynomial_mutation, sbx_child, sbx_twins
from moaac.targets.sorting import argsort, front_ranks, group_by_front, lexsort

draws = st.floats(0.001, 0.999)


@given(st.lists(st.floats(allow_nan=False), max_size=80), st.integers(1, 20))
def test_argsort_is_numpys_stable_sort(values, repeats):
    keys = np.array(values * repeats, dtype=float)
    assert argsort(keys).tolist() == np.argsort(keys, kind="stable").tolist()


@pytest.mark.parametrize("n_obj", [2, 3, 5])
@pytest.mark.parametrize("count", [1, 2, 60, 2000])
@pytest.mark.parametrize("levels", [3, 30, 10**9])
def test_fronts_are_moocores(n_obj, count, levels):
    F = np.random.default_rng(count).integers(levels, size=(count, n_obj)).astype(float)
    order = lexsort(F)
    ranks = front_ranks(F, order)
    members, starts = group_by_front(order, ranks)
    assert order.tolist() == np.lexsort(F.T[::-1]).tolist()
    assert ranks.tolist() == moocore.pareto_rank(F).tolist()
    assert members.tolist() == sorted(order, key=ranks.__getitem__)
    assert np.diff(starts).tolist() == np.bincount(ranks).tolist()


def test_the_counter_stops_in_the_middle_of_a_batch():
    problem, X, F = instances.get("ZDT1"), np.random.default_rng(0).random((5, 2)), np.zeros((5, 2))
    with counting(problem, 4) as counter:
        assert evaluate_point(counter, X[4], F[4])
        assert evaluate(counter, X[:4], F[:4]) == 3
        np.testing.assert_array_equal(F[[0, 1, 2, 4]], problem.evaluate(X[[0, 1, 2, 4]]))
        assert not evaluate_point(counter, X[0], F[0])
    assert np.isinf(F[[0, 3]]).all()
    assert counter[SPENT] == 4


@pytest.mark.parametrize(("draw", "law"), [(randomness.uniform, "uniform"), (randomness.normal, "norm")])
def test_draws_follow_their_law(draw, law):
    rng = randomness.seeded(1)
    assert kstest([draw(rng) for _ in range(20_000)], law).pvalue > 0.01
    assert kstest([draw(randomness.seeded(seed)) for seed in range(5000)], law).pvalue > 0.01


def test_a_latin_hypercube_has_one_point_in_each_stratum():
    X = np.empty((50, 3))
    randomness.fill_latin_hypercube(randomness.seeded(1), X, np.zeros(3), np.full(3, 50.0))
    assert (np.sort(X.astype(int), axis=0) == np.arange(50)[:, None]).all()
    assert abs(np.corrcoef(X.T)[0, 1]) < 0.4


@given(st.floats(-1, 3), st.floats(1, 100), draws)
def test_polynomial_mutation_matches_its_formula(x, eta, r):
    if r <= 0.5:
        step = (2 * r + (1 - 2 * r) * (1 - (x + 1) / 4) ** (eta + 1)) ** (1 / (eta + 1)) - 1
    else:
        step = 1 - (2 * (1 - r) + (2 * r - 1) * (1 - (3 - x) / 4) ** (eta + 1)) ** (1 / (eta + 1))
    assert polynomial_mutation(x, -1.0, 3.0, eta, r) == pytest.approx(x + 4 * step, abs=1e-12)


def textbook_sbx(low, high, eta, r):
    def spread(beta):
        alpha = 2 - beta ** -(eta + 1)
        return (r * alpha if r <= 1 / alpha else 1 / (2 - r * alpha)) ** (1 / (eta + 1))

    middle, gap = (low + high) / 2, high - low
    return middle - gap / 2 * spread(1 + 2 * low / gap), middle + gap / 2 * spread(1 + 2 * (1 - high) / gap)


@given(st.floats(0, 0.49), st.floats(0.5, 1), st.floats(1, 100), draws)
def test_sbx_twins_match_the_formula(low, high, eta, r):
    assert sbx_twins(low, high, 0.0, 1.0, eta, r) == pytest.approx(textbook_sbx(low, high, eta, r), abs=1e-5)


@pytest.mark.parametrize(("side", "near", "far"), [(0, 0.05, 0.7), (1, 0.7, 0.05)])
def test_an_sbx_child_has_the_distribution_of_the_formula(side, near, far):
    rng = randomness.seeded(1)
    expected = [textbook_sbx(0.05, 0.7, 2.0, r)[side] for r in np.linspace(0, 1, 10_000)]
    assert ks_2samp([sbx_child(rng, near, far, 0.0, 1.0, 2.0) for _ in expected], expected).pvalue > 0.01
