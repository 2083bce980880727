"""One self-contained HTML page for a cohort, which opens offline."""

import json
from collections.abc import Iterator
from importlib import resources
from typing import Any

import jinja2
import pandas
from plotly.offline import get_plotlyjs

from ..cohort.misses import Misses
from ..cohort.points import points
from ..errors import InputError, counted, listed, worded
from ..plots import cohorts as figures
from ..plots.slices import error_components
from ..scores.catalog import find_metric
from ..study.cohort import Cohort
from ..study.loading import load_labels
from ..study.roles import Task
from . import display, export, html_diagnosis, paper, text
from .html_parts import Part, picture, plot

_METRICS_ACROSS = 4
_WORST_CASES = 6
_MOST_NOTES = 40


def _summary(cohort: Cohort, misses: Misses) -> Iterator[Part]:
    summary, keys = cohort.summary(misses=misses.rule), [metric.key for metric in cohort.metrics]
    for first in range(0, len(keys), _METRICS_ACROSS):
        across = summary["metric"].isin(keys[first : first + _METRICS_ACROSS])
        yield "table", display.summary_cells(cohort, summary[across])
    yield "quiet", f"Mean ± SD. {display.counts(cohort, misses)}"
    if cohort.study.task is Task.REGISTRATION:
        yield plot(figures.accuracy_against_folding(cohort))


def _metric(cohort: Cohort, key: str, misses: Misses) -> Iterator[Part]:
    tests = cohort.compare([key], misses=misses.rule)
    yield "quiet", find_metric(key).meaning
    yield "plain", cohort.verdict(key, misses=misses.rule)
    yield plot(figures.distributions(cohort, key, misses=misses.rule))
    yield "table", display.statistics_cells(cohort.summary([key], misses=misses.rule))
    if len(tests):
        yield "table", display.comparison_cells(tests)
        yield "table", display.ranking_cells(cohort.ranking(key, misses=misses.rule), key)


def _cases(cohort: Cohort, key: str, misses: Misses) -> Iterator[Part]:
    yield plot(figures.heatmap(cohort, key, misses=misses.rule), 460)
    if {"dice", "hd95"} <= {metric.key for metric in cohort.metrics}:
        yield plot(figures.overlap_against_boundary(cohort, misses=misses.rule))


def _worst(cohort: Cohort, key: str, misses: Misses) -> Iterator[Part]:
    rows = points(cohort.values(key, misses), None)
    missing = set(zip(cohort.problems["case"], cohort.problems["method"], strict=True))
    rows = rows[rows["method"].isin(cohort.study.judged_methods)]
    rows = rows.loc[[pair not in missing for pair in zip(rows["case"], rows["method"], strict=True)]]
    for row in (rows.drop_duplicates("case") if len(cohort.cases) > 1 else rows)[:_WORST_CASES].itertuples():
        yield "title", f"{row.case}, {row.method}, {row.structure}"
        case = cohort.cases[row.case]
        try:
            if cohort.run.has_changed(case):
                raise InputError("Its files have changed or moved since it was scored.")
            result = load_labels(cohort.study.task, case, cohort.protocol, [row.method])
            yield "plain", result.summary(row.label, row.method)
            figure = error_components(result, row.label, row.method)
            yield picture(figure, "The reference, the prediction and the error on the worst slice")
        except InputError as error:
            yield "quiet", f"There is no picture. {error.problem}"


def _causes(cohort: Cohort, misses: Misses, by: str | None) -> list[tuple[str, Any]]:
    """The findings first. Registrations are only split into groups."""
    if not (key := cohort.diagnosed_metric):
        return []
    whom = "For whom", html_diagnosis.for_whom(cohort, key, misses, by)
    if cohort.study.task is Task.REGISTRATION:
        return [("", ()), whom]
    return [
        ("What to fix first", html_diagnosis.findings(cohort, key, misses)),
        ("Error budget", html_diagnosis.budget(cohort, key, misses, by)),
        ("What if it were post-processed", html_diagnosis.what_if(cohort, key, misses)),
        ("Where on the organ", html_diagnosis.maps(cohort, key, misses)),
        whom,
        ("Volumes", html_diagnosis.volumes(cohort, by)),
        ("Lesions by size", html_diagnosis.lesions(cohort, by)),
    ]


def report(cohort: Cohort, misses: Misses, by: str | None = None) -> bytes:
    keys = cohort.headline_metrics if cohort.has_scores else []
    problems = cohort.problems.assign(reason=cohort.problems["reason"].map(worded))
    problems = problems.rename(columns=lambda name: name.capitalize().replace("_", " "))
    reviews = pandas.DataFrame(
        [(*pair, *review) for pair, review in cohort.reviews().items()], columns=["Case", "Method", "Mark", "Note"]
    )
    notes = [*cohort.notes, *cohort.gathered_notes(_MOST_NOTES)]
    if changed := [name for name, case in cohort.cases.items() if cohort.run.has_changed(case)]:
        notes.insert(
            0, f"The files of these cases have changed or moved since they were scored: {listed(changed, 50)}."
        )
    protocol = json.dumps(export.provenance(cohort), ensure_ascii=False)
    causes = _causes(cohort, misses, by)
    sections: list[tuple[str, Any]] = [
        *causes[:1],
        ("Summary", _summary(cohort, misses)),
        ("Files that are missing or could not be scored", [("table", problems)] if len(problems) else []),
        *((cohort.heading(find_metric(key)), _metric(cohort, key, misses)) for key in keys),
        *causes[1:],
        ("Case by case", _cases(cohort, keys[-1], misses) if keys and len(cohort.cases) > 1 else ()),
        ("The worst cases", _worst(cohort, keys[-1], misses) if keys and cohort.structures else ()),
        ("Review", [("table", reviews)] if len(reviews) else []),
        ("Notes on the input", [("quiet", worded(note)) for note in notes]),
        ("Methods", [("plain", paper.methods_paragraph(cohort, misses)), ("quiet", f"Protocol: {protocol}")]),
    ]
    template = jinja2.Template((resources.files(__package__) / "page.html").read_text("utf-8"), autoescape=True)
    page = template.render(
        title=f"{', '.join(cohort.methods)} on {counted(len(cohort.cases), 'case')}",
        sections=[(heading, list(parts)) for heading, parts in sections],
        plotly=get_plotlyjs(),
        table=text.html,
    )
    return page.encode(errors="replace")
