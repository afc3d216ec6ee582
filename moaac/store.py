"""The SQLite file of an output folder: many searches, one writer, every trial saved as it ends."""

import json
import os
import platform
import sqlite3
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from moaac import __version__
from moaac.errors import StoreError, unknown
from moaac.space import Config
from moaac.space.parameters import plain
from moaac.target import Outcome, Status

FILE_NAME = "moaac.sqlite"
FORMAT = 1
COSTLY_SECONDS = 1.0
_ROWS_AT_ONCE = 10_000
_LIBRARIES = ("numpy", "scipy", "numba", "moocore", "scikit-learn")

_SCHEMA = f"""
BEGIN;
CREATE TABLE searches (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    scenario TEXT NOT NULL,
    versions TEXT NOT NULL,
    budget INTEGER NOT NULL DEFAULT 0,
    planned_from INTEGER NOT NULL DEFAULT 0,
    incumbents TEXT NOT NULL DEFAULT '[]',
    stopped TEXT NOT NULL DEFAULT ''
);
CREATE TABLE configurations (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    id INTEGER NOT NULL,
    config TEXT NOT NULL,
    PRIMARY KEY (search, id)
) WITHOUT ROWID;
CREATE TABLE trials (
    search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
    position INTEGER NOT NULL,
    phase TEXT NOT NULL,
    config_id INTEGER NOT NULL,
    instance TEXT,
    seed INTEGER NOT NULL,
    status TEXT NOT NULL,
    seconds REAL NOT NULL,
    message TEXT NOT NULL,
    objectives TEXT NOT NULL,
    PRIMARY KEY (search, position)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""

Phase = Literal["search", "select", "validate", "imported"]
# Why a search ended; empty while it runs, and after a kill.
Stop = Literal["", "budget", "exhausted", "time_limit", "interrupted", "failing", "aborted"]


class StoredTrial(NamedTuple):
    phase: Phase
    config_id: int
    instance: str | None
    seed: int
    status: Status
    seconds: float
    message: str
    values: list[float] | None


@dataclass(frozen=True)
class StoredConfigs(Sequence[Config]):
    """Each is parsed when it is asked for, since most readers want a few among very many."""

    texts: list[str]

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, at: Any) -> Any:
        return json.loads(self.texts[at])


@dataclass(frozen=True)
class StoredSearch:
    """One search as it was read. `planned_from` trials had ended when its budget was last set."""

    name: str
    scenario: dict[str, Any]
    versions: dict[str, str]
    budget: int
    planned_from: int
    incumbents: list[int]
    stopped: Stop
    configs: StoredConfigs
    trials: list[StoredTrial]


class Store:
    """Opens a folder's store. With no folder, the store lives in memory."""

    def __init__(self, folder: str | os.PathLike[str] | None, *, write: bool = False) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        self._lock: Any = None
        with self._errors("open"), ExitStack() as on_error:
            on_error.callback(self._unlock)
            self._connection = self._connect(write)
            on_error.callback(self._connection.close)
            self._set_up(write or folder is None)
            on_error.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._lock is not None:
            # Folding the log in leaves one file that read-only media can serve. A reader or a full
            # disk may prevent it, and nothing is lost then.
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA busy_timeout = 0")
                self._connection.execute("PRAGMA journal_mode = DELETE")
        self._connection.close()
        self._unlock()

    def names(self) -> list[str]:
        with self._errors("read"):
            return [name for (name,) in self._connection.execute("SELECT name FROM searches ORDER BY id")]

    def has(self, name: str) -> bool:
        with self._errors("read"):
            return bool(self._connection.execute("SELECT 1 FROM searches WHERE name = ?", [name]).fetchone())

    def read(self, name: str) -> StoredSearch:
        with self._errors("read"), self._connection as db:
            db.execute("BEGIN")  # one snapshot, even while a search is writing
            found = db.execute(
                "SELECT id, scenario, versions, budget, planned_from, incumbents, stopped"
                " FROM searches WHERE name = ?",
                [name],
            ).fetchone()
            if found is None:
                raise unknown("search", name, self.names())
            search, scenario, versions, budget, planned_from, incumbents, stopped = found
            texts = db.execute("SELECT config FROM configurations WHERE search = ? ORDER BY id", [search])
            configs = StoredConfigs([text for (text,) in texts])
            rows = db.execute(
                "SELECT phase, config_id, instance, seed, status, seconds, message, objectives"
                " FROM trials WHERE search = ? ORDER BY position",
                [search],
            )
            trials = _parsed_trials(rows)
        scenario, versions, incumbents = map(json.loads, (scenario, versions, incumbents))
        return StoredSearch(
            name, scenario, versions, budget, planned_from, incumbents, stopped, configs, trials
        )

    def create(self, name: str, scenario: dict[str, Any]) -> None:
        """Begin a search, in place of any with this name."""
        versions = {"moaac": __version__, "python": platform.python_version()}
        versions |= {library: version(library) for library in _LIBRARIES}
        with self.transaction() as db:
            db.execute("DELETE FROM searches WHERE name = ?", [name])
            db.execute(
                "INSERT INTO searches (name, scenario, versions) VALUES (?, ?, ?)",
                [name, json.dumps(scenario), json.dumps(versions)],
            )

    def read_note(self, name: str) -> Any:
        """The JSON kept under this name, or None. The table exists only once a note is written."""
        with self.transaction() as db:
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchone():
                return None
            found = db.execute("SELECT note FROM notes WHERE name = ?", [name]).fetchone()
        return found and json.loads(found[0])

    def write_note(self, name: str, note: Any) -> None:
        with self.transaction() as db:
            db.execute("CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, note TEXT NOT NULL)")
            db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(note)])

    def writer(self, stored: StoredSearch) -> SearchWriter:
        (search,) = self._connection.execute(
            "SELECT id FROM searches WHERE name = ?", [stored.name]
        ).fetchone()
        return SearchWriter(self, search, stored)

    @contextmanager
    def transaction(self, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Every commit survives a kill. A `durable` one also survives a power cut, at the cost of a sync."""
        with self._errors("write to"):
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with self._connection as db:
                yield db

    def _connect(self, write: bool) -> sqlite3.Connection:
        if self.folder is None:
            return sqlite3.connect(":memory:", check_same_thread=False)
        file = self.folder / FILE_NAME
        if write:
            from filelock import FileLock, Timeout

            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                lock = FileLock(self.folder / "moaac.lock", timeout=0, thread_local=False)
                lock.acquire()
            except Timeout:
                raise StoreError(
                    f"Another search is writing to {self.folder}. Wait, or use another folder."
                ) from None
            self._lock = lock
        elif not file.is_file():
            raise StoreError(f"{self.folder} holds no search: it has no {FILE_NAME}.")
        connection = sqlite3.connect(file, timeout=30, check_same_thread=False)
        try:
            connection.execute("PRAGMA user_version")
        except sqlite3.Error as error:
            connection.close()
            if write or not error.sqlite_errorname.startswith(("SQLITE_IOERR_SHM", "SQLITE_FULL")):
                raise
            # A full disk has no room for the log's index. In this mode, SQLite keeps it in memory.
            connection = sqlite3.connect(file, timeout=30, check_same_thread=False)
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        return connection

    def _set_up(self, write: bool) -> None:
        db = self._connection
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise StoreError(
                f"{self.folder} was written by a newer moaac (store format {found}). Upgrade moaac."
            )
        if write:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA foreign_keys = ON")
            if not found:
                db.executescript(_SCHEMA)
        elif not found:
            raise StoreError(f"{self.folder} holds no search yet.")

    def _unlock(self) -> None:
        if self._lock is not None:
            self._lock.release()
            self._lock = None

    @contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            advice = ""
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                advice = " Is the disk full? The trials saved so far are safe: run again to go on."
            raise StoreError(f"Cannot {action} the store in {self.folder}: {error}.{advice}") from error


class SearchWriter:
    """Appends to one search. Configurations are numbered in the order of their first finished trial."""

    def __init__(self, store: Store, search: int, stored: StoredSearch) -> None:
        self._store, self._search = store, search
        self._ids = {text: at for at, text in enumerate(stored.configs.texts)}
        self._position = len(stored.trials)
        self._incumbents: Sequence[Config] | None = None

    def add(
        self,
        phase: Phase,
        trials: Sequence[tuple[Config, str | None, int, Outcome]],
        incumbents: Sequence[Config] | None = None,
    ) -> None:
        """Save trials, each a configuration, instance, seed and outcome, and the incumbents after them."""
        durable = any(outcome.seconds >= COSTLY_SECONDS for *_, outcome in trials)
        new_ids: dict[str, int] = {}  # they count only once the transaction has succeeded
        ids = ChainMap(new_ids, self._ids)
        with self._store.transaction(durable) as db:
            for position, (config, instance, seed, outcome) in enumerate(trials, self._position):
                text = config_text(config)
                if text not in ids:
                    ids[text] = len(self._ids) + len(new_ids)
                    db.execute("INSERT INTO configurations VALUES (?, ?, ?)", [self._search, ids[text], text])
                # A program's output may hold bytes that are no text.
                message = outcome.message.encode(errors="replace").decode()
                row: list[object] = [self._search, position, phase, ids[text], instance, seed]
                row += [outcome.status, outcome.seconds, message, json.dumps(outcome.values)]
                db.execute("INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            if incumbents is not None and incumbents != self._incumbents:
                listed = json.dumps([ids[config_text(config)] for config in incumbents])
                db.execute("UPDATE searches SET incumbents = ? WHERE id = ?", [listed, self._search])
        self._ids |= new_ids
        self._position += len(trials)
        if incumbents is not None:
            self._incumbents = list(incumbents)

    def set_plan(self, budget: int, planned_from: int) -> None:
        with self._store.transaction() as db:
            db.execute(
                "UPDATE searches SET budget = ?, planned_from = ?, stopped = '' WHERE id = ?",
                [budget, planned_from, self._search],
            )

    def set_stopped(self, reason: Stop) -> None:
        with self._store.transaction() as db:
            db.execute("UPDATE searches SET stopped = ? WHERE id = ?", [reason, self._search])


def _parsed_trials(rows: sqlite3.Cursor) -> list[StoredTrial]:
    trials: list[StoredTrial] = []
    texts: dict[Any, Any] = {}  # one copy of each, or they would take most of the memory
    while batch := rows.fetchmany(_ROWS_AT_ONCE):
        phases, ids, instances, seeds, statuses, seconds, messages, objectives = zip(*batch, strict=True)
        phases, instances, statuses = (
            tuple(map(texts.setdefault, each, each, strict=True)) for each in (phases, instances, statuses)
        )
        values = json.loads(f"[{','.join(objectives)}]")
        trials += map(
            StoredTrial, phases, ids, instances, seeds, statuses, seconds, messages, values, strict=True
        )
    return trials


def config_text(config: Config) -> str:
    return json.dumps(config, default=plain, sort_keys=True)
