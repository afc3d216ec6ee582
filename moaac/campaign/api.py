"""Running a campaign from Python."""

import os
from pathlib import Path
from typing import Any, Literal, overload

from moaac.campaign.dry_run import DryRun, forecast
from moaac.campaign.files import read_campaign
from moaac.campaign.plan import build_plan
from moaac.campaign.results import Campaign
from moaac.campaign.running import run_plan
from moaac.errors import InputError
from moaac.execution.executors import check_workers
from moaac.store import Store


@overload
def run_campaign(targets: Any, *, dry_run: Literal[False] = False, **options: Any) -> Campaign: ...
@overload
def run_campaign(targets: Any, *, dry_run: Literal[True], **options: Any) -> DryRun: ...
def run_campaign(targets: Any, *, dry_run: bool = False, **options: Any) -> Campaign | DryRun:
    """Cross-validate searches of one or more targets, and then fit once more on all instances.

    Args:
        targets: a campaign's TOML file, whose entries the other arguments override. Or a target as
            `configure` takes it, a list of them, or a dict of them by label. In place of a target, a
            dict such as `{"target": solve, "space": "solver.pcs"}` gives it options of its own.
        out: the folder that keeps every trial. Calling again resumes the campaign, or makes it grow.
        objectives, instances: as in `configure`, the same for all targets.
        configurators: the search methods to compare; by default, only "mosmac".
        folds: by default 5, or as many as the instances allow. With 0 there is only the last fit.
        searches: per target, configurator and fold; by default 3.
        trials: per search; by default 500.
        selection_seeds: per training instance, when the searches' incumbents are compared; by default 1.
        validation_seeds: per test instance; by default 5.
        seed: decides the folds and every other seed.
        stratify: spread each family of instances evenly over the folds; true by default.
        families: each instance's family, for instances that have no attribute `family`.
        twins: lists of instances to keep in one fold, besides those with equal attributes `same_as`.
        reference: the reference point of HV*, by objective.
        workers, scheduler, progress: as in `configure`. The results do not depend on them.
        dry_run: only count the trials and estimate the time, from a few trials that are not saved.

    The options of `configure` that describe a target, from `space` to `memory_limit`, apply to all
    targets that do not have their own. Ctrl-C and SIGTERM raise a KeyboardInterrupt whose `.result` is
    the campaign so far.
    """
    if isinstance(targets, os.PathLike) or (isinstance(targets, str) and targets.lower().endswith(".toml")):
        options = read_campaign(Path(targets), options)
        targets = options.pop("targets")
    out, scheduler, progress = (options.pop(name, None) for name in ("out", "scheduler", "progress"))
    workers = check_workers(options.pop("workers", 1), scheduler)
    plan = build_plan(targets, **options)
    if dry_run:
        return forecast(plan, out, workers)
    if out is None:
        raise InputError("A campaign needs a folder for its trials. Give one as `out`.")
    with Store(out, write=True) as store:
        return run_plan(plan, store, workers, scheduler, progress)
