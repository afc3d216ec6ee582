"""One search by an Optuna sampler, as a careful user of Optuna would set it up."""

import math
import warnings
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
import optuna

from experiments.quality.scenario import Scenario
from experiments.quality.scoring import RETURNED
from experiments.quality.searches import Meter
from moaac.arrays import Floats
from moaac.pareto import best_subset
from moaac.search.mosmac.model import FIRST
from moaac.space import Categorical, Config, Integer, Ordinal, Parameter, Space
from moaac.target import signs_of

_MOST_ASKS_PER_TRIAL = 3  # repeated and forbidden configurations are free, but not without end


def search_with_optuna(name: str, run: Meter, budgets: Sequence[int], seed: int) -> Iterator[list[Config]]:
    """`name` is like "optuna-tpe/5": each configuration gets its mean on the same 5 instances."""
    scenario, space = run.scenario, run.scenario.space
    sampler, _, count = name.removeprefix("optuna-").partition("/")
    pairs = _pairs(scenario, int(count), seed)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    study = optuna.create_study(
        directions=["minimize"] * len(scenario.objectives),
        sampler=_sampler(sampler, scenario, budgets[-1] // len(pairs), seed),
    )
    study.enqueue_trial({name: _for_optuna(space[name], value) for name, value in space.default.items()})
    suggester, asks = Suggester(space), 0
    sound: dict[tuple, Floats] = {}
    unsound: set[tuple] = set()
    for budget in budgets:
        while run.trials + len(pairs) <= budget and asks < _MOST_ASKS_PER_TRIAL * budget:
            trial, asks = study.ask(), asks + 1
            config = suggester(trial)
            key = tuple(config.items())
            if key not in sound and key not in unsound:
                costs = _mean_costs(run, config, pairs)
                if costs is None:
                    unsound.add(key)
                else:
                    sound[key] = costs
            # Samplers learn nothing from a failed trial, so it is told as the worst seen.
            costs = sound[key] if key in sound else np.max(list(sound.values()), axis=0)
            study.tell(trial, costs.tolist())
        keys, means = list(sound), np.array(list(sound.values()))
        best = best_subset(means, RETURNED, ordinary=means[:FIRST])
        yield [dict(keys[at]) for at in sorted(best, key=lambda at: means[at, 0])]


class Suggester:
    """Define-by-run: a parameter is suggested only where its condition holds."""

    def __init__(self, space: Space) -> None:
        self._space = space
        parents = {
            name: [leaf.name for leaf in space.conditions[name].leaves()] if name in space.conditions else []
            for name in space.names
        }
        order = TopologicalSorter(parents)
        order.prepare()
        self._layers = []
        while order.is_active():
            self._layers.append(order.get_ready())
            order.done(*self._layers[-1])

    def __call__(self, trial: optuna.Trial) -> Config:
        space, config = self._space, dict(self._space.fixed)
        for layer in self._layers:
            row = space.rows(space.positions(space.encode(config)[None]))[0][0]
            for name in layer:
                if name not in config and not math.isnan(row[space.index[name]]):
                    config[name] = _suggest(trial, space.parameters[space.index[name]])
        return {name: config[name] for name in space.names if not math.isnan(row[space.index[name]])}


def _suggest(trial: optuna.Trial, parameter: Parameter) -> Any:
    if isinstance(parameter, Categorical):
        return trial.suggest_categorical(parameter.name, parameter.choices)
    if isinstance(parameter, Ordinal):
        return parameter.choices[trial.suggest_int(parameter.name, 0, len(parameter.choices) - 1)]
    suggest = trial.suggest_int if isinstance(parameter, Integer) else trial.suggest_float
    return suggest(parameter.name, parameter.lower, parameter.upper, log=parameter.log)


def _for_optuna(parameter: Parameter, value: Any) -> Any:
    return parameter.position(value) if isinstance(parameter, Ordinal) else value


def _sampler(name: str, scenario: Scenario, configurations: int, seed: int) -> optuna.samplers.BaseSampler:
    if name == "tpe":
        return optuna.samplers.TPESampler(seed=seed)
    if name == "gp":
        return optuna.samplers.GPSampler(seed=seed, deterministic_objective=scenario.deterministic)
    # The default of 50 would leave no second generation at most of these budgets.
    return optuna.samplers.NSGAIISampler(population_size=max(4, round(configurations**0.5)), seed=seed)


def _pairs(scenario: Scenario, count: int, seed: int) -> list[tuple[Any, int]]:
    rng, instances = np.random.default_rng(seed), scenario.instances or [None]
    chosen = np.resize(rng.permutation(len(instances)), count)
    return [(instances[at], int(rng.integers(2**31 - 1))) for at in chosen]


def _mean_costs(run: Meter, config: Config, pairs: Sequence[tuple[Any, int]]) -> Floats | None:
    """None for a forbidden configuration, which costs no trial, and at the first failure."""
    space, values = run.scenario.space, []
    if not space.allowed(space.encode(config)[None])[0]:
        return None
    for instance, seed in pairs:
        values.append(run(config, instance, seed))
        if np.isnan(values[-1]).any():
            return None
    return np.mean(values, axis=0) * signs_of(run.scenario.objectives)
