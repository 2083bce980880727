"""The files that one run of ANTs or elastix leaves, and the part that each plays."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ...errors import listed
from ...io import files, patterns
from ...io.formats.elastix_text import chain_of, initial_path, read_entries, stage_beside, stage_number
from ...io.read import Source, is_path
from ..roles import ROLES, find_role, keyed
from ..study import CaseFiles

_LINEAR = r"(?:GenericAffine|Affine|Rigid|Similarity|Translation|DerivedInitialMovingTranslation)\.mat"
_NIFTI = r"\.nii(?:\.gz)?"
_STAGE = re.compile(rf"(?P<prefix>.*?)(?P<number>\d)({_LINEAR}|BSpline\.txt|Warp{_NIFTI})")
_INVERSE_STAGE = re.compile(rf"(?P<prefix>.*?)(?P<number>\d)InverseWarp{_NIFTI}")
_SEPARATORS = "_-. "
_VOLUMES = (".nii.gz", ".nii", ".mha", ".mhd", ".nrrd")


@dataclass(frozen=True, eq=False)
class Output:
    """One run's files. They are named after ``prefix``, and ``transform`` is in the order that a fixed point takes.

    A stage that is missing is listed all the same, so that reading it fails with its name.
    """

    prefix: str
    transform: Sequence[Path]
    inverse: Sequence[Path] = field(default_factory=list)
    warped: Path | None = None

    @property
    def name(self) -> str:
        return self.prefix.strip(_SEPARATORS)


def outputs_among(members: Sequence[Path]) -> list[Output]:
    """The runs that one folder's files belong to."""
    folder = _Folder({path.name: path for path in members})
    found = _unnumbered_runs(folder)
    for prefix, numbered in _numbered_stages(folder).items():
        for output in _runs_of(folder, prefix, numbered):
            found.setdefault(output.prefix, output)
    stages = {number: path for name, path in folder.named.items() if (number := stage_number(name)) is not None}
    if stages:
        last = max(stages)
        found["elastix"] = Output("", _elastix_chain(stages[last]), warped=folder.volume(f"result.{last}"))
    return list(found.values())


class _Folder(NamedTuple):
    """One folder's files, by their names."""

    named: Mapping[str, Path]

    def volume(self, stem: str) -> Path | None:
        return next((self.named[stem + ending] for ending in _VOLUMES if stem + ending in self.named), None)

    def run(self, prefix: str, steps: Sequence[Path]) -> Output:
        """A run of ANTs with these steps. It has an inverse only if each of its warps has one."""
        warps = [files.stem(step).removesuffix("Warp") for step in steps if _is_warp(step)]
        inverses = [path for stem in warps if (path := self.volume(f"{stem}InverseWarp"))]
        if len(inverses) < len(warps):
            inverses = []
        return Output(prefix, steps, inverses, self.volume(f"{prefix}Warped"))


def _is_warp(step: Path) -> bool:
    return files.stem(step).endswith("Warp")


def _unnumbered_runs(folder: _Folder) -> dict[str, Output]:
    """By prefix: ANTs' composites, and the pairs of files that the older program, ANTS, writes."""
    found = {}
    for name, path in folder.named.items():
        if name.endswith("Composite.h5") and not name.endswith("InverseComposite.h5"):
            prefix = name.removesuffix("Composite.h5")
            inverse = list(filter(None, [folder.named.get(f"{prefix}InverseComposite.h5")]))
            found[prefix] = Output(prefix, [path], inverse, folder.volume(f"{prefix}Warped"))
        elif name.endswith("Affine.txt"):
            prefix = name.removesuffix("Affine.txt")
            if warp := folder.volume(f"{prefix}Warp"):
                found[prefix] = folder.run(prefix, [warp, path])
    return found


def _numbered_stages(folder: _Folder) -> dict[str, dict[int, Path]]:
    """ANTs' stages, by prefix and number. An inverse shows that its warp is a stage, even if the warp is lost."""
    stages: dict[str, dict[int, Path]] = defaultdict(dict)
    for name, path in folder.named.items():
        if stage := _STAGE.fullmatch(name):
            prefix, number = stage.group("prefix", "number")
            if f"{prefix}{number}Affine.txt" not in folder.named:  # Beside that, it is of the older ANTS.
                stages[prefix][int(number)] = path
        elif stage := _INVERSE_STAGE.fullmatch(name):
            prefix, number = stage.group("prefix", "number")
            if not folder.volume(f"{prefix}{number}Warp"):
                stages[prefix].setdefault(int(number), path.with_name(name.replace("InverseWarp", "Warp")))
    return stages


def _runs_of(folder: _Folder, prefix: str, numbered: Mapping[int, Path]) -> list[Output]:
    """The runs with one prefix. The numbers behind it count either one run's stages, or cases that each have a warp."""
    output = folder.run(prefix, [numbered[number] for number in sorted(numbered, reverse=True)])
    if sorted(numbered) == list(range(len(numbered))) and _is_of_ants(output):
        return [output]
    warps = list(filter(_is_warp, output.transform))
    if not warps:
        return []
    if len(warps) == len(numbered):
        if not output.inverse:
            return []
        is_named_after_its_folder = files.stem(warps[0]) == f"{warps[0].parent.name}Warp"
        if len(warps) > 1 or is_named_after_its_folder:
            return [folder.run(f"{prefix}{number}", [path]) for number, path in numbered.items()]
    return [replace(output, transform=_with_missing_stages(prefix, numbered))]


def _with_missing_stages(prefix: str, numbered: Mapping[int, Path]) -> list[Path]:
    """The stages, last first, with names for those in the gaps. ANTs counts from 0, and starts with a linear one."""
    folder = next(iter(numbered.values())).parent
    missing = {number: folder / f"{prefix}{number}Warp.nii.gz" for number in range(max(numbered))}
    missing[0] = folder / f"{prefix}0GenericAffine.mat"
    return [path for _, path in sorted((missing | dict(numbered)).items(), reverse=True)]


def _elastix_chain(last: Path) -> list[Path]:
    """The files to read for a run of elastix. Each file stands for those that it names as its start.

    ITKElastix saves stages that name none, so the one before is added by its number.
    """
    chain = [last]
    with suppress(OSError, ValueError):  # An unreadable file is reported when it is scored.
        while True:
            earliest = chain_of(chain[0])[-1]
            number = stage_number(earliest.name)
            if not number or initial_path(read_entries(earliest)):
                break
            chain.insert(0, stage_beside(earliest, number - 1))
    return chain


def _is_of_ants(output: Output) -> bool:
    """Whether it is a run of ANTs, and not fields that are numbered by case, such as case0Warp and case1Warp."""
    if not all(map(_is_warp, output.transform)):
        return True
    return len(output.transform) == 1 and (bool(output.inverse) or output.prefix[-1:] in _SEPARATORS)


def only_output(source: Source) -> Output | None:
    """The one run in a folder, or among the files that fit a pattern without fields."""
    members = _members(source)
    if len({path.parent for path in members}) != 1:
        return None
    found = outputs_among(members)
    return found[0] if len(found) == 1 else None


def _members(source: Source) -> list[Path]:
    if not is_path(source):
        return []
    if patterns.is_pattern(source):
        if patterns.fields_of(source):
            return []
        return [path for path, _ in patterns.matches(source)]
    if not source.is_dir():
        return []
    with files.reading(source):
        return files.visible(source)


def unpacked(given: Mapping[str, Source], *, with_warped: bool) -> dict[str, Source]:
    """A method's files by role, with each `Output`, or folder of one, replaced by the files in it.

    The tool's warped image serves only for want of the moving one, since tools differ in what they pad it with.
    """
    chains: dict[str, list[Source]] = {"transform": [], "inverse": []}
    others = {}
    outputs = []
    for key, source in given.items():
        role = find_role(key).name
        if role not in chains:
            others[key] = source
            continue
        output = source if isinstance(source, Output) else only_output(source)
        if output:
            chains[role] += getattr(output, role)
            outputs.append(output)
        else:
            chains[role].append(source)
    # A run's inverse and warped image hold only if that run is the whole transform.
    if outputs and chains["transform"] == list(outputs[0].transform):
        run = outputs[0]
        chains["inverse"] = chains["inverse"] or list(run.inverse)
        if with_warped and run.warped:
            others = {"warped": run.warped} | others
    return keyed(ROLES["transform"], chains["transform"]) | keyed(ROLES["inverse"], chains["inverse"]) | others


def with_unfinished_runs(cases: Sequence[CaseFiles]) -> tuple[tuple[CaseFiles, ...], tuple[str, ...]]:
    """Give each run that stopped early its next stage, so that it fails with the name of the missing file.

    A run stopped early if it has fewer stages than most of its method's. Where that is unclear, there is a note.
    """
    if not cases:
        return (), ()
    by_case = {case.name: dict(case.methods) for case in cases}
    notes = []
    for method in cases[0].methods:
        counts = {case.name: _stage_count(case.methods.get(method, {})) for case in cases}
        counts = {case: count for case, count in counts.items() if count}
        most = max(counts.values(), default=0)
        short = [case for case, count in counts.items() if count < most]
        extended = {case: _with_next_stage(by_case[case][method]) for case in short}
        if 2 * len(short) <= len(counts) and all(extended.values()):
            for case, given in extended.items():
                by_case[case][method] = given
        elif short:
            notes.append(
                f"{method} has fewer than its {most} stages for {listed(short)}. Check that those runs finished."
            )
    return tuple(replace(case, methods=by_case[case.name]) for case in cases), tuple(notes)


def _chain(given: Mapping[str, Source]) -> list[Source]:
    return [source for key, source in given.items() if find_role(key).name == "transform"]


def _with_next_stage(given: Mapping[str, Source]) -> dict[str, Source]:
    """A method's files with the stage that its tool would have written next. Empty if no tool names files so."""
    chain = _chain(given)
    if (number := stage_number(chain[-1].name)) is not None:
        chain.append(stage_beside(chain[-1], number + 1))
    elif stage := _STAGE.fullmatch(chain[0].name):
        chain.insert(0, chain[0].with_name(f"{stage['prefix']}{int(stage['number']) + 1}Warp.nii.gz"))
    else:
        return {}
    return {**given, **keyed(ROLES["transform"], chain)}


def _stage_count(given: Mapping[str, Source]) -> int:
    """elastix's last file stands for those before it, so its number counts them."""
    chain = _chain(given)
    if chain and isinstance(chain[-1], Path) and (last := stage_number(chain[-1].name)) is not None:
        return last + 1
    return len(chain)
