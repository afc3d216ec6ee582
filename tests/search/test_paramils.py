from collections import defaultdict

import pytest
from toy_searches import search, toy_scenario

from moaac.search.paramils import grid_codes
from moaac.space import Categorical, Integer, Real, Space


def test_grid_is_even_on_the_parameters_scale_and_holds_the_default():
    space = Space([Real("rate", 1e-6, 1, 0.5, log=True), Integer("few", 1, 4), Integer("held", 1, 99)])
    space = space.fix({"held": 5})
    rate, few, held = ([*map(each.decode, grid_codes(space, each))] for each in space.parameters)
    assert rate == pytest.approx([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 0.5, 1])
    assert (few, held) == ([1, 2, 3, 4], [5])


def test_all_configurations_take_the_pairs_in_one_order_and_good_ones_get_more():
    _, asked = search(toy_scenario("mo-paramils", trials=300))
    pairs = defaultdict(list)
    for config, *pair in asked:
        pairs[repr(config)].append(pair)
    longest = max(pairs.values(), key=len)
    assert all(each == longest[: len(each)] for each in pairs.values())
    assert len(longest) > 5 * min(map(len, pairs.values()))


def test_local_search_finds_the_whole_front_of_a_separable_target():
    def target(config, instance, seed):
        loss = sum(config[name] != 2 for name in "bcdef")
        return {"f0": config["a"] + 3 * loss, "f1": config["a"] - 3 * loss}

    space = Space([Categorical(name, range(4)) for name in "abcdef"])
    result, _ = search(
        toy_scenario("mo-paramils", target, space, instances=None, deterministic=True, trials=250)
    )
    assert [each.performance for each in result.incumbents] == [{"f0": a, "f1": a} for a in range(4)]
