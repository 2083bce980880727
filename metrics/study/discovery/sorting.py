"""Telling the files of one folder apart: scans from labels, and references from predictions."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
from .names import ends_like_a_scan, kinds, own_words, said_by

_SAMPLED_LINES = 2000
_FEWEST_GREYS = 16  # A scan has more values than this,
_NOISY_SHARE = 0.5  # and more than this share of its voxels differ from the next.


@dataclass(frozen=True)
class Sorted:
    """The items that can play the role, the scans beside them, and the reason for each other one."""

    wanted: list[Item]
    scans: list[Item]
    others: dict[Path, str]


def sort_items(listing: Listing, content: Content, *, is_shared: bool = False) -> Sorted:
    """A pattern has chosen already. A folder that ``is_shared`` by both sides gives the reference what is called so."""
    items = listing.items
    if listing.is_pattern or content in (Content.LANDMARKS, Content.TRANSFORM):
        return Sorted(items, [], {})
    others: dict[Path, str] = {}

    def prefer(candidates: list[Item], is_better: Callable[[Item], object], reason: str) -> list[Item]:
        if not (better := list(filter(is_better, candidates))):
            return candidates
        others.update({item.path: reason for item in candidates if not is_better(item)})
        return better

    if content is Content.IMAGE:
        return Sorted(prefer(items, lambda item: not _is_named_as_labels(item), "labels, and no scan"), [], others)
    scans = set(_scans(items, is_prediction=content is Content.PREDICTION))
    labels = [item for item in items if item not in scans]
    if content is Content.PREDICTION:
        if any(said_by(item) & words.PREDICTION for item in labels):
            labels = prefer(labels, _may_be_a_prediction, "not named as a prediction, as others are")
    else:
        labels = prefer(labels, lambda item: not said_by(item) & words.PREDICTION, "named as a prediction")
        if is_shared:
            telling = words.REFERENCE | words.LABELS if others else words.REFERENCE
            labels = prefer(labels, lambda item: said_by(item) & telling, "not named as a reference, as others are")
        versions = other_versions(labels, labels)
        labels = prefer(
            labels, lambda item: item.parts[:-1] not in versions, "in a subfolder that repeats the names above"
        )
        named = {item.parts[:-1] for item in labels if item.is_nested and _is_named_as_labels(item)}
        alone = {item.parts[:-1] for item in labels if not _names_its_case(item)}
        settled = named & alone

        def is_needed(item: Item) -> bool:
            return _is_named_as_labels(item) or settled.isdisjoint(item.parts[:end] for end in range(len(item.parts)))

        labels = prefer(labels, is_needed, "beside or below a file that is named as the labels")
    return Sorted(labels, [item for item in items if item in scans], others)


def _is_named_as_labels(item: Item) -> bool:
    return bool(said_by(item) & words.OF_LABELS) or bool(item.dicom and item.dicom.is_segmentation)


def _names_its_case(item: Item) -> bool:
    """Whether its own name could be a case's. In a folder for one case, it is a role or repeats the folder's."""
    own = item.parts[-1].casefold()
    return not (own in words.OF_LABELS or any(part.casefold() in own for part in item.parts[:-1]))


def _may_be_a_prediction(item: Item) -> bool:
    """Beside those that say that they are. In a case's folder, any other is a copy of its reference."""
    said = said_by(item)
    return bool(said & words.PREDICTION) or not (item.is_nested or said & words.REFERENCE)


def _scans(items: Sequence[Item], *, is_prediction: bool) -> list[Item]:
    """Files are opened only where a side has several kinds of name, and then a few of each kind."""
    groups = kinds(items)
    if len(groups) < 2:
        return []
    named = {own_words(item) for group in groups if _is_named_as_labels(group[0]) for item in group}

    def is_plainly_a_scan(item: Item) -> bool:
        """A prediction may be named after its scan."""
        if item.dicom and item.dicom.is_scan:
            return True
        has_labels = bool(said_by(item) & words.IMAGE) and own_words(item) in named
        return not is_prediction and (has_labels or (item.is_nested and ends_like_a_scan(item)))

    found = []
    for group in (group for group in groups if not _is_named_as_labels(group[0])):
        if named and all(map(is_plainly_a_scan, group)):
            found += group
            continue

        def is_scan(item: Item) -> bool:
            looks = _looks(item.path, fingerprint(item.path))
            if looks == "unreadable":
                return ends_like_a_scan(item)
            return looks == "scan" or (looks == "fractions" and not is_prediction)

        verdicts = set(map(is_scan, dict.fromkeys([group[0], group[len(group) // 2], group[-1]])))
        found += group if verdicts == {True} else filter(is_scan, group) if len(verdicts) > 1 else []
    return found if len(found) < len(items) else []


@cached(LRUCache(10_000), lock=threading.Lock())
def _looks(path: Path, stamp: object) -> str:
    """Like ``labels``, a ``scan``, or ``fractions``, which may be either a scan or probabilities."""
    if path.is_dir() and not any(path.glob("*.dcm")) and path.suffix != ".dcm":
        return "labels"
    try:
        opened = open_source(path, "", Protocol())
    except InputError:
        return "unreadable"
    if not isinstance(opened, Raster):
        return "labels"
    array = opened.array[..., 1] if opened.is_colour else opened.array
    lines = np.moveaxis(array, int(np.argmax(array.shape)), -1)
    step = max(round((lines[..., 0].size / _SAMPLED_LINES) ** (1 / (lines.ndim - 1))), 1)
    lines = np.nan_to_num(lines[(slice(None, None, step),) * (lines.ndim - 1)])
    drawn = np.count_nonzero((lines != 0) & (lines != lines.min()))
    changes = np.count_nonzero(lines[..., 1:] != lines[..., :-1])
    if len(np.unique(lines)) <= _FEWEST_GREYS or changes <= _NOISY_SHARE * drawn:
        return "labels"
    return "fractions" if lines.min() >= 0 and lines.max() <= 1 else "scan"
