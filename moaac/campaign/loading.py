"""Reading an output folder, whether it holds a search or a campaign."""

import os
from typing import Any

from moaac.campaign import records
from moaac.campaign.results import Campaign
from moaac.errors import InputError, match_name
from moaac.results import result
from moaac.results.result import Result
from moaac.store import Store

Source = Result | Campaign | str | os.PathLike[str]


def load(folder: str | os.PathLike[str], search: str | None = None) -> Any:
    """The `Result` or the `Campaign` in an output folder, even while it is running.

    `search` names one search of a campaign, as listed in its table `searches`.
    """
    with Store(folder) as store:
        if store.folder and (plan := store.read_note(records.PLAN)):
            if search is None:
                return Campaign(store.folder)
            folds = {key.name for key in records.fold_keys(plan)}
            search = match_name("search", search, [name for name in store.names() if name not in folds])
    return result.load(folder, search)


def opened(source: Source, target: str | None = None, configurator: str | None = None) -> Result | Campaign:
    """What a user's `source` stands for. Only a campaign has a `target` and a `configurator` to name."""
    found = load(source) if isinstance(source, str | os.PathLike) else source
    if not isinstance(found, Result | Campaign):
        raise InputError(f"Give a search's result, a campaign or the folder of either, not {source!r:.100}.")
    if isinstance(found, Result) and (target or configurator):
        option = "target" if target else "configurator"
        raise InputError(f"`{option}` chooses within a campaign, and this is a single search.")
    return found
