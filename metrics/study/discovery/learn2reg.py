"""Learn2Reg's layout: scans called NAME_SUBJECT_MODALITY, and a field called disp_FIXED_MOVING for each pair."""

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
_FIELD = re.compile(r"disp((?:_\d{4}){2}|(?:_\d{4}){4})")
_LISTS = ("eval_pairs", "registration_val", "registration_test", "training_paired_images")
_FIRST, _SECOND = "0000", "0001"

Scan = tuple[str, str]  # The subject and the modality.


class Pair(NamedTuple):
    fixed: Scan
    moving: Scan

    @property
    def names(self) -> list[str]:
        """The modalities may be left out where they are equal, or are the first and the second."""
        is_usual = self.fixed[1] == self.moving[1] or (self.fixed[1], self.moving[1]) == (_FIRST, _SECOND)
        return [f"{self.fixed[0]}_{self.moving[0]}"] * is_usual + ["_".join((*self.fixed, *self.moving))]

    @classmethod
    def called(cls, name: str) -> "Pair":
        if len(numbers := name.split("_")) == 4:
            return cls((numbers[0], numbers[1]), (numbers[2], numbers[3]))
        return cls((numbers[0], _FIRST), (numbers[1], _SECOND if numbers[0] == numbers[1] else _FIRST))


def is_description(manifest: Path | None) -> bool:
    return bool(manifest and manifest.suffix.lower() == ".json")


def _described(path: Path) -> dict[str, Any]:
    with files.reading(path):
        return dict(parse_json(read_text(path), path.name))


def _settings(described: Mapping[str, Any], name: str) -> list[Any]:
    """Those of this name, of each of the metrics that an evaluation's configuration lists."""
    return [method[name] for method in described.get("evaluation_methods", ()) if name in method]


def options_of(path: Path) -> dict[str, Any]:
    """What a description says of how its pairs are read and scored."""
    with files.reading(path):
        chosen = {tuple(sorted(labels)) for labels in _settings(_described(path), "labels")}
    if len(chosen) > 1:
        raise InputError(
            f"The metrics in {path.name} have different labels, and segsight scores one set at a time.",
            "Keep the metrics of one set in a copy of it.",
        )
    return _DEFAULTS | ({"labels": chosen.pop()} if chosen else {})


def _fields(given: Files) -> dict[str, Path]:
    """By their pairs' names, if the method is a folder of them."""
    folder = given.get("transform 0")
    if len(given) != 1 or not isinstance(folder, Path) or not folder.is_dir():
        return {}
    with files.reading(folder):
        return {
            found[1][1:]: path for path in files.data_files(folder) if (found := _FIELD.fullmatch(files.stem(path)))
        }


def _scan(path: Path | PurePosixPath) -> Scan | None:
    found = _SCAN.fullmatch(files.stem(Path(path.name)))
    return (found[1], found[2]) if found else None


def _found(shared: Mapping[Pair, Files], fields: Mapping[str, Mapping[str, Path]], sources: Sources, how: str) -> Found:
    every_role = {role: path for given in shared.values() for role, path in given.items()}
    counts = Counter(pair.names[0] for pair in shared)
    names = {pair.names[0 if counts[pair.names[0]] == 1 else -1]: pair for pair in shared}
    cases = []
    for name in choose({name: name for name in sorted(names)}, sources, sources.places[0].name):
        # Of pairs that differ only in their modalities, the short name is the usual one's.
        spellings = [one for one in names[name].names if counts[one] < 2 or Pair.called(one) == names[name]]
        paths = {method: [own[one] for one in spellings if one in own] for method, own in fields.items()}
        methods = {method: {"transform 0": found[-1]} if found else {} for method, found in paths.items()}
        cases.append(CaseFiles(shared[names[name]], with_before(Inputs(every_role, methods)), name=name))
    used = {path for case in cases for path in case.paths}
    unused = {path: "of no pair that is scored" for own in fields.values() for path in own.values() if path not in used}
    return Found(tuple(cases), len(names), (how,), unused)


def by_names(sources: Sources) -> Found | None:
    """Where all inputs are folders in this layout, the fields say which pairs there are."""
    fields = {method: _fields(given) for method, given in sources.methods.items()}
    if not (fields and all(fields.values()) and sources.shared):
        return None
    if not all(isinstance(folder, Path) and folder.is_dir() for folder in sources.shared.values()):
        return None
    scans = {role: {_scan(path): path for path in files.visible(folder)} for role, folder in sources.shared.items()}
    shared, lacking = {}, []
    for pair in dict.fromkeys(Pair.called(name) for own in fields.values() for name in own):
        wanted = {role: pair.moving if role.startswith("moving") else pair.fixed for role in scans}
        lacking += [
            f"{sources.shared[role].name}/*_{'_'.join(one)}" for role, one in wanted.items() if one not in scans[role]
        ]
        if all(one in scans[role] for role, one in wanted.items()):
            shared[pair] = {role: scans[role][one] for role, one in wanted.items()}
    if shared and lacking:
        raise InputError(f"The fields are named as in Learn2Reg, but there is no {listed(dict.fromkeys(lacking))}.")
    how = "As in Learn2Reg, each field's name says its fixed scan, and then its moving one."
    return _found(shared, fields, sources, how) if shared else None


def read_description(path: Path, sources: Sources) -> Found:
    """The pairs of those of its lists for which any method has a field, or else of the first."""
    fields = {method: _fields(given) for method, given in sources.methods.items()}
    if empty := [method for method, own in fields.items() if not own]:
        raise InputError(f"{empty[0]} is no folder of fields called disp_FIXED_MOVING, as {path.name} needs.")
    with files.reading(path):
        described = _described(path)
        points = _settings(described, "dest")
        lists = {name: _listed(described[name]) for name in _LISTS if described.get(name)}
    if not any(lists.values()):
        raise InputError(f"{path.name} lists no pairs, as Learn2Reg's do under {' or '.join(_LISTS[:2])}.")
    delivered = {name for own in fields.values() for name in own}
    chosen: list[str] = []
    pairs: dict[Pair, tuple[PurePosixPath, PurePosixPath]] = {}
    for name, own in lists.items():
        claimed = delivered.intersection(one for pair in own for one in pair.names)
        if claimed or not (fields or chosen):
            chosen, pairs, delivered = [*chosen, name], own | pairs, delivered - claimed
    if not pairs:
        raise InputError(f"No field is named like a pair of {path.name}: they are {listed(sorted(delivered), 3)}.")
    shared = {pair: _files_of(pair, images, path.parent, points) for pair, images in pairs.items()}
    how = f"The pairs are those of {' and '.join(chosen)} in {path.name}."
    if _settings(described, "labels"):
        how += " It also says which labels are scored."
    if described.get("masked_evaluation"):
        masks = {pair: _beside(images[0], "masks", path.parent) for pair, images in pairs.items()}
        if lacking := [mask for pair, mask in masks.items() if shared[pair] and not mask.exists()]:
            raise InputError(
                f"{path.name} has masked_evaluation, but {lacking[0].parent.name} has no {lacking[0].name}.",
                "Put the masks beside it, or set that to false.",
            )
        shared = {pair: given and given | {"mask": masks[pair]} for pair, given in shared.items()}
        how += " As it has masked_evaluation, the fixed scans' masks confine the Jacobian and the image scores."
    if not any(shared.values()):
        raise InputError(f"The scans and labels that {path.name} lists do not lie beside it.")
    return _found(shared, fields, sources, how)


def _listed(entries: list[dict[str, str]]) -> dict[Pair, tuple[PurePosixPath, PurePosixPath]]:
    images = ((PurePosixPath(entry["fixed"]), PurePosixPath(entry["moving"])) for entry in entries)
    return {Pair(fixed, moving): both for both in images if (fixed := _scan(both[0])) and (moving := _scan(both[1]))}


def _beside(image: PurePosixPath, kind: str, root: Path) -> Path:
    return files.as_path(root / str(image.parent).replace("images", kind) / image.name)


def _files_of(
    pair: Pair, images: tuple[PurePosixPath, PurePosixPath], root: Path, points: list[str]
) -> dict[str, Path]:
    """What both sides have. Unless the ``points`` are named, landmarks come before computed keypoints."""
    modalities = "".join(sorted(str(int(scan[1])) for scan in pair))
    folders = {
        "": ["images"],
        "_labels": ["labels"],
        "_landmarks": [name for kind in points or ("landmarks", "keypoints") for name in (kind + modalities, kind)],
    }
    found: dict[str, Path] = {}
    for role, kinds in folders.items():
        for kind in kinds:
            both = [_beside(image, kind, root) for image in images]
            both = [path.with_name(f"{files.stem(path)}.csv") if role == "_landmarks" else path for path in both]
            if all(path.exists() for path in both):
                found |= {f"fixed{role}": both[0], f"moving{role}": both[1]}
                break
    return found
