"""Tiny searches and campaigns whose analysis can be worked out by hand."""

import moaac
from moaac.space import Categorical, Real, Space

INSTANCES = [f"i{number}" for number in range(8)]
OBJECTIVES = {"seconds": "min", "rank": "max"}  # both are also names of columns in the tables
VALUES = {"plain": (10, 10), "quick": (2, 11), "even": (4, 16), "good": (9, 18), "poor": (20, 1)}
SPACE = Space([Categorical("kind", tuple(VALUES), "plain")])
SMOOTH_SPACE = Space([Real("x", 0, 1, 0.5), Real("y", 0, 1, 0.5), Real("idle", 0, 1, 0.5)])


def solver(config, instance, seed):
    """`VALUES` times 1 on the first instance, 2 on the second, and so on: 4.5 on average."""
    scale = int(instance[1:]) + 1
    return {name: scale * value for name, value in zip(OBJECTIVES, VALUES[config["kind"]], strict=True)}


def slower(config, instance, seed):
    values = solver(config, instance, seed)
    return values | {"seconds": values["seconds"] + 1}


def search(target=solver, **options):
    defaults = {"space": SPACE, "objectives": OBJECTIVES, "instances": INSTANCES, "trials": 40}
    return moaac.configure(target, **defaults | {"configurator": "random", "deterministic": True} | options)


def campaign(out, targets=(slower, solver), **options):
    defaults = {"space": SPACE, "objectives": OBJECTIVES, "instances": INSTANCES, "trials": 40, "folds": 2}
    defaults |= {"configurators": ["random"], "searches": 2, "deterministic": True}
    return moaac.run_campaign(targets, out=out, **defaults | options)
