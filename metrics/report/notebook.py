"""Results as a notebook shows them: tables with their notes, and the viewer."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

import pandas

from ..case.result import Result, StructureScores
from ..cohort.misses import Misses
from ..errors import InputError, worded
from ..plots import style
from ..plots.histogram import distance_histogram
from ..registration.result import Registration
from ..registration.sides import BEFORE
from ..scores.catalog import find_metric, percentile_key
from ..study.cohort import Cohort
from ..viewer import bundle, standalone
from ..viewer.lists import Row, as_sent
from . import display, summaries, text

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
    grid, metrics = scored.aligned.grid, map(find_metric, ("dice", percentile_key(percentile), "hd", "assd", "nsd"))
    scores = (
        f"{one.title(grid.unit, scored.tolerance)}: {one.format(scored.score(one.key))} {one.symbol(grid.unit, '')}"
        for one in metrics
    )
    whose = f"{scored.structure.title}, by {scored.method}" if with_method else scored.structure.title
    return [f"{whose}: {scored.summary(percentile)}", " · ".join(map(str.strip, scores))]


def viewer(result: Result, shown: Sequence[StructureScores], percentile: float, height: int) -> Viewer:
    """The histogram and the failures are the first method's."""
    if not 0 <= percentile <= 100:
        raise InputError(f"{percentile} is no percentile.", "Give one from 0 to 100.")
    scored, is_one = shown[0], len(result.case.predictions) == 1
    lead = [line for one in shown for line in _lead(one, percentile, with_method=not is_one)]
    figure = distance_histogram(result, scored.structure.label, scored.method, percentile=percentile)
    bars = sorted({tuple(bar[:2]) for trace in figure["data"] if trace["type"] == "bar" for bar in trace["customdata"]})
    failures = display.first_failures(scored, _MOST_REGIONS, percentile)
    headings, rows = display.failure_list(scored, failures, percentile)
    listed = [Row(*row) for row in rows]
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
