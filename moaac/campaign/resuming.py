"""Going on with a stored campaign: what may change, and what is left to do."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from moaac.campaign import records
from moaac.campaign.plan import Plan
from moaac.campaign.progress import Workload, size_of
from moaac.campaign.records import LAST_FIT, Key, Tally
from moaac.campaign.work import Part
from moaac.differences import describe_differences
from moaac.errors import StoreError
from moaac.scenario import Scenario
from moaac.store import Store

_GROWING = ("searches", "trials", "selection_seeds", "validation_seeds")

Parts = dict[tuple[Key, str], Part]  # by fold, and "training" or "test"


def check_plan(plan: Plan, store: Store) -> None:
    """Refuse a plan that the stored trials do not belong to. Failures alone are not worth keeping."""
    stored, new = store.read_note(records.PLAN), plan.note
    if stored is None and store.names():
        raise StoreError(f"{store.folder} holds a single search. Choose another folder for the campaign.")
    if not records.has_success(store, ""):
        return
    _refuse(store, describe_differences(_fixed(stored), _fixed(new)))
    if [each["instance"] for each in stored["instances"]] != [each["instance"] for each in new["instances"]]:
        _refuse(store, "the instances were in another order")
    for entry in _GROWING:
        if new[entry] < stored[entry]:
            _refuse(store, f"{entry} was {stored[entry]} and is now {new[entry]}, but it can only grow")
    for target, scenario in plan.scenarios.items():
        if records.has_success(store, f"{target}/"):
            _part(scenario, store, Key(target, None, LAST_FIT), "training")


def open_campaign(plan: Plan, store: Store) -> Parts:
    """Record the plan, and prepare the folds that are not finished."""
    check_plan(plan, store)
    store.write_note(records.PLAN, plan.note)
    for target in plan.scenarios:
        if not records.has_success(store, f"{target}/"):
            records.forget(store, f"{target}/")
    finished = records.finished_folds(store, plan.note)
    parts: Parts = {}
    # The last fits come first, since a target's changes are told from its last fit's record.
    for key in reversed(records.fold_keys(plan.note)):
        if key in finished:
            continue
        sides = {"training": _part(plan.training(key), store, key, "training")}
        if key.fold != LAST_FIT:
            sides["test"] = _part(plan.testing(key), store, key, "test")
        if not store.has(key.name):
            described = {side: part.scenario.describe() for side, part in sides.items()}
            store.create(key.name, described.pop("training") | described)
        parts |= {(key, side): part for side, part in sides.items()}
    return parts


def workload(plan: Plan, store: Store, tallies: Mapping[str, Tally]) -> Workload:
    folds, done = records.fold_keys(plan.note), Counter[Key]()
    for fold in folds:
        keys = [fold, *records.search_keys(plan.note, fold)]
        done[fold] = sum(tallies[key.name].trials for key in keys if key.name in tallies)
    load = Workload({fold: size_of(plan, fold) for fold in folds}, done)
    for fold in records.finished_folds(store, plan.note):
        load.close(fold)
    return load


def _part(scenario: Scenario, store: Store, key: Key, side: str) -> Part:
    stored = records.description(store, key.name)
    if stored is None:
        return Part(scenario)
    test = stored.pop("test", None)
    stored = test if side == "test" else stored
    part = Part(scenario, stored)
    _refuse(store, describe_differences(stored, part.scenario.describe()), f"for {key.target}, ")
    return part


def _fixed(note: Mapping[str, Any]) -> dict[str, Any]:
    instances = [{"name": each["instance"], "fold": each["fold"]} for each in note["instances"]]
    return {entry: note[entry] for entry in ("seed", "folds", "objectives")} | {"instances": instances}


def _refuse(store: Store, differences: str, where: str = "") -> None:
    if differences:
        raise StoreError(
            f"{store.folder} holds another campaign: {where}{differences}. "
            "Undo the change to go on with it, or choose another folder."
        )
