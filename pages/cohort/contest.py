"""The controls for how methods are compared: a baseline, and for each metric the smallest difference that matters."""

import streamlit as st

from segsight.library.cohort import Cohort
from segsight.scores.catalog import Unit, find_metric

from ..state import address
from ..widgets.choices import linked

_LARGEST = 1e9


def chosen(cohort: Cohort) -> Cohort:
    """As the view has it, also on a question that does not show these controls."""
    baseline = address.view().get("baseline")
    margins = {metric.key: _margin(metric.key) for metric in cohort.metrics}
    given = {key: size for key, size in margins.items() if size}
    return cohort.compared(baseline if baseline in cohort.methods else None, margin=given or None)


def _margin(key: str) -> float:
    return linked.read_number(f"margin-{key}", 0, 0, _largest(key))


def _largest(key: str) -> float:
    least, most = find_metric(key).limits
    return min((most - least) / 2, _LARGEST)


def controls(cohort: Cohort, key: str) -> None:
    if not (cohort.is_contest or (cohort.study.raters and cohort.study.automatic_methods)):
        return
    icon = ":material/tune:" if chosen(cohort) is not cohort else None
    with st.popover("Compare", icon=icon, key="comparing"), st.container(width=320):
        if cohort.is_contest:
            linked.one_of(
                "baseline",
                "Baseline",
                ["", *cohort.methods],
                format_func=lambda one: one or "None: compare each two",
                help="Fewer comparisons leave narrower intervals.",
            )
        metric = find_metric(key)
        linked.number(
            f"margin-{key}",
            f"Margin for {cohort.heading(metric)}",
            0,
            0,
            _largest(key),
            step=0.005 if metric.unit is Unit.FRACTION else 0.5,
            format="%g",
            help="The smallest difference that matters. Methods that are shown to be within it are equivalent.",
        )
