"""A person's answers, saved one by one in a file of their own.

The store is left alone, so a search can run or be extended while someone thinks about a question.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from moaac import store
from moaac.differences import describe_differences
from moaac.errors import StoreError
from moaac.space import Space
from moaac.space.parameters import plain

FILE_NAME = "answers.sqlite"
FORMAT = 1
SPACE = "space"  # the subject's name in a search of a space

_SCHEMA = f"""
BEGIN;
CREATE TABLE subjects (name TEXT PRIMARY KEY, description TEXT NOT NULL);
CREATE TABLE answers (
    subject TEXT NOT NULL,
    position INTEGER NOT NULL,
    better TEXT NOT NULL,
    worse TEXT NOT NULL,
    tied INTEGER NOT NULL,
    PRIMARY KEY (subject, position)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Answer(NamedTuple):
    """The two options as they were shown: incumbents' performances, or configurations."""

    better: dict[str, Any]
    worse: dict[str, Any]
    tied: bool


@dataclass(frozen=True)
class Subject:
    """What answers are about. They hold while its `description` stays the same."""

    folder: Path | None
    name: str
    description: Mapping[str, Any]
    unsaved: list[Answer] = field(default_factory=list)  # the answers, if there is no folder

    def answers(self) -> list[Answer]:
        """The answers so far, even while more are being given."""
        if self.folder is None:
            return list(self.unsaved)
        described, answers = _read(self.folder, self.name)
        old, new = ({"objectives": {}, "instances": [], **each} for each in (described, self.description))
        if answers and (changes := describe_differences(old, new)):
            raise StoreError(
                f"The answers in {self.folder} are about something else: {changes}. "
                "Use another folder, or drop them with `moaac choose --restart`."
            )
        return answers

    @contextmanager
    def writing(self, restart: bool) -> Iterator[AnswerLog]:
        """The log of this subject, as the folder's one writer of answers."""
        if self.folder is None:
            log = AnswerLog(self, self.unsaved, None)
            log.keep(0 if restart else len(self.unsaved))
            yield log
            return
        from filelock import FileLock, Timeout

        with ExitStack() as stack:
            with _errors(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(FileLock(self.folder / "answers.lock", timeout=0))
                except Timeout:
                    raise StoreError(f"Someone is already answering questions in {self.folder}.") from None
                db = stack.enter_context(closing(sqlite3.connect(self.folder / FILE_NAME, timeout=30)))
                if not _format(db, self.folder):
                    db.executescript(_SCHEMA)
            log = AnswerLog(self, [] if restart else self.answers(), db)
            if not log.answers:
                log.keep(0)
                log.write("REPLACE INTO subjects VALUES (?, ?)", json.dumps(self.description))
            yield log


class AnswerLog:
    """Every change is on the disk when its call returns."""

    def __init__(self, subject: Subject, answers: list[Answer], db: sqlite3.Connection | None) -> None:
        self.answers, self._subject, self._db = answers, subject, db

    def add(self, answer: Answer) -> None:
        options = (json.dumps(plain(each)) for each in (answer.better, answer.worse))
        self.write("INSERT INTO answers VALUES (?, ?, ?, ?, ?)", len(self.answers), *options, answer.tied)
        self.answers.append(answer)

    def keep(self, count: int) -> None:
        """Drop all but the first `count` answers."""
        count = max(count, 0)
        self.write("DELETE FROM answers WHERE subject = ? AND position >= ?", count)
        del self.answers[count:]

    def write(self, statement: str, *values: object) -> None:
        if self._db is not None:
            with _errors(self._subject.folder), self._db:
                self._db.execute(statement, [self._subject.name, *values])


def stored_space(folder: Path) -> Space | None:
    """The space that is being searched in a folder, unless that holds a search or a campaign."""
    described = {} if (folder / store.FILE_NAME).exists() else _read(folder, SPACE)[0]
    return Space.from_description(described["space"]) if described else None


def _read(folder: Path, name: str) -> tuple[dict[str, Any], list[Answer]]:
    """A subject's description and answers. Both are empty if nothing was asked about it."""
    if not (folder / FILE_NAME).is_file():
        return {}, []
    with _errors(folder), closing(sqlite3.connect(folder / FILE_NAME, timeout=30)) as db:
        db.execute("BEGIN")  # one snapshot
        if not _format(db, folder):
            return {}, []
        found = db.execute("SELECT description FROM subjects WHERE name = ?", [name]).fetchone()
        rows = db.execute(
            "SELECT better, worse, tied FROM answers WHERE subject = ? ORDER BY position", [name]
        ).fetchall()
    answers = [Answer(json.loads(better), json.loads(worse), bool(tied)) for better, worse, tied in rows]
    return json.loads(found[0]) if found else {}, answers


def _format(db: sqlite3.Connection, folder: Path) -> int:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise StoreError(f"The answers in {folder} were written by a newer moaac. Upgrade moaac.")
    return found


@contextmanager
def _errors(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"Cannot use {FILE_NAME} in {folder}: {error}.") from error
