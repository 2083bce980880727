"""The conventions page: every tool's number for one structure, and why they differ."""

from typing import Any

import streamlit as st

from segsight.case.conventions import KEYS, ConventionScores
from segsight.cohort.misses import Misses
from segsight.cohort.statistics import robustness
from segsight.plots import conventions as figures
from segsight.report import differences, summaries
from segsight.scores.catalog import find_metric
from segsight.surfaces.conventions import CONVENTIONS
from segsight.wording.comparisons import across_conventions

from ..state import address, cache
from ..viewer.components import chart
from ..widgets import scoring, show
from ..widgets.choices import linked
from ..widgets.drawing import Drawing
from ..widgets.pickers import Shown, changes_bar, pick_case, pick_protocol
from ..widgets.selection import readable_method, select


@cache.remember(3)
def _conventions(request: cache.Request, label: Any, method: str) -> ConventionScores:
    conventions = ConventionScores.of(cache.result(request).select(label, method))
    conventions.table()
    return conventions


def page() -> None:
    with show.screen():
        _compared()


def _compared() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="controls"):
        shown, case = pick_case("case")
        places = st.container(), st.container(horizontal=True, width="content", gap="xsmall")
        pick_protocol(shown)
        request = cache.Request.of(shown.study, case)
        first = request.protocol.convention
        second = linked.one_of("against", "Against", [name for name in CONVENTIONS if name != first], width=130)
        key = linked.one_of(
            "disputed", "Metric", KEYS, "hd95", format_func=lambda key: find_metric(key).short, width=100
        )
    lead = st.empty()
    changes_bar(shown)
    with lead, st.spinner("Scoring under every convention", show_time=True):
        method = readable_method(request, places[1])
        error = cache.result(request).errors.get(method)
    if error:
        show.unscored(method, error)
        return
    with lead, st.spinner("Scoring under every convention", show_time=True):
        scored = select(request, method, None, Drawing(), places[0]).scored
        conventions = _conventions(request.under(convention="monai"), scored.structure.label, method)
    with lead:
        is_ok = scored.comparison.status == "ok"
        show.words(differences.gap_words(conventions, first, second, key) if is_ok else scored.summary(), "lead")

    left, right = show.halves()
    with left:
        show.cells(
            differences.convention_cells(conventions),
            marked=[list(CONVENTIONS).index(name) for name in (first, second)],
        )
        for convention in map(CONVENTIONS.__getitem__, (first, second)):
            show.words(f"{convention.name}: {convention.used_by}. {convention.definition} {convention.note}", "quiet")
        st.button("See where this error is", on_click=address.go_to, args=("case",), icon=":material/frame_inspect:")

    def gap() -> None:
        grid, start = scored.aligned.grid, (first, conventions.score(key, CONVENTIONS[first]))
        heading = find_metric(key).heading(grid.unit, grid.measure_unit, scored.tolerance)
        chart(figures.gap_steps(start, conventions.gap(first, second, key), second, heading), "gap")
        show.words(
            "One choice changes at a time, from the first convention to the second. The steps add up to the gap.",
            "quiet",
        )

    with right:
        panels = {"Every HD95": lambda: chart(figures.convention_marks(conventions, first, second), "marks")}
        panels |= {"The gap's causes": gap, "Whose number is this?": lambda: _identify(conventions)} if is_ok else {}
        panels |= {"The cohort's ranking": lambda: _ranking(shown, key)} if shown.study.is_cohort else {}
        show.tabs(panels)


def _identify(conventions: ConventionScores) -> None:
    with st.container(horizontal=True):
        reported = linked.text(
            "reported", "A number that someone reported for this structure", placeholder="With all its decimals"
        )
        key = linked.one_of(
            "called",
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
        matches = conventions.identify(reported, key or None)
        show.words(differences.match_words(matches, reported))
        if len(matches):
            show.cells(differences.match_cells(matches))


def _ranking(shown: Shown, key: str) -> None:
    if (cohorts := scoring.conventions(shown)) is None:
        return
    first = next(iter(cohorts.values()))
    if not first.structures:
        return
    ranks = robustness.rankings({name: cohort.values(key, Misses()) for name, cohort in cohorts.items()})
    show.words(across_conventions(robustness.Robustness.of(ranks), find_metric(key)))
    chart(figures.ranking_by_convention(ranks, first.methods, first.heading(find_metric(key))), "ranking")
    show.words(summaries.counts(first, Misses(), is_brief=True), "quiet")
