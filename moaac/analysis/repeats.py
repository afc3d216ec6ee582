"""How much a campaign's repeated searches differ, on the training pairs that a fold has in common."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from moaac.analysis.attainment import Attainment, attainment, beyond, chosen_objectives
from moaac.arrays import Floats
from moaac.campaign.records import LAST_FIT
from moaac.campaign.results import Campaign
from moaac.errors import InputError, MoaacError
from moaac.target import signs_of


class Repeats:
    """`fronts` has each search's incumbents, by target and fold, and then by configurator."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign, self._directions = campaign, campaign.objectives
        candidates = {key: note["candidates"] for key, note in campaign.notes.items()}
        found: dict[tuple[str, int, str, int], list[Mapping[str, Any]]] = defaultdict(list)
        for key, row in ((key, row) for key, rows in candidates.items() for row in rows if row["means"]):
            for search in row["searches"]:
                found[key.target, key.fold, row["configurator"], search].append(row)
        self.fronts: dict[tuple[str, int], dict[str, list[Floats]]] = {}
        for (target, fold, configurator, _), rows in found.items():
            sound = [row for row in rows if not row["failures"]] or rows
            own = self.fronts.setdefault((target, fold), {}).setdefault(configurator, [])
            own.append(np.array([row["means"] for row in sound]))

    def attainment(
        self,
        target: str | None = None,
        configurator: str | None = None,
        fold: int = LAST_FIT,
        *,
        objectives: Iterable[str] | None = None,
        levels: Iterable[float] | None = None,
        reference: Mapping[str, float] | None = None,
    ) -> Attainment:
        """What a configurator's searches in one fold reach, on that fold's common training pairs."""
        campaign = self._campaign
        if configurator is None and len(campaign.configurators) > 1:
            raise InputError(f"Name one of the configurators {', '.join(campaign.configurators)}.")
        target = campaign.target(target)
        configurator = campaign.configurator(configurator or campaign.configurators[0])
        if configurator not in self.fronts.get((target, fold), ()):
            raise MoaacError(f"Fold {fold!r} has no finished searches of {target} by {configurator}.")
        reference = self._reference(target, fold) if reference is None else reference
        return attainment(
            self.fronts[target, fold][configurator], self._directions, objectives, levels, reference
        )

    def deviations(self, objectives: Iterable[str] | None = None) -> pd.DataFrame:
        """The Vorob'ev deviation of the searches of each target, configurator and finished fold."""
        chosen, rows = chosen_objectives(self._directions, objectives), []
        facts = ["fronts", "hypervolume", "deviation", "relative_deviation"]
        for (target, fold), configurators in self.fronts.items():
            reference = self._reference(target, fold)
            for name in configurators:
                found = self.attainment(target, name, fold, objectives=chosen, levels=(), reference=reference)
                rows.append((target, name, fold, *(getattr(found, each) for each in facts)))
        return pd.DataFrame(rows, columns=["target", "configurator", "fold", "searches", *facts[1:]])

    def _reference(self, target: str, fold: int) -> dict[str, float]:
        """One for all configurators, so that their volumes can be compared."""
        signs = signs_of(self._directions)
        costs = [front * signs for fronts in self.fronts[target, fold].values() for front in fronts]
        return dict(zip(self._directions, (beyond(costs) * signs).tolist(), strict=True))
