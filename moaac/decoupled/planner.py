"""Which function to call next: the design, then the search, and never more than the funds allow."""

import numpy as np
from threadpoolctl import threadpool_limits

from moaac.arrays import Floats
from moaac.decoupled.allocation import affordable
from moaac.decoupled.design import Design, Order
from moaac.decoupled.informed import InformedMoSmac
from moaac.decoupled.ledger import Ledger, Place
from moaac.scenario import MAX_TRIALS


class Planner:
    """Like a configurator, it runs nothing, and gives the same answers to the same calls.

    A place has one call running at a time. The cost of all that is ordered there is set aside first.
    """

    def __init__(self, ledger: Ledger, design: Design, total_cost: float, signs: Floats) -> None:
        self._ledger, self._history, self._total_cost, self._signs = ledger, ledger.history, total_cost, signs
        self._design: Design | None = design
        self.search = InformedMoSmac(ledger)
        self._round: Order = {}
        self._ordered: Order = {}
        self._running: set[Place] = set()

    @property
    def funds(self) -> float:
        """What is neither spent nor set aside."""
        prices = self._ledger.prices
        aside = sum(prices[objectives].sum() for objectives in self._ordered.values())
        return self._total_cost * (1 + 1e-13) - self._ledger.spent - aside

    def ask(self) -> tuple[Place, int] | None:
        """A place and an objective. None means "wait" while calls are running, and otherwise "done"."""
        place = next((each for each in self._ordered if each not in self._running), None)
        if place is None and self._design:
            place = self._from_design(self._design)
        if place is None and not self._design:
            place = self._from_search()
        if place is None:
            return None
        self._running.add(place)
        return place, self._ordered[place][0]

    def tell(self, place: Place, objective: int, value: float | None, seconds: float) -> bool:
        """Record a call, asked for or not. Returns whether it has ended a trial."""
        ledger = self._ledger
        ledger.add(place, objective, None if value is None else value * self._signs[objective], seconds)
        self._running.discard(place)
        if value is None or self._ordered.get(place) == [objective]:
            self._ordered.pop(place, None)
        elif place in self._ordered:
            self._ordered[place].remove(objective)
        if value is not None and np.isnan(ledger.partial[place]).any():
            return False
        self._history.finish(*place, None if value is None else ledger.partial.pop(place) * self._signs)
        self._update_budget()
        self.search.tell(*place)
        return True

    def _from_design(self, design: Design) -> Place | None:
        if not self._round and not self._ordered:
            with threadpool_limits(1):
                self._round = design.next_round()
            if not self._round:
                self._design = None
        while self._round:
            place = next(iter(self._round))
            objectives = self._round.pop(place)
            # With learned costs, the first trial is made whatever it will cost.
            if affordable(self.funds, self._ledger.prices[objectives].sum()) or not self._ledger.calls.any():
                self._ordered[place] = objectives
                return place
            self._round, self._design = {}, None
        return None

    def _from_search(self) -> Place | None:
        self._update_budget()
        if self._history.asked >= self._history.budget or (place := self.search.ask()) is None:
            return None
        self._history.start(*place)
        self._ordered[place] = self._ledger.missing(place)
        return place

    def _update_budget(self) -> None:
        more = affordable(self.funds, self._ledger.prices.sum())
        self._history.budget = min(self._history.asked + more, MAX_TRIALS)
