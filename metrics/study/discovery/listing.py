"""All that a folder or a pattern holds."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ...io import files, patterns, words
from ...io.tables import landmarks
from ...io.transforms import affines
from ..roles import Content
from .outputs import Output, only_output, outputs_among

if TYPE_CHECKING:
    from ...io.formats.dicom_index import Entry

MOST_FILES = 2_000_000
_TABLE_ENDINGS = {Content.LANDMARKS: landmarks.ENDINGS, Content.TRANSFORM: affines.ENDINGS}
NOT_DATA = "not a kind of file that is read here"


@dataclass(frozen=True, eq=False)
class Item:
    """What could be one input: a file, a DICOM series, a case's files for its structures, or a tool's ``output``.

    ``parts`` are its folders below the root and its own name, or what a pattern says is its case.
    """

    path: Path
    parts: tuple[str, ...]
    fields: Mapping[str, str] = field(default_factory=dict)
    dicom: "Entry | None" = None
    output: Output | None = None

    @property
    def is_nested(self) -> bool:
        return len(self.parts) > 1


@dataclass(frozen=True)
class Listing:
    """``passed_over`` has the reason for each file that is no item."""

    source: Path
    items: list[Item]
    passed_over: dict[Path, str]

    @property
    def root(self) -> Path:
        return patterns.root_of(self.source)

    @property
    def is_pattern(self) -> bool:
        return self.root != self.source

    @property
    def name(self) -> str:
        return str(self.source.relative_to(self.root.parent)) if self.is_pattern else self.source.name


def list_source(source: Path, content: Content, *, per_structure: bool, without: Collection[Path] = ()) -> Listing:
    """A folder with all its subfolders, ``without`` those that are other inputs; or what fits a pattern."""
    listing = Listing(source, [], {})
    with files.reading(source):
        if listing.is_pattern:
            items = _fitting(source)
            listing.items.extend(_as_outputs(items) if content is Content.TRANSFORM else items)
        elif not source.is_dir():
            raise InputError(f"{source.name} is a file, but the reference is a folder.", fix="Give folders for both.")
        else:
            folders = dict(_walk(source, without, listing.passed_over))
            cases = _case_folders(folders, source) if per_structure and content is not Content.IMAGE else set()
            for folder, members in folders.items():
                if cases and cases.intersection(folder.parents):
                    listing.passed_over.update(dict.fromkeys(members, "in a subfolder of a case's structures"))
                else:
                    _add(listing, folder, members, content, as_one=folder in cases)
    return listing


def _case_folders(folders: Mapping[Path, list[Path]], root: Path) -> set[Path]:
    """Those with a file for each structure. One gives way to a subfolder that has more, or is named as labels."""
    counts = {folder: len(files.data_among(members)) for folder, members in folders.items() if folder != root}
    outdone = {
        above
        for folder, count in counts.items()
        for above in folder.parents
        if count and above in counts and (count > counts[above] or folder.name.casefold() in words.OF_LABELS)
    }
    return {folder for folder, count in counts.items() if count and folder not in outdone}


def _walk(root: Path, without: Collection[Path], passed_over: dict[Path, str]) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder and its files. Links are followed, unless they lead back up."""
    waiting: list[tuple[Path, tuple[tuple[int, int], ...]]] = [(root, ())]
    count = 0
    while waiting:
        folder, above = waiting.pop()
        try:
            status = folder.stat()
            entries = sorted((one.name, one.is_dir()) for one in os.scandir(folder) if files.is_visible(one.name))
        except PermissionError:
            if folder == root:
                raise
            passed_over[folder] = "a folder that you have no permission to read"
            continue
        if (identity := (status.st_dev, status.st_ino)) in above:
            continue
        if (count := count + len(entries)) > MOST_FILES:
            raise InputError(
                f"{root.name} holds over {MOST_FILES:,} files.", fix="Give a folder inside it, or a pattern."
            )
        inside = [folder / name for name, is_folder in entries if is_folder]
        waiting += [(path, (*above, identity)) for path in reversed(inside) if path not in without]
        yield folder, [folder / name for name, is_folder in entries if not is_folder]


def _add(listing: Listing, folder: Path, members: list[Path], content: Content, *, as_one: bool) -> None:
    folders = folder.relative_to(listing.source).parts
    if content is Content.TRANSFORM and (outputs := outputs_among(members)):
        listing.passed_over.update(dict.fromkeys(members, "no part of the transform that the tool wrote"))
        for output in outputs:
            parts = (*folders, *filter(None, [output.name])) or (folder.name,)
            listing.items.append(Item(output.transform[0], parts, output=output))
        return
    tables = [
        path
        for path in members
        if path.suffix.lower() in _TABLE_ENDINGS.get(content, ()) and path.name != "dataset.json"
    ]
    data = (
        []
        if content is Content.LANDMARKS
        else files.data_among(sorted(set(members) - set(tables)) if tables else members)
    )
    listing.passed_over.update(dict.fromkeys(sorted(set(members).difference(data, tables)), NOT_DATA))
    listing.items.extend(Item(path, (*folders, path.stem.removesuffix(".mrk"))) for path in tables)
    dicoms = {path for path in data if files.format_of(path) == "dicom"}
    if as_one and data and not dicoms:
        listing.items.append(Item(folder, folders))
    else:
        listing.items.extend(Item(path, (*folders, files.stem(path))) for path in data if path not in dicoms)
    if not dicoms:
        return
    from ...io.formats.dicom_index import index

    for entry in index(folder, sorted(dicoms)):
        if entry.modality and not (entry.is_scan or entry.is_segmentation):
            listing.passed_over[entry.path] = f"a DICOM {entry.modality}"
        else:
            own = (files.stem(entry.path),) if entry.path in dicoms or not folders else ()
            listing.items.append(Item(entry.path, (*folders, *own), dicom=entry))


def fitting(pattern: Path) -> list[tuple[Path, patterns.Fields]]:
    """The data that fits a pattern by its name or, if that is none or takes in slices, DICOM files by their titles."""
    found = [(path, fields) for path, fields in patterns.matches(pattern) if _may_be_input(path)]
    if found and not any((one := _entry(path)) and one.is_scan for path, _ in found):
        return found
    return [(path, fields) for path, fields in patterns.matches(pattern, _by_title) if path.is_file()] or found


def _may_be_input(path: Path) -> bool:
    if path.is_dir():
        return bool(files.data_files(path) or only_output(path))
    return bool(files.format_of(path)) or path.suffix.lower() in (*affines.ENDINGS, *landmarks.ENDINGS)


def _by_title(folder: Path) -> list[tuple[str, Path]]:
    named = patterns.by_name(folder)
    entries = [_entry(path) for _, path in named]
    return [
        *(one for one in named if one[1].is_dir()),
        *((one.title, one.path) for one in entries if one and one.is_segmentation),
    ]


def _entry(path: Path) -> "Entry | None":
    if not path.is_file() or files.format_of(path) != "dicom":
        return None
    from ...io.formats.dicom_index import entry

    return entry(path)


def _as_outputs(items: list[Item]) -> Iterator[Item]:
    """Several files of one case that fit a pattern may be one run's."""
    by_fields: dict[object, list[Item]] = {}
    for item in items:
        by_fields.setdefault((item.path.parent, *item.fields.items()), []).append(item)
    for group in by_fields.values():
        outputs = outputs_among([item.path for item in group]) if len(group) > 1 else []
        yield from [replace(group[0], path=outputs[0].transform[0], output=outputs[0])] if len(outputs) == 1 else group


def _fitting(pattern: Path) -> list[Item]:
    items = {}
    for path, fields in fitting(pattern):
        rest = {name: text for name, text in fields.items() if name != "structure"}
        whole = patterns.filled(pattern, rest) if "structure" in fields else path
        # A field at the end takes in a file's ending, which is no part of a name.
        rest = {
            name: files.stem(Path(text)) if path.name.endswith(text) and path.is_file() else text
            for name, text in rest.items()
        }
        items[whole] = Item(whole, (rest["case"],), rest, _entry(whole))
    if not items:
        raise InputError(
            f"No file fits the pattern {pattern}.", fix="A field or * stands for part of one folder's or file's name."
        )
    return list(items.values())
