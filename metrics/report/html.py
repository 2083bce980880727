"""One self-contained HTML page for a cohort or a case, which opens offline."""

import json
from collections.abc import Iterator
from importlib import resources
from typing import Any, cast

import jinja2
import pandas
from plotly.offline import get_plotlyjs

from ..case.result import Result
from ..cohort.misses import Misses
from ..cohort.points import points
from ..cohort.values import ALL
from ..errors import InputError, counted, listed, worded
from ..plots import cohorts as figures
from ..plots import ranks
from ..scores.catalog import find_metric
from ..study.cohort import Cohort
from ..study.running.loading import load, load_labels
from ..study.tasks import REGISTRATION, SEGMENTATION
from ..viewer import bundle
from . import export, html_case, html_diagnosis, html_registration, paper, raters, summaries, text
from .html_parts import Part, plot, viewer

_METRICS_ACROSS = 4
_WORST_CASES = 6
_MOST_NOTES = 40


def _summary(cohort: Cohort, misses: Misses) -> Iterator[Part]:
    summary, keys = cohort.summary(misses=misses.rule), [metric.key for metric in cohort.metrics]
    for first in range(0, len(keys), _METRICS_ACROSS):
        across = summary["metric"].isin(keys[first : first + _METRICS_ACROSS])
        yield "table", summaries.summary_cells(cohort, summary[across])
    yield "quiet", f"Mean ± SD. {summaries.counts(cohort, misses)}"
    if cohort.study.task is REGISTRATION:
        yield plot(figures.accuracy_against_folding(cohort))


def _is_contest(cohort: Cohort) -> bool:
    return len(cohort.methods) > 1 and not cohort.study.has_only_raters


def _leaderboard(cohort: Cohort, misses: Misses) -> Iterator[Part]:
    if _is_contest(cohort) and len(cohort.methods) > 2 and cohort.ranked_metrics and cohort.has_scores:
        board, height = cohort.leaderboard(misses=misses.rule), 200 + 20 * len(cohort.methods)
        yield "plain", f"{board.words} The scheme is {board.scheme}."
        yield "table", raters.leaderboard_cells(board)
        yield plot(ranks.stability(board), height)
        yield plot(ranks.duels(board), height + 80)


def _raters(cohort: Cohort, misses: Misses) -> Iterator[Part]:
    if not (cohort.study.raters and cohort.ranked_metrics and cohort.has_scores):
        return
    yield "table", raters.pair_cells(cohort, cohort.ranked_metrics, misses)
    yield "quiet", raters.skipped_words(cohort)
    for key in cohort.ranked_metrics:
        for words in [raters.among_humans(cohort, key, ALL, misses), *raters.verdicts(cohort, key, ALL, misses)]:
            yield "plain", words
        chart = ranks.agreement(cohort, key, misses=misses.rule)
        yield plot(chart, 130 + 16 * len(chart["data"]))
        if len(cohort.structures) > 1 and len(cells := raters.verdict_cells(cohort, key, misses)):
            yield "table", cells
    yield "quiet", raters.tolerance_words(cohort)


def _metric(cohort: Cohort, key: str, misses: Misses) -> Iterator[Part]:
    yield "quiet", find_metric(key).meaning
    yield "plain", cohort.verdict(key, misses=misses.rule)
    yield plot(figures.distributions(cohort, key, misses=misses.rule), max(380, 18 * len(cohort.methods)))
    yield "table", summaries.statistics_cells(cohort, cohort.summary([key], misses=misses.rule))
    if _is_contest(cohort):
        yield "table", summaries.comparison_cells(summaries.listed_tests(cohort, key, misses))
        yield "table", summaries.ranking_cells(cohort.ranking(key, misses=misses.rule), key)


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
            if cohort.run.has_changed(case, [row.method]):
                raise InputError("Its files have changed or moved since it was scored.")
            result = load_labels(cohort.study.task, case, cohort.protocol, [row.method])
            yield "plain", result.summary(row.label, row.method)
            yield viewer(result, row.label, row.method)
        except InputError as error:
            yield "quiet", f"There is no picture. {error.problem}"


def _causes(cohort: Cohort, misses: Misses, by: str | None) -> list[tuple[str, Any]]:
    """The findings first. Registrations and raters are only split into groups."""
    if not (key := cohort.diagnosed_metric):
        return []
    whom = "For whom", html_diagnosis.for_whom(cohort, key, misses, by)
    if cohort.study.task is REGISTRATION or cohort.study.has_only_raters or not cohort.study.has_files:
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
    if len(cohort.cases) == 1 and cohort.study.task is SEGMENTATION and cohort.has_scores and cohort.study.has_files:
        (case,) = cohort.study.cases
        if not cohort.run.has_changed(case):
            return _of_one_case(cohort)
    keys = cohort.headline_metrics if cohort.has_scores else []
    problems = cohort.problems.assign(reason=cohort.problems["reason"].map(worded))
    problems = problems.rename(columns=lambda name: name.capitalize().replace("_", " "))
    notes = [*cohort.study.notes, *cohort.gathered_notes(_MOST_NOTES)]
    if changed := [name for name, case in cohort.cases.items() if cohort.run.has_changed(case)]:
        notes.insert(
            0, f"The files of these cases have changed or moved since they were scored: {listed(changed, 50)}."
        )
    causes = _causes(cohort, misses, by)
    are_pairs = cohort.study.task is REGISTRATION and cohort.has_scores
    sections: list[tuple[str, Any]] = [
        ("Check how the files were read", [("plain", worded(one.text)) for one in cohort.advice.values()]),
        ("Every pair", html_registration.sheet(cohort) if are_pairs else ()),
        ("Agreement with the raters", _raters(cohort, misses)),
        *causes[:1],
        ("Leaderboard", _leaderboard(cohort, misses)),
        ("Summary", _summary(cohort, misses)),
        ("Files that are missing or could not be scored", [("table", problems)] if len(problems) else []),
        *((cohort.heading(find_metric(key)), _metric(cohort, key, misses)) for key in keys),
        ("Landmarks", html_registration.landmarks(cohort) if are_pairs else ()),
        ("On the fixed image", html_registration.common_space(cohort) if are_pairs else ()),
        *causes[1:],
        ("Case by case", _cases(cohort, keys[-1], misses) if keys and len(cohort.cases) > 1 else ()),
        (
            "The worst cases",
            _worst(cohort, keys[-1], misses) if keys and cohort.structures and cohort.study.has_files else (),
        ),
        ("Review", _reviews(cohort)),
        ("Notes on the input", [("quiet", worded(note)) for note in notes]),
        ("Methods", [("plain", paper.methods_paragraph(cohort, misses)), _protocol(cohort)]),
    ]
    return _page(f"{listed(cohort.ranked_methods)} on {counted(len(cohort.cases), 'case')}", sections)


def _of_one_case(cohort: Cohort) -> bytes:
    study, case = cohort.study, cohort.study.cases[0]
    result = cast(Result, load(study.task, case, study.protocol, keep_going=True))
    sections = [
        *html_case.sections(result),
        ("Review", _reviews(cohort)),
        ("Notes on the input", [("quiet", worded(note)) for note in (*cohort.notes, *result.notes)]),
        ("Methods", [_protocol(cohort)]),
    ]
    return _page(case.name if cohort.methods == [case.name] else f"{case.name}, by {listed(cohort.methods)}", sections)


def _reviews(cohort: Cohort) -> list[Part]:
    rows = [(*pair, *review) for pair, review in cohort.reviews().items()]
    return [("table", pandas.DataFrame(rows, columns=["Case", "Method", "Mark", "Note"]))] if rows else []


def _protocol(cohort: Cohort) -> Part:
    return "quiet", f"Protocol: {json.dumps(export.provenance(cohort), ensure_ascii=False)}"


def _page(title: str, sections: list[tuple[str, Any]]) -> bytes:
    template = jinja2.Template((resources.files(__package__) / "page.html").read_text("utf-8"), autoescape=True)
    parts = [(heading, list(parts)) for heading, parts in sections]
    return template.render(title=title, sections=parts, plotly=get_plotlyjs(), viewer=bundle, table=text.html).encode(
        errors="replace"
    )
