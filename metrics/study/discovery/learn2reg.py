"""Learn2Reg's layout: scans called NAME_SUBJECT_MODALITY, and a field called disp_FIXED_MOVING for each pair.

The pairs are read from the fields' names, or from a description: a data set's or an evaluation's JSON file.
"""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ...errors import InputError, listed
from ...io import files
from ...io.tables.text import parse_json, read_text
from ..study import CaseFiles, Files, Inputs, Sources
from .found import Found, choose, with_before

_DEFAULTS = {"field_format": "voxel", "landmark_space": "voxel"}  # What a description's files are in.
_SCAN = re.compile(r".*\D_(\d{4})_(\d{4})")
_FIELD = re.compile(r"disp_(\d{4}_\d{4}(?:_\d{4}_\d{4})?)")
_LISTS = ("eval_pairs", "registration_val", "registration_test", "training_paired_images")
_FIRST_MODALITY = "0000"
_SECOND_MODALITY = "0001"

Fields = Mapping[str, Mapping[str, Path]]  # By method, and then by the pair's name.


class Scan(NamedTuple):
    subject: str
    modality: str


class Pair(NamedTuple):
    fixed: Scan
    moving: Scan

    @property
    def names(self) -> list[str]:
        """The shortest first. The modalities may be left out if they are equal, or are the first and the second."""
        full_name = "_".join((*self.fixed, *self.moving))
        modalities = (self.fixed.modality, self.moving.modality)
        if self.fixed.modality == self.moving.modality or modalities == (_FIRST_MODALITY, _SECOND_MODALITY):
            return [f"{self.fixed.subject}_{self.moving.subject}", full_name]
        return [full_name]

    @classmethod
    def called(cls, name: str) -> "Pair":
        """A short name means two subjects' first modality, or one subject's first and second."""
        numbers = name.split("_")
        if len(numbers) == 4:
            return cls(Scan(*numbers[:2]), Scan(*numbers[2:]))
        fixed, moving = numbers
        moving_modality = _SECOND_MODALITY if fixed == moving else _FIRST_MODALITY
        return cls(Scan(fixed, _FIRST_MODALITY), Scan(moving, moving_modality))

    def scan_for(self, role: str) -> Scan:
        return self.moving if role.startswith("moving") else self.fixed


class _Images(NamedTuple):
    """A pair's images, as a description gives their paths."""

    fixed: PurePosixPath
    moving: PurePosixPath


def description_of(sources: Sources) -> Path | None:
    """The manifest, if it is a description of Learn2Reg's and not a table."""
    if sources.task.has_transforms and sources.manifest and sources.manifest.suffix.lower() == ".json":
        return sources.manifest
    return None


def _read_json(path: Path) -> dict[str, Any]:
    with files.reading(path):
        return dict(parse_json(read_text(path), path.name))


def _settings(described: Mapping[str, Any], name: str) -> list[Any]:
    """The value of one setting for each metric of an evaluation that has it."""
    return [metric[name] for metric in described.get("evaluation_methods", ()) if name in metric]


def options_of(path: Path) -> dict[str, object]:
    """What a description says of how its pairs are read and scored."""
    with files.reading(path):
        label_sets = {tuple(sorted(labels)) for labels in _settings(_read_json(path), "labels")}
    if len(label_sets) > 1:
        raise InputError(
            f"The metrics in {path.name} have different labels, and segsight scores one set at a time.",
            "Keep the metrics of one set in a copy of it.",
        )
    if label_sets:
        return {**_DEFAULTS, "labels": label_sets.pop()}
    return dict(_DEFAULTS)


def _fields_in(given: Files) -> dict[str, Path]:
    """One method's fields by their pairs' names. It has none unless it is just a folder of them."""
    folder = given.get("transform 0")
    if len(given) != 1 or not isinstance(folder, Path) or not folder.is_dir():
        return {}
    with files.reading(folder):
        return {found[1]: path for path in files.data_files(folder) if (found := _FIELD.fullmatch(files.stem(path)))}


def _scan(path: Path | PurePosixPath) -> Scan | None:
    found = _SCAN.fullmatch(files.stem(Path(path.name)))
    return Scan(*found.groups()) if found else None


def _as_cases(shared: Mapping[Pair, Files], fields: Fields, sources: Sources, remark: str) -> Found:
    """A case for each chosen pair. It goes by its short name, unless other pairs have the same."""
    every_role = {role: path for given in shared.values() for role, path in given.items()}
    uses = Counter(pair.names[0] for pair in shared)
    pairs = {}
    for pair in shared:
        name = pair.names[0]
        if uses[name] > 1:
            name = pair.names[-1]
        pairs[name] = pair
    cases = []
    for name in choose({name: name for name in sorted(pairs)}, sources, sources.places[0].name):
        pair = pairs[name]
        # Of pairs that differ only in their modalities, the short name is the usual one's.
        spellings = [spelling for spelling in pair.names if uses[spelling] < 2 or Pair.called(spelling) == pair]
        methods = {method: _field_called(spellings, own) for method, own in fields.items()}
        cases.append(CaseFiles(shared[pair], with_before(Inputs(every_role, methods)), name=name))
    used = {path for case in cases for path in case.paths}
    unused = {path: "of no pair that is scored" for own in fields.values() for path in own.values() if path not in used}
    return Found(tuple(cases), len(pairs), (remark,), unused)


def _field_called(spellings: list[str], fields: Mapping[str, Path]) -> Files:
    """The field with the fullest of these names, as a method's files."""
    for spelling in reversed(spellings):
        if spelling in fields:
            return {"transform 0": fields[spelling]}
    return {}


def by_names(sources: Sources) -> Found | None:
    """The pairs that the fields' names speak of. None unless all inputs are folders in this layout."""
    fields = {method: _fields_in(given) for method, given in sources.methods.items()}
    if not (fields and all(fields.values()) and sources.shared):
        return None
    if not all(isinstance(folder, Path) and folder.is_dir() for folder in sources.shared.values()):
        return None
    pairs = dict.fromkeys(Pair.called(name) for own in fields.values() for name in own)
    shared = _files_in_folders(list(pairs), sources.shared)
    if not shared:
        return None
    remark = "As in Learn2Reg, each field's name says its fixed scan, and then its moving one."
    return _as_cases(shared, fields, sources, remark)


def _files_in_folders(pairs: list[Pair], folders: Mapping[str, Path]) -> dict[Pair, Files]:
    """Each pair's files by role. If only some pairs have them all, that is an error."""
    scans = {role: {_scan(path): path for path in files.visible(folder)} for role, folder in folders.items()}
    complete: dict[Pair, Files] = {}
    lacking = []
    for pair in pairs:
        if roles := [role for role in folders if pair.scan_for(role) not in scans[role]]:
            lacking += [f"{folders[role].name}/*_{'_'.join(pair.scan_for(role))}" for role in roles]
        else:
            complete[pair] = {role: scans[role][pair.scan_for(role)] for role in folders}
    if complete and lacking:
        raise InputError(f"The fields are named as in Learn2Reg, but there is no {listed(dict.fromkeys(lacking))}.")
    return complete


def read_description(path: Path, sources: Sources) -> Found:
    """The pairs that a description lists, with the files that lie beside it."""
    fields = {method: _fields_in(given) for method, given in sources.methods.items()}
    if empty := [method for method, own in fields.items() if not own]:
        raise InputError(f"{empty[0]} is no folder of fields called disp_FIXED_MOVING, as {path.name} needs.")
    with files.reading(path):
        described = _read_json(path)
        point_folders = _settings(described, "dest")
        lists = {name: _listed_pairs(described[name]) for name in _LISTS if described.get(name)}
    chosen, pairs = _choose_lists(lists, fields, path)
    shared = {pair: _files_beside(pair, images, path.parent, point_folders) for pair, images in pairs.items()}
    remark = f"The pairs are those of {' and '.join(chosen)} in {path.name}."
    if _settings(described, "labels"):
        remark += " It also says which labels are scored."
    if described.get("masked_evaluation"):
        for pair, given in shared.items():
            if given:
                given["mask"] = _mask_of(pairs[pair].fixed, path)
        remark += " As it has masked_evaluation, the fixed scans' masks confine the Jacobian and the image scores."
    if not any(shared.values()):
        raise InputError(f"The scans and labels that {path.name} lists do not lie beside it.")
    return _as_cases(shared, fields, sources, remark)


def _listed_pairs(entries: list[dict[str, str]]) -> dict[Pair, _Images]:
    pairs = {}
    for entry in entries:
        images = _Images(PurePosixPath(entry["fixed"]), PurePosixPath(entry["moving"]))
        fixed, moving = map(_scan, images)
        if fixed and moving:
            pairs[Pair(fixed, moving)] = images
    return pairs


def _choose_lists(
    lists: Mapping[str, dict[Pair, _Images]], fields: Fields, path: Path
) -> tuple[list[str], dict[Pair, _Images]]:
    """The lists for which any method has a field, and their pairs. Without any method, it is the first list."""
    if not any(lists.values()):
        raise InputError(f"{path.name} lists no pairs, as Learn2Reg's do under {' or '.join(_LISTS[:2])}.")
    unclaimed = {name for own in fields.values() for name in own}
    chosen: list[str] = []
    pairs: dict[Pair, _Images] = {}
    for name, own_pairs in lists.items():
        claimed = unclaimed.intersection(spelling for pair in own_pairs for spelling in pair.names)
        if claimed or not (fields or chosen):
            chosen.append(name)
            pairs = own_pairs | pairs
            unclaimed -= claimed
    if not pairs:
        raise InputError(f"No field is named like a pair of {path.name}: they are {listed(sorted(unclaimed), 3)}.")
    return chosen, pairs


def _beside(image: PurePosixPath, kind: str, root: Path) -> Path:
    """The image's namesake in the folder of another kind, as in labelsTr for imagesTr."""
    return files.as_path(root / str(image.parent).replace("images", kind) / image.name)


def _mask_of(image: PurePosixPath, description: Path) -> Path:
    mask = _beside(image, "masks", description.parent)
    if not mask.exists():
        raise InputError(
            f"{description.name} has masked_evaluation, but {mask.parent.name} has no {mask.name}.",
            "Put the masks beside it, or set that to false.",
        )
    return mask


def _files_beside(pair: Pair, images: _Images, root: Path, point_folders: list[str]) -> dict[str, Path]:
    """The files that both sides have, by role. Unless the description names a folder, landmarks beat keypoints."""
    modalities = "".join(sorted(str(int(scan.modality)) for scan in pair))
    point_kinds = point_folders or ["landmarks", "keypoints"]
    kinds_by_ending = {
        "": ["images"],
        "_labels": ["labels"],
        "_landmarks": [name for kind in point_kinds for name in (kind + modalities, kind)],
    }
    found: dict[str, Path] = {}
    for ending, kinds in kinds_by_ending.items():
        for kind in kinds:
            paths = [_beside(image, kind, root) for image in images]
            if ending == "_landmarks":
                paths = [path.with_name(f"{files.stem(path)}.csv") for path in paths]
            if all(path.exists() for path in paths):
                found[f"fixed{ending}"], found[f"moving{ending}"] = paths
                break
    return found
