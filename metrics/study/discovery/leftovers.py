"""Questions that a folder's files raise as a whole: they may be paired otherwise, or be no cases at all."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import Question, listed
from ...io import words
from ...io.transforms import affines
from . import names
from .listing import Item, Listing, fitting
from .matching import Matching
from .settling import settling_patterns

_EXAMPLES = 3
_RENAME = "Rename the files after their cases, or pair them in a manifest."


def question_on(
    leader: Listing,
    cases: Sequence[Item],
    listing: Listing,
    items: Sequence[Item],
    matching: Matching,
    alone: list[str],
) -> Question | None:
    """A question, if the items that are left over suggest another pairing. Cases that are ``alone`` have no item."""
    if not matching.matches:
        return None
    left = listed(("/".join(item.parts) for item in matching.unmatched(items)), _EXAMPLES)
    if _is_counted_otherwise(cases, items):
        return Question(
            f"One of {leader.name} and {listing.name} counts from 0 and the other from 1, so equal numbers may be"
            f" different cases. They leave {left} without a reference.",
            _RENAME,
        )
    if not (matching.is_loose and alone):
        return None
    problem = (
        f"The files of {listing.name} meet their cases only by part of their names, and that leaves {left} without a"
        f" reference, and {listed(alone, _EXAMPLES)} without a file."
    )
    for_cases = settling_patterns(leader, dict.fromkeys(cases))
    for_items = settling_patterns(listing, dict.fromkeys(items))
    if for_cases and for_items and _cases_of(for_cases[0]) & _cases_of(for_items[0]):
        fix = f"If that is right, give the patterns {for_cases[0]} and {for_items[0]}. Otherwise give a manifest."
        return Question(problem, fix)
    return Question(problem, _RENAME)


def _cases_of(pattern: Path) -> set[str]:
    return {fields["case"] for _, fields in fitting(pattern)}


def _telling_numbers(items: Iterable[Item]) -> set[int]:
    """The values of the number that tells these items apart. There are none if several numbers vary independently."""
    numbers = [tuple(map(int, re.findall(r"\d+", " ".join(item.parts)))) for item in items]
    columns = [set(column) for column in zip(*numbers, strict=False) if len(set(column)) > 1]
    if columns and all(column == columns[0] for column in columns):
        return columns[0]
    return set()


def _is_counted_otherwise(cases: Iterable[Item], items: Iterable[Item]) -> bool:
    """Whether one side counts from 0 and the other from 1, so that every item could belong to its neighbour's case."""
    for_cases = _telling_numbers(cases)
    for_items = _telling_numbers(items)
    if not (for_cases and for_items) or {min(for_cases), min(for_items)} != {0, 1}:
        return False
    shifted = {number + min(for_cases) - min(for_items) for number in for_items}
    return bool(for_items - for_cases) and len(shifted & for_cases) >= len(for_items & for_cases) > 1


def check_not_one_chain(listing: Listing, items: list[Item]) -> None:
    """Files that are called only affine and warp are no cases. Tools differ in whether the warp includes the affine."""
    if len(items) < 2 or not all(set(names.words_of(" ".join(item.parts))) <= words.REGISTRATION for item in items):
        return
    forwards = [item.path for item in items if "inverse" not in names.words_of(item.name)]
    chain = sorted(forwards, key=lambda path: path.suffix.lower() in affines.ENDINGS)
    raise Question(
        f"{listing.name} holds {listed(item.path.name for item in items)}, which look like one pair's stages.",
        f"Give them as a chain, as for greedy: {'+'.join(map(str, chain))}. If the field includes the affine, as FSL's"
        " does, give that alone.",
    )
