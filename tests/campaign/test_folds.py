from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_campaign import OPTIONS
from toy_job import toy

from moaac import InputError
from moaac.campaign.folds import assign_folds, twin_groups
from moaac.campaign.plan import build_plan


def folds_of(plan):
    return {each["instance"]: each["fold"] for each in plan.note["instances"]}


@given(st.lists(st.sampled_from("abcd"), min_size=2, max_size=40), st.integers(2, 10), st.integers(0, 99))
def test_each_family_is_spread_evenly_whatever_the_order(kinds, count, seed):
    families = {f"i{at}": kind for at, kind in enumerate(kinds)}
    count = min(count, len(kinds))
    folds = assign_folds({name: name for name in families}, families, count, seed)
    for members in [families, *([name for name in families if families[name] == kind] for kind in "abcd")]:
        sizes = Counter(folds[name] for name in members)
        assert max(sizes.values(), default=0) - min(sizes[fold + 1] for fold in range(count)) <= 1
    assert assign_folds({name: name for name in reversed(families)}, families, count, seed) == folds


def test_twins_of_twins_are_one_group():
    groups = twin_groups("abcdef", [["d", "c"], ["b", "e"], ["e", "d"]])
    assert groups == {"a": "a", "b": "b", "c": "b", "d": "b", "e": "b", "f": "f"}


def test_built_in_twins_stay_together_even_when_given_by_name():
    names = ["DTLZ2", "ZDT1", "dtlz5", "ZDT2", "MMF1", "MMF4"]
    plans = [folds_of(build_plan("nsga2", instances=names, folds=3, seed=seed)) for seed in range(6)]
    assert all(each["DTLZ2"] == each["dtlz5"] and each["ZDT1"] != each["ZDT2"] for each in plans)
    assert len({tuple(each.values()) for each in plans}) > 1


def test_users_name_families_and_twins():
    options = {"twins": [["i0", "i5"]], "families": {"i1": "x", "i2": "x"}}
    for seed in range(6):
        folds = folds_of(build_plan(toy, **OPTIONS | options, seed=seed))
        assert folds["i0"] == folds["i5"] and folds["i1"] != folds["i2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "nothing to train on"),
        ({"folds": 7}, "7 folds need as many instances"),
        ({"instances": None, "folds": None}, "0 for only the last fit"),
        ({"twins": [["i0", "i9"]]}, "Unknown instance 'i9'"),
        ({"twins": ["i0", "i1"]}, "must be a list of names"),
        ({"searches": 0}, "searches must be a whole number"),
        ({"searches": 900_000}, "at most 1,000,000 searches"),
        ({"configurators": []}, "configurators must be a list"),
        ({"configurator": "random"}, "Did you mean 'configurators'"),
        ({"time_limit": 5}, "Unknown option 'time_limit'"),
        ({"reference": {"err": 1}}, "a finite number for each of err, hv"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        build_plan(toy, **OPTIONS | options)


def test_two_targets_with_one_name_need_labels():
    with pytest.raises(InputError, match="Two targets are called 'toy'"):
        build_plan([toy, toy], **OPTIONS)


def test_instances_named_by_numbers_are_found_without_a_scan_for_each(monkeypatch):
    monkeypatch.delattr("moaac.campaign.plan.match_name")
    options = {"instances": [1, 2, 3, 4], "twins": [[1, 4]], "families": {2: "x"}}
    folds = folds_of(build_plan(toy, **OPTIONS | options))
    assert folds["1"] == folds["4"]
