import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from moaac.search.hypervolume import expected_improvement, improvement


@given(st.integers(2, 5), st.integers(0, 12), st.integers(0, 2**32), st.booleans())
def test_improvement_is_the_difference_of_two_hypervolumes(objectives, size, seed, ties):
    rng = np.random.default_rng(seed)
    front, points = rng.random((size, objectives)) * 1.2, rng.random((6, objectives)) * 1.3 - 0.1
    if ties:
        front, points = front.round(1), points.round(1)
    reference = np.ones(objectives)
    before = moocore.hypervolume(front, ref=reference) if size else 0.0
    gains = [moocore.hypervolume(np.vstack([front, point]), ref=reference) - before for point in points]
    np.testing.assert_allclose(improvement(points, front, reference), gains, atol=1e-12)
    certain = expected_improvement(points, np.zeros_like(points), front, reference)
    np.testing.assert_allclose(certain, gains, atol=1e-12)


def test_expected_improvement_matches_a_known_value():
    front = np.array([[1.0, 3.0], [2.0, 2.0], [3.0, 1.0]])
    value = expected_improvement(np.array([[2.0, 1.5]]), np.array([[0.7, 0.6]]), front, np.array([4.0, 4.0]))
    assert value[0] == pytest.approx(0.932719, abs=1e-6)


def test_expected_improvement_matches_monte_carlo_in_three_objectives():
    rng = np.random.default_rng(0)
    front, reference = rng.dirichlet(np.ones(3), 8), np.ones(3)
    mean, sd = np.array([[0.3, 0.3, 0.4]]), np.array([[0.1, 0.2, 0.15]])
    sampled = improvement(rng.normal(mean, sd, (100_000, 3)), front, reference).mean()
    assert expected_improvement(mean, sd, front, reference)[0] == pytest.approx(sampled, rel=0.02)


def test_one_objective_gives_the_usual_expected_improvement():
    value = expected_improvement(
        np.array([[1.0]]), np.array([[0.5]]), np.array([[0.8], [2.0]]), np.array([9.0])
    )
    assert value[0] == pytest.approx(norm(1.0, 0.5).expect(lambda y: 0.8 - y, ub=0.8))


def test_slopes_measure_the_gain_on_the_original_scale():
    front, reference = np.log([[1.0, 1.3], [1.1, 1.1], [1.3, 1.0]]), np.log([1.5, 1.5])
    point = np.log([[1.0, 1.0]])
    on_logs = expected_improvement(point, np.zeros((1, 2)), front, reference, slopes=np.exp)
    assert on_logs[0] == pytest.approx(
        improvement(np.exp(point), np.exp(front), np.exp(reference))[0], rel=0.01
    )
