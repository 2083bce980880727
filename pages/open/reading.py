"""What was understood of the files, before anything is scored."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import pandas
import streamlit as st

from segsight.case.result import Result
from segsight.errors import InputError, listed, worded
from segsight.geometry.grid import Grid
from segsight.io.decoding.reading import reading_lines, source_of
from segsight.masks.mask import Mask
from segsight.masks.segmentation import Segmentation
from segsight.options import Key
from segsight.registration.result import Registration
from segsight.report import pairing
from segsight.study.running.readings import Preview, preview, sample_of
from segsight.study.study import Study

from ..state import cache
from ..widgets import show
from . import remedies
from .contents import Contents, has_predictions
from .drafts import Draft

Errors = Mapping[str, InputError]  # By method.


class _File(NamedTuple):
    """A row of the table of files."""

    role: str
    file: str
    grid: str
    structures: str = ""


@cache.remember(4)
def _preview(study: Study, stamps: object) -> Preview:
    """``stamps`` are only there to tell the cache when a file has been written."""
    return preview(study)


def sources(study: Study, draft: Draft, contents: Contents) -> Study | None:
    """A line for how each of a cohort's sources reads, or its question.

    Returns the study under those readings, without the methods that have a question. None if that leaves none.
    """
    for on_pairing in study.open_questions:
        show.words(worded(on_pairing), "problem")
    if not (study.is_cohort and has_predictions(study.task)):
        return study
    sample = _preview(study, tuple(case.fingerprint() for case in sample_of(study.cases)))
    if lines := pairing.reading_lines(study, sample):
        show.words("\n".join(map(worded, lines)), "reading")
    for question in sample.questions:
        show.words(worded(question.message), "problem")
    remedies.offer(draft, (remedy for question in sample.questions for remedy in question.remedies), contents)
    settled = study.with_readings(sample.readings)
    if not sample.questions:
        return settled
    unread = [method for method in study.originals if source_of(method) not in sample.readings]
    if unread == study.originals:
        return None
    return replace(settled, questions=dict.fromkeys(unread, "")).answered()


def _show_files(rows: Iterable[_File]) -> None:
    show.cells(pandas.DataFrame(map(tuple, rows), columns=["Role", "File", "Grid", "Structures"]))


def segmentation(
    request: cache.Request, notes: tuple[str, ...], draft: Draft, contents: Contents, *, is_alone: bool
) -> Errors:
    """Each file's grid and structures. A case that ``is_alone`` has its own readings, and these are shown too."""
    result = cache.result(request)
    predictions = list(result.case.predictions.values())
    if not predictions:
        return result.errors
    cache.image(request)  # It raises what the next line would pass over.
    _show_files(_segmentation_files(cache.with_image(request)))
    if is_alone:
        show.words("\n".join(map(worded, reading_lines(result.case.readings))), "reading")
    show.notes(dict.fromkeys([*notes, *(note for aligned in predictions for note in aligned.notes)]))
    if predictions[0].grid.unit == "px":
        show.words("These files have no spacing, so distances will be in pixels.", "quiet")
        if not result.errors:  # Or the way out of those comes first.
            remedies.offer(draft, [{"spacing": None}], contents)
    return result.errors


def _segmentation_files(result: Result) -> list[_File]:
    def row(role: str, side: Segmentation) -> _File:
        return _File(role, side.name, str(side.grid), _listed_structures(side))

    first = next(iter(result.case.predictions.values()))
    reference, _ = first.stored
    rows = [row("Reference", reference)]
    for method, aligned in result.case.predictions.items():
        _, prediction = aligned.stored
        if prediction.name:  # One that is missing has none.
            rows.append(row(method, prediction))
    if image := result.case.image:
        remark = "" if image.shares_lattice(first.grid) else "Resampled, for display only"
        rows.append(_File("Image", image.name, str(image.grid), remark))
    return rows


def _listed_structures(side: Segmentation) -> str:
    if not side.masks:
        return "none"
    return f"{len(side.masks)}: {listed((side.names.get(label) or label for label in side.masks), 6)}"


def structures(result: Result) -> None:
    """What will be scored, with each side's size. It shows at once what the options did."""
    if not result.scored:
        return
    unit = result.scored[0].aligned.grid.measure_unit
    rows: dict[tuple[Key, str], dict[str, str]] = {}
    for scored in result.scored:
        structure = scored.structure
        grid = scored.aligned.grid
        title = f"{structure.label} {structure.name}" if structure.name else structure.title
        head = {"To be scored": title, f"Reference ({unit})": _size(structure.reference, grid)}
        row = rows.setdefault((structure.label, structure.name), head)
        row[f" {scored.method} ({unit})"] = _size(structure.prediction, grid)  # Even if it is called Reference.
    with st.container(key="open-structures"):
        show.cells(pandas.DataFrame(list(rows.values())).fillna("none"))


def _size(mask: Mask, grid: Grid) -> str:
    if not mask:
        return "none"
    size = mask.size * grid.voxel_measure
    return f"{size:,.0f}" if size >= 100 else f"{size:.3g}"


def registration(request: cache.Request, notes: tuple[str, ...]) -> Errors:
    """Each file's grid, and how each method's transform is read."""
    pair = cache.registration(request)
    _show_files(_registration_files(pair))
    readings = filter(None, map(pair.reading, pair.methods))
    on_readings = [note for method in pair.methods for note in pair.reading_notes(method)]
    show.notes(dict.fromkeys([*notes, *pair.input_notes, *readings, *on_readings]))
    return pair.errors


def _registration_files(pair: Registration) -> list[_File]:
    rows = []
    for name, side in (("Fixed", pair.fixed), ("Moving", pair.moving)):
        if side.image:
            rows.append(_File(f"{name} image", side.image.name, str(side.image.grid)))
        if side.labels:
            rows.append(_File(f"{name} labels", side.labels.name, str(side.labels.grid), str(len(side.labels.masks))))
        if side.landmarks:
            rows.append(_File(f"{name} landmarks", side.landmarks.name, "", f"{len(side.landmarks.points)} points"))
    for name, method in pair.methods.items():
        rows += [_File(name, step.name, str(step.transform.grid or "everywhere")) for step in method.steps if step.name]
        rows += [_File(name, warped.name, str(warped.grid)) for warped in (method.labels, method.image) if warped]
    return rows
