"""Which of one folder's items belongs to which case."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from ...io import files
from ..tasks import REGISTRATION, Task
from . import conflicts, names
from .conflicts import Partners
from .listing import Item, Listing, fitting

_MOST_PATTERNS = 4
_LEAST_LOOSE_SHARE = 0.5  # Of the smaller side. Where fewer meet by their numbers alone, that may be chance.
_NUMBERED_FOLDER = re.compile(r"([^\W\d_]+)([_-])(\d+)")


@dataclass(frozen=True)
class Paired:
    """By case, every item that could be its. They are ``loose`` if only parts of their names agree."""

    partners: Partners
    loose: bool = False


def _meeting(
    cases: Iterable[str], our_keys: Sequence[names.Key], items: Sequence[Item], keys: Sequence[names.Key]
) -> Partners:
    """None meet by a spelling that two cases share."""
    by_key = dict(zip(our_keys, cases, strict=True))
    by_key.pop((), None)
    if len(by_key) < sum(map(bool, our_keys)):
        return {}
    found: Partners = {}
    for item, key in zip(items, keys, strict=True):
        if key in by_key:
            found.setdefault(by_key[key], []).append(item)
    return found


def pair(cases: Mapping[str, Item], items: Sequence[Item], task: Task, *, of_scans: bool = False) -> Paired:
    """By the strictest spelling under which any meet, or by a looser one that adds to what that one says.

    Where the looser one serves more cases but contradicts it, the cases in dispute get all their candidates.
    """
    ours = list(cases.values())
    found: Partners = {}
    for our_spelling, spelling in names.exact_spellings(task, of_scans=of_scans) if items else ():
        if len(found) == len(cases):
            break
        more = _meeting(cases, our_spelling(ours), items, spelling(items))
        more = conflicts.uncontradicted(more, cases, items, of_scans=of_scans) if more else more
        if of_scans:
            taken = {item for partners in found.values() for item in partners}
            found = {case: partners for case, partners in more.items() if taken.isdisjoint(partners)} | found
        elif more.keys() > found.keys():
            found = {case: list(dict.fromkeys([*found.get(case, ()), *partners])) for case, partners in more.items()}
    if not of_scans:
        found = conflicts.with_rivals(conflicts.without_other_versions(found, cases, items), items)
    return Paired(found) if found or not items or task is REGISTRATION else _loosely(cases, items)


def _loosely(cases: Mapping[str, Item], items: Sequence[Item]) -> Paired:
    """Each kind of name on its own, since stray files would hide what the others have in common."""
    found: Partners = {}
    groups = names.kinds(items)
    for group in [list(items), *(groups if len(groups) > 1 else ())]:
        for whole_paths in product((False, True), repeat=2):
            keys = names.loose_keys(list(cases.values()), group, whole_paths)
            more = _meeting(cases, keys[0], group, keys[1]) if keys else {}
            more = conflicts.uncontradicted(more, cases, items, of_scans=False)
            if len(more) >= _LEAST_LOOSE_SHARE * min(len(cases), len(items)):
                found |= {
                    case: list(dict.fromkeys([*found.get(case, ()), *partners])) for case, partners in more.items()
                }
        if found and len(group) == len(items):
            break
    claims = Counter(item for partners in found.values() for item in partners)
    return Paired(found if max(claims.values(), default=1) == 1 else {}, loose=True)


def attributes_of(item: Item, case: str) -> dict[str, str]:
    """A pattern's other fields, or the numbered folders that it lies in, such as fold_2."""
    if item.fields:
        return {name: text for name, text in item.fields.items() if name != "case"}
    folders = (_NUMBERED_FOLDER.fullmatch(part) for part in item.parts[:-1] if part.casefold() not in case.casefold())
    return {found[1]: found[3] for found in folders if found}


def settling_patterns(listing: Listing, items: Iterable[tuple[Item, str | None]]) -> list[Path]:
    """The patterns that most of these items fit, each given with its case's name if that is known.

    Only those are kept that were tried, and give each case one file.
    """
    named = dict(items)
    telling = {item: part for kind in names.kinds(list(named)) for item, part in _telling_words(kind).items()}
    counts = Counter(_pattern(listing.root, item, case, telling.get(item)) for item, case in named.items())
    commonest = (pattern for pattern, _ in counts.most_common(_MOST_PATTERNS))
    return [pattern for pattern in commonest if "{case}" in str(pattern) and _gives_one_file_each(pattern)]


def _gives_one_file_each(pattern: Path) -> bool:
    cases = [fields["case"] for _, fields in fitting(pattern)]
    return 0 < len(cases) == len(set(cases))


def _telling_words(kind: Sequence[Item]) -> dict[Item, str]:
    """For files of one kind, each name from the first word in which they differ to the last."""
    words = [re.split(r"([\W_]+)", files.stem(item.path)) for item in kind]
    first = names.shared_start(words)
    last = names.shared_start([own[first:][::-1] for own in words])
    return {item: "".join(own[first : len(own) - last]) for item, own in zip(kind, words, strict=True)}


def _pattern(root: Path, item: Item, case: str | None, telling: str | None) -> Path:
    *folders, name = item.path.relative_to(root).parts or ("",)
    is_titled = item.dicom and item.dicom.is_segmentation and item.dicom.title and folders
    parts = [*folders, item.dicom.title if item.dicom and is_titled else name]
    if not case or case not in "/".join(parts):
        numbered = re.search(r"[^\W_]*\d[^\W_]*|^[^\W_]+", files.stem(item.path))
        case = folders[0] if folders else telling or (numbered[0] if numbered else name)
    parts = [re.sub(rf"(?<![^\W_]){re.escape(case)}(?![^\W_])", "{case}", part) for part in parts]
    for at, part in enumerate(parts[:-1]):
        if found := _NUMBERED_FOLDER.fullmatch(part):
            parts[at] = f"{found[1]}{found[2]}{{{found[1]}}}"
        elif "{case}" not in part and re.search(r"\d{4}", part):  # A date or an identifier.
            parts[at] = "*"
    return root.joinpath(*parts)
