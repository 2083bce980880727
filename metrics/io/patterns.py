"""Paths with fields, such as ``runs/fold_{fold}/validation/{case}.nii.gz``, in which ``*`` matches any text."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

FIELD = re.compile(r"\{([^\W\d]\w*)\}")
Fields = dict[str, str]
# A folder's entries, each with a name under which it can be matched.
Listing = Callable[[Path], list[tuple[str, Path]]]


def is_pattern(path: Path) -> bool:
    """A path that exists is itself, whatever signs its name holds."""
    return _has_fields(str(path)) and not os.path.lexists(path)


def _has_fields(text: str) -> bool:
    return "*" in text or FIELD.search(text) is not None


def fields_of(path: Path) -> set[str]:
    return set(FIELD.findall(str(path.relative_to(root_of(path)))))


def root_of(path: Path) -> Path:
    """The folder in which a pattern begins. Any other path is its own root."""
    return next(one for one in (path, *path.parents) if not is_pattern(one))


def filled(pattern: Path, fields: Fields) -> Path:
    """The pattern with these fields' texts in their places. Other fields stay as they are."""
    root = root_of(pattern)
    return root / FIELD.sub(lambda found: fields.get(found[1], found[0]), str(pattern.relative_to(root)))


def by_name(folder: Path) -> list[tuple[str, Path]]:
    return [(path.name, path) for path in sorted(folder.iterdir()) if not path.name.startswith(".")]


def matches(pattern: Path, listing: Listing = by_name) -> list[tuple[Path, Fields]]:
    """Each file or folder that fits, with its fields. A field that comes twice has the same text both times."""
    root = root_of(pattern)
    return list(dict(_below(root, pattern.relative_to(root).parts, {}, listing)).items())


def _below(path: Path, parts: tuple[str, ...], known: Fields, listing: Listing) -> Iterator[tuple[Path, Fields]]:
    """The matches of a pattern's remaining ``parts`` below a path, given the fields that are ``known`` so far."""
    if not parts:
        yield path, known
    elif not _has_fields(parts[0]) and (path / parts[0]).exists():
        yield from _below(path / parts[0], parts[1:], known, listing)
    elif path.is_dir():
        expression = _expression(parts[0], known)
        for name, entry in listing(path):
            if found := expression.fullmatch(name):
                yield from _below(entry, parts[1:], known | found.groupdict(), listing)


def _expression(part: str, known: Fields) -> re.Pattern[str]:
    """The regular expression for one part of a pattern's path."""
    pieces = []
    seen = set()
    for number, piece in enumerate(FIELD.split(part)):
        is_field = number % 2 == 1  # Splitting gives plain text and the names of fields in turn.
        if not is_field:
            pieces.append(".*".join(map(re.escape, re.split(r"\*+", piece))))
        elif piece in known:
            pieces.append(re.escape(known[piece]))
        elif piece in seen:
            pieces.append(f"(?P={piece})")
        else:
            pieces.append(f"(?P<{piece}>.+?)")
            seen.add(piece)
    return re.compile("".join(pieces))
