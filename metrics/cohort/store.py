"""Saved results: one SQLite file, so that each finished case is safe at once and nothing is half written.

``records`` holds what each method scored on each case, under a digest of the files and the protocol. ``run``
names the records of the last run that finished. ``reviews`` holds a reviewer's marks.
"""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError

FORMAT_VERSION = 1
SUFFIX = ".segsight"
_APPLICATION = int.from_bytes(b"sgst")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE records (digest TEXT PRIMARY KEY, task TEXT NOT NULL, content TEXT NOT NULL);
CREATE TABLE run (only INTEGER PRIMARY KEY CHECK (only = 1), content TEXT NOT NULL);
CREATE TABLE reviews (name TEXT PRIMARY KEY, mark TEXT NOT NULL, note TEXT NOT NULL);
COMMIT;
"""

Record = dict[str, Any]


class Store:
    """A results file, or the same in memory when there is no path."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.name = path.name if path else "The results"
        self._lock = threading.Lock()
        with self._errors():
            self._database = sqlite3.connect(path or ":memory:", timeout=30, check_same_thread=False)
            if not self._database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                self._database.executescript(_SCHEMA)
            application, version = (
                self._database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
            )
        if application != _APPLICATION:
            raise InputError(f"{self.name} is not a segsight results file.")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.name} was saved by a newer segsight, in format {version}.", fix="Upgrade segsight."
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(
                f"{self.name} cannot be read or written: {error}.", fix="What it held is unchanged."
            ) from error

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._errors(), self._database:
            yield self._database

    def records(self, task: str) -> dict[str, Record]:
        with self._transaction() as database:
            rows = database.execute("SELECT digest, content FROM records WHERE task = ?", (task,))
            return {digest: json.loads(content) for digest, content in rows}

    def add(self, task: str, records: Mapping[str, Record]) -> None:
        with self._transaction() as database:
            rows = [(digest, task, json.dumps(record)) for digest, record in records.items()]
            database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", rows)

    def finish(self, run: Record, digests: list[str]) -> None:
        """Make this the saved run, and drop the records that belong to none of its cases, in one step."""
        with self._transaction() as database:
            database.execute("INSERT OR REPLACE INTO run VALUES (1, ?)", (json.dumps(run),))
            kept = "SELECT value FROM json_each(?)"
            database.execute(f"DELETE FROM records WHERE substr(digest, 1, 32) NOT IN ({kept})", (json.dumps(digests),))

    def run(self) -> Record:
        with self._transaction() as database:
            row = database.execute("SELECT content FROM run").fetchone()
        if row is None:
            raise InputError(f"{self.name} holds a run that did not finish.", fix="Run the same command again.")
        return json.loads(row[0])

    def reviews(self) -> dict[str, tuple[str, str]]:
        with self._transaction() as database:
            return {case: (mark, note) for case, mark, note in database.execute("SELECT * FROM reviews")}

    def review(self, case: str, mark: str, note: str) -> None:
        with self._transaction() as database:
            database.execute("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?)", (case, mark, note))

    def to_bytes(self) -> bytes:
        with self._transaction() as database:
            return database.serialize()

    def stored_path(self, path: Path) -> str:
        """Relative to this file where possible, so that a project folder can move."""
        if self.path and self.path.drive == path.drive:
            return Path(os.path.relpath(path, self.path.parent)).as_posix()
        return str(path)

    def real_path(self, stored: str) -> Path:
        return Path(os.path.normpath(self.path.parent / stored if self.path else stored))
