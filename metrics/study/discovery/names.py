"""What an item's name says: which case it is, and what kind of file."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile

from ...io import words
from ..tasks import REGISTRATION, SEGMENTATION, Task
from .listing import Item

Key = tuple[object, ...]
# For each of one side's items, what should equal its partner's. An empty key equals none.
Spelling = Callable[[Sequence[Item]], list[Key]]

_SUFFIXES = "seg|segs|segmentation|segmentations|mask|masks|label|labels|gt|truth|ref|reference|pred|prediction"
_ENDINGS = {
    SEGMENTATION: re.compile(rf"([_\-. ]({_SUFFIXES}))+$", re.IGNORECASE),
    REGISTRATION: re.compile(rf"([_\-. ]({_SUFFIXES}|{'|'.join(sorted(words.REGISTRATION))}))+$", re.IGNORECASE),
}
_SCAN_WORD = re.compile(rf"{'|'.join(sorted(words.SCAN))}|t[12][a-z]{{0,2}}|00\d\d")
ROLE_WORDS = words.OF_LABELS | words.IMAGE
_NUMBERED = re.compile(r"([a-z]+)(\d+)")
ORDINAL = re.compile(r"(?<!\d)(1st|2nd|3rd|[4-9]th)")
_COUNTS_RATERS = re.compile(rf"(?<![a-z])({'|'.join(sorted(ROLE_WORDS))})[1-9](?!\d)|{ORDINAL.pattern}")
_COMMON_SHARE = 0.1  # A word in this many of a side's names says what kind of file it is, and not which case.


def without_ending(name: str, task: Task) -> str:
    return _ENDINGS[task].sub("", name) or name


@lru_cache(1 << 16)
def words_of(text: str) -> tuple[str, ...]:
    """A role's word is parted from a number behind it, as in label0001."""
    found: list[str] = []
    for word in re.findall(r"[^\W_]+|\+", text.casefold()):
        numbered = _NUMBERED.fullmatch(word)
        found += numbered.groups() if numbered and numbered[1] in ROLE_WORDS else [word]
    return tuple(found)


def said_by(item: Item) -> set[str]:
    """The role's words in its own name and its title, or else in the nearest folder's name that has any."""
    own = " ".join([item.parts[-1], item.dicom.title if item.dicom and item.dicom.is_segmentation else ""])
    said = (set(words_of(text)) & ROLE_WORDS for text in (own, *item.parts[-2::-1]))
    return next(filter(None, said), set())


def own_words(item: Item) -> tuple[str, ...]:
    """Of its own name, without those that say a role."""
    return _plain(item.parts[-1], SEGMENTATION)


def ends_like_a_scan(item: Item) -> bool:
    return any(_SCAN_WORD.fullmatch(word) for word in words_of(item.parts[-1])[-1:])


def kinds(items: Sequence[Item]) -> list[list[Item]]:
    """Grouped by what is left of their names without the parts that tell cases apart."""
    shapes = []
    for item in items:
        title = item.dicom.modality + " " + item.dicom.title if item.dicom else ""
        shapes.append([re.sub(r"\d+", "0", word) for word in words_of(" ".join([*item.parts, title]))])
    counts = Counter(word for shape in shapes for word in set(shape))
    least = max(2, _COMMON_SHARE * len(items))
    groups: dict[Key, list[Item]] = {}
    for item, shape in zip(items, shapes, strict=True):
        kept = (word if counts[word] >= least or word in ROLE_WORDS | words.SCAN else "" for word in shape)
        groups.setdefault(tuple(kept), []).append(item)
    return list(groups.values())


def _telling_parts(item: Item) -> list[str]:
    """Without the names that only say a role, and those that a later one repeats."""
    parts = [part for part in item.parts if not set(words_of(part)) <= ROLE_WORDS]
    spaced = [f" {' '.join(words_of(part))} " for part in parts]
    return [part for at, part in enumerate(parts) if not any(spaced[at] in later for later in spaced[at + 1 :])]


def case_names(items: Sequence[Item], task: Task) -> list[str]:
    """A file's own name without a role's ending, or the folder's where it is alone in one; else both together."""

    def top(item: Item) -> str:
        return next((part for part in item.parts if not set(words_of(part)) <= ROLE_WORDS), item.parts[0])

    tops = Counter(map(top, items))
    stems = [without_ending(item.parts[-1], task) for item in items]
    folders_of_stem = Counter(
        stem for stem, _ in {(stem, item.parts[:-1]) for stem, item in zip(stems, items, strict=True)}
    )
    names = []
    for item, stem in zip(items, stems, strict=True):
        if "case" in item.fields:
            names.append(item.fields["case"])
        elif not item.is_nested or tops[top(item)] == 1:
            names.append(without_ending(top(item), task))
        elif folders_of_stem[stem] == 1 and not set(words_of(stem)) <= ROLE_WORDS:
            names.append(stem)
        else:
            names.append(without_ending("_".join(_telling_parts(item) or item.parts), task))
    return names


def _plain(text: str, task: Task) -> tuple[str, ...]:
    silent = ROLE_WORDS | words.REGISTRATION if task is REGISTRATION else ROLE_WORDS
    return tuple(word for word in words_of(text) if word not in silent)


def exact_spellings(task: Task, *, of_scans: bool) -> list[tuple[Spelling, Spelling]]:
    """The cases' and their partners', the strictest first. Scans may also end in a modality or a channel's number."""

    def literal(items: Sequence[Item]) -> list[Key]:
        return [(without_ending(name, task).casefold(),) for name in case_names(items, task)]

    def name(items: Sequence[Item]) -> list[Key]:
        return [_plain(one, task) for one in case_names(items, task)]

    def path(items: Sequence[Item]) -> list[Key]:
        return [_plain(" ".join(_telling_parts(item)), task) for item in items]

    def stem(items: Sequence[Item]) -> list[Key]:
        return [_plain(item.parts[-1], task) for item in items]

    def folder(items: Sequence[Item]) -> list[Key]:
        return [_plain(item.parts[0], task) for item in items]

    def scan(items: Sequence[Item]) -> list[Key]:
        return [
            (item.dicom.frame_of_reference,) if item.dicom and item.dicom.frame_of_reference else () for item in items
        ]

    def untagged(spelling: Spelling) -> Spelling:
        return lambda items: [key[:-1] if key and _SCAN_WORD.fullmatch(str(key[-1])) else () for key in spelling(items)]

    pairs: list[tuple[Spelling, Spelling]] = [
        (path, path),
        (literal, literal),
        (stem, stem),
        (name, stem),
        (stem, name),
    ]
    pairs += [(path, untagged(path)), (stem, untagged(stem)), (name, untagged(stem))] if of_scans else []
    return [*pairs, (folder, folder), (name, folder), (scan, scan)]


def _atoms(text: str) -> list[object]:
    """Letters and numbers apart. A number that counts raters, as in manual1 or 2nd, goes unless it is the only one."""
    without = _COUNTS_RATERS.sub(" ", text.casefold())
    found = re.findall(r"\d+|[^\W\d_]+", without if re.search(r"\d", without) else text.casefold())
    return [int(atom) if atom.isdecimal() else atom for atom in found if atom not in ROLE_WORDS]


def _numbers(atoms: Sequence[object]) -> Key:
    return tuple(atom for atom in atoms if isinstance(atom, int))


def shared_start(side: Sequence[Sequence[object]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*side, strict=False))))


def loose_keys(
    cases: Sequence[Item], partners: Sequence[Item], whole_paths: Sequence[bool]
) -> tuple[list[Key], list[Key]] | None:
    """By the part that tells each side's names apart, or its whole paths. None if their fixed numbers disagree."""
    sides = [
        [_atoms(" ".join(_telling_parts(item)) if is_whole else item.parts[-1]) for item in side]
        for side, is_whole in zip((cases, partners), whole_paths, strict=True)
    ]
    if min(map(len, sides)) == 1:  # Nothing varies on that side, so all its numbers count, but for nnU-Net's channel.
        if any(len({tuple(atom for atom in atoms if isinstance(atom, str)) for atoms in side}) > 1 for side in sides):
            return None
        has_channel = all(words_of(item.parts[-1])[-1:] == ("0000",) for item in partners)
        return list(map(_numbers, sides[0])), [_numbers(atoms[:-1] if has_channel else atoms) for atoms in sides[1]]
    keys, fixed = [], []
    for side in sides:
        first = shared_start(side)
        last = shared_start([atoms[first:][::-1] for atoms in side])
        middles = [atoms[first : len(atoms) - last] for atoms in side]
        everywhere = {atom for atom in set(middles[0]).intersection(*middles) if isinstance(atom, str)}
        keys.append([tuple(atom for atom in atoms if atom not in everywhere) for atoms in middles])
        fixed.append((_numbers(side[0][:first]), _numbers(side[0][len(side[0]) - last :])))
    agree = any(
        all(not mine or mine == theirs for mine, theirs in zip(*both, strict=True)) for both in (fixed, fixed[::-1])
    )
    return (keys[0], keys[1]) if agree else None
