"""What the cohort page's controls have chosen. Every question is answered within that."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import streamlit as st

from segsight.cohort.misses import Misses
from segsight.cohort.values import ALL, Values
from segsight.errors import InputError
from segsight.plots.style import Chart
from segsight.report import diagnosis
from segsight.scores.catalog import find_metric
from segsight.study.cohort import Cohort
from segsight.study.metadata import read_metadata

from ..state import address, uploads
from ..state.cache import remember
from ..viewer import components
from ..widgets import scoring, show
from ..widgets.choices import linked
from ..widgets.pickers import Shown

_RULES = {"diagonal": "The image's diagonal", "exclude": "Left out", "fixed": "A fixed distance"}
_EVERY_METHOD = "All methods"
# What a question shows of one structure and method, which another has no use for.
_NARROWER = dict.fromkeys(("kind", "with", "from", "spot", "group"))

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, eq=False)
class Scope:
    """``cohort`` has the cases that are counted, of the ``whole``. ``method`` and ``by`` are None for all and none."""

    shown: Shown
    whole: Cohort
    cohort: Cohort
    key: str
    structure: str
    misses: Misses
    method: str | None
    by: str | None

    @property
    def values(self) -> Values:
        return self.cohort.values(self.key, self.misses)

    @property
    def methods(self) -> list[str]:
        return [self.method] if self.method else self.cohort.ranked_methods

    @property
    def originals(self) -> list[str]:
        """The chosen method, or all that are not post-processed."""
        return [self.method] if self.method else self.cohort.study.originals

    @property
    def settings(self) -> dict[str, Any]:
        """Of any table or chart of the metric."""
        return {"by": self.by, "misses": self.misses.rule}

    def within(self, rows: Any, methods: Sequence[str]) -> Any:
        """Of a table, these methods' rows for the chosen structure."""
        rows = rows[rows["method"].isin(methods)]
        return rows if self.structure == ALL else rows[rows["structure"] == self.structure]

    def inspect(self, case: str, method: str, label: str = "", **place: str | None) -> None:
        """Open a case, at its worst place unless one is given."""
        chosen = {"case": case, "method": method, "structure": label, "name": None}
        address.go_to(self.shown.opened.page, **chosen, **{"place": None, "row": None, "brush": None} | place)

    def chart(self, figure: Chart, name: str) -> None:
        components.chart(figure, name, on_click=lambda point: self.inspect(*point["carried"][:3]))

    def rate(self) -> None:
        """The raters' agreement, where there are any, takes a pass of its own."""
        if self.cohort.study.raters:
            with scoring.progress("Comparing the raters") as resources:
                self.cohort.rate(resources)

    def diagnose(self) -> None:
        """It reads each case once more, unless that is saved. Any click stops it, and it carries on from there."""
        with scoring.progress("Finding failures") as resources:
            self.cohort.diagnose(resources)
        if words := diagnosis.left_out(self.cohort):
            show.words(f"{words} Refresh to score them.", "problem")


def ask(question: str, **settings: str | None) -> None:
    """From a widget's callback: go to another question."""
    address.edit(ask=question, **_NARROWER | settings)


def pick_scope(shown: Shown, whole: Cohort, *, with_method: bool) -> Scope:
    def narrowing(name: str) -> Callable[[str], None]:
        return lambda chosen: address.edit(**_NARROWER, **{name: chosen or None})

    keys, default = [metric.key for metric in whole.metrics], whole.headline_metrics[-1]
    key = linked.one_of(
        "metric", "Metric", keys, default, format_func=lambda key: whole.heading(find_metric(key)), width=150
    )
    structures = whole.values(key, Misses()).summarised
    structure = linked.one_of("pooled", "Structure", structures, on_change=narrowing("pooled"))
    method = by = ""
    if len(whole.methods) > 1:
        settings: dict[str, Any] = {"format_func": lambda one: one or _EVERY_METHOD, "on_change": narrowing("of")}
        method = linked.one_of(
            "of", "Method", ["", *whole.ranked_methods], width=150, disabled=not with_method, **settings
        )
    if names := whole.known.grouping:
        settings = {"format_func": lambda one: one or "–", "on_change": narrowing("by")}
        by = linked.one_of("by", "Group by", ["", *names], width=140, **settings)
    cohort, misses = _pick_counting(shown, whole, structure)
    if structure not in cohort.values(key, misses).summarised:
        structure = cohort.values(key, misses).summarised[0]
    return Scope(shown, whole, cohort, key, structure, misses, (with_method and method) or None, by or None)


def _pick_counting(shown: Shown, whole: Cohort, structure: str) -> tuple[Cohort, Misses]:
    known = whole.known
    offered = [(name, group) for name in known.grouping for group in known.groups(name, structure).cat.categories]
    only = tuple(pair for pair in _chosen_pairs() if pair in offered)
    with st.popover("Cases", icon=":material/filter_alt:" if only else None, key="counting"), st.container(width=380):
        if offered:
            linked.shown(
                "only",
                "Only these",
                offered,
                list(only),
                widget=st.multiselect,
                format_func=": ".join,
                placeholder="All cases",
                on_change=lambda pairs: address.edit(**_NARROWER, only=json.dumps(pairs) if pairs else None),
            )
        unit = ""
        if shared := [name for name, column in whole.attributes.items() if 1 < column.nunique() < len(column)]:
            hint = (
                "Such as the frames of one series. Statistics then count each patient once, by the mean of its cases."
            )
            settings: dict[str, Any] = {"format_func": lambda one: one or "Nothing: each case counts", "help": hint}
            unit = linked.one_of("per", "Cases are one patient if they share", ["", *shared], **settings)
        hint = (
            "For a missed or spurious structure, or a prediction that is missing or unusable. Its overlap is always 0."
        )
        rule = linked.one_of("misses", "A miss's distance", list(_RULES), format_func=_RULES.get, help=hint)
        misses = Misses.of(linked.number("distance", whole.unit, 100, 0, 1e9, format="%g") if rule == "fixed" else rule)
        _pick_table(shown)
    try:
        return _counted(whole, unit, only, structure if only else ALL), misses
    except InputError as error:
        st.toast(show.as_label(f"{error.problem} All cases are shown."))
        return _counted(whole, unit, (), ALL), misses


def _chosen_pairs() -> Pairs:
    with suppress(ValueError, TypeError):
        return tuple((str(name), str(group)) for name, group in json.loads(address.view().get("only") or "[]"))
    return ()


@remember(8)
def _counted(whole: Cohort, unit: str, only: Pairs, structure: str) -> Cohort:
    wanted = {name: [group for other, group in only if other == name] for name, _ in only}
    return (whole.per(unit) if unit else whole).where(wanted, structure=structure)


def _pick_table(shown: Shown) -> None:
    """Only what it says of these cases is kept, and not the file."""
    opened, key = shown.opened, f"table-{shown.opened.key}"

    def add() -> None:
        if dropped := st.session_state[key]:
            with show.problems():
                folder = uploads.store([dropped], "table")
                try:
                    opened.describe(read_metadata(next(folder.iterdir()), opened.study))
                finally:
                    uploads.remove([folder])

    hint = "CSV or Excel, with a row for each case and columns such as its site, scanner or age."
    st.file_uploader("Add a table of the cases", key=key, on_change=add, help=hint)
    if opened.entry.metadata:
        st.button("Forget the table that was added", on_click=opened.describe, args=(None,), type="tertiary")
