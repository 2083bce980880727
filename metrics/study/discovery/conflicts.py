"""Files whose names meet, but of which something else says that they may not belong together."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from ...io import words
from . import names
from .listing import Item

Partners = dict[str, list[Item]]
_COUNTED = re.compile(r"([^\W\d_]+)[-_ ]?(\d+)")


@lru_cache(1 << 16)
def _counted(parts: tuple[str, ...]) -> Mapping[str, set[int]]:
    """The numbers behind each word, as in ses-2."""
    found: dict[str, set[int]] = {}
    for word, number in _COUNTED.findall(names.ORDINAL.sub("", "/".join(parts).casefold())):
        if word not in words.OF_LABELS:
            found.setdefault(word, set()).add(int(number))
    return found


def clashes(ours: tuple[str, ...], theirs: tuple[str, ...]) -> list[tuple[str, int, int]]:
    """Each word that two paths follow with different numbers, and those numbers."""
    mine, other = _counted(ours), _counted(theirs)
    return [
        (word, min(numbers), min(other[word]))
        for word, numbers in mine.items()
        if word in other and numbers.isdisjoint(other[word])
    ]


def _frame(item: Item) -> str:
    return item.dicom.frame_of_reference if item.dicom else ""


def uncontradicted(found: Partners, cases: Mapping[str, Item], items: Sequence[Item], *, of_scans: bool) -> Partners:
    """Without the partners that have another case's number, folder or frame of reference.

    Numbers may differ within a case's own folder, as of two raters, or alike for all cases, as of two sessions.
    """
    frames = Counter(filter(None, map(_frame, cases.values())))
    our_folders, their_folders = (
        {part for item in side for part in item.parts[:-1]} for side in (cases.values(), items)
    )
    folders = {part for part in our_folders & their_folders if part.casefold() not in names.ROLE_WORDS}
    differences = {
        (case, item): clashes(cases[case].parts, item.parts[:-1] if of_scans else item.parts)
        for case, partners in found.items()
        for item in partners
    }
    are_alike = not of_scans and len(set(map(tuple, differences.values()))) == 1

    def fits(case: str, item: Item) -> bool:
        ours = cases[case]
        if frames[_frame(item)] == 1 and _frame(ours) and len(frames) > 1:
            return _frame(item) == _frame(ours)
        mine, theirs = (folders.intersection(one.parts[:-1]) for one in (ours, item))
        if mine - theirs and theirs - mine:
            return False
        if not differences[case, item] or (len(item.parts) == 2 and item.parts[:-1] == ours.parts[:-1]):
            return True
        return are_alike and not clashes((case,), item.parts)

    kept = {case: [item for item in partners if fits(case, item)] for case, partners in found.items()}
    return {case: partners for case, partners in kept.items() if partners}


def _is_in_own_folder(case: str, item: Item) -> bool:
    return case in map(str.casefold, item.parts[:-1])


def other_versions(used: Iterable[Item], items: Iterable[Item]) -> set[tuple[str, ...]]:
    """The subfolders that repeat the names of files that are used at the top."""
    above = {item.parts[0] for item in used if not item.is_nested}
    return {
        item.parts[:-1]
        for item in items
        if item.is_nested and item.parts[-1] in above and item.parts[-1] not in item.parts[:-1]
    }


def without_other_versions(found: Partners, cases: Mapping[str, Item], items: Sequence[Item]) -> Partners:
    """They do not fill gaps, unless they are named as predictions or lie as their references do."""
    versions = other_versions((item for partners in found.values() for item in partners), items)

    def is_current(case: str, item: Item) -> bool:
        folder = item.parts[:-1]
        return (
            folder not in versions or folder == cases[case].parts[:-1] or bool(names.said_by(item) & words.PREDICTION)
        )

    kept = {case: [item for item in partners if is_current(case, item)] for case, partners in found.items()}
    return {case: partners for case, partners in kept.items() if partners}


def with_rivals(found: Partners, items: Sequence[Item]) -> Partners:
    """However plain a partner's name is, every other item in its case's own folder is a candidate too.

    So is any other that has the case's name, where the partner is named as a reference.
    """
    taken = {item for partners in found.values() for item in partners}
    by_folder: dict[tuple[str, ...], list[Item]] = {}
    by_words: dict[tuple[str, ...], list[Item]] = {}
    for item in (item for item in items if item not in taken):
        by_folder.setdefault(item.parts[:-1], []).append(item)
        said = names.words_of(" ".join(item.parts))
        for run in {said[start:stop] for stop in range(len(said) + 1) for start in range(stop)}:
            by_words.setdefault(run, []).append(item)

    def rivals(case: str, item: Item) -> list[Item]:
        if _is_in_own_folder(case, item):
            return by_folder.get(item.parts[:-1], [])
        namesakes = by_words.get(names.words_of(case), [])
        return namesakes if namesakes and names.said_by(item) & words.REFERENCE else []

    return {case: [*partners, *rivals(case, partners[0])] for case, partners in found.items()}
