"""The cohort page: one question at a time."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from segsight.cohort.units import CASE
from segsight.errors import InputError, Question, worded
from segsight.library import rating
from segsight.library.cohort import Cohort
from segsight.report import summaries
from segsight.report.methods import methods_paragraph
from segsight.study.study import PREDICTED
from segsight.wording.notes import on_units

from ..state import address
from ..widgets import questions as open_questions
from ..widgets import readings, scoring, show
from ..widgets.choices import linked
from ..widgets.pickers import Shown, changes_bar, pick_cohort
from . import causes, common_space, comparing, error_map, exports, failures, for_paper, pairs, raters, subgroups
from .scope import Scope, ask, pick_scope

_MOST_ERRORS = 50


def page() -> None:
    with show.screen():
        paragraph = _scores()
    if paragraph:
        show.words("For a paper's methods", "heading")
        show.words(paragraph)


class _Question(NamedTuple):
    title: str
    answer: Callable[[Scope], None]
    is_offered: bool = True
    pools_runs: bool = False
    is_comparing: bool = False


def _questions(cohort: Cohort) -> dict[str, _Question]:
    """Those of its task that it can answer, by their names in the address."""
    study = cohort.study
    human = "As good as a human?"
    better = "Who is better?" if len(cohort.methods) > 1 else "How good is it?"
    if study.has_only_raters:
        human = "How far do the raters agree?"
        better = "How does each rater score?"
    every = {
        "humans": _Question(human, raters.answer, bool(study.raters), pools_runs=True, is_comparing=True),
        "pairs": _Question("Which pairs went wrong?", pairs.answer),
        "space": _Question("Do they all meet?", common_space.answer, study.shares_fixed_space),
        "why": _Question("What should I fix first?", causes.answer, study.is_diagnosable),
        "where": _Question("Where on the organ?", error_map.answer, study.has_files),
        "whom": _Question("For whom?", subgroups.answer, pools_runs=True),
        "failures": _Question("What do the failures look like?", failures.answer, study.has_files),
        "better": _Question(better, comparing.answer, pools_runs=True, is_comparing=True),
        "paper": _Question("What goes into the paper?", for_paper.answer, pools_runs=True, is_comparing=True),
    }
    names = [name for name in study.task.questions if every[name].is_offered]
    if not study.has_files:  # Scores are all that it has, so they come first.
        names.sort(key=lambda name: name != "better")
    return {name: every[name] for name in names}


def _scores() -> str | None:
    """Returns the methods paragraph, if there are any scores."""
    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="controls")
    with controls:
        shown = pick_cohort()
    changes_bar(shown, controlled=())
    try:
        whole = scoring.scored(shown)
    except InputError as error:
        if isinstance(error, Question) and error.of_methods:
            open_questions.offer(shown, error.of_methods)
        else:
            show.problem(error)
        st.button("Refresh", icon=":material/refresh:", on_click=scoring.refresh, args=(shown.opened,))
        return None

    questions = _questions(whole)
    asked = address.view().get("ask") or ""
    if asked not in questions:
        asked = next(iter(questions))
    question = questions[asked]
    methods = whole.ranked_methods if question.pools_runs else whole.runs_of(whole.ranked_methods)
    with controls:
        scope = pick_scope(
            shown, whole, methods=[] if asked == "better" else methods, is_comparing=question.is_comparing
        )
        hint = "Score the files that have changed"
        st.button("", icon=":material/refresh:", help=hint, on_click=scoring.refresh, args=(shown.opened,))
        with st.popover("Export", icon=":material/download:"):
            exports.exports(scope)
    _notes(shown, scope.cohort)
    if not scope.cohort.has_scores:
        show.words(
            "No case could be scored. The Open page shows how the first one is read, and the ways out.", "problem"
        )
        return None
    titles = {name: one.title for name, one in questions.items()}
    linked.segmented("ask", "Question", list(titles), format_func=titles.get, size="medium", on_change=ask)
    with st.container(gap="xsmall", key="answer"), show.problems():
        question.answer(scope if question.pools_runs else scope.by_run)
    counts = summaries.counts(scope.cohort, scope.misses, is_brief=True)
    runs = summaries.spread_of_runs(scope.cohort, [scope.values]) if question.pools_runs else ""
    show.words(" ".join(filter(None, [shown.opened.about, counts, runs])), "quiet")
    return methods_paragraph(scope.cohort, scope.misses)


def _notes(shown: Shown, cohort: Cohort) -> None:
    errors = summaries.problem_lines(cohort, with_missing=False)
    study = cohort.study
    on_the_study = [*study.reading_notes, *(note for note in study.notes if note not in study.open_questions)]
    with st.container(gap="xsmall"):
        open_questions.offer(shown, cohort.questions)
        readings.offer(shown, cohort.advice)
        _offer_other_unit(cohort)
        if notes := [
            *map(worded, (*on_the_study, *rating.unusable_raters(cohort)[:_MOST_ERRORS])),
            *errors[:_MOST_ERRORS],
        ]:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                show.notes(notes)
                if shown.opened.study.unpredicted:
                    _offer_leaving_out(shown)


def _offer_other_unit(cohort: Cohort) -> None:
    if note := on_units(cohort.sampling, list(cohort.cases)):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            show.words(note.fact, "quiet", width="content")
            label = "Count each case" if note.per == CASE else "Count those as one"
            st.button(label, on_click=address.edit, kwargs={"per": note.per})


def _offer_leaving_out(shown: Shown) -> None:
    """The cases that no method has, or counting them again."""
    if "cases" in shown.changes:
        st.button("Count as failures", on_click=address.edit, kwargs={"cases": None})
    else:
        st.button("Leave out", on_click=address.edit, kwargs={"cases": PREDICTED})
