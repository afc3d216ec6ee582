import json
import re
import runpy
import shlex
import shutil
import sqlite3
from contextlib import closing
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import moaac
from moaac.cli import main

SPACE = {"x": (0.0, 1.0), "effort": (1, 4), "label": ["it's $(here)"]}
OBJECTIVES = {"fit": "max", "far": "min", "work": "min"}
PLACES = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0]
UNSEEN = [0.1, 0.3, 0.5, 0.9]


def near(config, instance, seed):
    fit = -abs(config["x"] - instance) - 0.1 / config["effort"] + seed % 7 / 1000
    return {"fit": fit, "far": config["x"], "work": config["effort"]}


def search(target=near, **options):
    defaults = {"space": SPACE, "objectives": OBJECTIVES, "instances": PLACES, "trials": 150}
    return moaac.configure(target, configurator="random", **defaults | options)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    found = search(out=tmp_path_factory.mktemp("search"))
    moaac.validate(found, UNSEEN, target=near, seeds=2)
    return found


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    options = {"configurators": "random", "folds": 2, "searches": 2, "trials": 40, "selection_seeds": 2}
    out = tmp_path_factory.mktemp("campaign")
    return moaac.run_campaign(near, space=SPACE, objectives=OBJECTIVES, instances=PLACES, out=out, **options)


def enumerated(trials, k, cost):
    """The best fit at each total cost, as far as it improves."""
    fits = trials.pivot_table("fit", "config_id", "instance", observed=True)
    costs, front = trials.groupby("config_id")[cost].mean(), []
    table, costs = fits.to_numpy(), costs.to_numpy()
    sets = [list(each) for count in range(1, k + 1) for each in combinations(range(len(fits)), count)]
    for total, loss in sorted((costs[each].sum(), -table[each].max(axis=0).mean()) for each in sets):
        if not front or -loss > front[-1][0] + 1e-12:
            front.append((-loss, total))
    return front


def figures(portfolios):
    return [tuple(each.performance.values()) for each in portfolios.front]


def test_the_page_runs(capsys):
    page = (Path(__file__).parents[2] / "docs" / "portfolios.md").read_text(encoding="utf-8")
    names = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], names)
    assert len(names["best"].members) > 1 and "no estimate for unseen" in capsys.readouterr().out


@pytest.mark.parametrize("options", [{}, {"cost": "work"}])
def test_a_search_gives_the_front_of_its_validation_trials(result, options):
    found, trials = moaac.portfolios(result, 3, **options), moaac.load(result.folder).trials
    cost = options.get("cost", "seconds")
    np.testing.assert_allclose(figures(found), enumerated(trials[trials.phase == "validate"], 3, cost))
    assert found.objectives == {"fit": "max", f"total_{cost}": "min"} and found.gap == 0
    best = found.pick()
    assert best is found.front[-1] and found.bound == pytest.approx(best.performance["fit"])
    for place, config_id in best.serves.items():
        assert (
            config_id
            == max(best.members, key=lambda each: near(each.config, float(place), 0)["fit"]).config_id
        )
    assert "chosen on these 4 validation instances" in repr(found) and "complete" in repr(found)


def test_a_campaign_chooses_on_its_last_fit_whatever_the_folds_say(campaign, tmp_path):
    found = moaac.portfolios(campaign, 3, cost="work")
    np.testing.assert_allclose(figures(found), enumerated(campaign.trials("select", fold=0), 3, "work"))
    assert "6 training instances" in found.note

    shutil.copytree(campaign.folder, tmp_path / "copy")
    with closing(sqlite3.connect(tmp_path / "copy" / "moaac.sqlite")) as db, db:
        folds = "SELECT id FROM searches WHERE name LIKE '%/fold%'"
        assert db.execute(f"UPDATE trials SET objectives = '[9, 0, 0]' WHERE search IN ({folds})").rowcount
        assert db.execute("DELETE FROM notes WHERE name LIKE '%/fold%'").rowcount
    assert moaac.portfolios(moaac.load(tmp_path / "copy"), 3, cost="work").front == found.front
    exported = json.loads(moaac.export(campaign, portfolio=3, cost="work"))
    assert exported["performance"] == found.pick().performance and exported["note"] == found.note


def test_a_portfolio_is_measured_on_other_instances_without_choosing_again():
    result = search()
    found = moaac.portfolios(moaac.validate(result, PLACES, target=near, seeds=1), 2, cost="work")
    unseen = moaac.validate(result, UNSEEN, target=near, seeds=1)
    tested = found.measure(found.pick(), unseen)
    ids = [each.config_id for each in found.pick().members]
    assert [each.config_id for each in tested.members] == ids
    trials = unseen.trials[unseen.trials.config_id.isin(ids)]
    assert tested.performance["fit"] == pytest.approx(trials.groupby("instance").fit.max().mean())
    with pytest.raises(moaac.InputError, match="every member"):
        found.measure(found.pick(), moaac.validate(search(seed=1), UNSEEN, target=near, seeds=1))


def test_members_cover_for_each_other_s_failures():
    def brittle(config, instance, seed):
        if instance == 7 or (instance in UNSEEN and abs(config["x"] - instance) > 0.3) or config["x"] == 0.5:
            raise RuntimeError
        return near(config, instance, seed)

    found = moaac.portfolios(moaac.validate(search(brittle), [*UNSEEN, 7], target=brittle, seeds=1), 3)
    assert set(found.pick().serves) == set(map(str, UNSEEN))
    assert None in found.front[0].serves.values() and set(found.default.serves.values()) == {None}
    assert sum(each is None for each in found.pick().serves.values()) < list(
        found.front[0].serves.values()
    ).count(None)
    assert all(member.config["x"] != 0.5 for each in found.front for member in each.members)


def test_without_instances_one_member_is_enough():
    def alone(config, instance, seed):
        return {"seconds": config["effort"]}

    result = search(alone, objectives={"seconds": "min"}, instances=None, trials=30)
    (only,) = moaac.portfolios(moaac.validate(result, target=alone), 2).front
    assert only.performance == {"seconds": 1, "total_seconds": 1} and list(only.serves) == [None]


@pytest.mark.parametrize("ending", ["json", "toml", "yaml"])
def test_a_document_starts_another_search(result, tmp_path, ending):
    file = tmp_path / f"portfolio.{ending}"
    assert main(["export", str(result.folder), "--portfolio", "3", "--out", str(file)]) == 0
    members, tried = moaac.portfolios(result, 3).pick().members, search(start=file, trials=60).configs
    assert len(members) == 3 and all(each.config in tried for each in members)
    assert "no estimate for unseen" in " ".join(file.read_text().split())


def test_the_other_formats_hold_the_same_members(result, tmp_path):
    best = moaac.portfolios(result, 2, cost="work").pick(at_most={"total_work": 5})
    options = {"portfolio": 2, "cost": "work", "at_most": {"total_work": 5}}
    moaac.export(result, out=tmp_path / "chosen.py", **options)
    module = runpy.run_path(str(tmp_path / "chosen.py"))
    assert module["configs"] == [each.config for each in best.members] and "chosen on" in module["__doc__"]
    assert module["performance"] == best.performance and best.performance["total_work"] <= 5
    assert [shlex.split(line) for line in moaac.export(result, format="args", **options).splitlines()] == [
        [f"--{name}={value}" for name, value in each.config.items()] for each in best.members
    ]


def test_the_pick_names_the_objective_or_the_trade_off(result):
    assert list(json.loads(moaac.export(result, "far", portfolio=2))["objectives"]) == [
        "far",
        "total_seconds",
    ]
    exported = json.loads(moaac.export(result, "tradeoff", portfolio=3, cost="work"))
    assert exported["performance"] == moaac.portfolios(result, 3, cost="work").pick("tradeoff").performance


def test_an_early_stop_is_stated(result, caplog):
    found = moaac.portfolios(result, 3, max_nodes=0)
    assert found.gap > 0 and found.bound >= moaac.portfolios(result, 3).bound and "At most" in repr(found)
    assert json.loads(moaac.export(result, portfolio=3, max_nodes=0))["search"]["gap"] == found.gap
    moaac.export(result, format="args", portfolio=3, max_nodes=0)
    assert "stopped early" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--portfolio 0", "size of a portfolio"),
        ("--portfolio 2 --format pcs", "cannot hold a portfolio"),
        ("--portfolio 2 --cost fit", "maximised"),
        ("--portfolio 2 --cost wrok", "Did you mean 'work'"),
        ("--portfolio 2 --at-most seconds=1", "Did you mean 'total_seconds'"),
        ("--portfolio 2 --max-seconds 0", "positive"),
        ("--cost work", "about a portfolio"),
    ],
)
def test_bad_options_are_refused(result, capsys, arguments, message):
    assert main(["export", str(result.folder), *arguments.split()]) == 2
    assert message in capsys.readouterr().err


def test_a_portfolio_needs_validated_trials_and_costs_that_add_up():
    result = search(objectives={"far": "min", "fit": "min"}, trials=30)
    with pytest.raises(moaac.InputError, match="moaac validate"):
        moaac.portfolios(result, 2)
    with pytest.raises(moaac.InputError, match="cannot be negative"):
        moaac.portfolios(moaac.validate(result, UNSEEN, target=near), 2, cost="fit")
