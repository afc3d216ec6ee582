"""Small targets, and a driver that runs a configurator on them as a session would."""

import zlib
from dataclasses import replace
from functools import partial, partialmethod

import numpy as np

from moaac.scenario import build_scenario
from moaac.search.session import Session
from moaac.space import Apply, Categorical, Integer, Name, OneOf, Ordinal, Real, Space
from moaac.store import Store

TOY = Space(
    [
        Real("x", 0, 1, 0.5),
        Real("y", 2e-6, 1, 1e-5, log=True),
        Categorical("mode", ["a", "b", None]),
        Ordinal("size", ["small", "medium", "large"]),
        Integer("pop", 2, 40, 20),
        Integer("elite", 1, 30, 2),
    ],
    conditions={"elite": OneOf("mode", ("b", None))},
    forbidden=[
        Apply(">", (Name("elite"), Name("pop"))),
        Apply("&&", (OneOf("mode", ("b",)), OneOf("size", ("large",)))),
    ],
)
TINY = Space([Categorical("left", [0, 1]), Categorical("right", [0, 1])])
TWO = {"f0": "min", "f1": "max"}


def noise(config, instance, seed):
    return np.random.default_rng(zlib.crc32(repr((config, instance, seed)).encode())).normal(0, 0.02, 4)


def toy_target(config, instance, seed):
    """`x` trades the objectives off, and a small `y` helps all. Odd objectives are to be maximised."""
    x, loss = config["x"], config["y"] + 0.1 * (config["mode"] == "a") + 0.1 * (instance or 0)
    costs = np.array([x, 1 - x, (x - 0.3) ** 2, abs(x - 0.6)]) + loss + noise(config, instance, seed)
    return {f"f{at}": cost * (-1) ** at for at, cost in enumerate(costs)}


def tiny_target(config, instance, seed):
    """Left 0 and right 1 dominates on the mean, but is the worst on instance 0."""
    loss = config["left"] + (1 - config["right"]) * (-1 if instance == 0 else 3)
    return {"f0": loss, "f1": -loss}


def toy_scenario(
    name, target=toy_target, space=TOY, objectives=TWO, instances=range(5), earlier=(), **options
):
    instances = None if instances is None else list(instances)
    scenario = build_scenario(
        target, space=space, objectives=objectives, instances=instances, configurator=name, **options
    )
    return replace(scenario, earlier=tuple(earlier))


def run_trial(session, trial):
    try:
        returned = session.scenario.target.run(trial.call)
    except ArithmeticError as error:
        returned = error
    session.tell(trial, returned)


def search(scenario, folder=None, workers=1, stop_after=None):
    """The result, and the (config, instance, seed) asked for. Running trials end in random order."""
    rng, running, asked = np.random.default_rng(0), [], []
    with Store(folder, write=True) as store:
        session = Session(scenario, store)
        while True:
            while len(running) < workers and len(asked) != stop_after and (trial := session.ask()):
                running.append(trial)
                asked.append((trial.config, trial.instance, trial.seed))
            if not running:
                return session.result(), asked
            run_trial(session, running.pop(rng.integers(len(running))))


def shrink_smac3(monkeypatch):
    """Cut the sizes that cost SMAC3 seconds per retraining, for tests that do not judge its results."""
    from smac import AlgorithmConfigurationFacade as Facade
    from smac.acquisition.maximizer import LocalAndSortedRandomSearch
    from smac.model.random_forest import RandomForest

    brief = partialmethod(LocalAndSortedRandomSearch.__init__, challengers=20, max_steps=1)
    monkeypatch.setattr(LocalAndSortedRandomSearch, "__init__", brief)
    monkeypatch.setattr(RandomForest, "__init__", partialmethod(RandomForest.__init__, max_leaf_nodes=100))
    monkeypatch.setattr(
        Facade, "get_intensifier", staticmethod(partial(Facade.get_intensifier, max_config_calls=60))
    )
