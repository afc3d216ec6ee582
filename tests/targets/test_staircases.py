import moocore
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from moaac.targets.staircases import NEXT, PREVIOUS, add, floor, holds, neighbour, new_staircases


def walk(stairs, head, side=NEXT):
    rows = [neighbour(stairs, head, side)]
    while rows[-1] != head:
        rows.append(neighbour(stairs, rows[-1], side))
    return rows[:-1]


def check(values, heads):
    """Deal the values out to the staircases, and compare each with moocore's filter."""
    F = np.vstack([np.zeros((heads, 2)), values])
    stairs = new_staircases(F, heads)
    for head in range(heads):
        rows = np.arange(heads + head, len(F), heads)
        size = sum(add(stairs, head, row) for row in rows)
        expected = np.unique(F[rows][moocore.is_nondominated(F[rows])], axis=0)
        found = walk(stairs, head)
        np.testing.assert_array_equal(F[found], expected)
        assert size == len(found) == sum(holds(stairs, row) for row in rows)
        assert walk(stairs, head, PREVIOUS) == found[::-1]
        for first in F[rows, 0]:
            place = np.searchsorted(expected[:, 0], first, side="right") - 1
            assert floor(stairs, head, first) == floor(stairs, found[place // 2], first) == found[place]
        assert floor(stairs, head, expected[0, 0] - 1) == head


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), min_size=3, max_size=40), st.integers(1, 3))
def test_ties_and_duplicates(values, heads):
    check(np.array(values, dtype=float), heads)


def test_a_long_staircase_with_many_replacements():
    rng = np.random.default_rng(0)
    first = rng.random(3000)
    check(np.column_stack([first, 1 - first + 0.003 * rng.random(3000)]), heads=2)
