"""The jobs to time. Each runs in a process of its own, in a folder that its group has filled."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import tomli_w

from experiments.scale import stores
from moaac.store import Store

# Python jobs find the scenario's keys in `given`, and its function in `run`.
READ = (
    "import tomllib; from target import *; given = tomllib.load(open('job.toml', 'rb')); del given['target']"
)


class Job(NamedTuple):
    label: str
    python: str | None
    command: str | None
    cold: bool = False  # with an empty compile cache


class Group(NamedTuple):
    label: str
    fill: Callable[[Path], None]
    jobs: list[Job]


def write_scenario(folder, parameters=10, objectives=2, instances=33, features=0, **keys):
    shutil.copy(Path(__file__).with_name("target.py"), folder)
    names = [f"i{at}" for at in range(instances)]
    (folder / "instances.txt").write_text("\n".join(names))
    if features:
        values = np.random.default_rng(0).normal(size=(instances, features))
        values[:, 0] = np.arange(instances) % 7
        table = pd.DataFrame(values, pd.Index(names, name="instance")).add_prefix("feature")
        table.to_csv(folder / "features.csv")
        keys["features"] = "features.csv"
    space = {f"x{at}": {"real": [0.0, 1.0], "default": 0.5} for at in range(parameters)}
    goals = {f"f{at + 1}": "min" for at in range(objectives)}
    scenario = {"target": "target.py:run", "instances": "instances.txt", "objectives": goals, "space": space}
    (folder / "job.toml").write_text(tomli_w.dumps(scenario | keys))


def write_store(make, folder, **keys):
    write_scenario(folder, **keys)
    with Store(folder / "out", write=True) as store:
        make(store)


def search(label="search", trials=None):
    python, command = (f" | {{'trials': {trials}}}", f" --trials {trials}") if trials else ("", "")
    return Job(
        label, f"{READ}; moaac.configure(run, out='out', **given{python})", f"run job.toml --out out{command}"
    )


LOAD = Job("load and print", "print(moaac.load('out'))", "show out")
REPORT = Job("report", "moaac.write_report('out')", "report out")
EXPORT = Job("export", "moaac.export('out')", "export out")
VALIDATE = Job(
    "validate on all instances",
    f"{READ}; moaac.validate('out', 'instances.txt', target=run, seeds=1)",
    "validate out --instances instances.txt --seeds 1",
)
PORTFOLIO = Job("portfolio of 3", "moaac.export('out', portfolio=3)", "export out --portfolio 3")
CHOOSE = Job("choose, 10 questions", "moaac.choose('out', lambda a, b: a)", None)
CAMPAIGN = Job("campaign", "moaac.run_campaign('job.toml', out='out')", "campaign job.toml --out out")
SOLVE = Job("run NSGA-II", "moaac.targets.solve('nsga2', 'ZDT1')", "solve nsga2 ZDT1")


def decoupled(cost):
    return Job(
        f"decoupled search, total cost {cost:,}",
        f"{READ}; moaac.configure_decoupled({{'f1': first, 'f2': second}}, total_cost={cost}, "
        "costs={'f1': 1, 'f2': 10}, **given)",
        None,
    )


def campaign(folder, **keys):
    write_scenario(folder, **keys)
    path = folder / "job.toml"
    path.write_text(path.read_text().replace('target = "target.py:run"', 'targets = ["target.py:run"]'))


GROUPS = {
    "start": Group(
        "Start-up",
        write_scenario,
        [
            Job("import, or print the help", "pass", "--help"),
            Job("check a scenario", None, "check job.toml"),
            SOLVE._replace(label="compile and run NSGA-II", cold=True),
            SOLVE,
        ],
    ),
    "small": Group(
        "500 trials",
        partial(write_scenario, trials=500),
        [search(), LOAD, VALIDATE, REPORT, EXPORT, PORTFOLIO, CHOOSE],
    ),
    "long": Group(
        "10,000 trials",
        partial(write_scenario, trials=10_000),
        [search(), search("resume for 100 more", 10_100), LOAD, REPORT, EXPORT, CHOOSE],
    ),
    "wide": Group(
        "700 parameters", partial(write_scenario, parameters=700, trials=500), [search(), REPORT, EXPORT]
    ),
    "instances": Group(
        "5,000 instances with 50 features",
        partial(write_scenario, instances=5000, features=50, trials=500),
        [search(), VALIDATE, REPORT, PORTFOLIO],
    ),
    "objectives": Group(
        "5 objectives", partial(write_scenario, objectives=5, trials=500), [search(), REPORT, CHOOSE]
    ),
    "decoupled": Group("Costs 1 and 10", write_scenario, [decoupled(1000), decoupled(10_000)]),
    "campaign": Group(
        "A campaign of 3 searches of 200 trials",
        partial(campaign, folds=2, searches=1, trials=200),
        [CAMPAIGN, REPORT, EXPORT],
    ),
    "large-campaign": Group(
        "A campaign of 30 searches of 200 trials",
        partial(campaign, folds=9, searches=3, trials=200),
        [CAMPAIGN, CAMPAIGN._replace(label="run it again"), REPORT, EXPORT],
    ),
    "million": Group(
        "A store of 1,000,000 trials",
        partial(write_store, partial(stores.make_search, trials=1_000_000)),
        [LOAD, REPORT, EXPORT, search("resume for 100 more", 1_000_100)],
    ),
}
