"""Saving the overlays: one as a file, or all of a case's or a cohort's in a folder."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..case.result import Result
from ..errors import InputError
from ..io import files, writing
from ..io.formats import meshes
from ..library.cohort import Cohort
from ..options import Key
from ..options.declarations import File
from ..scores.comparison import Status
from ..study.running.loading import labels_of
from ..study.running.workers import Progress, Resources
from ..study.study import Study
from . import overlays

_MAP = "errors.nii.gz"
_MARKUPS = "failures.mrk.json"
_MOST_BYTES = 120  # Of a name. File systems allow 255, and endings are added.
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass
class Exported:
    """The ``files`` that were written, and ``notes`` on what could not be."""

    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def save_error_map(result: Result, path: File, structure: Key | None = None, method: str | None = None) -> None:
    """Write each surface voxel's signed error as .nii or .nii.gz on the reference's grid; by default of all structures.

    The error is positive where the prediction is too large, and 0 away from the surfaces.
    """
    destination = _destination(path, (".nii", ".nii.gz"))
    compressed = destination.suffix.lower() == ".gz"
    writing.write_whole(destination, overlays.error_map_bytes(result, structure, method, compressed=compressed))


def save_error_mesh(
    result: Result, path: File, structure: Key | None = None, method: str | None = None, *, of: str = "prediction"
) -> None:
    """Write the surface ``of`` the prediction or the reference as .vtp or .ply, with its distances and colours."""
    destination = _destination(path, tuple(f".{kind}" for kind in meshes.WRITERS))
    kind = destination.suffix.lower().removeprefix(".")
    writing.write_whole(destination, overlays.error_mesh_bytes(result, structure, method, of=of, kind=kind))


def save_failure_markups(result: Result, path: File, structure: Key | None = None, method: str | None = None) -> None:
    """Write a point for each failure region as 3D Slicer's .mrk.json; by default for all structures."""
    writing.write_whole(_destination(path, (".mrk.json",)), overlays.failure_markups_bytes(result, structure, method))


def _destination(path: File, endings: tuple[str, ...]) -> Path:
    destination = files.as_path(path)
    writing.check_destination(destination, endings)
    return destination


def export_errors(
    scores: Result | Cohort, folder: File, *, mesh: str = "vtp", progress: Progress | None = None
) -> Exported:
    """Write the error map, the failure regions and each structure's two meshes into ``folder/case/method``.

    ``mesh`` is vtp, ply or none. A cohort's files are read again, and ``progress`` gets the cases done and their total.
    """
    if mesh not in (*meshes.WRITERS, "none"):
        raise InputError(f"There is no mesh format {mesh}.", fix=f"Choose from {', '.join(meshes.WRITERS)}, none.")
    root = files.as_path(folder)
    exported = Exported()
    writing.check_folder(root)
    if isinstance(scores, Result):
        folders = _folders(root, [scores.case.name], scores.case.predictions)
        results: Iterable[Result] = [scores]
    else:
        study = scores.study
        writing.check_apart(planned_files(study, root), (path for case in study.cases for path in case.paths))
        folders = _folders(root, scores.cases, study.methods)
        results = _read_again(scores, exported.notes, progress)
    for result in results:
        for method in result.case.predictions:
            _export_one(result, method, folders[result.case.name, method], mesh, exported)
    return exported


def planned_files(study: Study, root: Path) -> list[Path]:
    """Those of a study's exports that could be one of its inputs. A mesh never is."""
    folders = _folders(root, [case.name for case in study.cases], study.methods)
    return [folder / name for folder in folders.values() for name in (_MAP, _MARKUPS)]


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that any system takes for a file, and that differs from the others in more than its case."""
    found: dict[str, str] = {}
    taken = set()
    for name in names:
        stem = re.sub(r"[^\w.+-]+", "_", name).encode()[:_MOST_BYTES].decode(errors="ignore").strip("._-") or "unnamed"
        if _WINDOWS_DEVICES.match(stem):
            stem = f"_{stem}"
        unique = stem
        number = 1
        while unique.casefold() in taken:
            number += 1
            unique = f"{stem}_{number}"
        taken.add(unique.casefold())
        found[name] = unique
    return found


def _folders(root: Path, cases: Iterable[str], methods: Iterable[str]) -> dict[tuple[str, str], Path]:
    of_methods = file_names(methods)
    return {
        (case, method): root / of_case / of_method
        for case, of_case in file_names(cases).items()
        for method, of_method in of_methods.items()
    }


def _read_again(cohort: Cohort, notes: list[str], progress: Progress | None) -> Iterator[Result]:
    """Each case, with the methods that were scored on it."""
    resources = Resources(progress=progress)
    for done, case in enumerate(cohort.cases):
        resources.report(done, len(cohort.cases))
        methods = [method for method in cohort.study.methods if cohort.outcomes[case, method].status is Status.OK]
        if not methods:
            continue
        try:
            yield labels_of(cohort.open_case(case, methods))
        except InputError as error:
            notes.append(f"{case} is not exported. {error.problem}")
    resources.report(len(cohort.cases), len(cohort.cases))


def _export_one(result: Result, method: str, folder: Path, mesh: str, exported: Exported) -> None:
    if not (chosen := [scored for scored in result.scored if scored.method == method]):
        return
    writing.make_folder(folder)

    def write(name: str, content: bytes) -> None:
        writing.write_whole(folder / name, content)
        exported.files.append(folder / name)

    exported.notes += [f"{result.case.name}, {method}: {note}" for note in overlays.left_out(result, None, method)]
    write(_MARKUPS, overlays.failure_markups_bytes(result, None, method))
    measurable = [scored for scored in chosen if scored.comparison.surfaces.measurable]
    if measurable:
        write(_MAP, overlays.error_map_bytes(result, None, method))
    if mesh == "none" or chosen[0].aligned.grid.ndim == 2:
        return
    by_title = {f"{scored.structure.label} {scored.structure.name}": scored for scored in measurable}
    for title, stem in file_names(by_title).items():
        for side in overlays.SIDES:
            write(f"{stem}_{side}.{mesh}", overlays.mesh_bytes([by_title[title]], side, mesh))
