"""Whose studies are whose. The owner's are kept from day to day, unless they are uploads. A visitor's never are."""

import re
import sys
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from cachetools import LRUCache, cached

from segsight.study.storage.recent_studies import Entry, RecentStudies, users_recent_studies

from ..server import access
from . import uploads
from .samples import samples
from .studies import OpenStudy

_MOST_VISITORS = 1024
_KEY = re.compile("[0-9a-f]{10}")
# The key of a study of uploads starts with this, so that its address still says what it was once the study is gone.
_OF_UPLOADS = "upload-"


class Absence(Enum):
    """Why a workspace has no study under a key."""

    REMOVED = auto()
    UPLOADS = auto()
    OWNERS_ONLY = auto()
    NOT_KEPT = auto()
    NO_SUCH_STUDY = auto()


@dataclass
class Workspace:
    """One user's studies, in however many tabs.

    The ``kept`` ones outlast the server if they have a folder, and the ``passing`` ones never do. ``opened`` has those
    that were used since the server started. ``launched`` is the key of the one that the command line named.
    """

    kept: RecentStudies = field(default_factory=RecentStudies)
    is_owners: bool = False
    launched: str = ""
    passing: RecentStudies = field(default_factory=RecentStudies)
    opened: dict[str, OpenStudy] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.samples = {sample.key: sample for sample in samples(RecentStudies())}

    def add(self, entry: Entry, *, overwrites: bool = False) -> OpenStudy:
        """A study of uploads is kept only if it has a results file, which holds its scores and marks without them."""
        paths = entry.study.sources.paths
        recent = self.kept
        if any(map(uploads.is_upload, paths)) and not entry.results:
            entry = replace(entry, key=_OF_UPLOADS + entry.key)
            recent = self.passing
        study = OpenStudy(recent.reopen(entry), recent, overwrites=overwrites)
        study.update(opened=time.time())
        if self.is_owners:
            uploads.hold(paths)
        self.opened[entry.key] = study
        return study

    def find(self, key: str) -> OpenStudy | None:
        if key not in self.opened and (entry := self.kept.get(key)):
            self.opened.setdefault(key, OpenStudy(entry, self.kept))
        self._forget_removed_uploads()
        return self.opened.get(key) or self.samples.get(key)

    def why_absent(self, key: str) -> Absence:
        """From the key alone, so that a visitor does not learn which studies the owner has."""
        if key in self.removed:
            return Absence.REMOVED
        if key.startswith(_OF_UPLOADS):
            return Absence.UPLOADS
        if not _KEY.fullmatch(key):
            return Absence.NO_SUCH_STUDY
        if not self.is_owners:
            return Absence.OWNERS_ONLY
        return Absence.NOT_KEPT

    def in_use(self) -> list[OpenStudy]:
        """Without the samples. The one that was made last comes first, however lately a bookmark led to another."""
        self._forget_removed_uploads()
        return sorted(self.opened.values(), key=lambda study: study.entry.opened, reverse=True)

    def first_shown(self) -> OpenStudy | None:
        """The study to which the printed link leads."""
        in_use = self.in_use()
        return self.opened.get(self.launched) or next(iter(in_use), None)

    def recent(self) -> list[OpenStudy]:
        """Also those of earlier days. The latest first."""
        in_use = self.in_use()
        earlier = [OpenStudy(entry, self.kept) for entry in self.kept.entries() if entry.key not in self.opened]
        return sorted(in_use + earlier, key=lambda study: study.entry.opened, reverse=True)

    def remove(self, study: OpenStudy) -> None:
        self.opened.pop(study.key, None)
        self.removed.add(study.key)
        study.recent.remove(study.entry)
        self.release(study.study.sources.paths)

    def release(self, paths: Iterable[Path]) -> None:
        """Delete the uploads among these, unless an open study has them."""
        needed = {path for study in list(self.opened.values()) for path in study.study.sources.paths}
        uploads.remove(paths, except_for=needed)

    def _forget_removed_uploads(self) -> None:
        for study in list(self.opened.values()):
            has_lost_files = any(uploads.is_upload(path) and not path.exists() for path in study.study.sources.paths)
            if has_lost_files and not study.entry.is_saved:
                self.opened.pop(study.key, None)
                study.recent.remove(study.entry)


@cached({}, condition=threading.Condition())
def owners() -> Workspace:
    """`segsight view` gives the key of the study that it was asked for, as the script's argument."""
    workspace = Workspace(users_recent_studies(), is_owners=True)
    for key in sys.argv[1:]:
        if workspace.find(key):
            workspace.launched = key
    return workspace


@cached(LRUCache(_MOST_VISITORS), condition=threading.Condition())
def _visitors(name: str) -> Workspace:
    return Workspace()


def mine() -> Workspace:
    """That of the browser whose page is running."""
    if access.is_owner():
        return owners()
    return _visitors(access.user())
