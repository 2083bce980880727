"""Which registered pairs went wrong, and whether their files were read rightly."""

from collections.abc import Iterator

from ...errors import worded
from ...wording import pairs as wording
from ..choices import Report
from ..parts import Block, Drawing, Part, Text

_MOST_SPACES = 4  # Methods.


def advice(report: Report) -> Iterator[Part]:
    for one in report.cohort.advice.values():
        yield Text(worded(one.text))


def every_pair(report: Report) -> Iterator[Part]:
    if report.cohort.has_scores:
        yield Text(" ".join(wording.outliers(report.cohort.worst_pairs())))
        yield Drawing("sheet_of_pairs", report.cohort)


def landmarks(report: Report) -> Iterator[Part]:
    if report.cohort.has_scores and len(report.cohort.landmarks):
        yield Drawing("tre_curve", report.cohort)


def common_space(report: Report) -> Iterator[Part]:
    cohort = report.cohort
    if cohort.has_scores and cohort.study.shares_fixed_space:
        methods = [method for method in cohort.runs_of(cohort.ranked_methods) if method in cohort.study.judged_methods]
        for method in methods[:_MOST_SPACES]:
            yield Block(method, [Drawing("common_space", cohort, method)])
