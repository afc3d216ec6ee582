"""Made-up stores, which are quicker to write than to search for."""

import json

import moocore
import numpy as np

from experiments.scale.target import run
from moaac.scenario import build_scenario
from moaac.space import Real, Space
from moaac.store import config_text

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


def make_search(store, trials):
    """A finished search of `target.run`, in which a configuration has two trials on average."""
    scenario = build_scenario(run, space=space_of(10), objectives=OBJECTIVES, instances=INSTANCES)
    described = json.dumps(scenario.describe())
    insert_search(store, "search", described, *sampled(scenario.space, trials // 2), trials)
