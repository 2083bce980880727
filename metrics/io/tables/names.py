"""Tables that name labels: nnU-Net's dataset.json, ITK-SNAP and FreeSurfer tables, and CSV."""

import re
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...options import Protocol, as_key, plain_name
from .. import files
from .text import parse_json, read_text, split_rows

_ITK_SNAP = re.compile(r'^\s*(\d+)(?:\s+[\d.]+){6}\s+"(.*)"\s*$', re.MULTILINE)
_FREESURFER = re.compile(r"^[ \t]*(\d+)[ \t]+([^\s\d]\S*|\d+[^\s\d]\S*)(?:[ \t]+\d+){4}[ \t\r]*$", re.MULTILINE)
_LABEL_HEADINGS = ("label", "labelid", "labelvalue", "value", "id", "index", "idx", "number", "class", "key")
_NAME_HEADINGS = ("name", "labelname", "structure", "organ", "region", "description", "label")


def find_dataset(reference: Path) -> Path | None:
    """The dataset.json that nnU-Net keeps beside a folder of labels, or inside one."""
    folder = reference if reference.is_dir() else reference.parent
    places = [folder, folder.parent] if folder.name.startswith(("labels", "gt_segmentations")) else [folder]
    for table in (place / "dataset.json" for place in places):
        if table.is_file() and b'"labels"' in table.read_bytes():
            return table
    return None


def with_names(protocol: Protocol, table: str | Path) -> Protocol:
    """The protocol with a table's names, and its regions and ignore label unless others were chosen."""
    path = files.as_path(table)
    with files.reading(path):
        text = read_text(path)
        if text.lstrip().startswith("{"):
            return _with_dataset(protocol, parse_json(text, path.name), path.name)
        pairs = _ITK_SNAP.findall(text) or _FREESURFER.findall(text) or _two_columns(text, path.name)
    names: dict[int, str] = {}
    for label, name in pairs:
        if names.setdefault(int(label), name) != name:
            raise InputError(f"{path.name} names label {label} both {names[int(label)]} and {name}.")
    return protocol.under(
        names=tuple(pair for pair in names.items() if pair[1] and pair[0] != (protocol.background or 0))
    )


def _with_dataset(protocol: Protocol, document: dict[str, Any], file: str) -> Protocol:
    entries = document.get("labels", document)
    if not isinstance(entries, dict):
        raise InputError(f"{file} has no labels by name.", fix='Write them like {"labels": {"liver": 1}}.')
    pairs, parts = list(entries.items()), []
    if all(isinstance(as_key(key), int) for key in entries):  # nnU-Net 1 and the Decathlon go from label to name.
        pairs = [(str(name), label) for label, name in pairs]
    for name, value in pairs:
        written = [str(part) for part in (value if isinstance(value, list) else [value])]
        if not all(re.fullmatch(r"-?[0-9]{1,18}(\.0*)?", part) for part in written):
            raise InputError(f"{file} gives {name} the label {value}, which is no whole number.")
        parts.append((name, tuple(int(part.partition(".")[0]) for part in written)))
    ignore = tuple(label for name, labels in parts if name == "ignore" for label in labels)
    parts = [(name, labels) for name, labels in parts if name != "ignore" and labels != (0,)]
    regions = tuple((name, labels) for name, labels in parts if len(labels) > 1)
    return protocol.under(
        names=tuple((labels[0], name) for name, labels in parts if len(labels) == 1),
        regions=protocol.regions or regions,
        labels=protocol.labels or (tuple(dict(parts)) if regions and not protocol.regions else ()),
        ignore=protocol.ignore or ignore,
    )


def _two_columns(text: str, name: str) -> list[tuple[int, str]]:
    rows = split_rows(text)
    if not re.search(r"[\t;|,]", text):  # With blanks between the columns, a name may have blanks too.
        rows = [(line, _label_and_words(cells)) for line, cells in rows]
    first = next((n for n, (_, cells) in enumerate(rows) if len(cells) > 1 and any(map(_is_label, cells))), None)
    if first is None:
        raise InputError(f"{name} has no line with a label and a name.", fix="Write one to a line, such as 1,liver.")
    # The heading is the line above, unless that is a row whose label is spoilt.
    above = [[plain_name(cell) for cell in cells] for _, cells in rows[:first]]
    headed = max((n for n, cells in enumerate(above) if set(cells) & set(_LABEL_HEADINGS)), default=first - 1)
    headings, cells = above[headed] if first else [], rows[first][1]
    numbers = [column for column, cell in enumerate(cells) if _is_label(cell)]
    words = [column for column in range(len(cells)) if column not in numbers]
    if len(numbers) == 2 and words and not set(headings) & set(_LABEL_HEADINGS):
        raise InputError(
            f"{name} has two columns of numbers, and nothing says which holds the labels.", fix="Head that one label."
        )
    label_column = _column(headings, _LABEL_HEADINGS, numbers)
    name_column = _column(headings, _NAME_HEADINGS, words or [column for column in numbers if column != label_column])
    pairs = []
    for line, cells in rows[headed + 1 :]:
        if [plain_name(cell) for cell in cells] == headings:
            continue
        if len(cells) <= label_column or not _is_label(cells[label_column]):
            raise InputError(f"Line {line} of {name} has no whole number as its label: {', '.join(cells)}")
        written = cells[name_column].split() if name_column < len(cells) else []
        pairs.append((int(float(cells[label_column])), " ".join(written)))
    if not any(written for _, written in pairs):
        raise InputError(f"{name} has labels, but no names.", fix="Write one to a line, such as 1,liver.")
    return pairs


def _label_and_words(cells: list[str]) -> list[str]:
    return [cells[0], " ".join(cells[1:])] if _is_label(cells[0]) else [" ".join(cells[:-1]), cells[-1]]


def _is_label(cell: str) -> bool:
    return re.fullmatch(r"\+?\d{1,18}(\.\d*)?([eE]\+?\d\d?)?", cell) is not None and float(cell).is_integer()


def _column(headings: list[str], known: tuple[str, ...], candidates: list[int]) -> int:
    named = [headings.index(heading) for heading in known if heading in headings]
    return next((column for column in named if column in candidates), candidates[0])
