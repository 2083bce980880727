"""Showing what a draft's study is understood to be, and opening it once its button has been clicked."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from segsight.errors import InputError, Question, counted, worded
from segsight.io import files
from segsight.io.writing import check_destination
from segsight.options import OPTIONS
from segsight.study.running.runner import check_saving
from segsight.study.storage.recent_studies import Entry
from segsight.study.storage.store import SUFFIX, Store
from segsight.study.study import Study
from segsight.study.tasks import Task

from ..server import access
from ..state import address, cache, workspace
from ..widgets import show
from ..widgets.pickers import arriving_at
from . import building, drafts, pairing, reading, remedies
from .contents import Contents, example_case, has_predictions
from .drafts import RESULTS, Draft


@dataclass(frozen=True)
class Head:
    """The places for a title and for the main button. They come first, and are filled once the files are read."""

    title: DeltaGenerator
    button: DeltaGenerator

    @classmethod
    def lay_out(cls) -> "Head":
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="open-head-files"):
            return cls(st.container(), st.container(width="content"))

    def say(self, title: str) -> None:
        with self.title:
            show.words(title, "lead")

    def offer_scoring(self, draft: Draft) -> None:
        self.button.button("Score and inspect", type="primary", key="score", on_click=draft.submit)


def show_study(task: Task, draft: Draft, head: Head) -> Contents:
    """Returns what the files hold, as far as they could be read."""
    try:
        with st.spinner("Reading the files", show_time=True):
            chosen = building.chosen_options(task, draft)
            study = building.study_of(task, draft, chosen)
            contents = _contents(study, draft, chosen)
    except InputError as error:
        remedies.refusal(draft, error, Contents(task))
        return Contents(task)

    head.say(f"{counted(len(study.cases), 'case')} found" if study.is_cohort else "What was understood")
    is_readable = _show_reading(study, draft, contents)
    if contents.has_names and has_predictions(task):
        pairing.suggestions(study, draft)
    if is_readable or study.is_cohort:  # One bad case does not stop a cohort.
        with show.problems():
            _offer_scoring(study, draft, head)
        pairing.command(study, chosen)
    return contents


def _contents(study: Study, draft: Draft, chosen: building.Chosen) -> Contents:
    """With the cases that are not chosen, too."""
    contents = Contents.of(study)
    if "cases" in chosen:
        with suppress(InputError):
            whole = building.study_of(study.task, draft, {**chosen, "cases": None})
            contents = replace(contents, cases=[case.name for case in whole.cases])
    return contents


def _show_reading(study: Study, draft: Draft, contents: Contents) -> bool:
    """How the files are paired, and how one case reads. False if it does not."""
    notes = tuple(note for note in study.notes if note not in study.open_questions)
    try:
        with st.spinner("Reading the files", show_time=True):
            settled = reading.sources(study, draft, contents)
            if study.is_cohort:
                pairing.table(study)
            if settled is None:
                show.notes(notes)
            else:
                _show_one_case(settled, notes, draft, contents)
    except InputError as error:
        remedies.refusal(draft, error, contents)
        if study.is_cohort:
            show.notes(notes)
        return False
    return True


def _show_one_case(study: Study, notes: tuple[str, ...], draft: Draft, contents: Contents) -> None:
    request = cache.Request.of(study, example_case(study))
    if study.is_cohort:
        show.words(f"One of them, {request.case.name}, reads as:")
    if has_predictions(study.task):
        errors = reading.segmentation(request, notes, draft, contents, is_alone=not study.is_cohort)
        _refuse(errors, study, draft, contents)
        reading.structures(cache.result(request))
    else:
        _refuse(reading.registration(request, notes), study, draft, contents)


def _refuse(errors: Mapping[str, InputError], study: Study, draft: Draft, contents: Contents) -> None:
    """Say why these methods cannot be scored. It raises only if no method is left to inspect."""
    if not errors:
        return
    if errors.keys() >= set(study.judged_methods):
        raise next(iter(errors.values()))
    for method, error in errors.items():
        text = worded(error.message)
        if not isinstance(error, Question):  # That says whose files it is about.
            text = f"{method} cannot be scored. {text}"
        show.words(text, "problem")
    remedies.offer(draft, (remedy for error in errors.values() for remedy in error.remedies), contents)


def _offer_scoring(study: Study, draft: Draft, head: Head) -> None:
    results = _results_file(study, draft)
    overwrites = results is not None and _agrees_to_replace(study, results)
    head.offer_scoring(draft)
    if draft.is_submitted:
        entry = replace(Entry.of(study, results), metadata=draft.metadata)
        open_entry(draft, entry, overwrites=overwrites)


def _results_file(study: Study, draft: Draft) -> Path | None:
    if not (study.is_cohort and access.is_owner()):
        return None
    hint = f"Also keep the results and marks in a file (optional), such as results{SUFFIX}"
    draft.path_field(RESULTS, "Results file").show(st.text_input, draft[RESULTS].typed, str, placeholder=hint)
    if not draft.paths(RESULTS):
        return None
    path = files.as_path(draft.paths(RESULTS)[0])
    check_destination(path, (SUFFIX,))
    return path


def _agrees_to_replace(study: Study, path: Path) -> bool:
    """It is asked only if saved marks or cases would be lost, and raises until the answer is yes."""
    if not path.exists():
        return False
    try:
        check_saving(study, Store(path))
    except InputError as error:
        if error.is_remedied_by("overwrite") and st.checkbox(OPTIONS["overwrite"].label, key=f"replace {path}"):
            return True
        raise
    return False


def open_entry(draft: Draft, entry: Entry, *, overwrites: bool = False) -> None:
    """Leave the page for the study's own. Its uploads now belong to it, and the next study starts clean."""
    opened = workspace.mine().add(entry, overwrites=overwrites)
    address.go_to(opened.home, **arriving_at(opened))
    drafts.start_again(draft.name)
    st.rerun()
