from itertools import combinations

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.portfolios import BreadthFirst, Cold, DepthFirst, points, table
from moaac.analysis.portfolio_search import BranchAndBound

KINDS = {
    "smooth": lambda rng, shape: table(*shape, rng.integers(1000))[0],
    "noise": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(3, size=shape) / 4,
    "twins": lambda rng, shape: rng.random(shape)[rng.integers(shape[0], size=shape[0])],
    "diverging": lambda rng, shape: np.where(rng.random(shape) < 0.1, 1e25, rng.random(shape)),
}


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = int(rng.integers(1, 14))
    losses = KINDS[draw(st.sampled_from(list(KINDS)))](rng, (rows, int(rng.integers(1, 25))))
    costs = rng.integers(*draw(st.sampled_from([(1, 1000), (1, 1000), (0, 3), (1, 2), (0, 1)])), rows) / 8
    return losses, costs, int(rng.integers(1, 7))


def every_portfolio(losses, costs, size):
    sets = [list(each) for count in range(1, size + 1) for each in combinations(range(len(costs)), count)]
    return np.array([(losses[each].min(axis=0).mean(), costs[each].sum()) for each in sets])


def assert_exact(found, losses, costs, size):
    ours, every = points(found, losses, costs), every_portfolio(losses, costs, size)
    assert (np.diff(ours[:, 0]) < 0).all() and (np.diff(ours[:, 1]) > 0).all()
    matched = ours[ours[:, 1].searchsorted(every[:, 1], "right") - 1, 0]
    assert (matched <= every[:, 0] + 1e-9 * np.maximum(abs(every[:, 0]), 1)).all()
    assert found.gap == 0 and found.bound == pytest.approx(every[:, 0].min())
    for members in map(list, found.members):
        assert len(set(members)) == len(members) <= size
        for rest in map(list, combinations(members, len(members) - 1) if members[1:] else ()):
            assert (losses[rest].min(axis=0) > losses[members].min(axis=0)).any()


# Without the greedy start, a bound that is too high has nothing to hide behind.
@pytest.mark.parametrize("search", [BranchAndBound, Cold])
@given(problems())
def test_the_front_is_that_of_enumeration(search, problem):
    assert_exact(search(*problem).run(), *problem)


@pytest.mark.parametrize("search", [Cold, DepthFirst, BreadthFirst])
def test_the_front_is_exact_where_the_bounds_are_fully_tuned(search):
    losses, costs = table(21, 60, seed=3)
    costs = np.round(costs * 1024) / 1024  # so that sums are exact in any order
    found = search(losses, costs, 5).run()
    assert_exact(found, losses, costs, 5)
    assert found.nodes < 2000  # of 27,895 portfolios


def test_vast_losses_do_not_round_small_gains_away():
    rng = np.random.default_rng(0)
    for _ in range(40):
        problem = KINDS["diverging"](rng, (7, 24)), rng.integers(1, 1000, 7) / 8, 5
        assert_exact(Cold(*problem).run(), *problem)


@given(problems(), st.integers(0, 30))
def test_an_early_stop_misses_no_more_than_it_states(problem, nodes):
    found, every = Cold(*problem).run(nodes), every_portfolio(*problem)
    ours, most = (
        moocore.hypervolume(each, ref=found.reference) for each in (points(found, *problem[:2]), every)
    )
    assert found.nodes <= nodes and 0 <= found.gap <= 1
    assert most - ours <= (found.gap + 1e-9) * most
    assert found.bound <= every[:, 0].min() + 1e-9 * max(abs(found.bound), 1)


def test_a_time_limit_stops_even_the_greedy_start():
    losses, costs = table(30, 50, seed=0)
    found = BranchAndBound(losses, costs, 5).run(max_seconds=1e-9)
    assert found.nodes == 0 and found.gap > 0 and {len(each) for each in found.members} == {1}
