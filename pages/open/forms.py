"""The forms of the Open page. Each ends in a study, after showing what was understood."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from segsight.errors import InputError, Question, counted, worded
from segsight.io import files
from segsight.io.writing import check_destination
from segsight.library.cohort import Cohort
from segsight.options import OPTIONS
from segsight.study.build import make_study
from segsight.study.discovery import methods
from segsight.study.roles import ROLES
from segsight.study.running.runner import check_saving
from segsight.study.storage.recent_studies import Entry
from segsight.study.storage.store import SUFFIX, Store
from segsight.study.study import Study
from segsight.study.tasks import REGISTRATION, SEGMENTATION, Task

from ..server import access
from ..state import address, cache, uploads, workspace
from ..state.studies import OpenStudy
from ..widgets import show
from ..widgets.pickers import arriving_at
from . import options, pairing, reading, sources
from .contents import Contents, example_case
from .draft import draft, start_again
from .welcome import welcome

Given = Mapping[str, list[str]]
Errors = Mapping[str, InputError]
_PANEL_WIDTHS = (4, 3)
_REGISTRATION_ROWS = (
    ("fixed", "fixed_labels", "fixed_landmarks", "mask"),
    ("moving", "moving_labels", "moving_landmarks", "manifest"),
    ("transform", "inverse", "warped_labels", "warped"),
)


def show_study(study: OpenStudy) -> None:
    address.go_to(study.home, **arriving_at(study))


def _open(entry: Entry, overwrites: bool = False) -> None:
    with show.problems():
        show_study(workspace.mine().add(entry, overwrites=overwrites))
        start_again()


def _study(task: Task, given: Given, chosen: Mapping[str, Any]) -> Study:
    """Beside one dropped case, each dropped result is a method. Beside several, they are one method's cases."""
    shared = {
        role: sources.single(paths[0])
        for role, paths in given.items()
        if paths and not _is_of_method(role) and role != "raters"
    }
    several = any(
        uploads.is_upload(Path(path)) and len(sources.members(path)) > 1
        for role, path in shared.items()
        if role != "image"
    )
    results = {role.name: given[role.name] for role in task.method_roles}
    if not (several or chosen.get("per_structure")):
        results = {role: [file for path in paths for file in sources.members(path)] for role, paths in results.items()}
    raters = [file for path in given.get("raters", ()) for file in ([path] if several else sources.members(path))]
    return make_study(
        task,
        shared | {"raters": methods.raters_from_text(raters)},
        methods.from_text(results),
        chosen,
        manifest=shared.get("manifest"),
    )


def _is_of_method(role: str) -> bool:
    return role in ROLES and ROLES[role].of_method


def segmentations() -> DeltaGenerator:
    """Each form returns the place for the recent studies."""
    roles, given = SEGMENTATION.roles, {}
    for column, role in zip(st.container(key="open-sources").columns(len(roles)), roles, strict=True):
        with column:
            given[role.name] = sources.source(
                role.name, role.label, role.help, several=role.of_method or role.name == "raters"
            )
    if access.is_owner():  # A manifest names other files, so it is never taken from an upload.
        hint = "Or a manifest: a table with the columns case, method, reference, prediction and image"
        typed = draft.text("path cases", "Manifest", placeholder=hint, label_visibility="collapsed").strip("\"'")
        given["manifest"] = [typed] if typed else []
    is_ready = bool(given.get("manifest") or (given["reference"] and (given["prediction"] or given["raters"])))
    return _panels(SEGMENTATION, given, is_ready=is_ready)


def registrations() -> DeltaGenerator:
    given, place = {}, st.container(key="open-sources", gap="xsmall")
    for row in _REGISTRATION_ROWS:
        for column, name in zip(place.columns(len(row), gap="xsmall"), row, strict=True):
            with column:
                if role := ROLES.get(name):
                    label = f"{role.label}, one for each method" if role.of_method else role.label
                    given[name] = sources.source(name, label, several=role.of_method)
                elif access.is_owner():  # A manifest names other files, so it is never taken from an upload.
                    given[name] = sources.source(name, "Or a manifest, for many pairs", droppable=False)
    return _panels(REGISTRATION, given, is_ready=any(given.values()))


def saved_results() -> DeltaGenerator:
    hint = f"The {SUFFIX} file that segsight keeps beside its output. Nothing is scored again."
    paths = sources.source("results", "Saved results", hint, droppable=False)
    with show.problems():
        for path in paths:
            cohort = Cohort.open(path)
            show.words(f"{', '.join(cohort.methods)} on {counted(len(cohort.cases), 'case')}.")
            st.button("Open", type="primary", on_click=_open, args=(Entry.of_saved(cohort.run, files.as_path(path)),))
    return st.container()


def _panels(task: Task, given: Given, *, is_ready: bool) -> DeltaGenerator:
    """What was understood, beside the options."""
    left, right = st.columns(_PANEL_WIDTHS, border=True)
    with right, st.container(gap="xsmall"):
        panel = options.Panel.lay_out(task)
    with left, st.container(gap="small", key="open-files"):
        if is_ready:
            contents = _preview(task, given, panel.chosen)
        else:
            contents = Contents(task)
            welcome(task)
    panel.fill(contents)
    return left


def _understood(request: cache.Request, notes: tuple[str, ...], contents: Contents, *, is_alone: bool) -> Errors:
    if request.task is REGISTRATION:
        registration = cache.registration(request)
        reading.understood_registration(registration, notes)
        return registration.errors
    result = cache.result(request)
    if result.case.predictions:
        cache.image(request)
        reading.understood(replace(cache.with_image(request), protocol_notes=notes), contents, is_alone=is_alone)
    return result.errors


def _refuse(errors: Errors, study: Study, contents: Contents) -> None:
    """It raises only if no method is left to inspect."""
    if errors and errors.keys() >= set(study.judged_methods):
        raise next(iter(errors.values()))
    for method, error in errors.items():
        text = worded(error.message)
        show.words(text if isinstance(error, Question) else f"{method} cannot be scored. {text}", "problem")
    if errors:
        options.remedies((remedy for error in errors.values() for remedy in error.remedies), contents)


def _agrees_to_replace(study: Study, path: Path) -> bool:
    """It is asked only if saved marks or cases would be lost, and raises until the answer is yes."""
    try:
        if path.exists():
            check_saving(study, Store(path))
    except InputError as error:
        if not error.is_remedied_by("overwrite") or not st.checkbox(OPTIONS["overwrite"].label, key=f"replace {path}"):
            raise
        return True
    return False


def _contents(task: Task, given: Given, chosen: Mapping[str, Any], study: Study) -> Contents:
    """With the cases that are not chosen, too."""
    contents = Contents.of(study)
    if "cases" in chosen:
        with suppress(InputError):
            whole = _study(task, given, {**chosen, "cases": None})
            contents = replace(contents, cases=[case.name for case in whole.cases])
    return contents


def _preview(task: Task, given: Given, chosen: Mapping[str, Any]) -> Contents:
    study, contents = None, Contents(task)
    head = st.container(horizontal=True, vertical_alignment="center", wrap=False, key="open-head-files")
    with head:
        title, button = st.container(), st.container(width="content")
    try:
        with st.spinner("Reading the files", show_time=True):
            study = _study(task, given, chosen)
            contents = _contents(task, given, chosen, study)
            with title:
                show.words(
                    f"{counted(len(study.cases), 'case')} found" if study.is_cohort else "What was understood", "lead"
                )
            settled = reading.sources(study, contents)
            if study.is_cohort:
                pairing.table(study)
            _show_one_case(study, settled, contents)
    except InputError as error:
        options.refusal(error, contents)
        if study and contents.has_names and not study.is_cohort:
            pairing.suggestions(study)
        if not (study and study.is_cohort):  # One bad case does not stop a cohort.
            return contents
        show.notes(note for note in study.notes if note not in study.open_questions)
    if contents.has_names and task is SEGMENTATION:
        pairing.suggestions(study)
    _go_on(study, button)
    pairing.command(study, chosen)
    return contents


def _show_one_case(study: Study, settled: Study | None, contents: Contents) -> None:
    """``settled`` is the study without the methods that have a question, if any is left."""
    notes = tuple(note for note in study.notes if note not in study.open_questions)
    if settled is None:
        show.notes(notes)
        return
    request = cache.Request.of(settled, example_case(settled))
    if study.is_cohort:
        show.words(f"One of them, {request.case.name}, reads as:")
    _refuse(_understood(request, notes, contents, is_alone=not study.is_cohort), settled, contents)
    if study.task is SEGMENTATION:
        reading.structures(cache.result(request))


def _go_on(study: Study, button: DeltaGenerator) -> None:
    with show.problems():
        results, overwrites = None, False
        if study.is_cohort and access.is_owner():
            hint = f"Also keep the results and marks in a file (optional), such as results{SUFFIX}"
            if path := draft.text("save", "Results file", placeholder=hint, label_visibility="collapsed"):
                check_destination(results := files.as_path(path), (SUFFIX,))
                overwrites = _agrees_to_replace(study, results)
        button.button("Score and inspect", type="primary", on_click=_open, args=(Entry.of(study, results), overwrites))
