"""For whom?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from segsight.cohort.statistics.subgroups import subgroup_words
from segsight.errors import listed
from segsight.plots import cohorts as figures
from segsight.plots import diagnosis as charts
from segsight.report import diagnosis, display, summaries
from segsight.scores.catalog import Better
from segsight.study.tasks import SEGMENTATION

from ..state import address
from ..viewer import components
from ..widgets import scoring, show
from .comparing import worst_first
from .scope import Scope, ask

_MOST_ROWS = 60


def answer(scope: Scope) -> None:
    lead = st.container()
    panels = {"Groups": partial(_groups, scope, lead)}
    if scope.cohort.structures:
        panels["Volumes"] = partial(_volumes, scope, lead)
    if scope.cohort.study.task is SEGMENTATION and scope.cohort.study.has_files:
        panels["Lesions by size"] = partial(_lesions, scope, lead)
    show.tabs(panels)


def _groups(scope: Scope, lead: st.delta_generator.DeltaGenerator) -> None:
    scope.rate()
    cohort, names = scope.cohort, scope.cohort.known.grouping
    hint = "" if len(cohort.attributes.columns) else " Under Cases, add a table with their sites, scanners or ages."
    if not (names or scope.by):
        with lead:
            return show.lead(f"Nothing that is known of these cases parts them into groups. {hint}")
    worse, tried = [], []
    if scope.values.metric.better is not Better.NEITHER:
        rows = cohort.subgroups(scope.key, method=scope.method, misses=scope.misses.rule)
        rows, tried = scope.within(rows, scope.methods), rows.attrs["tried"]
        rows = rows.sort_values("structure", key=lambda column: column != scope.structure, kind="stable")
        worse = list(rows.itertuples())
    by = scope.by or (worse[0].attribute if worse else names[0])
    wanted = address.view().get("group")
    first = next((row for row in worse if row.attribute == by and wanted in (None, row.group)), None)
    scope = replace(scope, structure=first.structure) if first else scope
    groups = cohort.known.groups(by, scope.structure)
    others = dict.fromkeys(f"{row.method}, {row.attribute} {row.group}" for row in worse if row.attribute != by)
    also = f" Also worse: {listed(others, 4)}." if others else ""
    with lead:
        if first:
            show.lead(f"{first.method}: {subgroup_words(scope.values, first)}{also}")
        elif by not in tried:
            show.lead(
                f"The groups by {by} cannot be tested. That takes a score, and three cases or patients in a group and"
                f" in the rest, with no patient in two groups.{also}{hint}"
            )
        else:
            show.lead(f"By {by if worse else listed(tried)}, no group does worse than chance explains. {also}{hint}")

    with st.container(horizontal=True, wrap=False, key="stage"):
        with st.container(gap="xsmall", key="picture"):
            settings = scope.settings | {"by": by}
            scope.chart(
                figures.distributions(cohort, scope.key, scope.structure, methods=scope.methods, **settings), "groups"
            )
            summary = scoring.summary(cohort, scope.key, scope.misses, by, scope.structure)
            cells = summaries.statistics_cells(cohort, summary[summary["method"].isin(scope.methods)])
            with st.container(key="short"):
                show.cells(cells.drop(columns=["Structure", "Errors"]))
        with st.container(key="panels"):
            group = first.group if first else wanted if wanted in groups.cat.categories else None
            worst_first(
                scope, groups.index[groups == group] if group else None, f"{by} {group}" if group else "", groups
            )
    return None


def _volumes(scope: Scope, lead: st.delta_generator.DeltaGenerator) -> None:
    cohort = scope.cohort
    table = scope.within(cohort.volume_agreement(by=scope.by), scope.originals)
    with lead:
        show.lead(
            "Do the volumes agree? The bias is the mean excess of the prediction, and 95% of cases are expected within"
            " the limits of agreement. ICC(2,1) is 1 for equal volumes."
        )
    left, right = show.halves()
    with left:
        scope.chart(charts.bland_altman(cohort, scope.structure, methods=scope.originals, by=scope.by), "volumes")
    with right, st.container(key="fill-agreement"), st.container(key="scrolling"):
        cells = diagnosis.agreement_cells(table.sort_values("icc", kind="stable")[:_MOST_ROWS], cohort.measure_unit)
        show.cells(cells.drop(columns=[name for name in ("Method", "Structure") if cells[name].nunique() == 1]))
        if len(table) > _MOST_ROWS:
            show.words(f"The {_MOST_ROWS} lowest of {len(table):,}. Choose a structure for its own.", "quiet")


def _lesions(scope: Scope, lead: st.delta_generator.DeltaGenerator) -> None:
    scope.diagnose()
    with lead:
        rule = display.lesion_rule(scope.cohort)
        show.lead(f"Which lesions are found? Each connected part or object of the reference is one. {rule}")
    chart = charts.lesion_recall(scope.cohort, scope.structure, methods=scope.originals, by=scope.by)
    components.chart(
        chart, "recall", on_click=lambda point: ask("failures", of=point["carried"][0], kind="missed part")
    )
