"""Results as a notebook shows them: tables with their notes, and the viewer."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

import pandas

from ..case.result import Result, StructureScores
from ..cohort.misses import Misses
from ..cohort.points import points
from ..errors import InputError, worded
from ..library.cohort import Cohort
from ..options import Key
from ..plots import style
from ..plots.histogram import distance_histogram
from ..registration.baseline import BEFORE
from ..registration.result import Registration
from ..scores.catalog import find_metric, percentile_key
from ..scores.comparison import Status
from ..study.running.loading import labels_of
from ..viewer import bundle, standalone
from ..viewer.lists import Row, as_sent
from . import display, summaries, text
from .failure_list import failure_list

_SIDE_BY_SIDE = 2
_MOST_ROWS = 60
_MOST_NOTES = 12
_MOST_REGIONS = 12
_QUIET = "margin: 0.3em 0; max-width: 70em; font-size: 90%; opacity: 0.75"


def _table(cells: pandas.DataFrame, whole: str) -> str:
    rest = _quiet([f"{len(cells) - _MOST_ROWS:,} more rows are in {whole}."]) if len(cells) > _MOST_ROWS else ""
    marked = re.sub("<(t[dh])>", r'<\1 style="text-align: left">', text.html(cells[:_MOST_ROWS]))
    return f'<div style="overflow-x: auto">{marked}</div>{rest}'


def _quiet(lines: Iterable[str]) -> str:
    return "".join(f'<p style="{_QUIET}">{escape(line)}</p>' for line in lines)


def _notes(notes: Sequence[str]) -> str:
    more = [f"{len(notes) - _MOST_NOTES:,} more notes."] if len(notes) > _MOST_NOTES else []
    items = "".join(f"<li>{escape(worded(note))}</li>" for note in (*notes[:_MOST_NOTES], *more))
    return f'<ul style="margin: 0.3em 0">{items}</ul>' if items else ""


def _without_formulas(html: str) -> str:
    """Jupyter would take a name between two dollar signs for mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def result_html(result: Result) -> str:
    parts = _table(display.score_cells(result), "table"), _notes(result.notes), _quiet([display.definition(result)])
    return _without_formulas("".join(parts))


def cohort_html(cohort: Cohort) -> str:
    table = _table(summaries.summary_cells(cohort, cohort.summary()), "summary()") if cohort.has_scores else ""
    notes = [*cohort.notes, *summaries.problem_lines(cohort), *cohort.gathered_notes(_MOST_NOTES)]
    about = f"Mean ± SD. {summaries.counts(cohort, Misses())} {display.definition(cohort)}"
    return _without_formulas(table + _notes(notes) + _quiet([about]))


def registration_html(result: Registration) -> str:
    findings = "".join(f"<p>{escape(result.finding(method))}</p>" for method in result.methods if method != BEFORE)
    table = _table(display.registration_cells(result.summary, result.unit), "summary")
    return _without_formulas(findings + table + _notes(result.notes))


@dataclass(frozen=True, repr=False)
class Viewer:
    """A ``page`` of HTML that needs no server and no network. A notebook shows it in its cell."""

    page: str
    words: str
    height: int

    def _repr_html_(self) -> str:
        frame = f'style="width: 100%; height: {self.height}px; border: 0" title="segsight\'s viewer"'
        return f'<iframe {frame} srcdoc="{escape(self.page)}"></iframe>'

    def __repr__(self) -> str:
        return self.words


def _lead(scored: StructureScores, percentile: float, *, with_method: bool) -> list[str]:
    grid = scored.aligned.grid
    metrics = map(find_metric, ("dice", percentile_key(percentile), "hd", "assd", "nsd"))
    scores = (
        f"{one.title(grid.unit, scored.tolerance)}: {one.format(scored.score(one.key))} {one.symbol(grid.unit, '')}"
        for one in metrics
    )
    whose = f"{scored.structure.title}, by {scored.method}" if with_method else scored.structure.title
    return [f"{whose}: {scored.summary(percentile)}", " · ".join(map(str.strip, scores))]


def case_viewer(
    result: Result, structure: Key | None, method: str | Sequence[str] | None, percentile: float, height: int
) -> Viewer:
    """By default of the worst structure, and of two methods side by side."""
    methods = [method] if isinstance(method, str) else list(method or list(result.case.predictions)[:_SIDE_BY_SIDE])
    if structure is None:
        first = result.worst(methods[0], percentile)
    else:
        first = result.select(structure, methods[0])
    others = [one for name in methods[1:] for one in result.by_method(name)]
    beside = [one for one in result.across_methods(first.structure.label) if one in others]
    return _viewer(result, [first, *beside], percentile, height)


def cohort_viewer(
    cohort: Cohort, case: str | None, structure: Key | None, methods: Sequence[str], percentile: float, height: int
) -> Viewer:
    if not (cohort.structures and cohort.has_scores):
        raise InputError("No structure was scored, so there are no errors to show.", "Use segsight.view().")
    cohort.check_methods(methods)
    first, *others = methods or cohort.study.judged_methods[:_SIDE_BY_SIDE]
    if case is None:
        case = _worst_with_a_prediction(cohort, first, structure)
    if case in cohort.cases:
        if error := cohort.outcomes[case, first].error:
            raise InputError(worded(error))
        others = [method for method in others if not cohort.outcomes[case, method].error]
    result = labels_of(cohort.open_case(case, [first, *others]))
    return case_viewer(result, structure, [first, *others], percentile, height)


def _worst_with_a_prediction(cohort: Cohort, method: str, structure: Key | None) -> str:
    keys = [*reversed(cohort.headline_metrics), *(metric.key for metric in cohort.metrics)]
    values = cohort.values(next(key for key in keys if not find_metric(key).is_of_pair), Misses())
    rows = points(values, values.resolve(structure))
    for case in rows["case"][rows["method"] == method]:
        if cohort.outcomes[case, method].status is Status.OK:
            return case
    raise InputError(f"No case has a prediction by {method} that could be scored.")


def _viewer(result: Result, shown: Sequence[StructureScores], percentile: float, height: int) -> Viewer:
    """The histogram and the failures are the first method's."""
    if not 0 <= percentile <= 100:
        raise InputError(f"{percentile} is no percentile.", "Give one from 0 to 100.")
    scored = shown[0]
    is_one = len(result.case.predictions) == 1
    lead = [line for one in shown for line in _lead(one, percentile, with_method=not is_one)]
    figure = distance_histogram(result, scored.structure.label, scored.method, percentile=percentile)
    bars = sorted({tuple(bar[:2]) for trace in figure["data"] if trace["type"] == "bar" for bar in trace["customdata"]})
    failures = display.first_failures(scored, _MOST_REGIONS, percentile)
    headings, listed = failure_list(scored, failures, percentile)
    if hidden := len(scored.failures) - len(failures):
        listed.append(Row(f"{hidden:,} smaller regions are in failures()"))
    data = standalone.of_structure(shown, result.case.image, percentile, failures, bars) | {
        "lead": lead,
        "list": as_sent(headings, listed or [Row("No error is beyond the tolerance")], look="wordy"),
        "figure": style.with_template(figure),
        "config": style.CONFIG,
        "band": style.lit_band(0, 0),
    }
    policy = f'<meta http-equiv="Content-Security-Policy" content="{bundle.OFFLINE}">'
    head = f'<meta charset="utf-8">{policy}<title>segsight</title>{bundle.code()}'
    body = f'<body style="margin: 0; overflow: hidden">{bundle.charts()}{bundle.element(data)}</body>'
    return Viewer(f'<!doctype html><html lang="en"><head>{head}</head>{body}</html>', "\n".join(lead), height)
