"""Opening files."""

from argparse import Namespace
from dataclasses import replace

import streamlit as st

from segsight.cli.inputs import Inputs
from segsight.errors import InputError
from segsight.io import files
from segsight.pages.parts import access, cache, choices, reading, show, sources, workspace
from segsight.pages.parts.workspace import Study


def page() -> None:
    _segmentations()
    _open_now()
    sources.browser()


def _segmentations() -> None:
    columns = st.columns(3)
    with columns[0]:
        reference = sources.source(
            "reference", "Reference", "The labels taken as right: one file, or one for each case."
        )
    with columns[1]:
        predictions = sources.source(
            "prediction", "Predictions", "The labels to judge: one for each method.", several=True
        )
    with columns[2]:
        image = sources.source("image", "Image (optional)", "The scan to draw them on. For DICOM, all of its files.")
    given = reading.options()
    if words := reading.chosen_words(given):
        with st.container(horizontal=True, vertical_alignment="center"):
            show.words(" · ".join(words), "quiet")
            st.button("Reset options", on_click=reading.reset, type="tertiary")
    if not (reference and predictions):
        where = (
            "Files stay on this computer."
            if access.is_local()
            else "Uploads are yours alone, and are removed when you leave."
        )
        formats = "NIfTI, NRRD, MetaImage, MGZ, DICOM (series, SEG, RTSTRUCT), PNG, TIFF, JPEG, BMP and NumPy"
        show.words(f"Give a reference and a prediction. segsight reads {formats}. {where}", "quiet")
        return
    try:
        with st.spinner("Reading the files", show_time=True):
            _preview(_study(reference[0], predictions, image, given))
    except InputError as error:
        reading.refusal(error)


def _study(reference: str, predictions: list[str], image: list[str], given: Namespace) -> Study:
    """Several dropped references are a cohort, or one case's structures. Otherwise each dropped prediction is a method."""
    references = sources.members(reference)
    if len(references) == 1:
        reference = references[0]
        predictions = (
            predictions if given.per_structure else [file for path in predictions for file in sources.members(path)]
        )
    inputs = Inputs.of(
        Namespace(reference=reference, predictions=predictions, image=image[0] if image else None, **vars(given))
    )
    return Study(files.stem(inputs.reference), inputs.pairing(), inputs.protocol)


def _preview(study: Study) -> None:
    jobs = study.pairing.jobs
    show.words(
        (
            f"{len(jobs):,} cases are paired. The first, {jobs[0].case}, reads as:"
            if study.is_cohort
            else "What was understood"
        ),
        "heading",
    )
    request = cache.Request.of(jobs[0], study.protocol)
    try:
        cache.image(request)
        result = cache.with_image(request)
        for error in result.case.errors.values():
            raise error
        reading.understood(replace(result, protocol_notes=study.pairing.notes))
    except InputError as error:
        if not study.is_cohort:
            raise
        reading.refusal(error)
        show.notes(study.pairing.notes)
    st.button("Score and inspect", type="primary", on_click=_open, args=(study,))


def _open(study: Study) -> None:
    workspace.add(study)
    sources.hand_over()
    choices.go_to(study.home, **study.choices())


def _open_now() -> None:
    if studies := workspace.opened():
        show.words("Open now", "heading")
    for study in studies:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Show", key=f"show-{study.key}", on_click=choices.go_to, args=(study.home,), kwargs=study.choices()
            )
            st.button(
                "Close", key=f"close-{study.key}", on_click=workspace.close, args=(study,), help="Uploads are deleted."
            )
            count = len(study.pairing.jobs)
            show.words(
                f"{study.title}: {', '.join(study.pairing.jobs[0].methods)}" + f", {count:,} cases" * (count > 1)
            )
