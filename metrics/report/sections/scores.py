"""How good each method is, and which is better."""

from collections.abc import Iterator
from dataclasses import replace

from ...library import comparing
from ...scores.catalog import find_metric
from ...wording import comparisons
from .. import display, summaries
from ..choices import Report
from ..parts import Cells, Conclusion, Drawing, Part, quiet

_METRICS_ACROSS = 4


def summary(report: Report) -> Iterator[Part]:
    cohort = report.cohort
    cells = summaries.summary_cells(cohort, cohort.summary(by=report.by, misses=report.misses.rule))
    yield Cells(cells, naming=len(cells.columns) - len(cohort.metrics), most_across=_METRICS_ACROSS)
    yield quiet(f"Mean ± SD. {summaries.counts(cohort, report.misses)} {display.definition(cohort)}")
    yield quiet(summaries.spread_of_runs(cohort, [report.values(key) for key in report.keys]))
    yield quiet(" ".join(cohort.study.filters))
    if cohort.study.task.has_pair_metrics:
        yield Drawing("accuracy_against_folding", cohort)


def verdicts(report: Report) -> Iterator[Part]:
    every = [comparing.verdict_words(report.cohort, report.values(key)) for key in report.cohort.headline_metrics]
    for words in every:
        yield Conclusion(" ".join(words.claims))
    yield Conclusion(" ".join(dict.fromkeys(caution for words in every for caution in words.cautions)))


def leaderboard(report: Report) -> Iterator[Part]:
    cohort = report.cohort
    if comparing.has_leaderboard(cohort):
        board = comparing.leaderboard(cohort, replace(cohort.rank_by, misses=report.misses))
        yield Conclusion(" ".join(comparisons.leaderboard(board)))
        yield Cells(summaries.leaderboard_cells(board))
        yield quiet(f"The scheme is {board.scheme}. {comparisons.RANKS}")
        yield Drawing("leaderboard", board)


def one_metric(report: Report, key: str) -> Iterator[Part]:
    cohort = report.cohort
    rule = report.misses.rule
    yield quiet(find_metric(key).meaning)
    yield Conclusion(str(comparing.verdict_words(cohort, report.values(key))))
    yield Drawing("distributions", cohort, key, rule)
    yield Cells(summaries.statistics_cells(cohort, cohort.summary([key], misses=rule)))
    if cohort.is_contest:
        yield Cells(summaries.comparison_cells(cohort, report.values(key)))
    if len(cohort.methods) > 2 and cohort.is_contest:
        yield Cells(summaries.ranking_cells(cohort.ranking(key, misses=rule), key))


def case_by_case(report: Report) -> Iterator[Part]:
    if report.keys and len(report.cohort.cases) > 1:
        yield Drawing("every_case", report.cohort, report.keys[-1], report.misses.rule)
