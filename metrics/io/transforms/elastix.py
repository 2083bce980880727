"""elastix's TransformParameters files, each with those that it starts from."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS, Frame, Grid
from ...geometry.transforms import Affine, Chain, Transform
from ..formats.elastix_text import Entries, chain_of, initial_path, read_entries, stage_number
from .affines import StoredMatrix, from_itk, from_matrix

if TYPE_CHECKING:
    import SimpleITK

_KINDS = {
    "TranslationTransform": "translation",
    "EulerTransform": "rigid",
    "SimilarityTransform": "similarity",
    "AffineTransform": "affine",
    "BSplineTransform": "B-spline",
    "RecursiveBSplineTransform": "B-spline",
}
_COPYING = 1  # Seconds, within which a folder is copied in any order.
_WAY_OUT = "Write its field with transformix -def all, and give that."


@dataclass(frozen=True, eq=False)
class Parameters(Chain):
    """A chain of elastix's stages, the first one first.

    ``lacks`` names the transform that the chain starts from, if that does not lie beside it.

    One that ``may_ignore_directions`` has UseDirectionCosines false. The elastix program then takes each image's axes
    for those of the world, but ITKElastix does not.
    """

    name: str
    words: str
    lacks: str
    may_ignore_directions: bool = False


class _Stage(NamedTuple):
    """One parameter file."""

    name: str
    entries: Entries

    def word(self, key: str, default: str = "") -> str:
        return next(iter(self.entries.get(key, ())), default)

    def numbers(self, key: str) -> np.ndarray:
        if key not in self.entries:
            raise InputError(f"{self.name} has no {key}.", "Give the TransformParameters file that elastix wrote.")
        return np.array(self.entries[key], float)

    @property
    def ignores_directions(self) -> bool:
        return self.entries.get("UseDirectionCosines") == ["false"]


def straightening(grid: Grid) -> Affine:
    """From an image's world to where elastix has it without its directions: its origin and spacing are kept."""
    if grid.frame is not Frame.PATIENT:
        return Affine(np.eye(4))
    straight = LPS_TO_RAS @ np.diag([*grid.spacing, 1.0])
    straight[:3, 3] = grid.affine[:3, 3]
    return Affine(straight @ np.linalg.inv(grid.affine))


def read_parameters(path: Path) -> Parameters | StoredMatrix:
    """Read a parameter file and those that it starts from. A whole chain of affines becomes one matrix."""
    paths = chain_of(path)[::-1]
    stages = [_Stage(file.name, read_entries(file)) for file in paths]
    stored = [from_itk(_to_itk(stage), stage.name) for stage in stages]
    steps = [_as_transform(step) for step in stored]
    words = _describe(stages, paths)
    lacks = initial_path(stages[0].entries)
    if len({stage.ignores_directions for stage in stages}) > 1:
        raise InputError(f"The stages of {path.name} differ in UseDirectionCosines.", "Register with it set to true.")
    if stages[0].ignores_directions:
        return Parameters(steps, path.name, words, lacks, may_ignore_directions=True)
    matrices = [step.matrix for step in stored if isinstance(step, StoredMatrix)]
    if lacks or len(matrices) < len(stored):
        return Parameters(steps, path.name, words, lacks)
    return from_matrix(np.linalg.multi_dot([np.eye(4), *matrices[::-1]]), path.name, "lps", words=words)


def _as_transform(stored: StoredMatrix | Transform) -> Transform:
    if isinstance(stored, Transform):
        return stored
    return stored.transform("lps", None, None)


def _describe(stages: list[_Stage], paths: list[Path]) -> str:
    """The kinds of the stages, with a warning for each that may be left over from an earlier run."""
    kinds = [_KINDS[stage.word("Transform")] for stage in stages]
    words = f"elastix's {', then '.join(kinds)}"
    for earlier, later in pairwise(paths):
        if later.stat().st_mtime < earlier.stat().st_mtime - _COPYING:
            words += f". {later.name} is older than the stage before it: if an earlier run left it, remove it"
    return words


def _to_itk(stage: _Stage) -> "SimpleITK.Transform":
    values = stage.numbers("TransformParameters")
    axes = int(stage.numbers("FixedImageDimension")[0])
    _check_supported(stage, axes)
    if _KINDS[stage.word("Transform")] == "B-spline":
        transform = _b_spline(stage, axes)
    else:
        transform = _linear_transform(stage, axes)
    count = transform.GetNumberOfParameters()
    if len(values) != count or not np.isfinite(values).all():
        raise InputError(f"{stage.name} does not hold the {count:,} numbers of its transform.")
    transform.SetParameters(values)
    return transform


def _check_supported(stage: _Stage, axes: int) -> None:
    kind = stage.word("Transform")
    follows_another = bool(initial_path(stage.entries) or stage_number(stage.name))
    if kind not in _KINDS or axes not in (2, 3) or stage.word("UseCyclicTransform") == "true":
        what = f"is a {axes}D {kind}"
    elif follows_another and stage.word("HowToCombineTransforms") == "Add":
        what = "is added to its initial transform"
    else:
        return
    fix = _WAY_OUT
    if stage.ignores_directions:
        # Without directions, transformix writes vectors that do not belong to the field's header.
        fix = f"Register with UseDirectionCosines true. {_WAY_OUT}"
    raise InputError(f"{stage.name} {what}, which segsight does not read.", fix)


def _b_spline(stage: _Stage, axes: int) -> "SimpleITK.Transform":
    """The stage's grid of control points, still without their coefficients."""
    import SimpleITK

    transform = SimpleITK.BSplineTransform(axes, int(stage.word("BSplineTransformSplineOrder", "3")))
    direction = np.eye(axes)
    if "GridDirection" in stage.entries:
        direction = stage.numbers("GridDirection").reshape(axes, axes).T  # elastix writes it column by column.
    origin = stage.numbers("GridOrigin") + direction @ (stage.numbers("GridIndex") * stage.numbers("GridSpacing"))
    size = stage.numbers("GridSize")
    transform.SetFixedParameters([*size, *origin, *stage.numbers("GridSpacing"), *direction.ravel()])
    return transform


def _linear_transform(stage: _Stage, axes: int) -> "SimpleITK.Transform":
    """The stage's kind of transform about its centre, still without its parameters."""
    import SimpleITK

    kind = stage.word("Transform")
    if kind == "TranslationTransform":
        return SimpleITK.TranslationTransform(axes)
    if kind == "AffineTransform":
        transform = SimpleITK.AffineTransform(axes)
    else:
        itk_name = kind.replace("Transform", f"{axes}DTransform")  # Such as Euler3DTransform.
        transform = getattr(SimpleITK, itk_name)()
    transform.SetCenter(stage.numbers("CenterOfRotationPoint"))
    if stage.word("ComputeZYX") == "true" and hasattr(transform, "SetComputeZYX"):
        transform.SetComputeZYX(True)
    return transform
