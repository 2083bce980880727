"""The conventions page: every tool's number for one structure, and why they differ."""

from typing import Any

import streamlit as st

from segsight.cohort import robustness
from segsight.cohort.misses import Misses
from segsight.disputes import KEYS, Survey
from segsight.pages.parts import cache, choices, cohort_work, show
from segsight.pages.parts.selection import pick_case, pick_methods, pick_request, select
from segsight.pages.parts.workspace import Study
from segsight.pages.viewer.components import chart
from segsight.plots import conventions as figures
from segsight.report import display
from segsight.scores.catalog import find_metric
from segsight.surfaces.conventions import CONVENTIONS


@cache.remember(3)
def _survey(request: cache.Request, label: Any, method: str) -> Survey:
    survey = Survey.of(cache.result(request).select(label, method))
    survey.table()
    return survey


def page() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        study, job = pick_case()
        places = st.container(), st.container(horizontal=True, width="content", gap="xsmall")
        request = pick_request(study, job)
        first = request.protocol.convention
        second = choices.one_of(
            "against", "Against", [name for name in CONVENTIONS if name != first], linked=True, width=170
        )
        key = choices.one_of(
            "disputed", "Metric", KEYS, "hd95", linked=True, format_func=lambda key: find_metric(key).short, width=110
        )
    lead = st.empty()
    with lead, st.spinner("Scoring under every convention", show_time=True):
        with places[1]:
            method, _ = pick_methods(list(cache.result(request).case.pairs), alone=True)
        scored = select(request, method, None, 95, places[0]).scored
        survey = _survey(request.under(convention="monai"), scored.structure.label, method)
    with lead:
        is_ok = scored.comparison.status == "ok"
        show.words(display.gap_words(survey, first, second, key) if is_ok else scored.summary(), "lead")

    left, right = st.columns([1, 1.05], gap="medium")
    with left:
        show.cells(display.convention_cells(survey), marked=[list(CONVENTIONS).index(name) for name in (first, second)])
        for convention in map(CONVENTIONS.__getitem__, (first, second)):
            show.words(f"{convention.name}: {convention.used_by}. {convention.definition} {convention.note}", "quiet")
        st.button("See where this error is", on_click=choices.go_to, args=("case",), icon=":material/frame_inspect:")

    def gap() -> None:
        grid, start = scored.pair.grid, (first, survey.score(key, CONVENTIONS[first]))
        heading = find_metric(key).heading(grid.unit, grid.measure_unit, scored.tolerance)
        chart(figures.gap_steps(start, survey.gap(first, second, key), second, heading), "gap", 440)
        show.words(
            "One choice changes at a time, from the first convention to the second. The steps add up to the gap.",
            "quiet",
        )

    with right:
        panels = {"Every HD95": lambda: chart(figures.convention_marks(survey, first, second), "marks", 500)}
        panels |= {"The gap's causes": gap, "Whose number is this?": lambda: _identify(survey)} if is_ok else {}
        panels |= {"The cohort's ranking": lambda: _ranking(study, key)} if study.is_cohort else {}
        show.tabs(panels, "conventions")


def _identify(survey: Survey) -> None:
    with st.container(horizontal=True):
        reported = choices.text(
            "reported", "A number that someone reported for this structure", placeholder="With all its decimals"
        )
        key = choices.one_of(
            "reported as",
            "They called it",
            ["", *KEYS],
            format_func=lambda key: find_metric(key).short if key else "any metric",
            width=150,
        )
    if not reported:
        show.words(
            "Every convention is tried, also with no spacing, with it reversed, and in one direction only.", "quiet"
        )
        return
    with show.problems(), st.spinner("Trying each convention and slip"):
        matches = survey.identify(reported, key or None)
        show.words(display.match_words(matches, reported))
        if len(matches):
            show.cells(display.match_cells(matches))


def _ranking(study: Study, key: str) -> None:
    if not cohort_work.wanted(study, "Score the cohort under every convention", study.conventions):
        return
    cohorts = cohort_work.conventions(study)
    first = next(iter(cohorts.values()))
    if not first.structures:
        return
    ranks = robustness.rankings(cohorts, key, Misses())
    show.words(robustness.conclusion(ranks, key))
    chart(figures.ranking_by_convention(ranks, first.methods, first.heading(find_metric(key))), "ranking", 400)
    show.words(display.counts(first, Misses()), "quiet")
