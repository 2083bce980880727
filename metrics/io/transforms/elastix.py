"""elastix's TransformParameters files, each with those that it starts from."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS, Frame, Grid
from ...geometry.transforms import Affine, Chain, Transform
from ..formats.elastix_text import Entries, chain_of, initial_path, read_entries, stage_number
from .affines import StoredMatrix, from_itk, from_matrix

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
    """``lacks`` names the transform that it starts from, if that does not lie beside it.

    One that ``may_ignore_directions`` has UseDirectionCosines false. The elastix program then takes each image's axes
    for those of the world, but ITKElastix does not.
    """

    name: str
    words: str
    lacks: str
    may_ignore_directions: bool = False


def straightening(grid: Grid) -> Affine:
    """From an image's world to where elastix has it without its directions: its origin and spacing are kept."""
    if grid.frame is not Frame.PATIENT:
        return Affine(np.eye(4))
    straight = LPS_TO_RAS @ np.diag([*grid.spacing, 1.0])
    straight[:3, 3] = grid.affine[:3, 3]
    return Affine(straight @ np.linalg.inv(grid.affine))


def _ignores_directions(entries: Entries) -> bool:
    return entries.get("UseDirectionCosines") == ["false"]


def read_parameters(path: Path) -> Parameters | StoredMatrix:
    paths = chain_of(path)[::-1]
    stages = [(one.name, read_entries(one)) for one in paths]
    stored = [from_itk(_to_itk(entries, name), name) for name, entries in stages]
    steps = [one if isinstance(one, Transform) else one.transform("lps", None, None) for one in stored]
    words = f"elastix's {', then '.join(_KINDS[entries['Transform'][0]] for _, entries in stages)}"
    for earlier, later in pairwise(paths):
        if later.stat().st_mtime < earlier.stat().st_mtime - _COPYING:
            words += f". {later.name} is older than the stage before it: if an earlier run left it, remove it"
    lacks, matrices = initial_path(stages[0][1]), [one.matrix for one in stored if isinstance(one, StoredMatrix)]
    ignoring = {_ignores_directions(entries) for _, entries in stages}
    if len(ignoring) > 1:
        raise InputError(f"The stages of {path.name} differ in UseDirectionCosines.", "Register with it set to true.")
    if True in ignoring:
        return Parameters(steps, path.name, words, lacks, may_ignore_directions=True)
    if lacks or len(matrices) < len(stored):
        return Parameters(steps, path.name, words, lacks)
    return from_matrix(np.linalg.multi_dot([np.eye(4), *matrices[::-1]]), path.name, "lps", words=words)


def _to_itk(entries: Entries, name: str) -> Any:
    import SimpleITK

    def word(key: str, default: str = "") -> str:
        return next(iter(entries.get(key, ())), default)

    def numbers(key: str) -> np.ndarray:
        if key not in entries:
            raise InputError(f"{name} has no {key}.", "Give the TransformParameters file that elastix wrote.")
        return np.array(entries[key], float)

    values, axes, kind = numbers("TransformParameters"), int(numbers("FixedImageDimension")[0]), word("Transform")
    follows_another = bool(initial_path(entries) or stage_number(name))
    for is_refused, what in (
        (kind not in _KINDS or axes not in (2, 3) or word("UseCyclicTransform") == "true", f"is a {axes}D {kind}"),
        (follows_another and word("HowToCombineTransforms") == "Add", "is added to its initial transform"),
    ):
        if is_refused:
            # Without directions, transformix writes vectors that do not belong to the field's header.
            fix = f"Register with UseDirectionCosines true. {_WAY_OUT}" if _ignores_directions(entries) else _WAY_OUT
            raise InputError(f"{name} {what}, which segsight does not read.", fix)

    if _KINDS[kind] == "B-spline":
        transform = SimpleITK.BSplineTransform(axes, int(word("BSplineTransformSplineOrder", "3")))
        # elastix writes a direction column by column.
        direction = numbers("GridDirection").reshape(axes, axes).T if "GridDirection" in entries else np.eye(axes)
        origin = numbers("GridOrigin") + direction @ (numbers("GridIndex") * numbers("GridSpacing"))
        transform.SetFixedParameters([*numbers("GridSize"), *origin, *numbers("GridSpacing"), *direction.ravel()])
    elif _KINDS[kind] == "translation":
        transform = SimpleITK.TranslationTransform(axes)
    else:
        is_affine = _KINDS[kind] == "affine"
        transform = getattr(SimpleITK, kind if is_affine else kind.replace("Transform", f"{axes}DTransform"))
        transform = transform(axes) if is_affine else transform()
        transform.SetCenter(numbers("CenterOfRotationPoint"))
        if word("ComputeZYX") == "true" and hasattr(transform, "SetComputeZYX"):
            transform.SetComputeZYX(True)
    if len(values) != transform.GetNumberOfParameters() or not np.isfinite(values).all():
        raise InputError(f"{name} does not hold the {transform.GetNumberOfParameters():,} numbers of its transform.")
    transform.SetParameters(values)
    return transform
