"""What an item's name says: which case it is, and what kind of file."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from ...io import words
from ..tasks import Task
from .listing import Item

_SUFFIXES = "seg|segs|segmentation|segmentations|mask|masks|label|labels|gt|truth|ref|reference|pred|prediction"
_LABEL_ENDING = re.compile(rf"([_\-. ]({_SUFFIXES}))+$", re.IGNORECASE)
_LABEL_OR_TOOL_ENDING = re.compile(rf"([_\-. ]({_SUFFIXES}|{'|'.join(sorted(words.REGISTRATION))}))+$", re.IGNORECASE)
SCAN_WORD = re.compile(rf"{'|'.join(sorted(words.SCAN))}|t[12][a-z]{{0,2}}|00\d\d")
ROLE_WORDS = words.OF_LABELS | words.IMAGE
_NUMBERED = re.compile(r"([a-z]+)(\d+)")
ORDINAL = re.compile(r"(?<!\d)(1st|2nd|3rd|[4-9]th)")
_ROLE_OR_TOOL_WORDS = ROLE_WORDS | words.REGISTRATION
_KIND_WORDS = ROLE_WORDS | words.SCAN
_COMMON_SHARE = 0.1  # A word in this many of a side's names says what kind of file it is, and not which case.


def without_label_ending(name: str) -> str:
    """The name without endings such as _seg or _gt, unless it is nothing else."""
    return _LABEL_ENDING.sub("", name) or name


def without_ending(name: str, task: Task) -> str:
    """As `without_label_ending`, and without those that registration tools add, where the task has transforms."""
    if task.has_transforms:
        return _LABEL_OR_TOOL_ENDING.sub("", name) or name
    return without_label_ending(name)


@lru_cache(1 << 16)
def words_of(text: str) -> tuple[str, ...]:
    """The words in lower case. A role's word is parted from a number behind it, as in label0001."""
    found: list[str] = []
    for word in re.findall(r"[^\W_]+|\+", text.casefold()):
        numbered = _NUMBERED.fullmatch(word)
        if numbered and numbered[1] in ROLE_WORDS:
            found += numbered.groups()
        else:
            found.append(word)
    return tuple(found)


def letters_and_numbers(text: str) -> list[str | int]:
    """The runs of letters and the numbers in a name, so that case_007 and case7 are the same."""
    return [int(run) if run.isdecimal() else run for run in re.findall(r"\d+|[^\W\d_]+", text)]


def case_words(text: str, task: Task) -> tuple[str, ...]:
    """The words that may tell cases apart: not those for a role, nor those that registration tools add."""
    silent = _ROLE_OR_TOOL_WORDS if task.has_transforms else ROLE_WORDS
    return tuple(word for word in words_of(text) if word not in silent)


def role_words(item: Item) -> set[str]:
    """The words for a role in an item's name and title, or else in the nearest folder's name that has any."""
    for text in (f"{item.name} {item.title}", *reversed(item.folders)):
        if found := set(words_of(text)) & ROLE_WORDS:
            return found
    return set()


def own_words(item: Item) -> tuple[str, ...]:
    """The words of an item's own name, without those for a role."""
    return tuple(word for word in words_of(item.name) if word not in ROLE_WORDS)


def ends_like_a_scan(item: Item) -> bool:
    """Whether its last word is a modality or the number of a channel."""
    return any(SCAN_WORD.fullmatch(word) for word in words_of(item.name)[-1:])


def kinds(items: Sequence[Item]) -> list[list[Item]]:
    """The items, grouped by what is left of their names without the parts that tell cases apart."""
    shapes = [_words_without_numbers(item) for item in items]
    counts = Counter(word for shape in shapes for word in set(shape))
    least = max(2, _COMMON_SHARE * len(items))
    kept = _KIND_WORDS | {word for word, count in counts.items() if count >= least}
    groups: dict[tuple[str, ...], list[Item]] = {}
    for item, shape in zip(items, shapes, strict=True):
        kind = tuple(word if word in kept else "" for word in shape)
        groups.setdefault(kind, []).append(item)
    return list(groups.values())


def _words_without_numbers(item: Item) -> list[str]:
    """Those of its path and its DICOM header, with every number written as 0."""
    texts = list(item.parts)
    if item.dicom:
        texts += [item.dicom.modality, item.dicom.title]
    return [re.sub(r"\d+", "0", word) for word in words_of(" ".join(texts))]


def _says_only_a_role(text: str) -> bool:
    return set(words_of(text)) <= ROLE_WORDS


def telling_parts(item: Item) -> list[str]:
    """The parts of an item's path, without those that only say a role and those that a later part repeats."""
    parts = [part for part in item.parts if not _says_only_a_role(part)]
    spaced = [f" {' '.join(words_of(part))} " for part in parts]
    return [part for at, part in enumerate(parts) if not any(spaced[at] in later for later in spaced[at + 1 :])]


def case_names(items: Sequence[Item], task: Task) -> list[str]:
    """Each item's case: its folder's name if it is alone there, else its own if that is unique, else both joined."""
    tops = [_topmost_name(item) for item in items]
    items_per_top = Counter(tops)
    stems = [without_ending(item.name, task) for item in items]
    places = {(stem, item.folders) for stem, item in zip(stems, items, strict=True)}
    folders_per_stem = Counter(stem for stem, _ in places)
    names = []
    for item, top, stem in zip(items, tops, stems, strict=True):
        if "case" in item.fields:
            names.append(item.fields["case"])
        elif not item.is_nested or items_per_top[top] == 1:
            names.append(without_ending(top, task))
        elif folders_per_stem[stem] == 1 and not _says_only_a_role(stem):
            names.append(stem)
        else:
            names.append(without_ending("_".join(telling_parts(item) or item.parts), task))
    return names


def _topmost_name(item: Item) -> str:
    return next((part for part in item.parts if not _says_only_a_role(part)), item.parts[0])


def shared_ends(sequences: Sequence[Sequence[object]]) -> tuple[int, int]:
    """How many elements all the sequences have in common at their start, and how many of the rest at their end."""
    at_start = _shared_start(sequences)
    at_end = _shared_start([sequence[at_start:][::-1] for sequence in sequences])
    return at_start, at_end


def _shared_start(sequences: Sequence[Sequence[object]]) -> int:
    columns = zip(*sequences, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
