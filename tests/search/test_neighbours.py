import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_searches import TOY

from moaac.search.neighbours import neighbours
from moaac.space import Categorical, Integer, Ordinal, Real, Space


def around_default(parameter, copies=1):
    space = Space([parameter])
    rows, _ = neighbours(space, np.tile(space.encode(space.default), (copies, 1)), np.random.default_rng(0))
    return [space.decode(row)["p"] for row in rows]


@given(st.integers(0, 2**32), st.sampled_from([{}, {"pop": 9}, {"mode": "b"}]))
def test_neighbours_are_valid_and_one_move_away(seed, fixed):
    space, rng = TOY.fix(fixed), np.random.default_rng(seed)
    rows = space.sample(2, rng)
    found, origins = neighbours(space, rows, rng)
    assert set(origins) == {0, 1}
    for row, origin in zip(found, origins, strict=True):
        old, new = space.decode(rows[origin]), space.decode(row)
        assert space.complete(new) == new
        assert sum(old[name] != new[name] for name in old.keys() & new.keys()) == 1
        assert all(new[name] == space[name].default for name in new.keys() - old.keys())


def test_category_moves_to_every_other_choice():
    assert sorted(around_default(Categorical("p", "abcd", "c"))) == ["a", "b", "d"]


def test_real_moves_by_eight_normal_draws():
    values = around_default(Real("p", 0, 10, 5), copies=300)
    assert len(values) == 8 * 300
    assert (np.mean(values), np.std(values)) == pytest.approx((5, 0.5), rel=0.05)


def test_draws_beyond_a_bound_are_drawn_again():
    assert min(around_default(Real("p", 0, 1, 0), copies=20)) > 0


@pytest.mark.parametrize("parameter", [Integer("p", 1, 3, 2), Ordinal("p", [1, 2, 3], 2)])
def test_coarse_parameter_still_moves(parameter):
    assert around_default(parameter) == [1, 3]


def test_nothing_to_move():
    assert around_default(Real("p", 1, 1)) == []
