"""Whose studies are whose. The owner's are kept from day to day, unless they are uploads. A visitor's never are."""

import sys
import threading
import time
from dataclasses import dataclass, field

from cachetools import LRUCache, cached

from segsight.study.storage.recent_studies import Entry, RecentStudies, users_recent_studies

from ..server import access
from . import uploads
from .samples import samples
from .studies import OpenStudy

_MOST_VISITORS = 1024


@dataclass
class Workspace:
    """``opened`` has the studies that were used since the server started, the latest last."""

    kept: RecentStudies = field(default_factory=RecentStudies)
    holds_uploads: bool = False
    passing: RecentStudies = field(default_factory=RecentStudies)
    opened: dict[str, OpenStudy] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.samples = {sample.key: sample for sample in samples(RecentStudies())}

    def add(self, entry: Entry, *, overwrites: bool = False) -> OpenStudy:
        paths = entry.study.sources.paths
        study = OpenStudy(
            entry, self.passing if any(map(uploads.is_upload, paths)) else self.kept, overwrites=overwrites
        )
        study.update(opened=time.time())
        if self.holds_uploads:
            uploads.hold(paths)
        self.opened.pop(entry.key, None)
        self.opened[entry.key] = study
        return study

    def find(self, key: str) -> OpenStudy | None:
        self._forget_removed_uploads()
        if key not in self.opened and (entry := self.kept.get(key)):
            self.opened.setdefault(key, OpenStudy(entry, self.kept))
        return self.opened.get(key) or self.samples.get(key)

    def in_use(self) -> list[OpenStudy]:
        """The latest first, without the samples."""
        self._forget_removed_uploads()
        return list(self.opened.values())[::-1]

    def recent(self) -> list[OpenStudy]:
        """Also those of earlier days."""
        in_use = self.in_use()
        return in_use + [OpenStudy(entry, self.kept) for entry in self.kept.entries() if entry.key not in self.opened]

    def remove(self, study: OpenStudy) -> None:
        self.opened.pop(study.key, None)
        study.recent.remove(study.entry)
        needed = {path for other in list(self.opened.values()) for path in other.study.sources.paths}
        uploads.remove(study.study.sources.paths, except_for=needed)

    def _forget_removed_uploads(self) -> None:
        for study in list(self.opened.values()):
            if any(uploads.is_upload(path) and not path.exists() for path in study.study.sources.paths):
                self.opened.pop(study.key, None)
                study.recent.remove(study.entry)


@cached({}, condition=threading.Condition())
def owners() -> Workspace:
    """`segsight view` gives the key of the study that it was asked for."""
    workspace = Workspace(users_recent_studies(), holds_uploads=True)
    for key in sys.argv[1:]:
        workspace.find(key)
    return workspace


@cached(LRUCache(_MOST_VISITORS), condition=threading.Condition())
def _visitors(name: str) -> Workspace:
    return Workspace()


def mine() -> Workspace:
    return owners() if access.is_owner() else _visitors(access.user())
