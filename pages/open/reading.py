"""What was understood of the files, before anything is scored."""

from dataclasses import replace

import pandas
import streamlit as st

from segsight.case.result import Result
from segsight.errors import listed, worded
from segsight.geometry.grid import Grid
from segsight.io.decoding.reading import reading_lines, source_of
from segsight.masks.mask import Mask
from segsight.masks.segmentation import Segmentation
from segsight.options import Key
from segsight.registration.result import Registration
from segsight.report import pairing
from segsight.study.running.readings import Preview, preview, sample_of
from segsight.study.study import Study
from segsight.study.tasks import SEGMENTATION

from ..state import cache
from ..widgets import show
from .contents import Contents
from .options import remedies


@cache.remember(4)
def _preview(study: Study, stamps: object) -> Preview:
    return preview(study)


def sources(study: Study, contents: Contents) -> Study | None:
    """A line for how each of a cohort's sources reads, or its question.

    Returns the study under those readings, without the methods that have a question. None if that leaves none.
    """
    for on_pairing in study.open_questions:
        show.words(worded(on_pairing), "problem")
    if not (study.is_cohort and study.task is SEGMENTATION):
        return study
    sample = _preview(study, tuple(case.fingerprint() for case in sample_of(study.cases)))
    if lines := pairing.reading_lines(study, sample):
        show.words("\n".join(map(worded, lines)), "reading")
    for question in sample.questions:
        show.words(worded(question.message), "problem")
    remedies((remedy for question in sample.questions for remedy in question.remedies), contents)
    unread = {method: "" for method in study.originals if source_of(method) not in sample.readings}
    if sample.questions and len(unread) == len(study.originals):
        return None
    settled = study.with_readings(sample.readings)
    return replace(settled, questions=unread).answered() if sample.questions else settled


def understood(result: Result, contents: Contents, *, is_alone: bool) -> None:
    """Each file's grid and structures, before anything is scored. A case that ``is_alone`` has its own readings."""
    predictions = result.case.predictions
    first = next(iter(predictions.values()))
    sides = [
        ("Reference", first.stored[0]),
        *((method, aligned.stored[1]) for method, aligned in predictions.items() if aligned.stored[1].name),
    ]
    rows = [(role, side.name, str(side.grid), _listed_structures(side)) for role, side in sides]
    if image := result.case.image:
        rows.append(
            (
                "Image",
                image.name,
                str(image.grid),
                "" if image.shares_lattice(first.grid) else "Resampled, for display only",
            )
        )
    show.cells(pandas.DataFrame(rows, columns=["Role", "File", "Grid", "Structures"]))
    if is_alone:
        show.words("\n".join(map(worded, reading_lines(result.case.readings))), "reading")
    show.notes(
        dict.fromkeys([*result.protocol_notes, *(note for aligned in predictions.values() for note in aligned.notes)])
    )
    if first.grid.unit == "px":
        show.words("These files have no spacing, so distances will be in pixels.", "quiet")
        if not result.errors:  # Or the way out of those comes first.
            remedies([{"spacing": None}], contents)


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
        structure, grid = scored.structure, scored.aligned.grid
        head = {"To be scored": f"{structure.label} {structure.name}" if structure.name else structure.title}
        head[f"Reference ({unit})"] = _size(structure.reference, grid)
        row = rows.setdefault((structure.label, structure.name), head)
        row[f" {scored.method} ({unit})"] = _size(structure.prediction, grid)  # Even if it is called Reference.
    with st.container(key="open-structures"):
        show.cells(pandas.DataFrame(list(rows.values())).fillna("none"))


def _size(mask: Mask, grid: Grid) -> str:
    size = mask.size * grid.voxel_measure
    return f"{size:{',.0f' if size >= 100 else '.3g'}}" if mask else "none"


def understood_registration(registration: Registration, notes: tuple[str, ...]) -> None:
    rows = []
    for name, side in (("Fixed", registration.fixed), ("Moving", registration.moving)):
        rows += [(f"{name} image", side.image.name, str(side.image.grid), "")] if side.image else []
        rows += (
            [(f"{name} labels", side.labels.name, str(side.labels.grid), str(len(side.labels.masks)))]
            if side.labels
            else []
        )
        rows += (
            [(f"{name} landmarks", side.landmarks.name, "", f"{len(side.landmarks.points)} points")]
            if side.landmarks
            else []
        )
    for name, method in registration.methods.items():
        rows += [(name, step.name, str(step.transform.grid or "everywhere"), "") for step in method.steps if step.name]
        rows += [(name, one.name, str(one.grid), "") for one in (method.labels, method.image) if one]
    show.cells(pandas.DataFrame(rows, columns=["Role", "File", "Grid", "Structures"]))
    show.notes(
        dict.fromkeys(
            [
                *notes,
                *registration.input_notes,
                *filter(None, map(registration.reading, registration.methods)),
                *(note for name in registration.methods for note in registration.reading_notes(name)),
            ]
        )
    )
