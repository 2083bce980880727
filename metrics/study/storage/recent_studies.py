"""The studies that a user has opened in the dashboard, with their scores and marks but no scans or masks.

They lie in a folder that only this user can read. Each is a JSON file. Those that share their inputs also share a
store, of records and marks. A study that has a results file keeps those there.
"""

import json
import os
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

import platformdirs

from ...errors import InputError
from ...io.writing import write_whole
from ..metadata import Metadata
from ..study import Study, hashed
from . import marks
from .runs import Run, run_from_json, run_to_json
from .store import SUFFIX, Saved, Store, StoredReviews

FORMAT_VERSION = 1
FOLDER_VARIABLE = "SEGSIGHT_STUDIES"
NO_FOLDER = "none"
_KEY_LENGTH = 10


@dataclass(frozen=True)
class Entry:
    """A study, whose ``run`` has keys once it is scored.

    ``results`` is the user's file for it. If it ``is_saved``, it was opened from there. ``changes`` are the options
    that were last set on its pages, as the address holds them. ``metadata`` was added after it was scored.
    """

    key: str
    run: Run
    results: Path | None = None
    is_saved: bool = False
    changes: Mapping[str, str] = field(default_factory=dict)
    opened: float = field(default_factory=time.time)
    metadata: Metadata | None = None

    @classmethod
    def of(cls, study: Study, results: Path | None = None) -> "Entry":
        identity = [
            inputs_key(study),
            list(map(str, study.sources.paths)),
            study.sources.chosen,
            study.protocol.record(),
            str(results),
        ]
        if study.sources.metadata:
            identity.append(str(study.sources.metadata))
        return cls(hashed(identity)[:_KEY_LENGTH], Run(study), results)

    @classmethod
    def of_saved(cls, run: Run, path: Path) -> "Entry":
        return cls(hashed(str(path))[:_KEY_LENGTH], Run(run.study), path, is_saved=True)

    @property
    def study(self) -> Study:
        return self.run.study


def inputs_key(study: Study) -> str:
    """The same for all studies of the same folders and methods, whatever their options."""
    sources = study.sources
    shared = {role: str(path) for role, path in sources.shared.items() if role != "image"}
    methods = {name: {role: str(path) for role, path in given.items()} for name, given in sources.methods.items()}
    # Results of format 1 may not know their folders.
    return hashed(
        [shared, methods, str(sources.manifest), [] if sources.places else list(map(str, study.cases[0].paths))]
    )


def _result_paths(study: Study) -> set[Path]:
    """The files that its methods' marks are about, or else those of its cases."""
    return {path for case in study.cases for given in case.methods.values() for path in (given or case.shared).values()}


@cache
def users_recent_studies() -> "RecentStudies":
    folder = os.environ.get(FOLDER_VARIABLE) or platformdirs.user_data_path("segsight", appauthor=False) / "studies"
    return RecentStudies(None if folder == NO_FOLDER else Path(folder))


class RecentStudies:
    """Without a folder, it forgets everything when the program ends."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._entries: dict[str, Entry] = {}
        self._stores: dict[str, Store] = {}
        self._lock = threading.RLock()
        if folder:
            try:
                folder.mkdir(0o700, parents=True, exist_ok=True)
                folder.chmod(0o700)
            except OSError as error:
                raise InputError(
                    f"Studies cannot be kept in {folder}: {error.strerror}.", f"Set {FOLDER_VARIABLE}."
                ) from None

    def get(self, key: str) -> Entry | None:
        with self._lock:
            if key not in self._entries and self.folder and key.isalnum():
                # One that is damaged, or from a later release, is left as it is.
                with suppress(OSError, ValueError, KeyError):
                    self._entries[key] = _read(self.folder / f"{key}.json")
            return self._entries.get(key)

    def entries(self) -> list[Entry]:
        """The latest first."""
        with self._lock:
            keys = {*self._entries, *(path.stem for path in (self.folder.glob("*.json") if self.folder else ()))}
            return sorted(filter(None, map(self.get, keys)), key=lambda entry: -entry.opened)

    def put(self, entry: Entry) -> None:
        with self._lock:
            self._entries[entry.key] = entry
            if self.folder:
                _write(self.folder / f"{entry.key}.json", entry)

    def reopen(self, entry: Entry) -> Entry:
        """Put it in. If it was open before, it keeps the table of the cases that was added then, unless it has one."""
        with self._lock:
            earlier = self.get(entry.key)
            if earlier and not entry.metadata:
                entry = replace(entry, metadata=earlier.metadata)
            self.put(entry)
            return entry

    def reviews_elsewhere(self, run: Run, own: Store) -> StoredReviews:
        """The latest review that any other study has of each of a run's results."""
        paths = _result_paths(run.study)
        others = [entry for entry in self.entries() if not paths.isdisjoint(_result_paths(entry.study))]
        results: marks.Results | None = None
        latest: StoredReviews = {}
        for entry in others:
            theirs, reviews = self._saved_by(entry, own)
            if not (theirs and reviews):
                continue
            results = results or marks.Results(run)
            for key, review in results.reviews_from(theirs, reviews).items():
                if key not in latest or latest[key].made < review.made:
                    latest[key] = review
        return latest

    def _saved_by(self, entry: Entry, except_in: Store) -> Saved:
        """A results file that has gone, or is damaged, holds nothing here. Its own study says so."""
        nothing = Saved(None, {})
        if not entry.results:
            store = self.store(entry.study)
            return nothing if store is except_in else Saved(entry.run, store.saved().reviews)
        if entry.results == except_in.path or not entry.results.is_file():
            return nothing
        with suppress(InputError), closing(Store(entry.results)) as store:
            return store.saved()
        return nothing

    def store(self, study: Study) -> Store:
        key = inputs_key(study)
        with self._lock:
            if key not in self._stores:
                self._stores[key] = Store(self.folder and self.folder / f"{key}{SUFFIX}", "your recent studies")
            return self._stores[key]

    def remove(self, entry: Entry) -> None:
        """With its scores and marks, unless another study shares them. The user's own files stay."""
        with self._lock:
            self._entries.pop(entry.key, None)
            if self.folder:
                (self.folder / f"{entry.key}.json").unlink(missing_ok=True)
            key = inputs_key(entry.study)
            if all(inputs_key(other.study) != key for other in self.entries()):
                if store := self._stores.pop(key, None):
                    store.close()
                if self.folder:
                    (self.folder / f"{key}{SUFFIX}").unlink(missing_ok=True)


def _write(path: Path, entry: Entry) -> None:
    document = {
        "format": FORMAT_VERSION,
        "run": run_to_json(entry.run, None),
        "results": entry.results and str(entry.results),
        "is_saved": entry.is_saved,
        "changes": dict(entry.changes),
        "opened": entry.opened,
        "metadata": entry.metadata and asdict(entry.metadata),
    }
    write_whole(path, json.dumps(document).encode())


def _read(path: Path) -> Entry:
    document = json.loads(path.read_bytes())
    if document["format"] > FORMAT_VERSION:
        raise ValueError(document["format"])
    results = document["results"] and Path(document["results"])
    run = run_from_json(document["run"], None)
    metadata = Metadata(**document["metadata"]) if document.get("metadata") else None
    return Entry(path.stem, run, results, document["is_saved"], document["changes"], document["opened"], metadata)
