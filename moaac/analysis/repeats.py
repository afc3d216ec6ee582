"""How much a campaign's repeated searches differ, on the training pairs that a fold has in common."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from moaac.analysis.attainment import Attainment, attainment, beyond, chosen_objectives
from moaac.arrays import Floats
from moaac.campaign.records import Key
from moaac.target import Direction, signs_of


class Repeats:
    """`fronts` has each search's incumbents, by target and fold, and then by configurator."""

    def __init__(
        self, directions: Mapping[str, Direction], candidates: Mapping[Key, Iterable[Mapping[str, Any]]]
    ) -> None:
        self._directions = directions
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
        target: str,
        configurator: str,
        fold: int,
        objectives: Iterable[str] | None = None,
        levels: Iterable[float] | None = None,
        reference: Mapping[str, float] | None = None,
    ) -> Attainment:
        reference = self._reference(target, fold) if reference is None else reference
        return attainment(
            self.fronts[target, fold][configurator], self._directions, objectives, levels, reference
        )

    def deviations(self, objectives: Iterable[str] | None = None) -> pd.DataFrame:
        chosen, rows = chosen_objectives(self._directions, objectives), []
        facts = ["fronts", "hypervolume", "deviation", "relative_deviation"]
        for (target, fold), configurators in self.fronts.items():
            reference = self._reference(target, fold)
            for name in configurators:
                found = self.attainment(target, name, fold, chosen, (), reference)
                rows.append((target, name, fold, *(getattr(found, each) for each in facts)))
        return pd.DataFrame(rows, columns=["target", "configurator", "fold", "searches", *facts[1:]])

    def _reference(self, target: str, fold: int) -> dict[str, float]:
        """One for all configurators, so that their volumes can be compared."""
        signs = signs_of(self._directions)
        costs = [front * signs for fronts in self.fronts[target, fold].values() for front in fronts]
        return dict(zip(self._directions, (beyond(costs) * signs).tolist(), strict=True))
