"""The SMAC3 package's algorithm-configuration facade, driven through its ask and tell."""

import logging
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from joblib import parallel_config

from moaac.errors import InputError
from moaac.search.configspace import Translation
from moaac.search.forest import reduced_features
from moaac.search.history import History, Pair
from moaac.search.paper_race import cost_bounds
from moaac.search.rival import Rival
from moaac.search.untried import untried_config

try:
    import smac
    from smac.main.exceptions import ConfigurationSpaceExhaustedException
    from smac.multi_objective.parego import ParEGO
    from smac.runhistory import StatusType, TrialInfo, TrialValue
except ImportError as error:
    raise InputError(
        f"The smac3 configurators need the SMAC3 package ({error}). Install it: pip install smac"
    ) from error

_SEED_RANGE = 2**31 - 1
_MOST_FREE_ANSWERS = 200  # proposals in a row that are forbidden or known, after which SMAC3 has no more

logging.getLogger("smac").addHandler(logging.NullHandler())


def smac3(history: History, objective: int) -> Rival:
    return Rival(history, Smac3(history, [objective]))


def smac3_parego(history: History) -> Rival:
    return Rival(history, Smac3(history, list(range(len(history.objectives)))))


class Smac3:
    def __init__(self, history: History, objectives: list[int]) -> None:
        self._history = history
        self._objectives = objectives
        self._translation = Translation(history.space)
        self._seeds = _Seeds(history)
        self._ours: dict[Any, int | None] = {}  # None for a forbidden one
        self._theirs: dict[int, Any] = {}
        self._running: defaultdict[tuple[int, Pair], list[TrialInfo]] = defaultdict(list)
        self._failed: list[TrialInfo] = []  # held back until a success gives their cost a scale
        self._told_unasked = False
        self._facade = self._new_facade()

    def ask(self) -> tuple[int, Pair] | None:
        history = self._history
        # SMAC3 would race all that it was told before it came to its initial design.
        for config in history.starts if self._told_unasked else ():
            if not history.is_tried(config):
                return config, next(history.pairs())
        # With no result yet and every configuration running, SMAC3 would draw at random for ever.
        if not self._facade.runhistory.finished and untried_config(history, history.rng()) is None:
            return None
        for _ in range(_MOST_FREE_ANSWERS):
            try:
                # Its forest's threads add up in any order, which would make runs differ.
                with parallel_config(backend="sequential"):
                    info = self._facade.ask()
            except StopIteration, ConfigurationSpaceExhaustedException:
                return None
            if trial := self._to_run(info):
                return trial
        return None

    def tell(self, config: int, pair: Pair) -> None:
        infos = self._running.pop((config, pair), None)
        if infos is None:
            self._told_unasked = True
            instance = str(pair.instance) if self._history.n_instances > 1 else None
            infos = [TrialInfo(self._configuration(config), instance, self._seeds.theirs(pair))]
        for info in infos:
            self._answer(info, self._history.results[config][pair])

    def incumbents(self) -> list[int]:
        configs = (self._ours[each] for each in self._facade.intensifier.get_incumbents())
        return list(dict.fromkeys(each for each in configs if each is not None))

    def _to_run(self, info: TrialInfo) -> tuple[int, Pair] | None:
        """Our trial for SMAC3's, unless that is forbidden, finished or running."""
        history = self._history
        if info.config not in self._ours:
            values = self._translation.config(info.config)
            self._ours[info.config] = None if values is None else history.register(values)
        config, pair = self._ours[info.config], self._seeds.ours(int(info.instance or 0), info.seed)
        if config is None or pair in history.results[config]:
            self._answer(info, None if config is None else history.results[config][pair])
            return None
        self._theirs.setdefault(config, info.config)
        self._running[config, pair].append(info)
        return None if pair in history.pending[config] else (config, pair)

    def _answer(self, info: TrialInfo, costs: Any) -> None:
        """SMAC3's own crash cost, infinity, breaks its forest. Ours lies a whole range beyond the worst."""
        if costs is None:
            self._failed.append(info)
        else:
            self._facade.tell(info, TrialValue(costs[self._objectives].tolist()), save=False)
        if self._failed and np.isfinite(self._history.worst[0]):
            best, worst = cost_bounds(self._history)
            crash = worst + np.where(worst > best, worst - best, np.maximum(np.abs(worst), 1.0))
            value = TrialValue(crash[self._objectives].tolist(), status=StatusType.CRASHED)
            while self._failed:
                self._facade.tell(self._failed.pop(0), value, save=False)

    def _configuration(self, config: int) -> Any:
        if config not in self._theirs:
            self._theirs[config] = self._translation.configuration(self._history.configs[config])
            self._ours.setdefault(self._theirs[config], config)
        return self._theirs[config]

    def _new_facade(self) -> Any:
        history, facade = self._history, smac.AlgorithmConfigurationFacade
        names = [history.objectives[at] for at in self._objectives]
        instances = [str(at) for at in range(history.n_instances)] if history.n_instances > 1 else None
        features = None
        if instances and history.features is not None:
            features = dict(zip(instances, reduced_features(history.features).tolist(), strict=True))
        # It saves once on construction, and afterwards only when asked to.
        with TemporaryDirectory() as folder:
            scenario = smac.Scenario(
                self._translation.configspace,
                name="moaac",
                output_directory=Path(folder),
                deterministic=history.deterministic,
                objectives=names if len(names) > 1 else names[0],
                n_trials=max(history.budget, len(history.starts)),
                instances=instances,
                instance_features=features,
                seed=history.seed % _SEED_RANGE,
            )
            starts = [self._configuration(each) for each in history.starts[1:]]
            return facade(
                scenario,
                # Its own reduction of features is applied in training but not in prediction.
                model=facade.get_model(scenario, pca_components=None),  # type: ignore[arg-type]
                initial_design=facade.get_initial_design(scenario, additional_configs=starts),
                intensifier=facade.get_intensifier(scenario, max_incumbents=history.max_incumbents),
                multi_objective_algorithm=ParEGO(scenario) if len(names) > 1 else None,
                logging_level=False,
                overwrite=True,
            )


class _Seeds:
    """SMAC3 uses each of its seeds on all instances. Its n-th stands for an instance's n-th seed of ours."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._theirs: list[int | None] = []
        self._ours: defaultdict[int, list[Pair]] = defaultdict(list)

    def ours(self, instance: int, seed: int | None) -> Pair:
        if seed not in self._theirs:
            self._theirs.append(seed)
        position, pairs = self._theirs.index(seed), self._ours[instance]
        repeat = 0
        while len(pairs) <= position:
            pair = self._history.pair(instance, repeat)
            if pair not in pairs or self._history.deterministic:
                pairs.append(pair)
            repeat += 1
        return pairs[position]

    def theirs(self, pair: Pair) -> int | None:
        pairs = self._ours[pair.instance]
        if pair not in pairs:
            pairs.append(pair)
        position = pairs.index(pair)
        self._theirs.extend(range(len(self._theirs), position + 1))
        return self._theirs[position]
