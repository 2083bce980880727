"""The files that one run of ANTs or elastix leaves, and the part that each plays."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import listed
from ...io import files, patterns
from ...io.read import Source, is_path
from ..roles import ROLES, find_role, keyed
from ..study import CaseFiles

_LINEAR = r"(?:GenericAffine|Affine|Rigid|Similarity|Translation|DerivedInitialMovingTranslation)\.mat"
_NIFTI = r"\.nii(?:\.gz)?"
_STAGE = re.compile(rf"(.*?)(\d)({_LINEAR}|BSpline\.txt|Warp{_NIFTI})")
_ELASTIX = re.compile(r"TransformParameters\.(\d+)\.txt")
_SEPARATORS = "_-. "


@dataclass(frozen=True, eq=False)
class Output:
    """``prefix`` is what the run's files are named after. ``transform`` is in the order that a fixed point takes."""

    prefix: str
    transform: Sequence[Path]
    inverse: Sequence[Path] = field(default_factory=list)
    warped: Path | None = None

    @property
    def name(self) -> str:
        return self.prefix.strip(_SEPARATORS)


def outputs_among(members: Sequence[Path]) -> list[Output]:
    """Of one folder's files."""
    named = {path.name: path for path in members}

    def volume(stem: str) -> Path | None:
        return next(
            (named[stem + end] for end in (".nii.gz", ".nii", ".mha", ".mhd", ".nrrd") if stem + end in named), None
        )

    def run(prefix: str, steps: Sequence[Path]) -> Output:
        warps = [files.stem(step).removesuffix("Warp") for step in steps if files.stem(step).endswith("Warp")]
        inverses = [path for stem in warps if (path := volume(f"{stem}InverseWarp"))]
        return Output(prefix, steps, inverses if len(inverses) == len(warps) else [], volume(f"{prefix}Warped"))

    found: dict[str, Output] = {}
    stages: dict[str, dict[int, Path]] = defaultdict(dict)
    for name, path in named.items():
        if name.endswith("Composite.h5") and not name.endswith("InverseComposite.h5"):
            prefix = name.removesuffix("Composite.h5")
            inverse = list(filter(None, [named.get(f"{prefix}InverseComposite.h5")]))
            found[prefix] = Output(prefix, [path], inverse, volume(f"{prefix}Warped"))
        elif name.endswith("Affine.txt") and (warp := volume(f"{(prefix := name.removesuffix('Affine.txt'))}Warp")):
            found[prefix] = run(prefix, [warp, path])  # As the older program, ANTS, names them.
        elif (stage := _STAGE.fullmatch(name)) and f"{stage[1]}{stage[2]}Affine.txt" not in named:
            stages[stage[1]][int(stage[2])] = path
    for prefix, numbered in stages.items():
        output = run(prefix, [numbered[number] for number in sorted(numbered, reverse=True)])
        if (sorted(numbered) == list(range(len(numbered))) and _is_of_ants(output)) or (
            output.inverse and len(numbered) == 1
        ):
            found.setdefault(prefix, output)
        elif output.inverse and all(files.stem(step).endswith("Warp") for step in output.transform):
            found |= {f"{prefix}{number}": run(f"{prefix}{number}", [path]) for number, path in numbered.items()}
    if numbers := [int(stage[1]) for stage in map(_ELASTIX.fullmatch, named) if stage]:
        last = max(numbers)
        found["elastix"] = Output("", [named[f"TransformParameters.{last}.txt"]], warped=volume(f"result.{last}"))
    return list(found.values())


def _is_of_ants(output: Output) -> bool:
    """And not fields that are numbered by case, such as case0Warp and case1Warp."""
    if not all(files.stem(step).endswith("Warp") for step in output.transform):
        return True
    return len(output.transform) == 1 and (bool(output.inverse) or output.prefix[-1:] in _SEPARATORS)


def only_output(source: Source) -> Output | None:
    """The one run in a folder, or among the files that fit a pattern without fields."""
    if not is_path(source):
        return None
    if patterns.is_pattern(source):
        members = [] if patterns.fields_of(source) else [path for path, _ in patterns.matches(source)]
    else:
        with files.reading(source) if source.is_dir() else nullcontext():
            members = files.visible(source) if source.is_dir() else []
    found = outputs_among(members) if len({path.parent for path in members}) == 1 else []
    return found[0] if len(found) == 1 else None


def unpacked(given: Mapping[str, Source], *, with_warped: bool) -> dict[str, Source]:
    """A method's files by role, with each `Output` or folder of one replaced by its own.

    The tool's warped image serves only for want of the moving one, since tools differ in what they pad it with.
    """
    chains: dict[str, list[Source]] = {"transform": [], "inverse": []}
    others, outputs = {}, []
    for key, source in given.items():
        if (role := find_role(key).name) not in chains:
            others[key] = source
        elif output := source if isinstance(source, Output) else only_output(source):
            chains[role] += getattr(output, role)
            outputs.append(output)
        else:
            chains[role].append(source)
    if outputs and chains["transform"] == list(outputs[0].transform):
        chains["inverse"] = chains["inverse"] or list(outputs[0].inverse)
        others = ({"warped": outputs[0].warped} if with_warped and outputs[0].warped else {}) | others
    return keyed(ROLES["transform"], chains["transform"]) | keyed(ROLES["inverse"], chains["inverse"]) | others


def unfinished(cases: Sequence[CaseFiles]) -> tuple[str, ...]:
    """Notes on the pairs whose run left fewer stages than their method's others did."""
    notes = []
    for method in cases[0].methods if cases else ():
        stages = {case.name: count for case in cases if (count := _stages(case.methods.get(method, {})))}
        most = max(stages.values(), default=0)
        if short := [case for case, count in stages.items() if count < most]:
            notes.append(
                f"{method} has fewer than its {most} stages for {listed(short)}. Check that those runs finished."
            )
    return tuple(notes)


def _stages(given: Mapping[str, Source]) -> int:
    """elastix's last file stands for those before it."""
    chain = [source for key, source in given.items() if find_role(key).name == "transform"]
    last = _ELASTIX.fullmatch(chain[0].name) if len(chain) == 1 and isinstance(chain[0], Path) else None
    return int(last[1]) + 1 if last else len(chain)
