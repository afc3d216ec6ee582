"""Whether the posterior's intervals and bands hold the truth as often as they say.

python -m experiments.decoupled.coverage [--seeds 16]
"""

import argparse
import zlib

import moocore
import numpy as np
import pandas as pd

import moaac
from experiments.decoupled.testbed import LENGTHSCALES, interval, path, publish, sobol
from moaac.space import Real, Space

SPACE = Space([Real("x", 0, 1, 0.5), Real("y", 0, 1, 0.5)])
OBJECTIVES = {"f1": "min", "f2": "min"}
SIZES = np.array([1.0, 2.0, 3.0, 5.0, 9.0])  # of the instances
NOISE = 0.3
# A trial's value from its instance's size and a noisy path, and the mean over instances and noise.
SHAPES = {
    "normal": (lambda size, value: size * (value + 3), lambda value: SIZES.mean() * (value + 3)),
    "log-normal": (
        lambda size, value: size * np.exp(value),
        lambda value: SIZES.mean() * np.exp(value + NOISE**2 / 2),
    ),
}


def within(found, front):
    """The share of the front's points that the 5% surface reaches and the 95% surface does not."""
    best, worst = (
        (found.surfaces[at].to_numpy()[:, None] <= front).all(axis=2).any(axis=0) for at in (0.05, 0.95)
    )
    return np.mean(best & ~worst)


def one_search(shape, seed):
    rng, (observed, expected) = np.random.default_rng(seed), SHAPES[shape]
    paths = [path(each, rng) for each in LENGTHSCALES]

    def values(rows):
        return np.column_stack([each(rows) for each in paths])

    def target(config, size, seed):
        noise = np.random.default_rng(zlib.crc32(repr((config, size, seed)).encode())).normal(0, NOISE, 2)
        return dict(
            zip(OBJECTIVES, observed(size, values(SPACE.encode(config)[None])[0] + noise), strict=True)
        )

    result = moaac.configure(target, SPACE, OBJECTIVES, SIZES.tolist(), trials=150, seed=seed)
    posterior, tried = (
        moaac.analyse(result).posterior,
        expected(values(np.array([SPACE.encode(each) for each in result.configs]))),
    )
    true, table = tried[[each.config_id for each in result.incumbents]].ravel(), posterior.incumbents
    space = np.vstack([tried, expected(values(sobol(4096)))])
    return {
        "means in their intervals": np.mean((table["low"] < true) & (true < table["high"])),
        "front of the tried in its band": within(
            posterior.attainment("tried"), moocore.filter_dominated(tried)
        ),
        "front of the space in its band": within(
            posterior.attainment("space"), moocore.filter_dominated(space)
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=16)
    seeds = range(100, 100 + parser.parse_args().seeds)
    rows = [{"noise": shape, **one_search(shape, seed)} for shape in SHAPES for seed in seeds]
    publish(pd.DataFrame(rows).groupby("noise").agg(interval), "coverage")


if __name__ == "__main__":
    main()
