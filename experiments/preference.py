"""Chosen questions against random pairs, with a simulated person who errs one time in ten.

    python experiments/preference.py fronts|spaces|speed

Both kinds of question feed the same model, which makes the recommendation. Prints Markdown tables.
"""

import argparse
import time
from itertools import combinations, product

import numpy as np
from threadpoolctl import threadpool_limits

from moaac.analysis.choosing import FRONT_QUESTIONS, SPACE_QUESTIONS
from moaac.analysis.statistics import estimate
from moaac.preference.answers import Answer
from moaac.preference.fronts import FrontModel
from moaac.preference.spaces import SpaceModel
from moaac.space.sources import as_space

SLIPS = 0.1
FRONT_REGRET, FRONT_CHECKS = 0.05, (*range(20), *range(20, 41, 2))  # recommend after so many answers
SPACE_REGRET, SPACE_CHECKS = 0.25, (*range(0, 40, 2), *range(40, 81, 5))
# The loss of costs in [0, 1], given weights that add up to 1.
TASTES = {
    "weighted sum": lambda costs, weights: costs @ weights,
    "worst objective": lambda costs, weights: (costs * weights).max(axis=1),
    "product": lambda costs, weights: -np.prod((1.05 - costs) ** weights, axis=1),
    "thresholds": lambda costs, weights: np.tanh(8 * (costs - 0.7 + 0.6 * weights)) @ weights,
}
SPACES = {
    "blend of 3": {"a": (0.0, 1.0), "b": (0.0, 1.0), "forbidden": ["a + b > 1"]},
    "6 numbers": dict.fromkeys("abcdef", (0.0, 1.0)),
    "mixed, conditional": {
        "a": (0.0, 1.0),
        "b": (1, 20),
        "c": ["x", "y", "z"],
        "d": {"ordinal": ["low", "mid", "high"]},
        "e": {"real": [0, 1], "when": "c != x"},
    },
}
# The loss at offsets from an ideal point.
SHAPES = {
    "bowl": lambda offsets, weights: offsets**2 @ weights,
    "cone": lambda offsets, weights: np.abs(offsets) @ weights,
    "slanted valley": lambda offsets, weights: np.hypot(offsets @ weights, 0.3 * offsets.std(axis=1)),
    "slope to a corner": lambda offsets, weights: offsets @ (weights * (-1) ** np.arange(len(weights))),
}


def answered(first, second, first_loss, second_loss, rng):
    if (first_loss < second_loss) != (rng.random() < SLIPS):
        return Answer(first, second, False)
    return Answer(second, first, False)


def front_regrets(objectives, size, taste, person, checks=FRONT_CHECKS):
    """For chosen and for random questions, the regret at each check. 1 is the worst incumbent's."""
    rng = np.random.default_rng([objectives, size, list(TASTES).index(taste), person])
    # A front that is convex, flat or concave.
    costs = rng.dirichlet(np.ones(objectives), size) ** rng.choice([0.5, 1.0, 2.0])
    costs = (costs - costs.min(axis=0)) / np.ptp(costs, axis=0)
    losses = TASTES[taste](costs, rng.dirichlet(np.ones(objectives)))
    regrets = (losses - losses.min()) / np.ptp(losses)
    options = [dict(enumerate(row)) for row in costs.tolist()]
    model = FrontModel(costs, np.ones(objectives), [])
    shuffled = rng.permutation(list(combinations(range(size), 2)))
    curves = []
    for question in (model.question, lambda answers: shuffled[len(answers)]):
        answers = []
        for _ in range(checks[-1]):
            first, second = question(answers)
            answers.append(answered(options[first], options[second], losses[first], losses[second], rng))
        curves.append([regrets[model.scores(answers[:count]).argmax()] for count in checks])
    return curves


def space_regrets(name, shape, person, checks=SPACE_CHECKS):
    """As `front_regrets`, but 1 is the mean regret of a random configuration."""
    rng = np.random.default_rng([list(SPACES).index(name), list(SHAPES).index(shape), person])
    space = as_space(SPACES[name])
    ideal, weights = space.positions(space.sample(1, rng)), rng.dirichlet(np.full(len(space), 2.0))

    def loss(rows):
        return SHAPES[shape](space.positions(rows) - ideal, weights)

    corners, allowed = space.rows(np.array(list(product([0.0, 1.0], repeat=len(space)))))
    least, typical = min(loss(corners[allowed]).min(), 0.0), loss(space.sample(1000, rng)).mean()

    def regret(config):
        return (loss(space.encode(config)[None])[0] - least) / (typical - least)

    model, curves = SpaceModel(space, person), []
    for question in (model.question, lambda answers: map(space.decode, space.sample(2, rng))):
        answers = []
        for _ in range(checks[-1]):
            first, second = question(answers)
            answers.append(answered(first, second, regret(first), regret(second), rng))
        curves.append([regret(model.favourite(answers[:count])) for count in checks])
    return curves


def questions_needed(curves, checks, regret):
    """The first check from which the mean regret stays within `regret`, and its 95% bootstrap interval."""
    people = len(curves)
    resamples = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), 2000)
    above = np.vstack([np.ones(people), resamples]) @ curves / people > regret
    first = (above * np.arange(1, len(checks) + 1)).max(axis=1)
    needed = np.append(checks, np.inf)[first]
    return needed[0], *np.quantile(needed[1:], [0.025, 0.975], method="nearest")


def print_table(cases, curves, labels, checks, regret, default):
    """A row for all the people, and one for each value of each of their cases' entries."""
    print(f"| People | Count | Questions to a regret of {regret}: chosen | Random |", end=" ")
    print(f"Regret after {default}: chosen | Random |\n|---|---|---|---|---|---|")
    groups = {"all": curves}
    for label, column in zip(labels, np.array(cases, dtype=object).T, strict=False):
        groups |= {label.format(value): curves[column == value] for value in dict.fromkeys(column)}
    for name, group in groups.items():
        kinds = group.swapaxes(0, 1)
        cells = ["{:.0f} ({:.0f}–{:.0f})".format(*questions_needed(each, checks, regret)) for each in kinds]
        cells += [
            "{:.3f} ({:.3f}–{:.3f})".format(*estimate(each[:, checks.index(default)])) for each in kinds
        ]
        print(f"| {name} | {len(group)} | {' | '.join(cells).replace('inf', f'>{checks[-1]}')} |")


def fronts():
    cases = list(product((2, 3, 4, 5), (10, 30, 100), TASTES, range(6)))
    curves = np.array([front_regrets(*case) for case in cases])
    labels = ["{} objectives", "{} incumbents", "{}"]
    print_table(cases, curves, labels, FRONT_CHECKS, FRONT_REGRET, FRONT_QUESTIONS)


def spaces():
    cases = list(product(SPACES, SHAPES, range(8)))
    curves = np.array([space_regrets(*case) for case in cases])
    print_table(cases, curves, ["{}", "{}"], SPACE_CHECKS, SPACE_REGRET, SPACE_QUESTIONS)


def speed():
    """The CPU time of the first question after resuming, and of the next."""
    rng = np.random.default_rng(0)
    costs = rng.dirichlet(np.ones(5), 100)
    options = [dict(enumerate(row)) for row in costs.tolist()]
    on_front = [Answer(*rng.choice(options, 2, replace=False), False) for _ in range(200)]
    space = as_space({f"p{at}": (0.0, 1.0) if at % 2 else ["x", "y", "z"] for at in range(700)})
    in_space = [Answer(*map(space.decode, space.sample(2, rng)), False) for _ in range(200)]
    FrontModel(costs, np.ones(5), on_front).question(on_front)  # loads the compiled code
    print("| After 200 answers | First question, seconds | Later ones |\n|---|---|---|")
    for name, build, answers in [
        ("5 objectives, 100 incumbents", lambda: FrontModel(costs, np.ones(5), on_front), on_front),
        ("700 parameters", lambda: SpaceModel(space, 0), in_space),
    ]:
        start = time.process_time()
        model = build()
        model.question(answers[:-1])
        resumed = time.process_time()
        model.question(answers)
        print(f"| {name} | {resumed - start:.2f} | {time.process_time() - resumed:.2f} |")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (fronts, spaces, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    with threadpool_limits(1):
        parts[parser.parse_args().part]()
