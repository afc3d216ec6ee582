import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moaac.problem import Problem
from moaac.targets.counter import SPENT, counting
from moaac.targets.gradients import jacobian, new_probes

CENTRAL, FORWARD = True, False
METHODS = pytest.mark.parametrize("method", [CENTRAL, FORWARD])


def differentiate(method, function, x, step=1e-6, budget=10_000, lower=0.0, upper=1.0):
    """The Jacobian, whether it is complete, and every probe."""
    seen = [np.empty((0, len(x)))]

    def recorded(X):
        seen.append(X.copy())
        return function(X)

    x = np.array(x, dtype=float)
    f = function(x[None])[0]
    problem = Problem(recorded, np.full(x.size, lower), upper, f.size)
    J = np.full((f.size, x.size), np.nan)
    with counting(problem, budget) as counter:
        scratch = new_probes(x.size, f.size)
        complete = jacobian(counter, x, f, problem.lower, problem.upper, step, method, scratch, J)
    probes = np.vstack(seen)
    assert counter[SPENT] == len(probes)
    return J, complete, probes


def squares(X):
    return np.column_stack([(X**2).sum(axis=1), ((X - 1) ** 2).sum(axis=1)])


@METHODS
@given(
    x=st.lists(st.sampled_from([0.0, 1.0, 1e-7, 1 - 1e-7]) | st.floats(0, 1), min_size=1, max_size=6),
    n_obj=st.integers(2, 4),
)
def test_matches_the_derivative_and_stays_in_the_box(method, x, n_obj):
    weights = np.random.default_rng(0).normal(size=(n_obj, len(x)))
    J, complete, probes = differentiate(method, lambda X: np.sin(X @ weights.T), x)
    assert complete
    np.testing.assert_allclose(J, np.cos(weights @ x)[:, None] * weights, atol=1e-5)
    assert ((probes >= 0) & (probes <= 1)).all()


@pytest.mark.parametrize(
    ("method", "x", "cost"),
    [
        (CENTRAL, [0.3, 0.6], 4),
        (CENTRAL, [0.0, 0.6], 3),
        (CENTRAL, [0.0, 1.0], 2),
        (CENTRAL, np.linspace(0, 1, 150), 298),
        (FORWARD, [0.3, 1.0], 2),
        (FORWARD, np.linspace(0, 1, 150), 150),
    ],
)
def test_the_base_value_is_reused(method, x, cost):
    J, _, probes = differentiate(method, squares, x)
    assert len(probes) == cost
    np.testing.assert_allclose(J, [2 * np.array(x), 2 * np.array(x) - 2], atol=1e-5)


def test_central_differences_are_exact_for_a_parabola_at_any_step():
    J, _, _ = differentiate(CENTRAL, squares, [0.5], step=0.25)
    assert J.tolist() == [[1.0], [-1.0]]


@METHODS
def test_a_step_below_the_rounding_error_is_widened(method):
    J, _, _ = differentiate(method, lambda X: X * [1.0, -2.0], [1.5e9], step=1e-8, lower=1e9, upper=2e9)
    np.testing.assert_allclose(J, [[1.0], [-2.0]])


@METHODS
def test_a_spent_budget_gives_zeros(method):
    J, complete, probes = differentiate(method, squares, [0.3, 0.6, 0.9], budget=2)
    assert not complete
    assert len(probes) == 2
    assert not J.any()
