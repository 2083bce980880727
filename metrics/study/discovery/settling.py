"""Suggesting patterns that would settle which of a folder's files are meant."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...io import files
from . import names
from .listing import Item, Listing, fitting

NUMBERED_FOLDER = re.compile(r"(?P<word>[^\W\d_]+)(?P<separator>[_-])(?P<number>\d+)")  # Such as fold_2.
_MOST_PATTERNS = 4


def settling_patterns(listing: Listing, items: Mapping[Item, str | None]) -> list[Path]:
    """The patterns that most of these items fit. Each item comes with its case's name, if that is known.

    Each pattern is tried, and offered only if it gives each case one file.
    """
    varying: dict[Item, str] = {}
    for kind in names.kinds(list(items)):
        varying |= _varying_parts(kind)
    counts = Counter(_pattern(listing.root, item, case, varying[item]) for item, case in items.items())
    commonest = (pattern for pattern, _ in counts.most_common(_MOST_PATTERNS))
    return [pattern for pattern in commonest if "{case}" in str(pattern) and _gives_one_file_each(pattern)]


def _gives_one_file_each(pattern: Path) -> bool:
    cases = [fields["case"] for _, fields in fitting(pattern)]
    return 0 < len(cases) == len(set(cases))


def _varying_parts(kind: Sequence[Item]) -> dict[Item, str]:
    """For files of one kind, each name from the first word in which they differ to the last."""
    pieces = [re.split(r"([\W_]+)", files.stem(item.path)) for item in kind]
    at_start, at_end = names.shared_ends(pieces)
    return {item: "".join(own[at_start : len(own) - at_end]) for item, own in zip(kind, pieces, strict=True)}


def _pattern(root: Path, item: Item, case: str | None, varying: str) -> Path:
    """An item's path, with fields in place of its case's name and of what else may vary."""
    *folders, name = item.path.relative_to(root).parts or ("",)
    if item.title and folders:
        name = item.title
    if not case or case not in "/".join([*folders, name]):
        if folders:
            case = folders[0]
        else:
            case = varying or _likeliest_word(item) or name
    whole_word = rf"(?<![^\W_]){re.escape(case)}(?![^\W_])"
    *folders, name = (re.sub(whole_word, "{case}", part) for part in (*folders, name))
    return root.joinpath(*map(_folder_pattern, folders), name)


def _likeliest_word(item: Item) -> str:
    """The word of a file's name that stands for its case, where nothing else tells."""
    found = re.search(r"[^\W_]*\d[^\W_]*|^[^\W_]+", files.stem(item.path))
    return found[0] if found else ""


def _folder_pattern(folder: str) -> str:
    if found := NUMBERED_FOLDER.fullmatch(folder):
        return f"{found['word']}{found['separator']}{{{found['word']}}}"
    if "{case}" not in folder and re.search(r"\d{4}", folder):  # A date or an identifier.
        return "*"
    return folder
