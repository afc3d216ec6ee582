"""The held-out check of a single search."""

import os
import signal
from collections.abc import Iterator
from typing import Any

from moaac.campaign import records
from moaac.campaign.held_out import Validation
from moaac.campaign.loading import load
from moaac.campaign.plan import DEFAULT_SEEDS, MAX_SEEDS
from moaac.campaign.progress import trial_bar
from moaac.campaign.scheduling import Task
from moaac.campaign.selection import Comparison
from moaac.campaign.tasks import Pairs, Runner, pairs_of
from moaac.campaign.work import Part, Work
from moaac.errors import InputError, MoaacError, TargetError
from moaac.execution.executors import check_workers
from moaac.execution.interrupts import Interrupted, Interrupts
from moaac.files.functions import named_target
from moaac.origin import (
    recall,
    registered_target,
    require_objects,
    stored_command,
    with_identity,
    with_objects,
)
from moaac.results.result import Result
from moaac.scenario import Scenario, as_target, build_scenario, whole_number
from moaac.scenario_file import read_scenario, read_test_instances
from moaac.space import Config, Space
from moaac.space.parameters import plain
from moaac.space.sources import as_space
from moaac.store import Store
from moaac.target import Target


def validate(
    search: Result | str | os.PathLike[str],
    instances: Any = None,
    *,
    seeds: int = DEFAULT_SEEDS,
    target: Any = None,
    space: Any = None,
    features: Any = None,
    workers: int = 1,
    scheduler: Any = None,
    progress: bool | None = None,
) -> Validation:
    """Run a search's incumbents and its default on the same unseen instance-seed pairs.

    Args:
        search: a `Result` or its folder. The trials are kept there, and are never run twice.
        instances: as in `configure`; by default, the `test_instances` of the search's scenario file.
        seeds: how many trials each configuration gets on each instance.
        target: needed if the search was given a Python object, which a folder cannot keep.
        space: needed if the space has Python objects as choices, which a folder keeps only by name.
        features: for commands that are passed their instance's features.
        workers, scheduler, progress: as in `configure`.
    """
    workers, seeds = check_workers(workers, scheduler), whole_number("seeds", seeds, 1, MAX_SEEDS)
    result = load(search) if isinstance(search, str | os.PathLike) else search
    if not isinstance(result, Result):
        raise InputError("validate takes a single search. A campaign validates each of its folds itself.")
    if not result.incumbents:
        raise MoaacError("There is no incumbent to validate: no trial has succeeded.")
    given = {"target": target, "space": space, "instances": instances, "features": features}
    with Store(result.folder, write=True) as store:
        if store.read_note(records.PLAN):
            raise InputError("This search is part of a campaign, which validates each of its folds itself.")
        if result.folder is None:
            store.create("search", dict(result.scenario))
        (name,) = store.names()
        part = Part(_scenario(result, store, {key: each for key, each in given.items() if each is not None}))
        scenario, described = part.scenario, part.scenario.describe()["instances"]
        ids = [each.config_id for each in result.incumbents]
        ids.append(records.register(store, name, [*result.stored.configs, result.space.default])[-1])
        tried = [*(each.config for each in result.incumbents), result.space.default]
        configs = {
            each: scenario.space.restore(plain(config)) for each, config in zip(ids, tried, strict=True)
        }
        pairs = pairs_of(scenario, "validate", seeds)
        kept = len(store.read(name).trials)
        with Interrupts() as interrupts:
            try:
                _run(part, store, name, configs, pairs, workers, scheduler, interrupts, progress)
            except KeyboardInterrupt:
                raise Interrupted(result, interrupts.received or signal.SIGINT) from None
        trials = store.read(name).trials
        comparison = Comparison(trials, "validate", configs, scenario, pairs)
        rows = [
            comparison.measured(each) | {"is_default": each == ids[-1], "config": plain(configs[each])}
            for each in ids
        ]
        if not rows[0]["means"]:
            records.truncate(store, name, kept)  # the fault is not the configurations', and will be mended
            raise TargetError(f"Every validation trial failed. The last: {trials[-1].message}")
        used = {each["name"]: each for each in result.scenario["instances"]}
        note = {
            "search": name,
            "instances": [each["name"] for each in described],
            "seeds": len(pairs) // len(described),
            "seen": [each["name"] for each in described if each["name"] and used.get(each["name"]) == each],
            "pairs": comparison.pairs,
            "measured": rows,
        }
        store.write_note(records.VALIDATION, note)
        return Validation(result, store, note)


def _scenario(result: Result, store: Store, given: dict[str, Any]) -> Scenario:
    """The search's scenario on other instances, from what is given and what the folder knows."""
    stored, identity = result.scenario, result.scenario["target"]
    if file := recall(store, "scenario"):
        if "instances" not in given and (held_out := read_test_instances(file[0])):
            given["instances"] = held_out
        if "target" not in given:
            # Only the target and its features are wanted, wherever the training instances are now.
            written = read_scenario(file[0], {"instances": None, "start": None})
            given["target"] = written["target"]
            if identity.get("protocol") == "smac3":  # only such wrappers are passed features
                given.setdefault("features", written.get("features"))
    if "target" not in given and (function := recall(store, "function")):
        given["target"] = named_target(function[1], function[0])
    cwd = recall(store, "cwd")
    target = (
        given.pop("target", None) or registered_target(identity) or stored_command(identity, cwd and cwd[0])
    )
    if target is None:
        raise InputError(
            f"The target {identity['name']!r} was a Python object, which no result or folder keeps. Pass it: "
            f"moaac.validate(..., target={identity['name']}), or --target FILE.py:{identity['name']}."
        )
    if "instances" not in given and stored["instances"][0]["name"] is not None:
        raise InputError(
            "Name the unseen instances to validate on: `instances`, --instances, or `test_instances` in "
            "the scenario file."
        )
    same = {key: stored[key] for key in ("objectives", "seed", "deterministic", "timeout", "memory_limit")}
    target = as_target(target)
    space = as_space(given.pop("space")) if "space" in given else _known_space(result, target)
    require_objects(store, space)
    # Objects aside, the target gets the search's own space, which has the switches of an irace file.
    target = target.for_space(space if with_objects(space) else result.space)
    return build_scenario(with_identity(target, identity), space=space, **given, **same)


def _known_space(result: Result, target: Target) -> Space:
    """The result's space, or the target's if that is the same one and still has its objects."""
    own = target.space
    if own and with_objects(own) and own.describe()["parameters"] == result.space.describe()["parameters"]:
        return own
    return result.space


def _run(
    part: Part,
    store: Store,
    name: str,
    configs: dict[int, Config],
    pairs: Pairs,
    workers: int,
    scheduler: Any,
    interrupts: Interrupts,
    progress: bool | None,
) -> None:
    total, done = len(configs) * len(pairs), 0

    def count(_: Any, trials: int) -> None:
        nonlocal done
        done += trials
        show(done, total)

    def flow() -> Iterator[list[Task]]:
        yield runner.measure(name, name, "validate", configs, pairs)

    runner = Runner(Work({name: part}), store, count)
    with trial_bar(progress, done, total) as show:
        runner.run(iter([flow()]), workers, scheduler, interrupts)
