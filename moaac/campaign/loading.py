"""Reading an output folder, whether it holds a search or a campaign."""

import os
from typing import Any

from moaac.campaign import records
from moaac.campaign.results import Campaign
from moaac.results import result
from moaac.store import Store


def load(folder: str | os.PathLike[str], search: str | None = None) -> Any:
    """The `Result` or the `Campaign` in an output folder, even while it is running.

    `search` names one search of a campaign, as listed in its table `searches`.
    """
    with Store(folder) as store:
        if search is None and store.folder and store.read_note(records.PLAN):
            return Campaign(store.folder)
    return result.load(folder, search)
