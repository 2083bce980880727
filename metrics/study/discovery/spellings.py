"""The keys by which files are matched to cases: exact spellings of their names, and loose ones as a last resort."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..tasks import Task
from . import names
from .listing import Item

Key = tuple[object, ...]  # An item belongs to the case with an equal key. An empty key equals none.
Spelling = Callable[[Sequence[Item]], list[Key]]
Atoms = list[str | int]  # A name, cut into its runs of letters and its numbers.

_COUNTS_RATERS = re.compile(rf"(?<![a-z])({'|'.join(sorted(names.ROLE_WORDS))})[1-9](?!\d)|{names.ORDINAL.pattern}")


class Keys(NamedTuple):
    of_cases: list[Key]
    of_items: list[Key]


def exact_spellings(task: Task, *, of_scans: bool) -> list[tuple[Spelling, Spelling]]:
    """Pairs of a spelling for the cases and one for the items, the strictest first.

    A scan's name may also end in a modality or a channel's number, which its case's lacks.
    """

    def literal(items: Sequence[Item]) -> list[Key]:
        return [(names.without_ending(case, task).casefold(),) for case in names.case_names(items, task)]

    def name(items: Sequence[Item]) -> list[Key]:
        return [names.case_words(case, task) for case in names.case_names(items, task)]

    def path(items: Sequence[Item]) -> list[Key]:
        return [names.case_words(" ".join(names.telling_parts(item)), task) for item in items]

    def stem(items: Sequence[Item]) -> list[Key]:
        return [names.case_words(item.name, task) for item in items]

    def folder(items: Sequence[Item]) -> list[Key]:
        return [names.case_words(item.parts[0], task) for item in items]

    pairs: list[tuple[Spelling, Spelling]] = [
        (path, path),
        (literal, literal),
        (stem, stem),
        (name, stem),
        (stem, name),
    ]
    if of_scans:
        pairs += [(path, _untagged(path)), (stem, _untagged(stem)), (name, _untagged(stem))]
    return [*pairs, (folder, folder), (name, folder), (_frame_of_reference, _frame_of_reference)]


def _frame_of_reference(items: Sequence[Item]) -> list[Key]:
    return [(item.frame_of_reference,) if item.frame_of_reference else () for item in items]


def _untagged(spelling: Spelling) -> Spelling:
    """The same spelling without a scan's last word. Names that do not end like a scan's have no key."""

    def untag(key: Key) -> Key:
        if key and names.SCAN_WORD.fullmatch(str(key[-1])):
            return key[:-1]
        return ()

    return lambda items: [untag(key) for key in spelling(items)]


def loose_keys(cases: Sequence[Item], items: Sequence[Item], *, case_paths: bool, item_paths: bool) -> Keys | None:
    """Keys from just the part that tells each side's names apart. A side may be spelt with its whole paths.

    There are none if the numbers that stay the same on each side disagree, as they would for two sessions.
    """
    case_atoms = [_atoms(item, whole_path=case_paths) for item in cases]
    item_atoms = [_atoms(item, whole_path=item_paths) for item in items]
    if min(len(cases), len(items)) == 1:
        return _by_all_numbers(case_atoms, item_atoms, items)
    of_cases = _split(case_atoms)
    of_items = _split(item_atoms)
    if _repeats_fixed_numbers(of_cases, of_items) or _repeats_fixed_numbers(of_items, of_cases):
        return Keys(of_cases.keys, of_items.keys)
    return None


def _atoms(item: Item, *, whole_path: bool) -> Atoms:
    """A number that counts raters, as in manual1 or 2nd, is left out unless it is the only one."""
    text = " ".join(names.telling_parts(item)) if whole_path else item.name
    text = text.casefold()
    without_raters = _COUNTS_RATERS.sub(" ", text)
    if re.search(r"\d", without_raters):
        text = without_raters
    return [atom for atom in names.letters_and_numbers(text) if atom not in names.ROLE_WORDS]


def _numbers(atoms: Atoms) -> Key:
    return tuple(atom for atom in atoms if isinstance(atom, int))


def _letters(atoms: Atoms) -> Key:
    return tuple(atom for atom in atoms if isinstance(atom, str))


def _by_all_numbers(case_atoms: list[Atoms], item_atoms: list[Atoms], items: Sequence[Item]) -> Keys | None:
    """Nothing varies on a side with one name, so all the numbers count, except that of nnU-Net's channel."""
    for side in (case_atoms, item_atoms):
        if len(set(map(_letters, side))) > 1:
            return None
    if all(names.words_of(item.name)[-1:] == ("0000",) for item in items):
        item_atoms = [atoms[:-1] for atoms in item_atoms]
    return Keys(list(map(_numbers, case_atoms)), list(map(_numbers, item_atoms)))


class _Split(NamedTuple):
    """One side's names: the ``keys`` that vary, and the numbers that all of them have before and after those."""

    keys: list[Key]
    before: Key
    after: Key


def _split(side: list[Atoms]) -> _Split:
    at_start, at_end = names.shared_ends(side)
    middles = [atoms[at_start : len(atoms) - at_end] for atoms in side]
    in_every_name = set(_letters(middles[0])).intersection(*middles)
    keys: list[Key] = [tuple(atom for atom in atoms if atom not in in_every_name) for atoms in middles]
    first = side[0]
    return _Split(keys, before=_numbers(first[:at_start]), after=_numbers(first[len(first) - at_end :]))


def _repeats_fixed_numbers(side: _Split, other: _Split) -> bool:
    """Whether any fixed numbers that a side has are the other's too."""
    return side.before in ((), other.before) and side.after in ((), other.after)
