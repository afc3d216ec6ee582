import csv
import math
from itertools import combinations, groupby, product
from pathlib import Path

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from moaac import InputError
from moaac.indicators import hypervolume, igd_plus, non_dominated, solow_polasky, thin


def grid_points(most=12, widths=(2, 4)):
    """Small whole numbers, so that ties and duplicates are common."""
    shapes = st.tuples(st.integers(1, most), st.integers(*widths))
    return arrays(float, shapes, elements=st.integers(0, 4), fill=st.nothing())


def distances(A, B):
    return np.linalg.norm(A[:, None] - B, axis=2)


def original_sets():
    """Sets with their diversity by the R package ecr3vis."""
    text = (Path(__file__).parents[1] / "data" / "solow_polasky.csv").read_text()
    for name, group in groupby(csv.DictReader(text.splitlines()), lambda row: row["set"]):
        rows = list(group)
        X = [[float(row["x1"]), float(row["x2"])] for row in rows]
        yield pytest.param(X, float(rows[0]["solow_polasky"]), id=name)


@pytest.mark.parametrize(("X", "expected"), list(original_sets()))
def test_solow_polasky_matches_the_original(X, expected):
    assert solow_polasky(X) == pytest.approx(expected, rel=1e-7)  # the original drops small singular values


@given(grid_points(40, (1, 5)))
def test_solow_polasky_is_the_sum_of_the_inverse(X):
    distinct = np.unique(X, axis=0)
    assert solow_polasky(X) == pytest.approx(
        np.linalg.inv(np.exp(-distances(distinct, distinct))).sum(), 1e-10
    )


@pytest.mark.parametrize("least_exponent", [-3, -9, -12, -17])
def test_solow_polasky_on_a_line_with_near_duplicates(least_exponent):
    rng = np.random.default_rng(0)
    x = np.cumsum(10.0 ** rng.uniform(least_exponent, 0, 501))
    exact = 1 + np.tanh(np.diff(x) / 2).sum()
    for order in (x, rng.permutation(x)):
        assert solow_polasky(order[:, None]) == pytest.approx(exact, abs=1e-9)


def test_solow_polasky_at_its_extremes():
    assert solow_polasky([]) == solow_polasky(np.empty((0, 3))) == 0
    assert solow_polasky([[3, 4]]) == solow_polasky([[3, 4]] * 50) == 1
    assert solow_polasky(1e200 * np.eye(7)) == 7


@given(grid_points())
def test_hypervolume_counts_the_dominated_cells(F):
    cells = np.array(list(product(range(3), repeat=F.shape[1])))
    assert hypervolume(F, ref=[3] * F.shape[1]) == (cells[:, None] >= F).all(axis=2).any(axis=1).sum()


def test_hypervolume_in_many_objectives_is_close_on_any_scale():
    F = np.abs(np.random.default_rng(0).normal(size=(210, 7)))
    F /= np.linalg.norm(F, axis=1, keepdims=True)
    scale = 10.0 ** np.arange(-3, 4)
    exact = moocore.hypervolume(F, ref=1.1)
    assert hypervolume(F * scale, 1.1 * scale) == pytest.approx(exact, rel=1e-3)
    assert hypervolume(np.vstack([F[:9], F + 1]), 1.1) == pytest.approx(hypervolume(F[:9], 1.1), rel=0.01)
    assert hypervolume(F + 2, 1.1) == 0


@given(grid_points(30, (1, 5)))
def test_non_dominated_follows_the_definition(F):
    expected = [not any((other <= f).all() and (other < f).any() for other in F) for f in F]
    assert non_dominated(F).tolist() == expected


@given(grid_points(widths=(3, 3)), grid_points(widths=(3, 3)))
def test_igd_plus_follows_the_definition(F, front):
    shortfalls = np.linalg.norm(np.maximum(F[:, None] - front, 0), axis=2)
    assert igd_plus(F, front) == pytest.approx(shortfalls.min(axis=0).mean())


def test_no_points():
    assert hypervolume([], ref=[1, 1]) == hypervolume(np.empty((0, 2)), ref=[1, 1]) == 0
    assert igd_plus([], [[0, 1]]) == math.inf
    assert non_dominated([]).shape == thin([], 3).shape == (0,)


@given(st.integers(1, 700), st.integers(1, 4), st.integers(1, 60), st.integers(0, 99))
def test_thin_is_farthest_point_selection(size, n_var, count, seed):
    X = np.random.default_rng(seed).random((size, n_var)) ** 3
    chosen = [X[:, 0].argmin()]
    while len(chosen) < min(count, size):
        chosen.append(distances(X, X[chosen]).min(axis=1).argmax())
    assert thin(X, count).tolist() == sorted(chosen)


@given(grid_points(200, (1, 3)), st.integers(1, 30))
def test_thin_with_ties_leaves_no_gap_wider_than_those_it_keeps(X, count):
    kept = X[thin(X, count)]
    if len(X) > count:
        assert len(kept) == min(count, len(np.unique(X, axis=0)))
        closest = min((math.dist(a, b) for a, b in combinations(kept, 2)), default=math.inf)
        assert distances(X, kept).min(axis=1).max() <= closest + 1e-12
    else:
        np.testing.assert_array_equal(kept, X)


def test_any_layout_is_accepted_and_left_alone():
    X = np.random.default_rng(0).random((40, 4))[::2, ::2]
    X.flags.writeable = False
    for indicator in (solow_polasky, non_dominated, lambda A: hypervolume(A, 1), lambda A: thin(A, 5)):
        np.testing.assert_array_equal(indicator(X), indicator(X.tolist()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hypervolume([[1, np.nan]], [2, 2]), "F must be finite"),
        (lambda: hypervolume([[1, 1]], [2, 2, 2]), "ref must be 2 numbers"),
        (lambda: hypervolume([[1, 1]], None), "ref must be"),
        (lambda: hypervolume(np.zeros((2, 100)), 1), "100 objectives"),
        (lambda: non_dominated([[1, 2], [3]]), "array of numbers"),
        (lambda: solow_polasky(np.zeros((2, 2, 2))), "one row per point"),
        (lambda: solow_polasky(np.zeros((10_001, 1))), "at most 10,000"),
        (lambda: igd_plus([[1, 2]], [[1, 2, 3]]), "row of 3 numbers"),
        (lambda: igd_plus([[1, 2]], []), "at least one point"),
        (lambda: thin([[1, 2]], 0), "at least 1"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()
