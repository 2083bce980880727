"""Is it as good as a human?"""

import streamlit as st

from segsight.cohort.raters.inter_rater import InterRater
from segsight.library import rating
from segsight.options import as_text
from segsight.plots import ranks
from segsight.report import raters
from segsight.wording import raters as wording

from ..state import address
from ..widgets import show
from .scope import Scope

_MOST_ROWS = 150


def answer(scope: Scope) -> None:
    scope.rate()
    cohort = scope.cohort
    humans = rating.inter_rater(cohort, scope.key, scope.misses.rule)
    verdicts = raters.verdicts(cohort, humans, scope.structure, scope.methods)
    structure = humans.values.resolve(scope.structure)
    set_aside = wording.set_aside(humans, structure)
    if verdicts:
        show.lead(*wording.verdict(verdicts[0], humans.values), *set_aside, *wording.cautions(verdicts, humans.values))
    else:
        show.lead(wording.among_humans(humans, structure), *set_aside)
    left, right = show.halves()
    with left:
        chart = ranks.agreement(cohort, scope.key, scope.structure, methods=scope.methods, misses=scope.misses.rule)
        scope.chart(chart, "agreement")
    with right, st.container(key="fill-raters"), st.container(key="scrolling", gap="small"):
        _verdict_table(scope, humans, has_several=len(verdicts) > 1)
        keys = list(dict.fromkeys([*cohort.ranked_metrics, scope.key]))
        pairs = raters.pair_cells(cohort, keys, scope.misses, scope.structure)
        show.cells(pairs[pairs["With"].isin([*cohort.study.humans, *scope.methods])][:_MOST_ROWS])
        if skipped := wording.skipped(cohort.skipped):
            show.words(skipped, "note")
        _offer_tolerances(scope)


def _verdict_table(scope: Scope, humans: InterRater, *, has_several: bool) -> None:
    """Of several methods in the chosen structure, or else of one method in each structure."""
    cells = raters.verdict_cells(humans)
    cells = cells[cells["Method"].isin(scope.methods)]
    if has_several:
        cells = cells[cells["Structure"] == scope.structure]
    if len(cells) > 1:
        alike = [name for name in ("Structure", "Method", "Set aside") if name in cells and cells[name].nunique() == 1]
        show.cells(cells.drop(columns=[*alike, "n"])[:_MOST_ROWS])


def _offer_tolerances(scope: Scope) -> None:
    cohort = scope.cohort
    if words := wording.tolerances(cohort.suggested_tolerances(), cohort.unit):
        show.words(words, "quiet")
        each = as_text([f"{name}={value:g}" for name, value in raters.as_tolerance(cohort).items()])
        change = {"tolerance": f"{scope.shown.opened.study.protocol.tolerance:g},{each}"}
        st.button("Use these tolerances", on_click=address.edit, kwargs=change, size="small")
