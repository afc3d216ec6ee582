"""The IHR problems, against their formulas written out with NumPy."""

import numpy as np
import pytest

from moaac.indicators import hypervolume, igd_plus, non_dominated
from moaac.instances import get, get_set
from moaac.instances.ihr import rotation

every_problem = pytest.mark.parametrize("number", [1, 2, 3, 4, 6])
every_size = pytest.mark.parametrize("n_var", [2, 10])


def by_formula(number, X):
    n_var = X.shape[1]
    matrix = rotation(number, n_var)
    y1, rest = X @ matrix[0], X @ matrix[1:].T
    h, G = 1 / (1 + np.exp(-y1 / n_var**0.5)), (rest**2 / (abs(rest) + 0.1)).mean(axis=1)
    rastrigin = 1 + 10 * (n_var - 1) + (rest**2 - 10 * np.cos(4 * np.pi * rest)).sum(axis=1)
    g = {4: rastrigin, 6: 1 + 9 * G**0.25}.get(number, 1 + 9 * G)
    f1 = 1 - np.exp(-4 * abs(y1)) * np.sin(6 * np.pi * y1) ** 6 if number == 6 else abs(y1)
    u = {
        2: 1 - (y1 / g) ** 2,
        3: 1 - np.sqrt(h / g) - h / g * np.sin(10 * np.pi * y1),
        6: 1 - (f1 / g) ** 2,
    }.get(number, 1 - np.sqrt(h / g))
    return np.c_[f1, g * np.where(abs(y1) <= 1 / abs(matrix[0]).max(), u, abs(y1) + 1)]


def test_the_set_has_ten_variables_and_other_sizes_are_named():
    assert [(each.name, each.n_var) for each in get_set("ihr")] == [(f"IHR{i}", 10) for i in (1, 2, 3, 4, 6)]
    assert [get("ihr1", n_var=n_var).name for n_var in (2, 10)] == ["IHR1-n2", "IHR1"]


@every_problem
@every_size
def test_values_follow_the_formulas(number, n_var):
    problem, matrix = get(f"IHR{number}", n_var=n_var), rotation(number, n_var)
    np.testing.assert_allclose(matrix @ matrix.T, np.eye(n_var), atol=1e-12)
    X = np.random.default_rng(0).uniform(problem.lower, problem.upper, (500, n_var))
    np.testing.assert_allclose(problem.evaluate(X), by_formula(number, X), atol=1e-9)


@every_problem
@every_size
def test_the_front_is_reached_along_one_line_and_never_passed(number, n_var):
    problem, direction = get(f"IHR{number}", n_var=n_var), rotation(number, n_var)[0]
    line = np.linspace(-1, 1, 40_001)[:, None] * direction / abs(direction).max() * (1 - 1e-12)
    F, front = problem.evaluate(line), problem.front()
    assert hypervolume(F, problem.reference) == pytest.approx(problem.best_hv, rel=1e-3)
    assert igd_plus(F[non_dominated(F)], front) < 3e-4
    nearby = np.clip(line + np.random.default_rng(0).normal(0, 0.02, line.shape), -1, 1)
    assert non_dominated(np.vstack([front - 1e-4, F, problem.evaluate(nearby)]))[: len(front)].all()
