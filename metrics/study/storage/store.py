"""Saved results: one SQLite file, so that each finished case is safe at once and nothing is half written.

``records`` holds what each method scored on each case, under a digest of the files' bytes and the protocol. ``run``
names the records of the last run that finished. ``marks`` holds a reviewer's marks, by case and method.
What a further pass finds is among the records, under the digest of the scores and the pass's name.
"""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from ...errors import InputError
from ...io.writing import has_locks
from ..study import DIGEST_LENGTH
from .records import Record
from .runs import Run, Scored, run_from_json, run_to_json

FORMAT_VERSION = 3
SUFFIX = ".segsight"
_APPLICATION = int.from_bytes(b"sgst")
_MARKS = """CREATE TABLE marks (
    name TEXT, method TEXT, mark TEXT NOT NULL DEFAULT '', note TEXT NOT NULL DEFAULT '', PRIMARY KEY (name, method)
)"""
_DATED_MARKS = (
    "ALTER TABLE marks ADD COLUMN made REAL NOT NULL DEFAULT 0",
    "ALTER TABLE marks ADD COLUMN files TEXT NOT NULL DEFAULT ''",
)
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE records (digest TEXT PRIMARY KEY, task TEXT NOT NULL, content TEXT NOT NULL)",
    "CREATE TABLE run (only INTEGER PRIMARY KEY CHECK (only = 1), content TEXT NOT NULL)",
    _MARKS,
    *_DATED_MARKS,
)
# Format 1 marked a case as a whole, which is each of its methods.
_MARKS_OF_FORMAT_1 = """SELECT name, method.key, mark, note
    FROM reviews, run, json_each(run.content, '$.cases[0].methods') AS method"""
# From each format to the next. An older file is read as it is, until a mark or a run is saved in it.
_UPGRADES = {1: (_MARKS, f"INSERT INTO marks {_MARKS_OF_FORMAT_1}", "DROP TABLE reviews"), 2: _DATED_MARKS}
_IS_OF_THESE_SCORES = f"substr(digest, 1, {DIGEST_LENGTH}) IN (SELECT value FROM json_each(?))"


class Review(NamedTuple):
    """What a person said of one method's result on one case: a ``mark`` and a ``note``."""

    mark: str = ""
    note: str = ""


class StoredReview(NamedTuple):
    """With when it was last changed, and a hash of the ``files`` that it was made on.

    Where that is not known, they are those of the saved run. One that was cleared stays, so that it is cleared in
    other studies of the same files too.
    """

    mark: str = ""
    note: str = ""
    made: float = 0
    files: str = ""

    @property
    def is_cleared(self) -> bool:
        return not (self.mark or self.note)


StoredReviews = dict[tuple[str, str], StoredReview]  # By case and method.


class Saved(NamedTuple):
    """The last run that finished, if any did, and the reviews."""

    run: Run | None
    reviews: StoredReviews


class Store:
    """A results file, or the same in memory when there is no path."""

    _reviews_in_all: ClassVar[int] = 0  # That this process has written.

    def __init__(self, path: Path | None = None, name: str = "") -> None:
        self.path = path
        self.name = name or (path.name if path else "The results")
        self._folder = path and path.parent
        self._last_run: tuple[str, Run] | None = None
        self._own_reviews = 0
        self._lock = threading.Lock()
        self._has_locks = path is None or has_locks(path.parent)
        with self._errors():
            self._database = sqlite3.connect(self._address(), timeout=30, check_same_thread=False, uri=True)
        self._opened = self._identity()
        self._create_if_new()
        self._check_format()

    def _create_if_new(self) -> None:
        """It is asked twice, so that opening a file takes no lock for writing, and two writers do not both create."""
        with self._transaction() as database:
            if not _is_new(database):
                return
        with self._transaction("IMMEDIATE") as database:
            if _is_new(database):
                for statement in _SCHEMA:
                    database.execute(statement)

    def _check_format(self) -> None:
        with self._transaction() as database:
            application = _pragma(database, "application_id")
            version = _pragma(database, "user_version")
        if application != _APPLICATION:
            raise InputError(f"{self.name} is not a segsight results file.")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.name} was saved by a newer segsight, in format {version}.", fix="Upgrade segsight."
            )

    def _address(self) -> str:
        """Where the file system has no locks, SQLite makes a file beside it that stands for one."""
        if self.path is None:
            return ":memory:"
        return self.path.absolute().as_uri() + ("" if self._has_locks else "?vfs=unix-dotfile")

    @classmethod
    def from_bytes(cls, content: bytes) -> "Store":
        store = cls()
        store._database.deserialize(content)
        return store

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(
                f"{self.name} cannot be read or written: {error}.", fix="What it held is unchanged."
            ) from error

    @contextmanager
    def _transaction(self, kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        with self._lock, self._errors(), self._database:
            self._database.execute(f"BEGIN {kind}")
            yield self._database

    @contextmanager
    def _upgraded(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("IMMEDIATE") as database:
            for version in range(_pragma(database, "user_version"), FORMAT_VERSION):
                for statement in (*_UPGRADES[version], f"PRAGMA user_version = {version + 1}"):
                    database.execute(statement)
            yield database

    @contextmanager
    def one_run_at_a_time(self) -> Iterator[None]:
        if self.path is None:
            yield
            return
        import filelock

        target = self.path.resolve()
        path = target.with_name(f".{target.name}.lock")
        kind = filelock.FileLock if self._has_locks else filelock.SoftFileLock
        try:
            held = kind(path).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"Another run is writing {self.name}.", fix="Wait for it, or write to a file with another name."
            ) from None
        except OSError as error:
            raise InputError(f"{self.name} cannot be written: {error.strerror}.") from None
        with held:
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()

    def records(self, keys: Iterable[str]) -> dict[str, Record]:
        """Those that it has."""
        with self._transaction() as database:
            return _records(database, keys)

    def add(self, records: Mapping[str, Record]) -> None:
        with self._transaction("IMMEDIATE") as database:
            _add(database, records)

    def copy_analyses(self, run: Run, target: "Store") -> None:
        """Give another store all that further passes have found of a run's cases."""
        with self._transaction() as database:
            query = f"SELECT * FROM records WHERE length(digest) > {DIGEST_LENGTH} AND {_IS_OF_THESE_SCORES}"
            rows = database.execute(query, (json.dumps(run.all_keys),)).fetchall()
        with target._transaction("IMMEDIATE") as database:
            database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", rows)

    def saved(self) -> Saved:
        with self._transaction() as database:
            return self._saved(database)

    def _saved(self, database: sqlite3.Connection) -> Saved:
        query = _MARKS_OF_FORMAT_1 if _pragma(database, "user_version") == 1 else "SELECT * FROM marks"
        reviews = {(case, method): StoredReview(*review) for case, method, *review in database.execute(query)}
        if (row := database.execute("SELECT content FROM run").fetchone()) is None:
            return Saved(None, reviews)
        if not self._last_run or self._last_run[0] != row[0]:
            self._last_run = row[0], run_from_json(json.loads(row[0]), self._folder)
        return Saved(self._last_run[1], reviews)

    def holds_other_than(self, run: Run) -> bool:
        """Whether another run was saved, or another file put in its place, since this one was read from here."""
        return self._identity() not in (None, self._opened) or self.saved().run is not run

    def _identity(self) -> int | None:
        return self.path.stat().st_ino if self.path and self.path.exists() else None

    def finished(self) -> Scored:
        """The saved run with its records."""
        with self._transaction() as database:
            if (run := self._saved(database).run) is None:
                raise InputError(f"{self.name} holds a run that did not finish.", fix="Run the same command again.")
            return Scored(run, _records(database, run.all_keys))

    def finish(self, records: Mapping[str, Record], replace: Callable[[Saved], Saved]) -> None:
        """In one step: replace the run and its marks, and drop the records that neither it nor these include."""
        with self._upgraded() as database:
            run, reviews = replace(self._saved(database))
            assert run
            _add(database, records)
            database.execute("INSERT OR REPLACE INTO run VALUES (1, ?)", (json.dumps(run_to_json(run, self._folder)),))
            database.execute("DELETE FROM marks")
            _put_reviews(database, reviews)
            kept = json.dumps([*records, *run.all_keys])
            database.execute(f"DELETE FROM records WHERE NOT {_IS_OF_THESE_SCORES}", (kept,))

    def review(self, case: str, method: str, part: Literal["mark", "note"], text: str, files: str) -> None:
        """One part at a time, so that a tab that has not seen the other part cannot erase it.

        A note on other ``files`` does not make the mark beside it current.
        """
        if part not in Review._fields:
            raise InputError(f"A review has no {part}.", fix="Set its mark or its note.")
        with self._upgraded() as database:
            row = database.execute(
                "SELECT mark, note, made, files FROM marks WHERE name = ? AND method = ?", (case, method)
            )
            review = StoredReview(*row.fetchone() or ())
            if part == "mark":
                review = review._replace(mark=text, files=files)
            else:
                review = review._replace(note=text, files=review.files if review.mark else files)
            _put_reviews(database, {(case, method): review._replace(made=time.time())})
        self._own_reviews += 1
        Store._reviews_in_all += 1

    @property
    def reviews_elsewhere(self) -> int:
        """How many this process has written to other stores. While that stays, they have nothing new for this one."""
        return Store._reviews_in_all - self._own_reviews

    def take_later(self, reviews: StoredReviews) -> None:
        """Those of these reviews that it lacks, or that were made after its own."""

        def later(own: StoredReviews) -> StoredReviews:
            return {key: one for key, one in reviews.items() if key not in own or own[key].made < one.made}

        if later(self.saved().reviews):  # Otherwise the file is not written to.
            with self._upgraded() as database:
                _put_reviews(database, later(self._saved(database).reviews))

    def to_bytes(self) -> bytes:
        with self._transaction() as database:
            return database.serialize()


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return database.execute(f"PRAGMA {name}").fetchone()[0]


def _is_new(database: sqlite3.Connection) -> bool:
    return not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def _records(database: sqlite3.Connection, keys: Iterable[str]) -> dict[str, Record]:
    query = "SELECT digest, content FROM records WHERE digest IN (SELECT value FROM json_each(?))"
    rows = database.execute(query, (json.dumps(list(keys)),))
    return {digest: Record.from_json(json.loads(content)) for digest, content in rows}


def _put_reviews(database: sqlite3.Connection, reviews: StoredReviews) -> None:
    rows = [(*key, *review) for key, review in reviews.items()]
    database.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?)", rows)


def _add(database: sqlite3.Connection, records: Mapping[str, Record]) -> None:
    """A further analysis has its name after the digest in its keys."""
    rows = [(key, key[DIGEST_LENGTH:].strip() or "scores", json.dumps(one.to_json())) for key, one in records.items()]
    database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", rows)
