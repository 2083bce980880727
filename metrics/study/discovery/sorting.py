"""Telling the files of one folder apart: scans from labels, and references from predictions."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached

from ...errors import InputError
from ...io import words
from ...io.contents import fingerprint
from ...io.raster import Raster
from ...io.read import open_source
from ...options import Protocol
from ..roles import Content
from .conflicts import other_versions
from .listing import Item, Listing
from .names import ends_like_a_scan, kinds, own_words, role_words

_SAMPLED_LINES = 2000
_FEWEST_GREYS = 16  # A scan has more values than this,
_NOISY_SHARE = 0.5  # and more than this share of its voxels differ from the next.


class _Looks(Enum):
    """What a file's values look like. Fractions may be a scan or probabilities."""

    LABELS = auto()
    SCAN = auto()
    FRACTIONS = auto()
    UNREADABLE = auto()


@dataclass(frozen=True)
class Sorted:
    """The items that can play the role, the scans beside them, and the reason for each other one."""

    wanted: list[Item]
    scans: list[Item]
    others: dict[Path, str]


class _Sieve:
    """Narrows items down by one preference after another, and keeps the reason for each that is ``dropped``."""

    def __init__(self, items: list[Item]) -> None:
        self.kept = items
        self.dropped: dict[Path, str] = {}

    def prefer(self, is_better: Callable[[Item], object], reason: str) -> None:
        """Drop the others, unless none is better."""
        if better := list(filter(is_better, self.kept)):
            self.dropped |= {item.path: reason for item in self.kept if not is_better(item)}
            self.kept = better


def sort_items(listing: Listing, content: Content, *, is_shared: bool = False) -> Sorted:
    """Pick the items of a folder that can hold this content. A pattern has picked them already.

    A folder ``is_shared`` if it holds both the references and the predictions.
    """
    items = listing.items
    if listing.is_pattern or content in (Content.LANDMARKS, Content.TRANSFORM):
        return Sorted(items, [], {})
    if content is Content.IMAGE:
        sieve = _Sieve(items)
        sieve.prefer(lambda item: not _is_named_as_labels(item), "labels, and no scan")
        return Sorted(sieve.kept, [], sieve.dropped)
    scans = set(_scans(items, is_prediction=content is Content.PREDICTION))
    sieve = _Sieve([item for item in items if item not in scans])
    if content is not Content.PREDICTION:
        _keep_references(sieve, is_shared=is_shared)
    elif any(map(_is_named_as_a_prediction, sieve.kept)):
        sieve.prefer(_may_be_a_prediction, "not named as a prediction, as others are")
    return Sorted(sieve.kept, [item for item in items if item in scans], sieve.dropped)


def _keep_references(sieve: _Sieve, *, is_shared: bool) -> None:
    sieve.prefer(lambda item: not _is_named_as_a_prediction(item), "named as a prediction")
    if is_shared:
        telling = set(words.REFERENCE)
        if sieve.dropped:  # Beside files that are named as predictions, a word such as "seg" marks a reference.
            telling |= words.LABELS
        sieve.prefer(lambda item: role_words(item) & telling, "not named as a reference, as others are")
    versions = other_versions(sieve.kept, sieve.kept)
    sieve.prefer(lambda item: item.folders not in versions, "in a subfolder that repeats the names above")

    with_named_labels = {item.folders for item in sieve.kept if item.is_nested and _is_named_as_labels(item)}
    of_one_case = {item.folders for item in sieve.kept if not _names_its_case(item)}
    settled = with_named_labels & of_one_case

    def is_needed(item: Item) -> bool:
        folders_above = (item.parts[:end] for end in range(len(item.parts)))
        return _is_named_as_labels(item) or settled.isdisjoint(folders_above)

    sieve.prefer(is_needed, "beside or below a file that is named as the labels")


def _is_named_as_labels(item: Item) -> bool:
    return bool(role_words(item) & words.OF_LABELS) or bool(item.dicom and item.dicom.is_segmentation)


def _is_named_as_a_prediction(item: Item) -> bool:
    return bool(role_words(item) & words.PREDICTION)


def _names_its_case(item: Item) -> bool:
    """Whether its own name could be a case's. In a folder for one case, it is a role or repeats the folder's."""
    name = item.name.casefold()
    return not (name in words.OF_LABELS or any(folder.casefold() in name for folder in item.folders))


def _may_be_a_prediction(item: Item) -> bool:
    """Where some files are named as predictions, any other in a case's folder is taken for a copy of its reference."""
    said = role_words(item)
    return bool(said & words.PREDICTION) or not (item.is_nested or said & words.REFERENCE)


def _scans(items: Sequence[Item], *, is_prediction: bool) -> list[Item]:
    """The items that are scans. Opening files is slow, so it is done only where there are several kinds of name."""
    groups = kinds(items)
    if len(groups) < 2:
        return []
    labelled = {own_words(item) for group in groups if _is_named_as_labels(group[0]) for item in group}
    found = []
    for group in groups:
        if _is_named_as_labels(group[0]):
            continue
        if labelled and all(_is_plainly_a_scan(item, labelled, is_prediction=is_prediction) for item in group):
            found += group
        else:
            found += _scans_by_values(group, is_prediction=is_prediction)
    if len(found) == len(items):  # Something here must be the labels.
        return []
    return found


def _is_plainly_a_scan(item: Item, labelled: set[tuple[str, ...]], *, is_prediction: bool) -> bool:
    """Whether its header or its name says so. ``labelled`` has the words of the files that are named as labels."""
    if item.dicom and item.dicom.is_scan:
        return True
    if is_prediction:  # A prediction may be named after its scan.
        return False
    if role_words(item) & words.IMAGE and own_words(item) in labelled:
        return True
    return item.is_nested and ends_like_a_scan(item)


def _scans_by_values(group: list[Item], *, is_prediction: bool) -> list[Item]:
    """The first, middle and last file of one kind speak for all of it, unless they disagree."""

    def is_scan(item: Item) -> bool:
        looks = _looks(item.path, fingerprint(item.path))
        if looks is _Looks.UNREADABLE:
            return ends_like_a_scan(item)
        return looks is _Looks.SCAN or (looks is _Looks.FRACTIONS and not is_prediction)

    samples = dict.fromkeys([group[0], group[len(group) // 2], group[-1]])
    verdicts = [is_scan(item) for item in samples]
    if all(verdicts):
        return group
    if any(verdicts):
        return list(filter(is_scan, group))
    return []


@cached(LRUCache(10_000), lock=threading.Lock())
def _looks(path: Path, stamp: object) -> _Looks:
    """The ``stamp`` is only for the cache, so that a changed file is looked at again."""
    if path.is_dir() and not any(path.glob("*.dcm")) and path.suffix != ".dcm":
        return _Looks.LABELS
    try:
        opened = open_source(path, "", Protocol())
    except InputError:
        return _Looks.UNREADABLE
    if not isinstance(opened, Raster):
        return _Looks.LABELS
    lines = _sampled_lines(opened)
    drawn = np.count_nonzero((lines != 0) & (lines != lines.min()))
    changes = np.count_nonzero(lines[..., 1:] != lines[..., :-1])
    if len(np.unique(lines)) <= _FEWEST_GREYS or changes <= _NOISY_SHARE * drawn:
        return _Looks.LABELS
    if lines.min() >= 0 and lines.max() <= 1:
        return _Looks.FRACTIONS
    return _Looks.SCAN


def _sampled_lines(raster: Raster) -> np.ndarray:
    """Evenly spread lines of voxels along the longest axis. Green stands for a colour."""
    array = raster.array[..., 1] if raster.is_colour else raster.array
    lines = np.moveaxis(array, int(np.argmax(array.shape)), -1)
    other_axes = lines.ndim - 1
    step = max(round((lines[..., 0].size / _SAMPLED_LINES) ** (1 / other_axes)), 1)
    return np.nan_to_num(lines[(slice(None, None, step),) * other_axes])
