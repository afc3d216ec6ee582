"""How a campaign lies in the store.

Each search is an ordinary one. Each target has one more record per fold, which holds the `select` and
`validate` trials of all configurators, so that a configuration runs on a pair only once. The plan and
the selections are JSON notes.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from moaac.space import Config
from moaac.store import Store, config_text

LAST_FIT = 0  # the fold that trains on all instances; the others count from 1
PLAN, VALIDATION = "campaign", "validation"  # a fold's note has its record's name
# A fold's note holds while these entries of the plan stay the same.
_BASIS = ("configurators", "searches", "trials", "selection_seeds", "validation_seeds")
_ROWS_AT_ONCE = 50_000


class Key(NamedTuple):
    """A search of a campaign or, with no configurator, a fold's record."""

    target: str
    configurator: str | None
    fold: int
    search: int = 0  # counts from 1

    @property
    def name(self) -> str:
        fold = "last-fit" if self.fold == LAST_FIT else f"fold{self.fold}"
        if self.configurator is None:
            return f"{self.target}/{fold}"
        return f"{self.target}/{fold}/{self.configurator}/{self.search}"


class Tally(NamedTuple):
    trials: int = 0
    failures: int = 0
    seconds: float = 0.0


def fold_keys(plan: Mapping[str, Any]) -> list[Key]:
    """Targets take turns, so that the pace so far says how long the rest will take."""
    folds = [*range(1, plan["folds"] + 1), LAST_FIT]
    return [Key(target, None, fold) for fold, target in product(folds, plan["targets"])]


def search_keys(plan: Mapping[str, Any], fold: Key) -> list[Key]:
    pairs = product(plan["configurators"], range(1, plan["searches"] + 1))
    return [fold._replace(configurator=configurator, search=search) for configurator, search in pairs]


def basis_of(plan: Mapping[str, Any]) -> dict[str, Any]:
    return {entry: plan[entry] for entry in _BASIS}


def finished_folds(store: Store, plan: Mapping[str, Any]) -> dict[Key, dict[str, Any]]:
    """The note of each fold that has been selected and tested as the plan now asks."""
    notes = {key: store.read_note(key.name) for key in fold_keys(plan)}
    return {key: note for key, note in notes.items() if note and note["basis"] == basis_of(plan)}


def endings(store: Store) -> dict[str, tuple[str, int]]:
    """Why each search stopped, and its number of incumbents."""
    with store.transaction() as db:
        rows = db.execute("SELECT name, stopped, incumbents FROM searches").fetchall()
    return {name: (stopped, len(json.loads(incumbents))) for name, stopped, incumbents in rows}


def tallies(store: Store) -> dict[str, Tally]:
    """The trials that have run, by search or record."""
    with store.transaction() as db:
        rows = db.execute(
            "SELECT name, trials, failures, seconds FROM searches JOIN ("
            " SELECT search, count(*) trials, sum(status != 'ok') failures, sum(seconds) seconds"
            " FROM trials WHERE phase != 'imported' GROUP BY search) ON search = id"
        ).fetchall()
    return {name: Tally(*tally) for name, *tally in rows}


def trial_rows(store: Store, names: Sequence[str], phase: str | None) -> Iterator[list[tuple[Any, ...]]]:
    """The trials of these searches in batches. A row starts with the search's position in `names`."""
    batch: list[tuple[Any, ...]] = []
    with store.transaction() as db:
        for position, name in enumerate(names):
            batch += db.execute(
                "SELECT ?1, phase, config_id, instance, seed, status, seconds, message, objectives"
                " FROM trials WHERE search = (SELECT id FROM searches WHERE name = ?2)"
                " AND (?3 IS NULL OR phase = ?3) ORDER BY position",
                [position, name, phase],
            )
            if len(batch) >= _ROWS_AT_ONCE:
                yield batch
                batch = []
    yield batch


def description(store: Store, name: str) -> dict[str, Any] | None:
    with store.transaction() as db:
        found = db.execute("SELECT scenario FROM searches WHERE name = ?", [name]).fetchone()
    return found and json.loads(found[0])


def has_success(store: Store, prefix: str) -> bool:
    """Whether any trial has given values in the searches whose names start so."""
    with store.transaction() as db:
        found = db.execute(
            "SELECT 1 FROM searches WHERE substr(name, 1, length(?1)) = ?1 AND EXISTS ("
            " SELECT 1 FROM trials WHERE search = id AND objectives != 'null' AND phase != 'imported')",
            [prefix],
        )
        return bool(found.fetchone())


def forget(store: Store, prefix: str) -> None:
    """Delete the searches and notes whose names start so."""
    with store.transaction() as db:
        for table in ("searches", "notes"):
            db.execute(f"DELETE FROM {table} WHERE substr(name, 1, length(?1)) = ?1", [prefix])


class Excerpt(NamedTuple):
    """A search's rows on their way from one store to another, less the first column of each."""

    search: dict[str, Any]
    configs: list[tuple[Any, ...]]
    trials: list[tuple[Any, ...]]
    whole: bool


def excerpt(store: Store, name: str, after: tuple[int, int] | None = None) -> Excerpt | None:
    """A search, or only what came `after` so many configurations and trials."""
    configs, trials = after or (0, 0)
    with store.transaction() as db:
        # The scenario can be far larger than a batch of trials, so it travels only once.
        columns = "id, budget, planned_from, incumbents, stopped" if after else "*"
        cursor = db.execute(f"SELECT {columns} FROM searches WHERE name = ?", [name])
        if (found := cursor.fetchone()) is None:
            return None
        new_configs = db.execute(
            "SELECT * FROM configurations WHERE search = ? AND id >= ?", [found[0], configs]
        )
        new_trials = db.execute("SELECT * FROM trials WHERE search = ? AND position >= ?", [found[0], trials])
        search = {
            column: value for (column, *_), value in zip(cursor.description[1:], found[1:], strict=True)
        }
        return Excerpt(search, [row[1:] for row in new_configs], [row[1:] for row in new_trials], not after)


def merge(store: Store, name: str, rows: Excerpt, durable: bool = False) -> None:
    """Save an excerpt. A whole one takes the place of what was there."""
    with store.transaction(durable) as db:
        listed, marks, values = (
            ", ".join(rows.search),
            ", ".join("?" * len(rows.search)),
            rows.search.values(),
        )
        if rows.whole:
            db.execute("DELETE FROM searches WHERE name = ?", [name])
            db.execute(f"INSERT INTO searches ({listed}) VALUES ({marks})", [*values])
        else:
            db.execute(f"UPDATE searches SET ({listed}) = ({marks}) WHERE name = ?", [*values, name])
        (search,) = db.execute("SELECT id FROM searches WHERE name = ?", [name]).fetchone()
        for table, added in (("configurations", rows.configs), ("trials", rows.trials)):
            if added:
                db.executemany(f"INSERT INTO {table} VALUES ({search}{', ?' * len(added[0])})", added)


def register(store: Store, name: str, configs: Sequence[Config]) -> list[int]:
    """The configurations' ids in a search. New ones are numbered now, and not as their trials end."""
    with store.transaction() as db:
        (search,) = db.execute("SELECT id FROM searches WHERE name = ?", [name]).fetchone()
        ids = dict(db.execute("SELECT config, id FROM configurations WHERE search = ?", [search]).fetchall())
        texts = [config_text(config) for config in configs]
        for text in texts:
            if text not in ids:
                ids[text] = len(ids)
                db.execute("INSERT INTO configurations VALUES (?, ?, ?)", [search, ids[text], text])
    return [ids[text] for text in texts]


def truncate(store: Store, name: str, trials: int) -> None:
    """Delete all but the first so many trials of a search."""
    with store.transaction() as db:
        db.execute(
            "DELETE FROM trials WHERE search = (SELECT id FROM searches WHERE name = ?) AND position >= ?",
            [name, trials],
        )
