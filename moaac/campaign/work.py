"""What a campaign's workers do. Cheap trials run in spells, so that messages and commits cost little."""

import time
import uuid
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from moaac.campaign import records
from moaac.campaign.records import Excerpt, Key
from moaac.errors import TargetError
from moaac.execution.trials import Trials
from moaac.scenario import Scenario
from moaac.search.session import Session
from moaac.store import Store
from moaac.target import Call, Outcome

# A spell ends after this long, or with the first dear trial. A kill loses no more than the running spells.
SPELL_SECONDS = 1.0
DEAR_SECONDS = 0.04


class Part:
    """A target on some instances, prepared on those alone. `stored` describes an earlier preparation."""

    def __init__(self, scenario: Scenario, stored: Mapping[str, Any] | None = None) -> None:
        self.scenario = scenario.prepared(stored)
        self.trials = Trials(self.scenario)
        pairs = zip(scenario.instances, self.scenario.instances, strict=True)
        self._given = tuple(replace(given, details=prepared.details) for given, prepared in pairs)

    def session(self, store: Store, key: Key, seed: int) -> Session:
        scenario = replace(
            self.scenario, instances=self._given, configurator=str(key.configurator), seed=seed
        )
        return Session(scenario, store, key.name)


class OneTrial(NamedTuple):
    """Gives an `Outcome`."""

    part: Hashable
    call: Call


class SomeTrials(NamedTuple):
    """Gives the outcomes of as many calls as fit in a spell."""

    part: Hashable
    calls: list[Call]


class SearchSpell(NamedTuple):
    """Gives an `Advance`, or None if the search is to go on `after` a spell that this worker did not run."""

    part: Hashable
    key: Key
    seed: int
    stored: Excerpt | None = None
    after: str | None = None


class Advance(NamedTuple):
    spell: str
    rows: Excerpt
    spent: int
    done: bool
    error: str
    last_seconds: float


@dataclass
class _Search:
    store: Store  # in memory: only the parent writes to the folder
    session: Session
    spell: str = ""
    sent: tuple[int, int] | None = None  # configurations and trials


class Work:
    def __init__(self, parts: Mapping[Any, Part]) -> None:
        self.parts = parts
        self._search: _Search | None = None

    def warm_up(self) -> None:
        for part in self.parts.values():
            part.trials.warm_up()

    def __call__(self, job: OneTrial | SomeTrials | SearchSpell, /) -> Any:
        run = self.parts[job.part].trials
        if isinstance(job, OneTrial):
            return run(job.call)
        if isinstance(job, SearchSpell):
            search = self._search_for(job)
            return search and _advance(search, run, job.key.name)
        outcomes, end = [], time.monotonic() + SPELL_SECONDS
        for call in job.calls:
            outcomes.append(run(call))
            if _ends_spell(outcomes[-1], end):
                break
        return outcomes

    def _search_for(self, job: SearchSpell) -> _Search | None:
        if job.after is not None:
            return self._search if self._search and self._search.spell == job.after else None
        if self._search is not None:
            self._search.store.close()
        store = Store(None)
        if job.stored is not None:
            records.merge(store, job.key.name, job.stored)
        self._search = _Search(store, self.parts[job.part].session(store, job.key, job.seed))
        return self._search


def _advance(search: _Search, run: Trials, name: str) -> Advance:
    session, error, seconds = search.session, "", 0.0
    end = time.monotonic() + SPELL_SECONDS
    search.spell = uuid.uuid4().hex
    try:
        while trial := session.ask():
            outcome = run(trial.call)
            seconds = outcome.seconds
            session.tell(trial, outcome)
            if _ends_spell(outcome, end):
                break
    except TargetError as raised:
        error = str(raised)
    rows = records.excerpt(search.store, name, search.sent)
    assert rows  # the session has created it
    configs, trials = search.sent or (0, 0)
    search.sent = configs + len(rows.configs), trials + len(rows.trials)
    return Advance(search.spell, rows, session.spent, session.done, error, seconds)


def _ends_spell(outcome: Outcome, end: float) -> bool:
    return outcome.abort or outcome.seconds >= DEAR_SECONDS or time.monotonic() >= end
