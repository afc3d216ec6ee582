"""A campaign's plan: everything that defines it, checked and complete."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.campaign.folds import assign_folds, derived_seed, twin_groups
from moaac.campaign.records import LAST_FIT, Key
from moaac.campaign.reference import checked_reference
from moaac.configurator_names import configurator_name
from moaac.errors import InputError, match_name, unknown
from moaac.files.features import read_features, without_gaps
from moaac.scenario import MAX_TRIALS, Scenario, as_target, build_scenario, whole_number
from moaac.search.session import DEFAULT_TRIALS
from moaac.text import located

MAX_FOLDS = 1_000
MAX_SEARCHES = 1_000_000  # in all
MAX_SEEDS = 10_000
DEFAULT_SEEDS = 5
# A target may have its own value of these. A time limit would make results depend on the workers.
TARGET_OPTIONS = [
    name
    for name in inspect.signature(build_scenario).parameters
    if name not in ("objectives", "instances", "trials", "seed", "configurator", "time_limit")
]


@dataclass(frozen=True)
class Plan:
    """`note` is the plan as it is stored, and `scenarios` has each target on all instances."""

    note: dict[str, Any]
    scenarios: dict[str, Scenario]
    features: dict[str, Floats]  # with their gaps, which only the training instances may fill

    def training(self, key: Key) -> Scenario:
        return self._on(key, [key.fold == LAST_FIT or fold != key.fold for fold in self._folds()])

    def testing(self, key: Key) -> Scenario:
        return self._on(key, [fold == key.fold for fold in self._folds()])

    def search_seed(self, key: Key) -> int:
        """Targets and configurators share their seeds, so that their searches can be compared in pairs."""
        return derived_seed(self.note["seed"], "search", key.fold, key.search)

    def _folds(self) -> list[int]:
        return [each["fold"] for each in self.note["instances"]]

    def _on(self, key: Key, wanted: Sequence[bool]) -> Scenario:
        """The scenario with no trace of the other instances."""
        whole = self.scenarios[key.target]
        kept = [at for at, each in enumerate(wanted) if each]
        features = self.features.get(key.target)
        if features is not None:
            features = None if np.isnan(features[kept]).all() else without_gaps(features[kept])
        return replace(whole, instances=tuple(whole.instances[at] for at in kept), features=features)


def build_plan(
    targets: Any,
    *,
    objectives: Any = None,
    instances: Any = None,
    configurators: str | Iterable[str] = ("mosmac",),
    folds: int | None = None,
    searches: int = 3,
    trials: int = DEFAULT_TRIALS,
    selection_seeds: int = 1,
    validation_seeds: int = DEFAULT_SEEDS,
    seed: int = 0,
    stratify: bool = True,
    families: Mapping[str, str] | None = None,
    twins: Iterable[Sequence[str]] = (),
    reference: Mapping[str, float] | None = None,
    **shared: Any,
) -> Plan:
    """Check and convert what users give; `moaac.run_campaign` explains each option."""
    for option in shared:
        if option not in campaign_options():
            raise unknown("option", option, campaign_options())
    trials = whole_number("trials", trials, 1, MAX_TRIALS)
    scenarios, features = {}, {}
    for label, own in _labelled(targets).items():
        with located(f"Target {label!r}"):
            for option in own.keys() - TARGET_OPTIONS:
                raise unknown("option of a target", option, TARGET_OPTIONS)
            options = shared | own
            source = options.pop("features", None)
            scenario = build_scenario(
                **options, objectives=objectives, instances=instances, trials=trials, seed=seed
            )
            if source is not None:
                features[label] = read_features(source, scenario.instances)
        scenarios[label] = scenario
        # An iterator can be read only once, and a target's own defaults must not differ from the first's.
        objectives = scenario.objectives
        if instances is not None:
            instances = scenario.instances
    first = next(iter(scenarios.values()))
    if any(_names(each) != _names(first) for each in scenarios.values()):
        raise InputError("The targets come with different instances. Give `instances` for them all.")
    if not isinstance(stratify, bool):
        raise InputError(f"stratify must be true or false, not {stratify!r}.")
    if folds is not None:
        folds = whole_number("folds", folds, 0, MAX_FOLDS)
    for label in (label for label, each in scenarios.items() if each.target.instances_share_data):
        if folds:
            raise InputError(
                f"The instances of {label!r} share their data, so a test fold would not be unseen. "
                "Leave `folds` out, and test on data that you have held out."
            )
        folds = 0
    if folds != 0 and any(each.earlier for each in scenarios.values()):
        raise InputError(
            "With folds, `start` takes only configurations: earlier trials may have seen the test instances."
        )
    table = _fold_table(scenarios.values(), folds, stratify, families or {}, twins)
    written = [configurators] if isinstance(configurators, str) else _listed("configurators", configurators)
    note = {
        "targets": {label: _description(each) for label, each in scenarios.items()},
        "objectives": dict(first.objectives),
        "instances": table,
        "configurators": list(dict.fromkeys(configurator_name(each, list(objectives)) for each in written)),
        "folds": max(each["fold"] for each in table),
        "searches": whole_number("searches", searches, 1, MAX_SEARCHES),
        "trials": trials,
        "selection_seeds": whole_number("selection_seeds", selection_seeds, 1, MAX_SEEDS),
        "validation_seeds": whole_number("validation_seeds", validation_seeds, 1, MAX_SEEDS),
        "seed": first.seed,
        "reference": None if reference is None else checked_reference(reference, objectives, objectives),
    }
    count = len(scenarios) * len(written) * (note["folds"] + 1) * note["searches"]
    if count > MAX_SEARCHES:
        raise InputError(f"A campaign takes at most {MAX_SEARCHES:,} searches, not {count:,}.")
    return Plan(note, scenarios, features)


def campaign_options() -> list[str]:
    own = [name for name in inspect.signature(build_plan).parameters if name != "shared"]
    return own + [name for name in TARGET_OPTIONS if name != "target"]


def _labelled(targets: Any) -> dict[str, dict[str, Any]]:
    """Each target's label, with its own options."""
    if isinstance(targets, Mapping):
        entries = list(targets.items())
    else:
        entries = [(None, each) for each in (targets if isinstance(targets, list | tuple) else [targets])]
    if not entries or targets is None:
        raise InputError("A campaign needs at least one target in `targets`.")
    labelled = {}
    for label, entry in entries:
        own = {"target": label} | (dict(entry) if isinstance(entry, Mapping) else {"target": entry})
        label = as_target(own["target"]).name if label is None else label
        if not isinstance(label, str) or not label.strip() or "/" in label:
            raise InputError(f"A target's label must be text without a slash, not {label!r}.")
        if label in labelled:
            raise InputError(
                f"Two targets are called {label!r}. Give them labels: targets={{label: target}}."
            )
        labelled[label] = own
    return labelled


def _fold_table(
    scenarios: Iterable[Scenario], folds: int | None, stratify: bool, families: Any, twins: Any
) -> list[dict[str, Any]]:
    if not isinstance(families, Mapping):
        raise InputError(f"families must map instances to their families, not be {families!r:.100}.")
    family_of: dict[Any, str] = {}
    alike: dict[str, list[Any]] = defaultdict(list)
    for scenario in scenarios:
        # Only the target knows which problem a name stands for.
        for each in scenario.target.prepare(scenario.instances, tuple(scenario.objectives)):
            if isinstance(family := getattr(each.value, "family", None), str):
                family_of[each.name] = family
            if isinstance(same_as := getattr(each.value, "same_as", None), str):
                alike[same_as].append(each.name)
    names = dict.fromkeys(_names(scenario))

    def checked(name: Any) -> str:
        return str(name) if str(name) in names else match_name("instance", str(name), names)

    family_of |= {checked(name): str(family) for name, family in families.items()}
    given = [[*map(checked, _listed("Each entry of twins", each))] for each in twins or ()]
    groups = twin_groups(names, [*alike.values(), *given])
    fold_of = assign_folds(groups, family_of if stratify else {}, folds, scenario.seed)
    return [
        {"instance": name, "family": family_of.get(name), "same_as": groups[name], "fold": fold_of[name]}
        for name in names
    ]


def _names(scenario: Scenario) -> list[Any]:
    return [each.name for each in scenario.instances]


def _listed(what: str, given: Any) -> list[Any]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable) or not (given := list(given)):
        raise InputError(f"{what} must be a list of names, not {given!r:.100}.")
    return given


def _description(scenario: Scenario) -> dict[str, Any]:
    left_out = ("instances", "seed", "configurator")
    return {entry: value for entry, value in scenario.describe().items() if entry not in left_out}
