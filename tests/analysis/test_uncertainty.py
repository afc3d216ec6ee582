from itertools import product

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_answers import SMOOTH_SPACE, VALUES, campaign, search, solver

import moaac
from moaac.analysis.attainment import attainment
from moaac.report.sections import sections

TWO = {"a": "min", "b": "max"}


def truth(config):
    return np.array([config["x"] + config["y"] ** 2, config["x"] ** 0.5 - config["y"] ** 2])


def noisy(config, instance, seed):
    rng = np.random.default_rng([seed, int(config["x"] * 1e9), int(config["idle"] * 1e9)])
    return dict(
        zip(TWO, (1 + instance) * (truth(config) + rng.normal(0, 0.05, 2)) + 10 * instance, strict=True)
    )


def smooth(target=noisy, **options):
    return moaac.configure(target, SMOOTH_SPACE, **{"objectives": TWO, "configurator": "random"} | options)


def figure_of(source, name):
    return next(
        each for part in sections(moaac.analyse(source), "none") for each in part.figures if each.name == name
    )


def test_two_points_by_hand():
    found = attainment([np.array([[1, -1]]), np.array([[2, -2]])], TWO, reference={"a": 3, "b": -3})
    assert (found.hypervolume, found.deviation, found.threshold) == (2.5, 1.5, 0.5)
    assert [each.values.tolist() for each in found.surfaces.values()] == [[[1, -1]], [[1, -1]], [[2, -2]]]


@given(st.integers(1, 3), st.integers(1, 12), st.integers(0, 999))
def test_against_counting_the_cells_of_a_grid(width, count, seed):
    rng = np.random.default_rng(seed)
    sets, signs = (
        [rng.integers(0, 7, (rng.integers(1, 6), width)) for _ in range(count)],
        rng.choice([1, -1], width),
    )
    directions = {f"f{at}": "min" if sign > 0 else "max" for at, sign in enumerate(signs)}
    cells = np.array(list(product(range(6), repeat=width)))

    def region(points):
        return (points[:, None] <= cells).all(axis=2).any(axis=0)

    regions, reference = (
        np.array([region(each) for each in sets]),
        dict(zip(directions, 6.0 * signs, strict=True)),
    )
    found = attainment([each * signs for each in sets], directions, levels=[0.1, 0.5, 1], reference=reference)
    for level, surface in found.surfaces.items():
        assert (region(surface.to_numpy() * signs) == (regions.mean(axis=0) >= level)).all()
    quantiles = [regions.sum(axis=0) >= each for each in range(1, count + 1)]
    expected = [each for each in quantiles if each.sum() * count >= regions.sum()][-1]
    assert (region(found.expectation.to_numpy() * signs) == expected).all()
    assert found.deviation == pytest.approx((regions ^ expected).sum() / count)


def test_the_posterior_covers_the_true_means_and_narrows_with_trials():
    few, many = (smooth(instances=[0, 1, 2], trials=trials) for trials in (40, 400))
    table = moaac.analyse(many).posterior.incumbents
    true = np.concatenate([2 * truth(each.config) + 10 for each in many.incumbents])
    assert ((table["low"] < true) & (true < table["high"])).mean() > 0.7
    assert np.abs(table["estimate"] - true).max() < 0.1 and table["on_front"].between(0, 1).all()
    wide, narrow = (
        moaac.analyse(each).posterior.attainment(reference={"a": 13, "b": 9}) for each in (few, many)
    )
    assert narrow.deviation < wide.deviation / 2
    # The true front is a = 2 x + 10, b = 2 sqrt(x) + 10.
    assert narrow.hypervolume == pytest.approx(3 + 4 * 2 / 3 + 2, rel=0.04)
    assert (
        moaac.analyse(many).posterior.attainment("tried", reference=narrow.reference).hypervolume
        < narrow.hypervolume
    )


def test_skewed_costs_come_back_in_their_own_units():
    def seconds(config, instance, seed):
        return 10**instance * np.exp(
            5 * config["x"] + np.random.default_rng([seed, int(1e9 * config["y"])]).normal(0, 0.1)
        )

    result = smooth(seconds, objectives={"t": "min"}, instances=[0, 1, 2], trials=150)
    true = 37 * np.exp(5 * result.pick().config["x"])
    assert moaac.analyse(result).posterior.incumbents["estimate"].item() == pytest.approx(true, rel=0.1)
    band = moaac.analyse(result).posterior.attainment().surfaces
    assert 37 / 2 < band[0.05]["t"].item() < 37 < band[0.95]["t"].item() < 37 * 2


def test_what_is_measured_exactly_is_not_in_doubt():
    result = search()
    for among in ("tried", "space"):
        found = moaac.analyse(result).posterior.attainment(among)
        assert found.deviation == pytest.approx(0, abs=1e-9)
        assert found.expectation.values.tolist() == [[9, 49.5], [18, 72], [40.5, 81]]
    assert (moaac.analyse(result).posterior.incumbents["on_front"] == 1).all()


def test_where_trials_fail_no_front_is_promised():
    def cliff(config, instance, seed):
        return {"a": config["x"] / (config["x"] > 0.5), "b": config["y"]}

    surfaces = moaac.analyse(smooth(cliff, trials=400, deterministic=True)).posterior.attainment().surfaces
    assert 0.35 < surfaces[0.5]["a"].min() < 0.52


def test_many_objectives_are_taken_up_to_three_at_a_time():
    names = {f"f{at}": "min" for at in range(4)}
    result = smooth(
        lambda config, *_: {name: (config["x"] - at / 4) ** 2 for at, name in enumerate(names)},
        objectives=names,
        trials=40,
    )
    posterior = moaac.analyse(result).posterior
    assert list(posterior.attainment(objectives=["f3", "f0", "f1"], draws=8).expectation) == [
        "f3",
        "f0",
        "f1",
    ]
    for options, cause in (
        ({}, "1 to 3 objectives"),
        ({"objectives": "f9"}, "Unknown objective"),
        ({"objectives": "f0", "levels": [50]}, "shares"),
        ({"objectives": "f0", "reference": {"f1": 1}}, "a finite number for each"),
        ({"objectives": ["f0", "f1", "f2"], "draws": 500}, "too many"),
    ):
        with pytest.raises(moaac.InputError, match=cause):
            posterior.attainment(**options)
    with pytest.raises(moaac.MoaacError, match="5 configurations"):
        _ = moaac.analyse(smooth(instances=[0], trials=6)).posterior


def test_a_campaigns_searches_are_compared_within_a_fold(tmp_path):
    found = campaign(tmp_path, [solver], searches=4, trials=10)
    for fold in range(3):
        rows = (
            found.candidates.query("fold == @fold and configurator == 'random'").explode("searches").dropna()
        )
        scale = np.mean(1 + np.flatnonzero(found.folds["fold"] != fold))
        fronts = [
            scale * np.array([VALUES[each["kind"]] for each in own["config"]])
            for _, own in rows.groupby("searches")
        ]
        ours = moaac.analyse(found).repeats.attainment(fold=fold)
        expected = attainment(fronts, found.objectives, reference=ours.reference)
        assert ours.fronts == 4 and ours.expectation.equals(expected.expectation)
        assert moaac.analyse(found).repeats.deviations().query("fold == @fold")[
            "deviation"
        ].item() == pytest.approx(expected.deviation)
    assert moaac.analyse(found).repeats.deviations()["deviation"].max() > 0
    assert [each.mark for each in figure_of(found, "attainment").panels[0].series] == ["band", "line"]
    with pytest.raises(moaac.MoaacError, match="Fold 7"):
        moaac.analyse(found).repeats.attainment(fold=7)


def test_the_drawn_staircase_encloses_the_expectations_hypervolume():
    result = smooth(instances=[0], trials=60)
    found = moaac.analyse(result).posterior.attainment("tried")
    line = figure_of(result, "attainment").panels[0].series[1]
    volume = moocore.hypervolume(
        np.array(found.expectation), ref=list(found.reference.values()), maximise=[False, True]
    )
    assert np.trapezoid(line.y - found.reference["b"], line.x) == pytest.approx(volume)


def test_hypervolume_over_trials():
    result = smooth(
        lambda config, *_: dict(zip(TWO, truth(config), strict=True)), trials=30, deterministic=True
    )
    costs = result.trials[list(TWO)].to_numpy() * [1, -1]
    front = moocore.filter_dominated(costs)
    worst = np.maximum(front.max(axis=0), np.median(costs, axis=0))
    volumes = [
        moocore.hypervolume(costs[:count], ref=1.2 * worst - 0.2 * front.min(axis=0))
        for count in range(1, 31)
    ]
    curve = moaac.analyse(result).front_progress
    np.testing.assert_allclose(curve["hypervolume"], np.divide(volumes, volumes[-1]))
    np.testing.assert_array_equal(
        figure_of(result, "front-progress").panels[0].series[0].y, curve["hypervolume"]
    )
