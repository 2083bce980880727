"""For whom?"""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from segsight.cohort.statistics.subgroups import Subgroups
from segsight.errors import listed
from segsight.library import comparing
from segsight.plots import cohorts as figures
from segsight.plots import diagnosis as charts
from segsight.report import diagnosis, display, summaries
from segsight.scores.catalog import Better
from segsight.wording.findings import worse_group

from ..state import address
from ..viewer import components
from ..widgets import show
from .scope import Scope, ask
from .worst_cases import worst_first

_MOST_ROWS = 60


def answer(scope: Scope) -> None:
    lead = st.container()
    panels = {"Groups": partial(_groups, scope, lead)}
    if scope.cohort.structures:
        panels["Volumes"] = partial(_volumes, scope, lead)
    if scope.cohort.study.task.is_diagnosed and scope.cohort.study.has_files:
        panels["Lesions by size"] = partial(_lesions, scope, lead)
    show.tabs(panels)


def _groups(scope: Scope, lead: DeltaGenerator) -> None:
    scope.rate()
    cohort = scope.cohort
    hint = "" if len(cohort.attributes.columns) else "Under Cases, add a table with their sites, scanners or ages."
    if not (cohort.known.grouping or scope.by):
        with lead:
            show.lead("Nothing that is known of these cases parts them into groups.", hint)
        return
    found = _worse_groups(scope)
    by = scope.by or next((group.attribute for group in found.worse), None) or cohort.known.grouping[0]
    wanted = address.view().get("group")
    shown = next((group for group in found.worse if group.attribute == by and wanted in (None, group.group)), None)
    if shown:
        scope = replace(scope, structure=shown.structure)
    with lead:
        if shown:
            first, *rest = worse_group(shown, scope.values)
            show.lead(f"{shown.method}: {first}", *rest, _also_worse(found, by))
        else:
            show.lead(*_none_is_worse(found, by), _also_worse(found, by), hint)
    _chart_and_cases(scope, by, shown.group if shown else wanted)


def _worse_groups(scope: Scope) -> Subgroups:
    """Those in the chosen structure itself come first."""
    if scope.values.metric.better is Better.NEITHER:
        return Subgroups((), ())
    found = comparing.worse_groups(scope.cohort, scope.values, scope.method)
    covered = [group for group in found.worse if scope.covers(group.method, group.structure, scope.methods)]
    return replace(found, worse=tuple(sorted(covered, key=lambda group: group.structure != scope.structure)))


def _none_is_worse(found: Subgroups, by: str) -> list[str]:
    if by not in found.tried:
        return [
            f"The groups by {by} cannot be tested.",
            "That takes a score, and three cases or patients in a group and in the rest, with no patient in two"
            " groups.",
        ]
    return [f"By {by if found.worse else listed(found.tried)}, no group does worse than chance explains."]


def _also_worse(found: Subgroups, by: str) -> str:
    others = dict.fromkeys(f"{one.method}, {one.attribute} {one.group}" for one in found.worse if one.attribute != by)
    return f"Also worse: {listed(others, 4)}." if others else ""


def _chart_and_cases(scope: Scope, by: str, group: str | None) -> None:
    """The list has that group's cases, if there is such a group."""
    cohort = scope.cohort
    groups = cohort.known.groups(by, scope.structure)
    with st.container(horizontal=True, wrap=False, key="stage"):
        with st.container(gap="xsmall", key="picture"):
            rule = scope.misses.rule
            chart = figures.distributions(cohort, scope.key, scope.structure, methods=scope.methods, by=by, misses=rule)
            scope.chart(chart, "groups")
            summary = scope.summary(by, scope.structure)
            cells = summaries.statistics_cells(cohort, summary[summary["method"].isin(scope.methods)])
            with st.container(key="short"):
                show.cells(cells.drop(columns=["Structure", "Errors"]))
        with st.container(key="panels"):
            if group in groups.cat.categories:
                worst_first(scope, groups.index[groups == group], f"{by} {group}", groups)
            else:
                worst_first(scope, groups=groups)


def _volumes(scope: Scope, lead: DeltaGenerator) -> None:
    cohort = scope.cohort
    table = scope.within(cohort.volume_agreement(by=scope.by), scope.originals)
    with lead:
        show.lead(
            "Do the volumes agree?",
            "The bias is the mean excess of the prediction, and 95% of cases are expected within the limits of"
            " agreement. ICC(2,1) is 1 for equal volumes.",
        )
    left, right = show.halves()
    with left:
        scope.chart(charts.bland_altman(cohort, scope.structure, methods=scope.originals, by=scope.by), "volumes")
    with right, st.container(key="fill-agreement"), st.container(key="scrolling"):
        cells = diagnosis.agreement_cells(table.sort_values("icc", kind="stable")[:_MOST_ROWS], cohort.measure_unit)
        show.cells(cells.drop(columns=[name for name in ("Method", "Structure") if cells[name].nunique() == 1]))
        if len(table) > _MOST_ROWS:
            show.words(f"The {_MOST_ROWS} lowest of {len(table):,}. Choose a structure for its own.", "quiet")


def _lesions(scope: Scope, lead: DeltaGenerator) -> None:
    scope.diagnose()
    with lead:
        rule = display.lesion_rule(scope.cohort)
        show.lead("Which lesions are found?", "Each connected part or object of the reference is one.", rule)
    chart = charts.lesion_recall(scope.cohort, scope.structure, methods=scope.originals, by=scope.by)
    components.chart(
        chart, "recall", on_click=lambda point: ask("failures", of=point["carried"][0], kind="missed part")
    )
