"""Matching one folder's items to the cases, by their names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from ..tasks import Task
from . import conflicts, names
from .conflicts import Matches, matched_items
from .listing import Item
from .spellings import Key, Keys, exact_spellings, loose_keys

_LEAST_LOOSE_SHARE = 0.5  # Of the smaller side. Where fewer meet by their numbers alone, that may be chance.


@dataclass(frozen=True)
class Matching:
    """By case, every item that could belong to it. It ``is_loose`` if only parts of their names agree."""

    matches: Matches
    is_loose: bool = False

    def unmatched(self, items: Iterable[Item]) -> list[Item]:
        taken = matched_items(self.matches)
        return [item for item in items if item not in taken]


def match_items(cases: Mapping[str, Item], items: Sequence[Item], task: Task, *, of_scans: bool = False) -> Matching:
    """Match by exact spellings of the names or, if none meet so, by the parts that tell the names apart."""
    if not items:
        return Matching({})
    found = _match_exactly(cases, items, task, of_scans=of_scans)
    if not of_scans:
        found = conflicts.without_other_versions(found, cases, items)
        found = conflicts.with_rivals(found, items)
    if found or not task.matches_loosely:
        return Matching(found)
    return Matching(_match_loosely(cases, items), is_loose=True)


def _match_exactly(cases: Mapping[str, Item], items: Sequence[Item], task: Task, *, of_scans: bool) -> Matches:
    """By the strictest spelling under which any meet, or by a looser one that serves those cases and more.

    Where the looser one contradicts the stricter, the cases in dispute keep all their candidates. Scans may each be
    found under a spelling of their own.
    """
    case_items = list(cases.values())
    found: Matches = {}
    for case_spelling, item_spelling in exact_spellings(task, of_scans=of_scans):
        if len(found) == len(cases):
            break
        more = _with_equal_keys(cases, items, Keys(case_spelling(case_items), item_spelling(items)))
        if not more:
            continue
        more = conflicts.uncontradicted(more, cases, items, of_scans=of_scans)
        if of_scans:
            taken = matched_items(found)
            found = {case: candidates for case, candidates in more.items() if taken.isdisjoint(candidates)} | found
        elif more.keys() > found.keys():
            found = _with_earlier_candidates(more, found)
    return found


def _match_loosely(cases: Mapping[str, Item], items: Sequence[Item]) -> Matches:
    """Try all items together, and then each kind of name alone, since stray files hide what the others share."""
    found = _with_loose_matches({}, cases, items, items)
    if not found and len(groups := names.kinds(items)) > 1:
        for group in groups:
            found = _with_loose_matches(found, cases, group, items)
    cases_per_item = Counter(item for candidates in found.values() for item in candidates)
    if max(cases_per_item.values(), default=1) > 1:
        return {}
    return found


def _with_loose_matches(
    found: Matches, cases: Mapping[str, Item], group: Sequence[Item], items: Sequence[Item]
) -> Matches:
    """Add what one group of the items gives, with each side spelt by its names and by its whole paths."""
    for case_paths, item_paths in product((False, True), repeat=2):
        keys = loose_keys(list(cases.values()), group, case_paths=case_paths, item_paths=item_paths)
        if not keys:
            continue
        more = conflicts.uncontradicted(_with_equal_keys(cases, group, keys), cases, items, of_scans=False)
        if len(more) >= _LEAST_LOOSE_SHARE * min(len(cases), len(items)):
            found = found | _with_earlier_candidates(more, found)
    return found


def _with_equal_keys(cases: Iterable[str], items: Sequence[Item], keys: Keys) -> Matches:
    """Nothing is matched under a spelling that gives two cases the same key."""
    case_by_key: dict[Key, str] = {}
    for case, key in zip(cases, keys.of_cases, strict=True):
        if key in case_by_key:
            return {}
        if key:
            case_by_key[key] = case
    found: Matches = {}
    for item, key in zip(items, keys.of_items, strict=True):
        if key in case_by_key:
            found.setdefault(case_by_key[key], []).append(item)
    return found


def _with_earlier_candidates(matches: Matches, earlier: Matches) -> Matches:
    return {case: list(dict.fromkeys([*earlier.get(case, ()), *candidates])) for case, candidates in matches.items()}
