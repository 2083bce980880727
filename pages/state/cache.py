"""Loaded files and their results, shared by all tabs and bounded in size.

A page shows a case's files as they are now, and says beside it if a cohort scored others. What is derived from a
cohort's scores is kept with that cohort, in its `answers`.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

from segsight.case.load import Case
from segsight.case.result import Result
from segsight.errors import InputError
from segsight.geometry.volume import Volume
from segsight.io.contents import fingerprint
from segsight.io.read import read_image
from segsight.options import Protocol
from segsight.registration.result import Registration
from segsight.study.running.loading import load
from segsight.study.study import CaseFiles, Study
from segsight.study.tasks import Task

from ..server import memory

Function = TypeVar("Function", bound=Callable[..., Any])
_IMAGE_BYTES = 500 << 20
_IMAGES = 8


def remember(size: int, measure: Callable[[Any], int] | None = None) -> Callable[[Function], Function]:
    """Keep the latest results. Two tabs that ask for the same one wait for a single computation."""
    decorator: Any = cached(LRUCache(size, measure), condition=threading.Condition())
    return decorator


@dataclass(frozen=True)
class Request:
    """One case under one protocol. It is small, and differs as soon as one of its files is written."""

    task: Task
    case: CaseFiles
    protocol: Protocol
    stamps: tuple[object, ...]

    @classmethod
    def of(cls, study: Study, case: CaseFiles) -> "Request":
        return cls(study.task, case, study.protocol, case.fingerprint())

    def under(self, **changes: Any) -> "Request":
        return replace(self, protocol=self.protocol.under(**changes))

    def for_reading(self) -> "Request":
        return replace(self, protocol=self.protocol.for_reading())


@remember(_IMAGE_BYTES, lambda image: min(max(image.array.nbytes, _IMAGE_BYTES // _IMAGES), _IMAGE_BYTES))
def _image(path: Path, stamp: object, frame: int | None) -> Volume:
    memory.give_back()
    return read_image(path, uneven=True, frame=frame)


def _scan(case: CaseFiles) -> Volume | None:
    path = case.shared.get("image")
    return path and _image(path, fingerprint(path), case.frame)


def image(request: Request) -> Volume | None:
    scan = _scan(request.case)
    return scan and _case(request.for_reading()).fit_image(scan)


@remember(3)
def _registration(request: Request) -> Registration:
    return cast(Registration, load(request.task, request.case, request.protocol, keep_going=True))


def registration(request: Request) -> Registration:
    return _registration(request.for_reading().under(convention=request.protocol.convention))


@remember(8)
def _case(request: Request) -> Case:
    if request.task.has_pair_metrics:
        return Case(request.case.name, registration(request).aligned)
    case = cast(Result, load(request.task, request.case, request.protocol, keep_going=True)).case
    return replace(case, image_source=None)  # Images are large, and have a cache of their own.


@remember(8)
def _measured(request: Request) -> Result:
    return Result(_case(request.for_reading()), request.protocol)


@remember(12)
def result(request: Request) -> Result:
    """A change of tolerance or of metrics measures nothing again."""
    protocol = request.protocol
    measured = _measured(request.for_reading().under(convention=protocol.convention, lesion_rule=protocol.lesion_rule))
    return Result(measured.case, request.protocol, earlier=measured)


def with_image(request: Request) -> Result:
    """For figures. It is not kept, so that it holds on to no image."""
    found = result(request)
    try:
        image(request)
    except InputError:  # The page says so, and the figure does without.
        return found
    return replace(found, case=replace(found.case, image_source=_scan(request.case)), earlier=found)
