"""What should I fix first?"""

from functools import partial
from typing import Any

import streamlit as st

from segsight.cohort.diagnosis.findings import SUBGROUP
from segsight.cohort.statistics import steps
from segsight.cohort.values import ALL
from segsight.errors import counted
from segsight.failures.regions import Kind
from segsight.options.steps import FILL_HOLES, LARGEST_COMPONENT, MIN_SIZE
from segsight.plots import diagnosis as figures
from segsight.report import diagnosis
from segsight.viewer.lists import Row

from ..state import address
from ..viewer import components
from ..widgets import show
from ..widgets.choices import linked
from .comparing import worst_first
from .scope import Scope, ask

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
    if scope.method or len(scope.methods) == 1 or not scope.cohort.has_budget(scope.values.metric):
        return scope.methods[0]
    found = scope.within(scope.cohort.findings(scope.key, misses=scope.misses.rule), scope.methods)
    return next(iter(found["method"]), scope.methods[0])


def _findings(scope: Scope) -> None:
    processed = None if scope.method in scope.cohort.study.originals else scope.method
    every = scope.cohort.findings(scope.key, method=processed, misses=scope.misses.rule)
    found = list(scope.within(every, scope.methods)[:_LISTED].itertuples())
    rows = []
    for finding in found:
        first, _, rest = finding.text.partition(". ")
        whose = finding.method if len(scope.cohort.methods) > 1 else ""
        title = f"{whose}: {first}" if whose else first
        rows.append(Row(title.removesuffix(".") + ".", rest, [scope.values.words(finding.cost)]))
    others = len(every) - len(scope.within(every, scope.methods))
    if others:
        rows.append(Row(f"{counted(others, 'finding')} on other methods and structures", "", [""]))

    def clicked(number: int) -> None:
        if number >= len(found):
            return address.edit(of=None, pooled=None)
        finding = found[number]
        chosen = {"of": finding.method, "pooled": finding.structure}
        if finding.kind == SUBGROUP:
            return ask("whom", **chosen, by=finding.attribute, group=finding.place, tab=None)
        if finding.place and finding.kind != Kind.CONFUSED.value:
            return ask("where", **chosen)
        return ask("failures", **chosen, kind=finding.kind)

    if not found:
        show.words(diagnosis.NO_FINDING if every.empty else "Nothing stands out here.", "lead")
    if not rows:
        worst_first(scope)
    else:
        headings = ["The most costly first. A click leads to its cases.", "Overall cost"]
        hints = ["", f"To the method's {scope.values.mean_name} over all structures. {diagnosis.CLAIMS}"]
        components.places(headings, rows, "findings", clicked, look="findings", hints=hints)


def _budget(scope: Scope) -> None:
    def clicked(point: dict[str, Any]) -> None:
        ask("failures", of=point["carried"][0], kind=point["carried"][1])

    chart = figures.error_budget(scope.cohort, scope.key, scope.structure, methods=scope.originals, **scope.settings)
    components.chart(chart, "budget", on_click=clicked)
    whose = "Over all structures. " if scope.structure == ALL else ""
    show.words(whose + diagnosis.NOT_ADDITIVE, "quiet")


def _confusion(scope: Scope) -> None:
    confused = scope.cohort.confusions()["method"]
    method = next(iter(confused[confused.isin(scope.originals)]), scope.methods[0])

    def clicked(point: dict[str, Any]) -> None:
        structure, other, _ = point["carried"]
        if structure:
            ask("failures", of=method, pooled=structure, **{"with": other})

    components.chart(figures.confusion_matrix(scope.cohort, method), "confusion", on_click=clicked)


def _what_if(scope: Scope) -> None:
    cohort, tried = scope.cohort, list(scope.cohort.protocol.postprocess)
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
    effects = scope.within(cohort.step_effects(scope.key, misses=scope.misses.rule), originals)
    effects = effects.sort_values("effect", key=lambda column: column == "no change", kind="stable")[:_STEPS_LISTED]
    rows = [
        Row(f"{row[2]}: {row[3]}", f"{row[0]} + {row[1]}", list(row[4:]), flag="It harms" * row[3].startswith("harms"))
        for row in diagnosis.step_cells(scope.values, effects).to_numpy().tolist()
    ]

    def clicked(number: int) -> None:
        row = effects.iloc[number]
        methods = {"across": row["method"], "up": f"{row['method']}+{row['step']}"}
        ask("better", pooled=row["structure"], tab="Method against method", **methods)

    headings = [f"The {scope.values.mean_name}", "Before", "After", "Better : worse"]
    components.places(headings, rows, "effects", clicked, look="wide")
    show.words(steps.CAUTION, "quiet")


def _try(scope: Scope, chosen: list[str]) -> None:
    with show.problems():
        wanted = scope.shown.opened.under({"postprocess": ",".join(chosen)}).protocol.postprocess
        is_as_opened = wanted == scope.shown.opened.study.protocol.postprocess
        address.edit(postprocess=None if is_as_opened else ",".join(wanted))
