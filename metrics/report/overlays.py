"""A case's errors as files that other programs lay over the reference: a map, a mesh and a list of points.

Each function takes one structure, or with None all that the method has.
"""

import numpy as np
from matplotlib.colors import to_rgba_array

from ..case.origin import ReferenceGrid
from ..case.result import Result, StructureScores
from ..errors import InputError, listed
from ..failures.failure import Failure
from ..io.formats import markups, meshes, nifti
from ..options import Key
from ..plots import style
from ..plots.scales import error_span
from ..surfaces import marks
from ..surfaces.distances import with_slack
from ..surfaces.meshes import ErrorMesh, error_mesh
from .display import size_text

SIDES = ("prediction", "reference")


def error_map_bytes(
    result: Result, structure: Key | None = None, method: str | None = None, *, compressed: bool = True
) -> bytes:
    """A .nii.gz file on the reference's grid, with the signed error in each surface voxel and 0 elsewhere.

    Where surfaces share a voxel, it has the largest error. `left_out` says what the map cannot hold.
    """
    chosen = _measurable(_chosen(result, structure, method))
    aligned = chosen[0].aligned
    reference = ReferenceGrid.of(aligned)
    errors = np.zeros(reference.grid.shape, np.float32, order="F")
    for scored in chosen:
        field = scored.comparison.surfaces.error_field()
        voxels = field.mask.voxels()
        inside = reference.holds(voxels)
        places = tuple((voxels[inside] + reference.offset).T)
        values = field.values[inside]
        errors[places] = np.where(np.abs(values) > np.abs(errors[places]), values, errors[places])
    description = f"Surface error in {aligned.grid.unit}, + is too large; {result.protocol.convention}"
    array = errors[..., 0] if aligned.stored[0].has_two_axes and errors.shape[2] == 1 else errors
    return nifti.to_bytes(array, reference.grid, description, compressed=compressed)


def error_mesh_bytes(
    result: Result,
    structure: Key | None = None,
    method: str | None = None,
    *,
    of: str = "prediction",
    kind: str = "vtp",
) -> bytes:
    """The surface ``of`` the prediction or the reference, coloured by its error, as a vtp or a ply file."""
    if of not in SIDES:
        raise InputError(f"There is no surface {of}.", fix=f"Choose from {', '.join(SIDES)}.")
    if kind not in meshes.WRITERS:
        raise InputError(f"There is no mesh format {kind}.", fix=f"Choose from {', '.join(meshes.WRITERS)}.")
    return mesh_bytes(_chosen(result, structure, method), of, kind)


def mesh_bytes(chosen: list[StructureScores], side: str, kind: str) -> bytes:
    if chosen[0].aligned.grid.ndim == 2:
        raise InputError("A 2D case has outlines, and no surface to make a mesh of.", fix="Export its error map.")
    parts = [_model(scored, side) for scored in _measurable(chosen)]
    firsts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
    whole = meshes.Model(
        np.concatenate([part.points for part in parts]),
        np.concatenate([part.triangles + first for part, first in zip(parts, firsts, strict=True)]),
        np.concatenate([part.errors for part in parts]),
        np.concatenate([part.colours for part in parts]),
    )
    return meshes.WRITERS[kind](whole)


def failure_markups_bytes(result: Result, structure: Key | None = None, method: str | None = None) -> bytes:
    """A .mrk.json file for 3D Slicer, with a point at the worst voxel of each failure region."""
    chosen = _chosen(result, structure, method)
    reference = ReferenceGrid.of(chosen[0].aligned)
    points = [
        markups.Point(
            f"{scored.structure.title} #{number}: {failure.what}",
            _described(failure),
            reference.to_world(np.array(failure.index)),
        )
        for scored in chosen
        for number, failure in enumerate(scored.failures, 1)
    ]
    return markups.markups_bytes(points)


def left_out(result: Result, structure: Key | None = None, method: str | None = None) -> list[str]:
    """Notes on the errors that the map does not show."""
    chosen = _chosen(result, structure, method)
    reference = ReferenceGrid.of(chosen[0].aligned)
    one_sided = []
    outside = []
    for scored in chosen:
        comparison = scored.comparison
        if bool(comparison.reference) != bool(comparison.prediction):
            one_sided.append(scored.structure.title)
        elif comparison.prediction and not reference.holds(comparison.prediction.boundary(3).voxels()).all():
            outside.append(scored.structure.title)
    notes = []
    if one_sided:
        notes.append(f"The map and the meshes leave out what only one side has: {listed(one_sided)}.")
    if outside:
        notes.append(f"The map leaves out what lies beyond the reference's grid, of {listed(outside)}.")
    return notes


def _chosen(result: Result, structure: Key | None, method: str | None) -> list[StructureScores]:
    if structure is not None:
        return [result.select(structure, method)]
    if not (chosen := result.by_method(method)):
        raise InputError("There is no structure to export.")
    return chosen


def _measurable(chosen: list[StructureScores]) -> list[StructureScores]:
    if found := [scored for scored in chosen if scored.comparison.surfaces.measurable]:
        return found
    titles = listed(scored.structure.title for scored in chosen)
    raise InputError(
        f"There are no distances for {titles}, as a mask is empty.", fix="Export the failure regions to see where."
    )


def _model(scored: StructureScores, side: str) -> meshes.Model:
    surfaces = scored.comparison.surfaces
    mesh = error_mesh(getattr(scored.comparison, side), getattr(surfaces, side))
    reference = ReferenceGrid.of(scored.aligned)
    triangles = mesh.outward(reference.grid.matrix)
    return meshes.Model(reference.to_world(mesh.vertices), triangles, mesh.errors, _colours(mesh, scored))


def _colours(mesh: ErrorMesh, scored: StructureScores) -> np.ndarray:
    """As the viewer gives them."""
    distances = np.abs(mesh.errors)
    low, high = error_span([scored])
    is_coloured = distances > with_slack(marks.least_coloured(scored.tolerance))
    opacities = (is_coloured * np.where(mesh.is_slight, style.FAINT, 1))[:, None]
    loud = style.COLOUR_MAPS["error"]((distances - low) / (high - low))
    quiet = to_rgba_array(style.QUIET_SURFACE)
    return np.rint(255 * (quiet + opacities * (loud - quiet))[:, :3]).astype(np.uint8)


def _described(failure: Failure) -> str:
    grid = failure.comparison.grid
    words = f"{failure.what[0].upper()}{failure.what[1:]} {failure.where}: {size_text(failure.voxels, grid)}."
    if np.isfinite(failure.largest_error):
        words += f" Largest error {failure.largest_error:.2f} {grid.unit}."
    return words
