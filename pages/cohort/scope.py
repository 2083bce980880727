"""What the cohort page's controls have chosen. Every question is answered within that."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas
import streamlit as st

from segsight.cohort.answers import answered_once
from segsight.cohort.misses import Misses
from segsight.cohort.statistics.leaderboard import SCHEMES, RankBy
from segsight.cohort.statistics.means import summarise
from segsight.cohort.units import CASE, PREFIX, Basis, offers
from segsight.cohort.values import ALL, Values
from segsight.errors import InputError
from segsight.library import diagnosing, rating
from segsight.library.cohort import Cohort
from segsight.plots.style import Chart
from segsight.report.choices import Report
from segsight.scores.catalog import Better, find_metric
from segsight.study.metadata import read_metadata
from segsight.study.storage.store import Review
from segsight.wording import notes

from ..state import address, uploads
from ..viewer import components
from ..widgets import scoring, show
from ..widgets.choices import linked
from ..widgets.pickers import Shown
from . import contest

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
        """The runs of the chosen method, or of all that are not post-processed."""
        return self.cohort.runs_of([self.method]) if self.method else self.cohort.study.originals

    @property
    def settings(self) -> dict[str, Any]:
        """Of any table or chart of the metric."""
        return {"by": self.by, "misses": self.misses.rule}

    @property
    def rank_by(self) -> RankBy:
        """As the leaderboard has it."""
        view = address.view()
        offered = [metric.key for metric in self.cohort.metrics if metric.better is not Better.NEITHER]
        return RankBy(
            metrics=tuple(key for key in (view.get("ranked") or "").split(",") if key in offered),
            structures=(self.structure,) if self.structure in self.cohort.structures else (),
            scheme=view.get("scheme") if view.get("scheme") in SCHEMES else None,
            misses=self.misses,
        )

    @property
    def report(self) -> Report:
        """What every export is made from, so that it says what the page does."""
        chosen = self.key if address.view().get("metric") else None
        return Report(_ranked(self.cohort, self.rank_by), self.misses, self.by, chosen)

    @property
    def by_run(self) -> "Scope":
        """For a question that looks into single predictions."""
        return replace(self, cohort=self.cohort.by_run)

    def covers(self, method: str, structure: str, methods: Collection[str]) -> bool:
        """Whether that is one of these methods, in the chosen structure."""
        return method in methods and self.structure in (ALL, structure)

    def within(self, rows: pandas.DataFrame, methods: Sequence[str]) -> pandas.DataFrame:
        """Of a table, these methods' rows for the chosen structure."""
        rows = rows[rows["method"].isin(methods)]
        return rows if self.structure == ALL else rows[rows["structure"] == self.structure]

    def summary(self, by: str | None, structure: str | None) -> pandas.DataFrame:
        """Of the chosen metric, for one structure or all."""
        return _summary(self.cohort, self.values, by, structure)

    def reviews(self, cases: Iterable[str]) -> dict[tuple[str, str], Review]:
        """For a list of these cases. One that is older than its files says so."""
        return notes.reviews(self.cohort.reviews(), self.cohort.reviewing.outdated(set(cases)))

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
                rating.rate(self.cohort, resources)

    def diagnose(self) -> None:
        """It reads each case once more, unless that is saved. Any click stops it, and it carries on from there."""
        with scoring.progress("Finding failures") as resources:
            gaps = diagnosing.diagnose(self.cohort, resources)
        if len(gaps.cases) == len(self.cohort.cases):
            gaps.refuse()
        if gaps.cases:
            show.words(f"{notes.left_out(gaps)} Refresh to score them.", "problem")


@answered_once
def _ranked(cohort: Cohort, rank_by: RankBy) -> Cohort:
    return cohort.ranked(rank_by)


@answered_once
def _summary(cohort: Cohort, values: Values, by: str | None, structure: str | None) -> pandas.DataFrame:
    return summarise([values], cohort.grouping(by), structure)


def ask(question: str, **settings: str | None) -> None:
    """From a widget's callback: go to another question."""
    address.edit(ask=question, **_NARROWER | settings)


def pick_scope(shown: Shown, whole: Cohort, *, methods: Sequence[str], is_comparing: bool) -> Scope:
    """One of the ``methods`` can be chosen. A question that ``is_comparing`` them has a baseline and a margin."""

    def narrowing(name: str) -> Callable[[str], None]:
        return lambda chosen: address.edit(**_NARROWER, **{name: chosen or None})

    key = linked.one_of(
        "metric",
        "Metric",
        [metric.key for metric in whole.metrics],
        whole.headline_metrics[-1],
        format_func=lambda key: whole.heading(find_metric(key)),
        width=150,
    )
    structures = whole.values(key, Misses()).summarised
    structure = linked.one_of("pooled", "Structure", structures, on_change=narrowing("pooled"))
    method = ""
    if len(methods) > 1:
        method = linked.one_of(
            "of",
            "Method",
            ["", *methods],
            format_func=lambda one: one or _EVERY_METHOD,
            on_change=narrowing("of"),
            width=150,
        )
    by = ""
    if names := whole.known.grouping:
        by = linked.one_of(
            "by", "Group by", ["", *names], format_func=lambda one: one or "–", on_change=narrowing("by"), width=140
        )
    cohort, misses = _pick_counting(shown, whole, structure)
    if structure not in cohort.values(key, misses).summarised:
        structure = cohort.values(key, misses).summarised[0]
    if is_comparing:
        contest.controls(cohort, key)
    cohort = contest.chosen(cohort)
    return Scope(shown, whole, cohort, key, structure, misses, method or None, by or None)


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
        unit = _pick_unit(whole)
        misses = _pick_misses(whole)
        _pick_table(shown)
    try:
        return _counted(whole, unit, only, structure if only else ALL), misses
    except InputError as error:
        st.toast(show.as_label(f"{error.problem} All cases are shown."))
        return _counted(whole, unit, (), ALL), misses


def _pick_unit(whole: Cohort) -> str:
    """What says which cases are one patient. It is empty where their names and files decide."""
    titles = {"": "Nothing: each case counts"}
    if whole.sampling.basis is not Basis.NOTHING:
        titles = {"": "What their names or files say", CASE: titles[""]}
    for per, _ in offers(list(whole.cases)):
        titles[per] = "The start of their names" if per == PREFIX else f"The number after “{per}”"
    titles |= {name: name for name, column in whole.attributes.items() if 1 < column.nunique() < len(column)}
    if len(titles) == 1:
        return ""
    return linked.one_of(
        "per",
        "Cases are one patient if they share",
        list(titles),
        format_func=titles.get,
        help="Statistics then count each patient once, by the mean of its cases.",
    )


def _pick_misses(whole: Cohort) -> Misses:
    hint = "For a missed or spurious structure, or a prediction that is missing or unusable. Its overlap is always 0."
    rule = linked.one_of("misses", "A miss's distance", list(_RULES), format_func=_RULES.get, help=hint)
    if rule == "fixed":
        return Misses.of(linked.number("distance", whole.unit, 100, 0, 1e9, format="%g"))
    return Misses.of(rule)


def _chosen_pairs() -> Pairs:
    with suppress(ValueError, TypeError):
        return tuple((str(name), str(group)) for name, group in json.loads(address.view().get("only") or "[]"))
    return ()


@answered_once
def _counted(whole: Cohort, unit: str, only: Pairs, structure: str) -> Cohort:
    wanted = {name: [group for other, group in only if other == name] for name, _ in only}
    return (whole.per(unit) if unit else whole).where(wanted, structure=structure)


def _pick_table(shown: Shown) -> None:
    """Only what it says of these cases is kept, and not the file."""
    opened = shown.opened
    key = f"table-{shown.opened.key}"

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
