"""A target that costs next to nothing, so that the time measured is moaac's."""

import random


def run(config, instance, seed):
    values, luck = list(config.values()), random.Random(seed + hash(config["x0"]))
    size = 1 + int(instance[1:]) % 7
    rest = sum((value - 0.1 * size) ** 2 / at for at, value in enumerate(values[5:], 1))
    return {
        f"f{at + 1}": size * (1 - values[at] + sum(each**2 for each in values[:5]) / 3 + rest)
        + luck.gauss(0, 0.1)
        for at in range(5)
    }


def first(config, instance, seed):
    return run(config, instance, seed)["f1"]


def second(config, instance, seed):
    return run(config, instance, seed)["f2"]
