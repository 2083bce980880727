"""What should I fix first?"""

from functools import partial
from typing import Any

import streamlit as st

from segsight.cohort.diagnosis.examination import FailureKind
from segsight.cohort.diagnosis.findings import CostlyFailures, Finding, WorseSubgroup
from segsight.cohort.statistics.steps import Effect
from segsight.cohort.values import ALL
from segsight.errors import counted
from segsight.library import comparing, diagnosing
from segsight.options.steps import FILL_HOLES, LARGEST_COMPONENT, MIN_SIZE
from segsight.plots import diagnosis as figures
from segsight.report import diagnosis
from segsight.study.headline import has_budget
from segsight.viewer.lists import Row
from segsight.wording import findings as wording

from ..state import address
from ..viewer import components
from ..widgets import show
from ..widgets.choices import linked
from .scope import Scope, ask
from .worst_cases import worst_first

_LISTED = 60
_STEPS_LISTED = 300


def answer(scope: Scope) -> None:
    scope.diagnose()
    left, right = show.halves()
    with left:
        _findings(scope)
    with right:
        panels = {"Error budget": _budget, "Confusion": _confusion, "What if": _what_if}
        show.tabs({name: partial(panel, scope) for name, panel in panels.items()})


def worst_method(scope: Scope) -> str:
    """The chosen one, or the one with the most costly finding on the chosen structure."""
    if scope.method or len(scope.methods) == 1 or not has_budget(scope.values.metric, scope.cohort.protocol):
        return scope.methods[0]
    found = diagnosing.findings(scope.cohort, scope.values)
    return next(
        (one.method for one in found if scope.covers(one.method, one.structure, scope.methods)), scope.methods[0]
    )


def _findings(scope: Scope) -> None:
    values = comparing.judged_values(scope.cohort, scope.key, scope.misses.rule)
    every = diagnosing.findings(scope.cohort, values, scope.method)
    covered = [one for one in every if scope.covers(one.method, one.structure, scope.methods)]
    listed = covered[:_LISTED]
    rows = [_row(scope, finding) for finding in listed]
    if others := len(every) - len(covered):
        rows.append(Row(f"{counted(others, 'finding')} on other methods and structures", "", [""]))

    def clicked(number: int) -> None:
        if number < len(listed):
            _show_cases_of(scope, listed[number])
        else:
            address.edit(of=None, pooled=None)

    if not listed:
        show.words("Nothing stands out here." if every else wording.NO_FINDING, "lead")
    if rows:
        headings = ["The most costly first. A click leads to its cases.", "Overall cost"]
        hints = ["", f"To the method's {values.mean_name} over all structures. {wording.CLAIMS}"]
        components.places(headings, rows, "findings", clicked, look="findings", hints=hints)
    else:
        worst_first(scope)


def _row(scope: Scope, finding: Finding) -> Row:
    title, *details = wording.sentences(finding, scope.values)
    if len(scope.cohort.methods) > 1:
        title = f"{finding.method}: {title}"
    return Row(title, " ".join(details), [scope.values.words(finding.cost)])


def _show_cases_of(scope: Scope, finding: Finding) -> None:
    """A kind of finding that has no view of its own leads to its first case."""
    chosen = {"of": finding.method, "pooled": finding.structure}
    match finding:
        case WorseSubgroup(group=group):
            ask("whom", **chosen, by=group.attribute, group=group.group, tab=None)
        case CostlyFailures() if finding.recurring and finding.kind != FailureKind.CONFUSED:
            ask("where", **chosen)
        case CostlyFailures():
            ask("failures", **chosen, kind=finding.kind)
        case _:
            scope.inspect(finding.cases[0], finding.method)


def _budget(scope: Scope) -> None:
    def clicked(point: dict[str, Any]) -> None:
        method, kind, *_ = point["carried"]
        ask("failures", of=method, kind=kind)

    chart = figures.error_budget(scope.cohort, scope.key, scope.structure, methods=scope.originals, **scope.settings)
    components.chart(chart, "budget", on_click=clicked)
    whose = "Over all structures. " if scope.structure == ALL else ""
    show.words(whose + wording.NOT_ADDITIVE, "quiet")


def _confusion(scope: Scope) -> None:
    confused = scope.cohort.confusions()["method"]
    method = next(iter(confused[confused.isin(scope.originals)]), scope.methods[0])

    def clicked(point: dict[str, Any]) -> None:
        structure, other, _ = point["carried"]
        if structure:
            ask("failures", of=method, pooled=structure, **{"with": other})

    components.chart(figures.confusion_matrix(scope.cohort, method), "confusion", on_click=clicked)


def _what_if(scope: Scope) -> None:
    cohort = scope.cohort
    tried = list(cohort.protocol.postprocess)
    linked.shown(
        "steps",
        "Steps to try",
        list(dict.fromkeys([LARGEST_COMPONENT, FILL_HOLES, f"{MIN_SIZE}=0.1", f"{MIN_SIZE}=1", *tried])),
        tried,
        widget=st.multiselect,
        accept_new_options=True,
        placeholder=f"Choose a step, or type one such as {MIN_SIZE}=0.5, in {cohort.measure_unit}",
        label_visibility="collapsed",
        on_change=partial(_try, scope),
    )
    if not tried:
        show.words("Each method is scored again after the step, and joins the others on every page.", "quiet")
        return
    originals = [cohort.protocol.origin_of(method)[0] for method in scope.methods]
    values = comparing.judged_values(cohort, scope.key, scope.misses.rule)
    effects = [
        one for one in comparing.step_effects(cohort, values) if scope.covers(one.method, one.structure, originals)
    ]
    effects = sorted(effects, key=lambda one: one.effect is Effect.NO_CHANGE)[:_STEPS_LISTED]
    rows = [
        Row(
            f"{one.structure}: {one.effect}",
            f"{one.method} + {one.step}",
            diagnosis.step_numbers(values, one),
            flag="It harms" if one.effect.is_harmful else "",
        )
        for one in effects
    ]

    def clicked(number: int) -> None:
        effect = effects[number]
        processed = f"{effect.method}+{effect.step}"
        ask("better", pooled=effect.structure, tab="Method against method", across=effect.method, up=processed)

    headings = [f"The {values.mean_name}", *diagnosis.STEP_NUMBERS]
    components.places(headings, rows, "effects", clicked, look="wide")
    show.words(wording.STEP_CAUTION, "quiet")


def _try(scope: Scope, chosen: list[str]) -> None:
    with show.problems():
        wanted = scope.shown.opened.under({"postprocess": ",".join(chosen)}).protocol.postprocess
        is_as_opened = wanted == scope.shown.opened.study.protocol.postprocess
        address.edit(postprocess=None if is_as_opened else ",".join(wanted))
