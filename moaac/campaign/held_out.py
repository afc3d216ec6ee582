"""The results of `validate`, as they are kept beside a single search."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from moaac.campaign import records
from moaac.campaign.frames import as_incumbent, measured_frame, objective_columns, trial_frame
from moaac.results.result import Result
from moaac.store import Store

if TYPE_CHECKING:
    import pandas as pd


class Validation:
    """A search's incumbents and its default, all measured on the same held-out pairs.

    `trials` has one row per trial. `seen` names the `instances` that the search itself has used.
    """

    def __init__(self, result: Result, store: Store, note: dict[str, Any]) -> None:
        self.objectives, self.columns = result.objectives, objective_columns(result.objectives)
        self.instances: list[str | None] = note["instances"]
        self.seeds: int = note["seeds"]
        self.seen: list[str] = note["seen"]
        self._rows = [row | {"config": result.space.restore(row["config"])} for row in note["measured"]]
        *self.incumbents, self.default = (as_incumbent(row, self.objectives) for row in self._rows)

        trials = trial_frame(store, [note["search"]], "validate", self.objectives, self.instances)
        pairs, ids = set(map(tuple, note["pairs"])), [row["config_id"] for row in self._rows]
        names = [None] * len(trials) if self.instances == [None] else trials["instance"]
        asked = [pair in pairs for pair in zip(names, trials["seed"], strict=True)]
        trials = trials[trials["config_id"].isin(ids).to_numpy() & asked].drop(columns=["record", "phase"])
        self.trials = trials.sort_values(["config_id", "instance", "seed"], ignore_index=True)

    @cached_property
    def means(self) -> pd.DataFrame:
        """One row per incumbent, then the default's. A failure counts as the worst value seen."""
        return measured_frame(self._rows, [], self.objectives)

    def __repr__(self) -> str:
        from moaac.campaign.summary import validation_text

        return validation_text(self)


def read_validation(result: Result) -> Validation | None:
    """The latest validation in the result's folder, if there is one."""
    if result.folder is None:
        return None
    with Store(result.folder) as store:
        note = store.read_note(records.VALIDATION)
        return Validation(result, store, note) if note else None
