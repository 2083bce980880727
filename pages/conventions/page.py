"""The Conventions page: every tool's number for one structure, and why they differ."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from segsight.case.conventions import KEYS, ConventionScores
from segsight.case.result import StructureScores
from segsight.cohort.misses import Misses
from segsight.cohort.statistics import robustness
from segsight.options import Key
from segsight.plots import conventions as figures
from segsight.report import differences, summaries
from segsight.scores.catalog import find_metric
from segsight.scores.comparison import Status
from segsight.surfaces.conventions import CONVENTIONS
from segsight.wording.comparisons import across_conventions

from ..state import address, cache
from ..viewer.components import chart
from ..widgets import scoring, show
from ..widgets.choices import linked
from ..widgets.drawing import Drawing
from ..widgets.pickers import Shown, changes_bar, pick_case, pick_protocol
from ..widgets.selection import Slots, pick_readable_method, select

_SCORING = "Scoring under every convention"


@dataclass(frozen=True)
class _Dispute:
    """The two conventions whose numbers are compared, and the ``key`` of the metric."""

    first: str
    second: str
    key: str


@cache.remember(3)
def _conventions(request: cache.Request, label: Key, method: str) -> ConventionScores:
    conventions = ConventionScores.of(cache.result(request).select(label, method))
    conventions.table()  # It is lazy, and would otherwise be scored after the spinner has gone.
    return conventions


def page() -> None:
    with show.screen():
        with show.controls():
            shown, case = pick_case("case")
            slots = Slots.reserve()
            pick_protocol(shown)
            request = cache.Request.of(shown.study, case)
            dispute = _pick_dispute(request.protocol.convention)
        lead = st.empty()
        changes_bar(shown)
        with lead, st.spinner(_SCORING, show_time=True):
            method = pick_readable_method(request, slots)
            error = cache.result(request).errors.get(method)
        if error:
            show.unscored(method, error)
            return
        with lead, st.spinner(_SCORING, show_time=True):
            scored = select(request, method, None, Drawing(), slots).scored
            # Always under one convention, so that picking another scores nothing again.
            conventions = _conventions(request.under(convention="monai"), scored.structure.label, method)
        with lead:
            show.words(_headline(scored, conventions, dispute), "lead")
        left, right = show.halves()
        with left:
            _table(conventions, dispute)
        with right:
            _tabs(shown, scored, conventions, dispute)


def _pick_dispute(first: str) -> _Dispute:
    others = [name for name in CONVENTIONS if name != first]
    second = linked.one_of("against", "Against", others, width=130)
    key = linked.one_of("disputed", "Metric", KEYS, "hd95", format_func=lambda key: find_metric(key).short, width=100)
    return _Dispute(first, second, key)


def _headline(scored: StructureScores, conventions: ConventionScores, dispute: _Dispute) -> str:
    """A structure that one side lacks has no distances to differ on."""
    if scored.comparison.status is not Status.OK:
        return scored.summary()
    return differences.gap_words(conventions, dispute.first, dispute.second, dispute.key)


def _table(conventions: ConventionScores, dispute: _Dispute) -> None:
    """Every convention's scores, and the definitions of the two that are compared."""
    compared = (dispute.first, dispute.second)
    show.cells(differences.convention_cells(conventions), marked=[list(CONVENTIONS).index(name) for name in compared])
    for name in compared:
        convention = CONVENTIONS[name]
        show.words(f"{convention.name}: {convention.used_by}. {convention.definition} {convention.note}", "quiet")
    st.button("See where this error is", on_click=address.go_to, args=("case",), icon=":material/frame_inspect:")


def _tabs(shown: Shown, scored: StructureScores, conventions: ConventionScores, dispute: _Dispute) -> None:
    panels: dict[str, Callable[[], None]] = {"Every HD95": partial(_every_hd95, conventions, dispute)}
    if scored.comparison.status is Status.OK:
        panels["The gap's causes"] = partial(_gap, scored, conventions, dispute)
        panels["Whose number is this?"] = partial(_identify, conventions)
    if shown.study.is_cohort:
        panels["The cohort's ranking"] = partial(_ranking, shown, dispute.key)
    show.tabs(panels)


def _every_hd95(conventions: ConventionScores, dispute: _Dispute) -> None:
    chart(figures.convention_marks(conventions, dispute.first, dispute.second), "marks")


def _gap(scored: StructureScores, conventions: ConventionScores, dispute: _Dispute) -> None:
    grid = scored.aligned.grid
    heading = find_metric(dispute.key).heading(grid.unit, grid.measure_unit, scored.tolerance)
    first_score = conventions.score(dispute.key, CONVENTIONS[dispute.first])
    steps = conventions.gap(dispute.first, dispute.second, dispute.key)
    chart(figures.gap_steps((dispute.first, first_score), steps, dispute.second, heading), "gap")
    show.words(
        "One choice changes at a time, from the first convention to the second. The steps add up to the gap.", "quiet"
    )


def _identify(conventions: ConventionScores) -> None:
    """Which convention, or which slip, gives a number that someone else reported."""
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
    """Whether the order of the methods depends on the convention."""
    if (cohorts := scoring.conventions(shown)) is None:
        return
    first = next(iter(cohorts.values()))
    if not first.structures:
        return
    ranks = robustness.rankings({name: cohort.values(key, Misses()) for name, cohort in cohorts.items()})
    show.words(across_conventions(robustness.Robustness.of(ranks), find_metric(key)))
    chart(figures.ranking_by_convention(ranks, first.methods, first.heading(find_metric(key))), "ranking")
    show.words(summaries.counts(first, Misses(), is_brief=True), "quiet")
