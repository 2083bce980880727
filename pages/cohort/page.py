"""The cohort page: one question at a time."""

from collections.abc import Callable

import streamlit as st

from segsight.errors import InputError, Question, worded
from segsight.report import paper, summaries
from segsight.study.cohort import Cohort
from segsight.study.study import PREDICTED
from segsight.study.tasks import REGISTRATION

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


def _questions(cohort: Cohort) -> dict[str, tuple[str, Callable[[Scope], None]]]:
    """By their names in the address."""
    study = cohort.study
    better = "Who is better?" if len(cohort.methods) > 1 else "How good is it?"
    human = "How far do the raters agree?" if study.has_only_raters else "As good as a human?"
    every = {
        "humans": (human, raters.answer),
        "pairs": ("Which pairs went wrong?", pairs.answer),
        "space": ("Do they all meet?", common_space.answer),
        "why": ("What should I fix first?", causes.answer),
        "where": ("Where on the organ?", error_map.answer),
        "whom": ("For whom?", subgroups.answer),
        "failures": ("What do the failures look like?", failures.answer),
        "better": ("How does each rater score?" if study.has_only_raters else better, comparing.answer),
        "paper": ("What goes into the paper?", for_paper.answer),
    }
    names = [name for name in every if name not in ("pairs", "space") and (study.raters or name != "humans")]
    if study.task is REGISTRATION:
        names = ["pairs", *["space"] * cohort.shares_fixed_space, "better", "whom", "paper"]
    elif not study.has_files:
        names = ["better", "whom", "paper"]
    elif study.has_only_raters:
        names.remove("why")
    return {name: every[name] for name in names}


def _scores() -> str | None:
    """Returns the methods paragraph, if there are any scores."""
    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="controls")
    with controls:
        shown = pick_cohort()
    changes_bar(shown, ("convention", "tolerance", "lesion_rule", "postprocess", *readings.CHOSEN))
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
    asked = address.view().get("ask") if address.view().get("ask") in questions else next(iter(questions))
    with controls:
        scope = pick_scope(shown, whole, with_method=asked != "better")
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
    titles = {name: title for name, (title, _) in questions.items()}
    linked.segmented("ask", "Question", list(titles), format_func=titles.get, size="medium", on_change=ask)
    with st.container(gap="xsmall", key="answer"), show.problems():
        questions[str(asked)][1](scope)
    show.words(f"{shown.opened.about} {summaries.counts(scope.cohort, scope.misses, is_brief=True)}".strip(), "quiet")
    return paper.methods_paragraph(scope.cohort, scope.misses)


def _notes(shown: Shown, cohort: Cohort) -> None:
    errors = summaries.problem_lines(cohort, with_missing=False)
    study = cohort.study
    on_the_study = [*study.reading_notes, *(note for note in study.notes if note not in study.open_questions)]
    with st.container(gap="xsmall"):
        open_questions.offer(shown, cohort.questions)
        readings.offer(shown, cohort.advice)
        if notes := [*map(worded, (*on_the_study, *cohort.unusable_raters[:_MOST_ERRORS])), *errors[:_MOST_ERRORS]]:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                show.notes(notes)
                if shown.opened.study.unpredicted:
                    label, cases = ("Count as failures", None) if "cases" in shown.changes else ("Leave out", PREDICTED)
                    st.button(label, on_click=address.edit, kwargs={"cases": cases})
