"""Checking matches by name against what else is known: numbers in the paths, folders and frames of reference."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...io import words
from . import names
from .listing import Item

Matches = dict[str, list[Item]]  # By case, every item that could belong to it.
_COUNTED = re.compile(r"([^\W\d_]+)[-_ ]?(\d+)")


@lru_cache(1 << 16)
def _counted(parts: tuple[str, ...]) -> Mapping[str, set[int]]:
    """The numbers that follow each word in a path, as in ses-2."""
    found: dict[str, set[int]] = {}
    for word, number in _COUNTED.findall(names.ORDINAL.sub("", "/".join(parts).casefold())):
        if word not in words.OF_LABELS:
            found.setdefault(word, set()).add(int(number))
    return found


class Clash(NamedTuple):
    """A word that two paths follow with different numbers, as ses-1 and ses-2 do."""

    word: str
    in_case: int
    in_item: int


def clashes(case_parts: tuple[str, ...], item_parts: tuple[str, ...]) -> tuple[Clash, ...]:
    of_item = _counted(item_parts)
    return tuple(
        Clash(word, min(numbers), min(of_item[word]))
        for word, numbers in _counted(case_parts).items()
        if word in of_item and numbers.isdisjoint(of_item[word])
    )


def matched_items(matches: Matches) -> set[Item]:
    return {item for candidates in matches.values() for item in candidates}


def _keep(matches: Matches, is_kept: Callable[[str, Item], bool]) -> Matches:
    """A case that is left without a candidate is dropped."""
    kept = {case: [item for item in candidates if is_kept(case, item)] for case, candidates in matches.items()}
    return {case: candidates for case, candidates in kept.items() if candidates}


def _telling_folders(cases: Iterable[Item], items: Iterable[Item]) -> set[str]:
    """The folders' names that occur on both sides and say no role, as a site's would."""
    of_cases = {folder for item in cases for folder in item.folders}
    of_items = {folder for item in items for folder in item.folders}
    return {folder for folder in of_cases & of_items if folder.casefold() not in names.ROLE_WORDS}


def uncontradicted(found: Matches, cases: Mapping[str, Item], items: Sequence[Item], *, of_scans: bool) -> Matches:
    """The matches without the items that have another case's number, folder or frame of reference.

    Numbers may differ within a case's own folder, as of two raters, or alike for all cases, as of two sessions. The
    names ``of_scans`` may have any numbers, such as a channel's, so only their folders count.
    """
    cases_per_frame = Counter(item.frame_of_reference for item in cases.values() if item.frame_of_reference)
    telling_folders = _telling_folders(cases.values(), items)
    differences = {
        (case, item): clashes(cases[case].parts, item.folders if of_scans else item.parts)
        for case, candidates in found.items()
        for item in candidates
    }
    all_differ_alike = not of_scans and len(set(differences.values())) == 1

    def fits(case: str, item: Item) -> bool:
        leading = cases[case]
        frame_tells = len(cases_per_frame) > 1 and cases_per_frame[item.frame_of_reference] == 1
        if frame_tells and leading.frame_of_reference:
            return item.frame_of_reference == leading.frame_of_reference
        if _have_rival_folders(leading, item, telling_folders):
            return False
        is_in_own_folder = len(item.folders) == 1 and item.folders == leading.folders
        is_another_session = all_differ_alike and not clashes((case,), item.parts)
        return not differences[case, item] or is_in_own_folder or is_another_session

    return _keep(found, fits)


def _have_rival_folders(one: Item, other: Item, telling: set[str]) -> bool:
    """Whether each lies in a telling folder in which the other does not."""
    own = telling.intersection(one.folders)
    others = telling.intersection(other.folders)
    return bool(own - others and others - own)


def other_versions(used: Iterable[Item], items: Iterable[Item]) -> set[tuple[str, ...]]:
    """The subfolders that repeat the names of files that are used at the top, as a backup or an earlier run does."""
    at_top = {item.name for item in used if not item.is_nested}
    return {item.folders for item in items if item.is_nested and item.name in at_top and item.name not in item.folders}


def without_other_versions(found: Matches, cases: Mapping[str, Item], items: Sequence[Item]) -> Matches:
    """A file of another version fills no gap, unless it lies as its reference does or is named as a prediction."""
    versions = other_versions(matched_items(found), items)

    def is_current(case: str, item: Item) -> bool:
        if item.folders not in versions or item.folders == cases[case].folders:
            return True
        return bool(names.role_words(item) & words.PREDICTION)

    return _keep(found, is_current)


def with_rivals(found: Matches, items: Sequence[Item]) -> Matches:
    """The matches with the unmatched items that may be meant just as well, so that the user is asked.

    These are all others in a case's own folder or, where the match is named as a reference, all with the case's name.
    """
    taken = matched_items(found)
    by_folder: dict[tuple[str, ...], list[Item]] = {}
    by_phrase: dict[tuple[str, ...], list[Item]] = {}
    for item in items:
        if item in taken:
            continue
        by_folder.setdefault(item.folders, []).append(item)
        for phrase in _phrases(item):
            by_phrase.setdefault(phrase, []).append(item)

    def rivals(case: str, item: Item) -> list[Item]:
        if case in map(str.casefold, item.folders):
            return by_folder.get(item.folders, [])
        namesakes = by_phrase.get(names.words_of(case))
        if namesakes and names.role_words(item) & words.REFERENCE:
            return namesakes
        return []

    return {case: [*candidates, *rivals(case, candidates[0])] for case, candidates in found.items()}


def _phrases(item: Item) -> set[tuple[str, ...]]:
    """Every run of consecutive words in its path."""
    path_words = names.words_of(" ".join(item.parts))
    return {path_words[start:stop] for stop in range(len(path_words) + 1) for start in range(stop)}
