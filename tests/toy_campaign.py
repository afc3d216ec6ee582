"""The toy job as a campaign."""

import pandas as pd
from toy_job import OBJECTIVES, SPACE, toy

import moaac

INSTANCES = [f"i{number}" for number in range(6)]
OPTIONS = {
    "space": SPACE,
    "objectives": OBJECTIVES,
    "instances": INSTANCES,
    "configurators": ["random"],
    "folds": 3,
    "searches": 2,
    "trials": 20,
    "validation_seeds": 2,
}


def campaign(out, targets=toy, **options):
    return moaac.run_campaign(targets, out=out, **OPTIONS | options)


def assert_same(one, other):
    """All but the seconds."""
    pd.testing.assert_frame_equal(
        one.trials().drop(columns="seconds"), other.trials().drop(columns="seconds")
    )
    for table in ("folds", "candidates", "last_fit", "test", "hypervolumes"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(other, table), check_exact=True)
    assert one.reference == other.reference


def counting(calls, target=toy):
    def counted(config, instance, seed):
        calls.append((config, instance, seed))
        return target(config, instance, seed)

    counted.__name__ = "toy"
    return counted
