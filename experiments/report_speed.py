"""CPU seconds of the report on large made-up stores, and of its uncertainty and hypervolume parts.

python experiments/report_speed.py FOLDER    # the stores are kept there for the next run
"""

import argparse
import json
import time
from pathlib import Path

import moocore
import numpy as np

import moaac
from moaac.campaign import records
from moaac.campaign.plan import build_plan
from moaac.report.uncertainty import uncertainty_section
from moaac.scenario import build_scenario
from moaac.space import Real, Space
from moaac.store import Store, config_text

OBJECTIVES = {"f1": "min", "f2": "min"}
INSTANCES = [f"i{number}" for number in range(33)]
RNG = np.random.default_rng(0)


def space_of(size):
    return Space([Real(f"x{at}", 0, 1, 0.5) for at in range(size)])


def means_of(rows):
    return np.column_stack([rows[:, 0], 1 - rows[:, 0]]) + ((rows[:, 1:6] - 0.3) ** 2).sum(axis=1)[:, None]


def sampled(space, count):
    """The configurations as the store has them, the default first, and their true means."""
    rows = np.vstack([space.encode(space.default), space.sample(count - 1, RNG)])
    return np.array([config_text(space.decode(each)) for each in rows], object), means_of(rows)


def insert(store, name, scenario, texts, means, blocks, incumbents=()):
    """Each block is a phase with its configurations, instances and seeds. Returns each block's values."""
    trials, values = [], []
    for phase, configs, instances, seeds in blocks:
        values.append((1 + instances[:, None]) * (means[configs] + RNG.normal(0, 0.05, (len(configs), 2))))
        columns = configs.tolist(), [INSTANCES[at] for at in instances], seeds.tolist(), values[-1].tolist()
        trials += [(phase, *each[:3], str(each[3])) for each in zip(*columns, strict=True)]
    with store.transaction() as db:
        search = db.execute(
            "INSERT INTO searches VALUES (NULL, ?, ?, '{}', ?, 0, ?, 'budget')",
            [name, scenario, len(trials), json.dumps(incumbents)],
        ).lastrowid
        db.executemany(f"INSERT INTO configurations VALUES ({search}, ?, ?)", enumerate(texts))
        rows = [(at, *each) for at, each in enumerate(trials)]
        db.executemany(f"INSERT INTO trials VALUES ({search}, ?, ?, ?, ?, ?, 'ok', 0.01, '', ?)", rows)
    return values


def every(phase, configs, instances, seeds):
    return phase, *(each.ravel() for each in np.meshgrid(configs, instances, np.arange(seeds), indexing="ij"))


def insert_search(store, name, scenario, texts, means, trials):
    """One trial for each configuration, some repeats, and 5 shared pairs for up to 4 incumbents."""
    incumbents = np.flatnonzero(moocore.is_nondominated(means))[:4].tolist()
    configs = np.r_[np.arange(len(texts)), RNG.integers(len(texts), size=trials - len(texts) - 25)]
    first = "search", configs, RNG.integers(33, size=len(configs)), 1 + np.arange(len(configs))
    insert(
        store,
        name,
        scenario,
        texts,
        means,
        [first, every("search", [0, *incumbents], range(5), 1)],
        incumbents,
    )
    return incumbents


def make_search(store, parameters, trials):
    scenario = build_scenario(print, space=space_of(parameters), objectives=OBJECTIVES, instances=INSTANCES)
    insert_search(
        store, "search", json.dumps(scenario.describe()), *sampled(scenario.space, trials // 2), trials
    )


def make_campaign(store):
    """7 targets, 3 configurators, 11 folds and 10 searches: the size of experiments/study.toml."""
    targets = [type(f"solver{at}", (), {"__call__": print})() for at in range(7)]
    options = {"space": space_of(10), "objectives": OBJECTIVES, "instances": INSTANCES, "trials": 235}
    plan = build_plan(targets, configurators=["mosmac", "parego", "random"], folds=10, searches=10, **options)
    note, (texts, means) = plan.note, sampled(space_of(10), 5000)
    tested_in = np.array([each["fold"] for each in note["instances"]])
    for fold in records.fold_keys(note):
        scenario, ids, found = (
            json.dumps(plan.scenarios[fold.target].describe()),
            {0: 0},
            {"default": {0: []}},
        )
        for key in records.search_keys(note, fold):
            tried = np.r_[0, 1 + RNG.choice(4999, 79, replace=False)]
            for each in tried[insert_search(store, key.name, scenario, texts[tried], means[tried], 235)]:
                own = found.setdefault(key.configurator, {0: []})
                own.setdefault(ids.setdefault(each, len(ids)), []).append(key.search)
        training, test = np.flatnonzero(tested_in != fold.fold), np.flatnonzero(tested_in == fold.fold)
        blocks = [every("select", range(len(ids)), training, 1), every("validate", range(len(ids)), test, 2)]
        values = insert(store, fold.name, scenario, texts[list(ids)], means[list(ids)], blocks)
        selecting, testing = (measured(each, len(ids)) for each in values)
        candidates = [
            {"configurator": name, "searches": own[each], "selected": bool(best), **selecting[each]}
            for name, own in found.items()
            for each, best in zip(
                own, moocore.is_nondominated([selecting[at]["means"] for at in own]), strict=True
            )
        ]
        configs = [json.loads(each) for each in texts[list(ids)]]
        entries = {"configs": configs, "candidates": candidates, "test": dict(enumerate(testing))}
        store.write_note(fold.name, entries | {"basis": records.basis_of(note)})
    store.write_note(records.PLAN, note)


def measured(values, count):
    return [
        {"config_id": at, "means": each.mean(axis=0).tolist(), "trials": len(each), "failures": 0}
        for at, each in enumerate(np.split(values, count) if len(values) else ())
    ]


def seconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return f"{time.process_time() - started:.1f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    cases = {
        "campaign": make_campaign,
        "long-search": lambda store: make_search(store, 10, 10_000),
        "wide-search": lambda store: make_search(store, 700, 1_000),
    }
    for name, make in cases.items():
        if not (folder := parser.parse_args().folder / name).exists():
            with Store(folder, write=True) as store:
                make(store)
        whole, analysis = seconds(moaac.write_report, folder), moaac.analyse(folder)
        assert len(analysis.progress)  # its estimates are shared, and not the hypervolume's cost
        uncertainty, volume = (
            seconds(uncertainty_section, analysis.evidence),
            seconds(getattr, analysis, "front_progress"),
        )
        trials = len(analysis.evidence.trials)
        print(f"{name}, {trials:,} trials: {whole}, of which uncertainty {uncertainty}, hypervolume {volume}")


if __name__ == "__main__":
    main()
