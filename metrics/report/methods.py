"""The paragraph for a paper's methods: how a cohort was scored and compared."""

from collections.abc import Iterator

from ..cohort.misses import Misses
from ..cohort.statistics.bootstrap import RESAMPLES
from ..errors import listed
from ..library.cohort import Cohort
from ..scores.catalog import Better
from ..scores.comparison import Status
from ..surfaces.conventions import find_convention
from . import summaries

_CONSENSUSES = {"majority": "strict majority", "staple": "STAPLE consensus"}


def methods_paragraph(cohort: Cohort, misses: Misses) -> str:
    sentences = list(_on_cases(cohort))
    if cohort.structures:
        sentences += _on_structures(cohort, misses)
    if of_pairs := [metric.name for metric in cohort.metrics if metric.is_of_pair]:
        sentences.append(f"Each pair as a whole was scored by {listed(of_pairs, len(of_pairs))}.")
        sentences.append(summaries.pair_miss_rule(cohort, misses))
    sentences += [summaries.failure_counts(cohort), _on_intervals(cohort)]
    if cohort.study.raters:
        sentences += _on_raters(cohort)
    if cohort.is_contest:
        sentences += _on_tests(cohort)
    if choices := cohort.protocol.choices():
        sentences.append(f"Further choices: {'; '.join(choices)}.")
    return " ".join(sentences)


def _on_cases(cohort: Cohort) -> Iterator[str]:
    cases = "chosen cases" if cohort.study.is_subset else "cases"
    yield f"We scored {summaries.scored_cases(cohort)} {cases} with segsight {cohort.run.version}."
    yield from cohort.study.filters
    if cohort.study.left_out:
        yield f"We left out {cohort.study.left_out} more, for which no method had a prediction."


def _on_structures(cohort: Cohort, misses: Misses) -> Iterator[str]:
    convention = find_convention(cohort.protocol.convention)
    yield (
        f"Surface distances follow its {convention.name} convention ({convention.used_by}): the surface is the "
        f"{convention.surface_words}, and HD95 is {convention.pooling.value}, {convention.rank.value}."
    )
    yield f"The tolerance was {cohort.protocol.tolerance_text(cohort.unit)}."
    yield (
        "A missed or spurious structure, or a prediction that is missing or unusable, has an overlap of 0, and its"
        f" distances {misses.describe(cohort.unit)}; a structure absent from both masks is not counted."
        + summaries.unmatched_words(cohort)
    )


def _on_intervals(cohort: Cohort) -> str:
    unit = f"The {cohort.sampling_unit} is the unit"
    if cohort.units is not None:
        unit += ", with the mean of its cases"
    return f"{unit}, and intervals are 95% percentile intervals from {RESAMPLES:,} seeded bootstrap resamples."


def _on_raters(cohort: Cohort) -> Iterator[str]:
    humans = cohort.study.humans
    reference = humans[0]
    if consensus := _CONSENSUSES.get(cohort.protocol.consensus):
        reference = f"their {consensus}, and for one of them that of the others"
    yield f"Up to {len(humans)} humans drew each case, and the reference is {reference}."
    if not cohort.study.has_only_raters:
        yield "A method's mean agreement with the humans was compared with that of their worst pair."


def _on_tests(cohort: Cohort) -> Iterator[str]:
    yield (
        "Methods were compared by two-sided Wilcoxon signed-rank tests, with Holm's correction over each "
        "metric's structures and pairs of methods."
    )
    if (cohort.table["status"] == Status.SPURIOUS).any():
        yield "In a test, leaving out a structure that the other method invented counts as perfect."
    if signed := [metric.short for metric in cohort.metrics if metric.better is Better.ZERO]:
        yield f"For {' and '.join(signed)}, absolute values were compared."
