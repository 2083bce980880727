"""Is it as good as a human?"""

import streamlit as st

from segsight.options import as_text
from segsight.plots import ranks
from segsight.report import raters

from ..state import address
from ..widgets import show
from .scope import Scope

_MOST_ROWS = 150


def answer(scope: Scope) -> None:
    scope.rate()
    cohort, key, structure, misses = scope.cohort, scope.key, scope.structure, scope.misses
    verdicts = raters.verdicts(cohort, key, structure, misses, scope.methods)
    show.lead(verdicts[0] if verdicts else raters.among_humans(cohort, key, structure, misses))
    left, right = show.halves()
    with left:
        scope.chart(ranks.agreement(cohort, key, structure, methods=scope.methods, misses=misses.rule), "agreement")
    with right, st.container(key="fill-raters"), st.container(key="scrolling", gap="small"):
        cells = raters.verdict_cells(cohort, key, misses)
        cells = cells[cells["Method"].isin(scope.methods)]
        cells = cells[cells["Structure"] == structure] if len(verdicts) > 1 else cells
        if len(cells) > 1:
            alike = [name for name in ("Structure", "Method") if cells[name].nunique() == 1]
            show.cells(cells.drop(columns=[*alike, "n"]).set_axis(range(len(cells)))[:_MOST_ROWS])
        pairs = raters.pair_cells(cohort, list(dict.fromkeys([*cohort.ranked_metrics, key])), misses, structure)
        show.cells(pairs[pairs["With"].isin([*cohort.study.humans, *scope.methods])][:_MOST_ROWS])
        if words := raters.skipped_words(cohort):
            show.words(words, "note")
        if words := raters.tolerance_words(cohort):
            show.words(words, "quiet")
            text = as_text([f"{name}={value:g}" for name, value in raters.as_tolerance(cohort).items()])
            change = {"tolerance": f"{scope.shown.opened.study.protocol.tolerance:g},{text}"}
            st.button("Use these tolerances", on_click=address.edit, kwargs=change, size="small")
