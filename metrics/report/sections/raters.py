"""How far the humans agree, and whether each method agrees with them as well."""

from collections.abc import Iterator

from ...cohort.values import ALL
from ...library import rating
from ...wording import raters as wording
from .. import raters
from ..choices import Report
from ..command import as_flags
from ..parts import Cells, Conclusion, Drawing, Flags, Part, quiet


def agreement(report: Report) -> Iterator[Part]:
    cohort = report.cohort
    keys = cohort.ranked_metrics
    if not (cohort.study.raters and keys and cohort.has_scores):
        return
    yield Cells(raters.pair_cells(cohort, keys, report.misses), "Mean agreement of each two")
    yield quiet(wording.skipped(cohort.skipped))
    for key in keys:
        humans = rating.inter_rater(cohort, key, report.misses.rule)
        yield Conclusion(wording.among_humans(humans, humans.values.resolve(ALL)))
        yield Conclusion(" ".join(wording.set_aside(humans, humans.values.resolve(ALL))))
        verdicts = raters.verdicts(cohort, humans, ALL)
        for verdict in verdicts:
            yield Conclusion(" ".join(wording.verdict(verdict, humans.values)))
        yield quiet(" ".join(wording.cautions(verdicts, humans.values)))
        yield Drawing("agreement", cohort, key, report.misses.rule)
        if len(cohort.structures) > 1:
            yield Cells(raters.verdict_cells(humans), f"Each structure, by {cohort.heading(humans.values.metric)}")
    if suggested := raters.as_tolerance(cohort):
        yield quiet(f"{wording.TOLERANCE}:")
        yield Flags(as_flags({"tolerance": suggested}))
