"""What goes into a paper: the summary table, and a paragraph on how it was made."""

from ..cohort.bootstrap import RESAMPLES
from ..cohort.misses import Misses
from ..scores.catalog import Better
from ..study.cohort import Cohort
from ..study.study import FILTERED
from ..surfaces.conventions import find_convention
from . import display, export, text


def methods_paragraph(cohort: Cohort, misses: Misses) -> str:
    protocol, convention = cohort.protocol, find_convention(cohort.protocol.convention)
    chosen, left_out = "chosen " if cohort.study.is_subset else "", cohort.study.left_out
    unit = "case is the unit" if cohort.units is None else f"{cohort.noun} is the unit, with the mean of its cases"
    sentences = [
        f"We scored {display.scored_cases(cohort)} {chosen}cases with segsight {cohort.run.version}.",
        *(remark for remark in cohort.study.remarks if remark.startswith(FILTERED)),
        f"We left out {left_out} more, for which no method had a prediction." if left_out else "",
        (
            f"Surface distances follow its {convention.name} convention ({convention.used_by}): the surface is the "
            f"{convention.surface_words}, and HD95 is {convention.pooling.value}, {convention.rank.value}."
        ),
        f"The tolerance was {protocol.tolerance_text(cohort.unit)}.",
        (
            "A missed or spurious structure, or a prediction that is missing or unusable, has an overlap of 0, and its"
            f" distances {misses.describe(cohort.unit)}; a structure absent from both masks is not counted."
            + display.unmatched_words(cohort)
        ),
        display.failure_counts(cohort),
        (f"The {unit}, and intervals are 95% percentile intervals from {RESAMPLES:,} seeded bootstrap resamples."),
    ]
    if len(cohort.methods) > 1:
        sentences.append(
            "Methods were compared by two-sided Wilcoxon signed-rank tests, with Holm's correction over each "
            "metric's structures and pairs of methods."
        )
        if (cohort.table["status"] == "spurious").any():
            sentences.append("In a test, leaving out a structure that the other method invented counts as perfect.")
        if signed := [metric.short for metric in cohort.metrics if metric.better is Better.ZERO]:
            sentences.append(f"For {' and '.join(signed)}, absolute values were compared.")
    if choices := protocol.choices():
        sentences.append(f"Further choices: {'; '.join(choices)}.")
    return " ".join(filter(None, sentences))


def verdicts(cohort: Cohort, misses: Misses) -> list[str]:
    """Which method is best by each headline metric, if there are several."""
    found = [cohort.verdict(key, misses=misses.rule) for key in cohort.headline_metrics if len(cohort.methods) > 1]
    return list(filter(None, found))


def summary_file(cohort: Cohort, misses: Misses, ending: str, by: str | None = None) -> bytes:
    """The summary as ``.csv``, with every statistic, or as a table in ``.md`` or ``.tex``."""
    summary = cohort.summary(by=by, misses=misses.rule)
    if ending == ".csv":
        return export.csv_bytes(export.with_protocol(summary, cohort))
    layout = text.markdown if ending == ".md" else text.latex
    caption = " ".join([f"Mean ± SD by {by}." if by else "Mean ± SD.", *verdicts(cohort, misses)])
    return layout(display.summary_cells(cohort, summary), caption, methods_paragraph(cohort, misses)).encode()
