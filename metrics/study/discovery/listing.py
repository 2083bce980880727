"""Listing the items that a folder or a pattern holds, before anything is known of their cases."""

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
    def name(self) -> str:
        return self.parts[-1]

    @property
    def folders(self) -> tuple[str, ...]:
        return self.parts[:-1]

    @property
    def is_nested(self) -> bool:
        return len(self.parts) > 1

    @property
    def frame_of_reference(self) -> str:
        """Empty unless it is a DICOM file that states one."""
        return self.dicom.frame_of_reference if self.dicom else ""

    @property
    def title(self) -> str:
        """What a DICOM segmentation calls itself. Any other item has none."""
        if self.dicom and self.dicom.is_segmentation:
            return self.dicom.title
        return ""


@dataclass(frozen=True)
class Listing:
    """The ``items`` in one folder or pattern. ``passed_over`` has the reason for each file that is no item."""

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
        if self.is_pattern:
            return str(self.source.relative_to(self.root.parent))
        return self.source.name


def list_source(source: Path, content: Content, *, per_structure: bool, without: Collection[Path] = ()) -> Listing:
    """What fits a pattern, or what lies in a folder and its subfolders, ``without`` those that are other inputs."""
    listing = Listing(source, [], {})
    with files.reading(source):
        if listing.is_pattern:
            items = _pattern_items(source)
            if content is Content.TRANSFORM:
                items = list(_as_outputs(items))
            listing.items.extend(items)
        elif source.is_dir():
            _add_tree(listing, content, without, per_structure=per_structure)
        else:
            raise InputError(f"{source.name} is a file, but the reference is a folder.", fix="Give folders for both.")
    return listing


def _add_tree(listing: Listing, content: Content, without: Collection[Path], *, per_structure: bool) -> None:
    folders = dict(_walk(listing.source, without, listing.passed_over))
    case_folders: set[Path] = set()
    if per_structure and content is not Content.IMAGE:
        case_folders = _case_folders(folders, listing.source)
    for folder, members in folders.items():
        if case_folders and case_folders.intersection(folder.parents):
            listing.passed_over.update(dict.fromkeys(members, "in a subfolder of a case's structures"))
        elif content is Content.TRANSFORM and (outputs := outputs_among(members)):
            _add_outputs(listing, folder, members, outputs)
        else:
            _add_files(listing, folder, members, content, is_one_case=folder in case_folders)


def _case_folders(folders: Mapping[Path, list[Path]], root: Path) -> set[Path]:
    """The folders that hold one case, as a file for each structure.

    A folder gives way to a subfolder that has more files, or that is named as labels.
    """
    counts = {folder: len(files.data_among(members)) for folder, members in folders.items() if folder != root}
    counts = {folder: count for folder, count in counts.items() if count}
    outdone = set()
    for folder, count in counts.items():
        is_named_as_labels = folder.name.casefold() in words.OF_LABELS
        outdone |= {
            above for above in folder.parents if above in counts and (is_named_as_labels or count > counts[above])
        }
    return counts.keys() - outdone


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
        identity = (status.st_dev, status.st_ino)
        if identity in above:
            continue
        count += len(entries)
        if count > MOST_FILES:
            raise InputError(
                f"{root.name} holds over {MOST_FILES:,} files.", fix="Give a folder inside it, or a pattern."
            )
        inside = [folder / name for name, is_folder in entries if is_folder]
        waiting += [(path, (*above, identity)) for path in reversed(inside) if path not in without]
        yield folder, [folder / name for name, is_folder in entries if not is_folder]


def _add_outputs(listing: Listing, folder: Path, members: list[Path], outputs: list[Output]) -> None:
    """Each run of a registration tool is one item."""
    listing.passed_over.update(dict.fromkeys(members, "no part of the transform that the tool wrote"))
    folders = folder.relative_to(listing.source).parts
    for output in outputs:
        if output.name:
            parts = (*folders, output.name)
        else:
            parts = folders or (folder.name,)
        listing.items.append(Item(output.transform[0], parts, output=output))


def _add_files(listing: Listing, folder: Path, members: list[Path], content: Content, *, is_one_case: bool) -> None:
    folders = folder.relative_to(listing.source).parts
    tables, data = _tables_and_data(members, content)
    listing.passed_over.update(dict.fromkeys(sorted(set(members).difference(data, tables)), NOT_DATA))
    listing.items.extend(Item(path, (*folders, path.stem.removesuffix(".mrk"))) for path in tables)
    dicoms = {path for path in data if files.format_of(path) == "dicom"}
    if is_one_case and data and not dicoms:
        listing.items.append(Item(folder, folders))
    else:
        listing.items.extend(Item(path, (*folders, files.stem(path))) for path in data if path not in dicoms)
    if dicoms:
        _add_dicoms(listing, folder, dicoms)


def _tables_and_data(members: list[Path], content: Content) -> tuple[list[Path], list[Path]]:
    """The files that may hold this content: text such as landmarks and matrices, and files of voxels or contours."""
    endings = _TABLE_ENDINGS.get(content, ())
    tables = [path for path in members if path.suffix.lower() in endings and path.name != "dataset.json"]
    if content is Content.LANDMARKS:
        return tables, []
    if tables:
        members = sorted(set(members) - set(tables))
    return tables, files.data_among(members)


def _add_dicoms(listing: Listing, folder: Path, dicoms: set[Path]) -> None:
    """A series is one item, and goes by its folder's name where it has no file to be named after."""
    from ...io.formats.dicom_index import index

    folders = folder.relative_to(listing.source).parts
    for entry in index(folder, sorted(dicoms)):
        if entry.modality and not (entry.is_scan or entry.is_segmentation):
            listing.passed_over[entry.path] = f"a DICOM {entry.modality}"
        elif entry.path in dicoms or not folders:
            listing.items.append(Item(entry.path, (*folders, files.stem(entry.path)), dicom=entry))
        else:
            listing.items.append(Item(entry.path, folders, dicom=entry))


def fitting(pattern: Path) -> list[tuple[Path, patterns.Fields]]:
    """The data that fits a pattern, each with the values of the pattern's fields.

    DICOM files often have meaningless names. So if no name fits, or a scan's slices do, their titles are tried.
    """
    by_name = [(path, fields) for path, fields in patterns.matches(pattern) if _may_be_input(path)]
    entries = (_entry(path) for path, _ in by_name)
    if by_name and not any(entry and entry.is_scan for entry in entries):
        return by_name
    by_title = [(path, fields) for path, fields in patterns.matches(pattern, _by_title) if path.is_file()]
    return by_title or by_name


def _may_be_input(path: Path) -> bool:
    if path.is_dir():
        return bool(files.data_files(path) or only_output(path))
    return bool(files.format_of(path)) or path.suffix.lower() in (*affines.ENDINGS, *landmarks.ENDINGS)


def _by_title(folder: Path) -> list[tuple[str, Path]]:
    """A folder's subfolders by their names, and its DICOM segmentations by their titles."""
    members = patterns.by_name(folder)
    subfolders = [(name, path) for name, path in members if path.is_dir()]
    entries = [_entry(path) for _, path in members]
    return subfolders + [(entry.title, entry.path) for entry in entries if entry and entry.is_segmentation]


def _entry(path: Path) -> "Entry | None":
    if not path.is_file() or files.format_of(path) != "dicom":
        return None
    from ...io.formats.dicom_index import entry

    return entry(path)


def _as_outputs(items: list[Item]) -> Iterator[Item]:
    """Several files of one case that fit a pattern become one item, if they are one run of a registration tool."""
    by_fields: dict[object, list[Item]] = {}
    for item in items:
        by_fields.setdefault((item.path.parent, *item.fields.items()), []).append(item)
    for group in by_fields.values():
        if len(group) > 1 and len(outputs := outputs_among([item.path for item in group])) == 1:
            yield replace(group[0], path=outputs[0].transform[0], output=outputs[0])
        else:
            yield from group


def _pattern_items(pattern: Path) -> list[Item]:
    """A case's files for its structures are one item, whose path is the pattern with only {structure} left open."""
    items = {}
    for path, fields in fitting(pattern):
        of_case = {name: text for name, text in fields.items() if name != "structure"}
        item_path = patterns.filled(pattern, of_case) if "structure" in fields else path
        of_case = {name: _without_file_ending(text, path) for name, text in of_case.items()}
        items[item_path] = Item(item_path, (of_case["case"],), of_case, _entry(item_path))
    if not items:
        raise InputError(
            f"No file fits the pattern {pattern}.", fix="A field or * stands for part of one folder's or file's name."
        )
    return list(items.values())


def _without_file_ending(text: str, path: Path) -> str:
    """A field at the end of a pattern takes in the file's ending, which is no part of a name."""
    if path.name.endswith(text) and path.is_file():
        return files.stem(Path(text))
    return text
