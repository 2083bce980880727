"""Tables that name labels: nnU-Net's dataset.json, ITK-SNAP and FreeSurfer tables, and CSV."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...options import Protocol, as_key, plain_name
from .. import files
from .text import Row, parse_json, read_text, split_rows

_ITK_SNAP = re.compile(r'^\s*(\d+)(?:\s+[\d.]+){6}\s+"(.*)"\s*$', re.MULTILINE)
_FREESURFER = re.compile(r"^[ \t]*(\d+)[ \t]+([^\s\d]\S*|\d+[^\s\d]\S*)(?:[ \t]+\d+){4}[ \t\r]*$", re.MULTILINE)
_LABEL_HEADINGS = ("label", "labelid", "labelvalue", "value", "id", "index", "idx", "number", "class", "key")
_NAME_HEADINGS = ("name", "labelname", "structure", "organ", "region", "description", "label")


class _Entry(NamedTuple):
    """A name in a dataset.json, with its label or, for a region, its several labels."""

    name: str
    labels: tuple[int, ...]


def find_dataset(reference: Path) -> Path | None:
    """The dataset.json that nnU-Net keeps beside a folder of labels, or inside one."""
    folder = reference if reference.is_dir() else reference.parent
    places = [folder]
    if folder.name.startswith(("labels", "gt_segmentations")):
        places.append(folder.parent)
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
    background = protocol.background or 0
    return protocol.under(names=tuple((label, name) for label, name in names.items() if name and label != background))


def _with_dataset(protocol: Protocol, document: dict[str, Any], file: str) -> Protocol:
    """The protocol with what a dataset.json says. If that has regions, nnU-Net scores just what it lists."""
    entries = _dataset_entries(document, file)
    ignore = tuple(label for entry in entries if entry.name == "ignore" for label in entry.labels)
    structures = [entry for entry in entries if entry.name != "ignore" and entry.labels != (0,)]
    regions = tuple((name, labels) for name, labels in structures if len(labels) > 1)
    scored: tuple[str, ...] = ()
    if regions and not protocol.regions:
        scored = tuple(dict.fromkeys(entry.name for entry in structures))
    return protocol.under(
        names=tuple((labels[0], name) for name, labels in structures if len(labels) == 1),
        regions=protocol.regions or regions,
        labels=protocol.labels or scored,
        ignore=protocol.ignore or ignore,
    )


def _dataset_entries(document: dict[str, Any], file: str) -> list[_Entry]:
    entries = document.get("labels", document)
    if not isinstance(entries, dict):
        raise InputError(f"{file} has no labels by name.", fix='Write them like {"labels": {"liver": 1}}.')
    if all(isinstance(as_key(key), int) for key in entries):  # nnU-Net 1 and the Decathlon go from label to name.
        return [_entry(str(name), label, file) for label, name in entries.items()]
    return [_entry(name, value, file) for name, value in entries.items()]


def _entry(name: str, value: object, file: str) -> _Entry:
    written = [str(value)]
    if isinstance(value, list):
        written = [str(label) for label in value]
    if not all(re.fullmatch(r"-?[0-9]{1,18}(\.0*)?", label) for label in written):
        raise InputError(f"{file} gives {name} the label {value}, which is no whole number.")
    return _Entry(name, tuple(int(label.partition(".")[0]) for label in written))


def _two_columns(text: str, name: str) -> list[tuple[int, str]]:
    """Each label with its name, from a table that has a column of each."""
    rows = split_rows(text)
    if not re.search(r"[\t;|,]", text):  # With blanks between the columns, a name may have blanks too.
        rows = [Row(row.line, _label_and_words(row.cells)) for row in rows]
    first = next((number for number, row in enumerate(rows) if _has_label_and_name(row)), None)
    if first is None:
        raise InputError(f"{name} has no line with a label and a name.", fix="Write one to a line, such as 1,liver.")
    headings, body = _headings_and_body(rows, first)
    label_column, name_column = _label_and_name_columns(headings, rows[first].cells, name)
    pairs = []
    for row in body:
        if _titles(row) == headings:  # Tables that were joined repeat their heading.
            continue
        if not _is_label(row.cell(label_column)):
            raise InputError(f"Line {row.line} of {name} has no whole number as its label: {', '.join(row.cells)}")
        pairs.append((int(float(row.cells[label_column])), " ".join(row.cell(name_column).split())))
    if not any(written for _, written in pairs):
        raise InputError(f"{name} has labels, but no names.", fix="Write one to a line, such as 1,liver.")
    return pairs


def _has_label_and_name(row: Row) -> bool:
    return len(row.cells) > 1 and any(map(_is_label, row.cells))


def _titles(row: Row) -> list[str]:
    return [plain_name(cell) for cell in row.cells]


def _headings_and_body(rows: list[Row], first: int) -> tuple[list[str], list[Row]]:
    """The heading is the line above the ``first`` sound row, unless that is a row whose label is spoilt."""
    if first == 0:
        return [], rows
    known = [number for number in range(first) if set(_titles(rows[number])) & set(_LABEL_HEADINGS)]
    headed = max(known, default=first - 1)
    return _titles(rows[headed]), rows[headed + 1 :]


def _label_and_name_columns(headings: list[str], cells: list[str], name: str) -> tuple[int, int]:
    """The two columns, by their headings or else by what the ``cells`` of one row hold."""
    numbers = [column for column, cell in enumerate(cells) if _is_label(cell)]
    words = [column for column in range(len(cells)) if column not in numbers]
    if len(numbers) == 2 and words and not set(headings) & set(_LABEL_HEADINGS):
        raise InputError(
            f"{name} has two columns of numbers, and nothing says which holds the labels.", fix="Head that one label."
        )
    label_column = _column(headings, _LABEL_HEADINGS, numbers)
    candidates = words or [column for column in numbers if column != label_column]
    return label_column, _column(headings, _NAME_HEADINGS, candidates)


def _label_and_words(cells: list[str]) -> list[str]:
    """Two cells from a line that was split at every blank. Its label comes first or last."""
    if _is_label(cells[0]):
        return [cells[0], " ".join(cells[1:])]
    return [" ".join(cells[:-1]), cells[-1]]


def _is_label(cell: str) -> bool:
    return re.fullmatch(r"\+?\d{1,18}(\.\d*)?([eE]\+?\d\d?)?", cell) is not None and float(cell).is_integer()


def _column(headings: list[str], known: tuple[str, ...], candidates: list[int]) -> int:
    """The candidate with the first of the ``known`` headings, or else the first candidate."""
    named = [headings.index(heading) for heading in known if heading in headings]
    return next((column for column in named if column in candidates), candidates[0])
