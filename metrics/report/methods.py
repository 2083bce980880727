"""The paragraph for a paper's methods: how this cohort was scored and compared, and nothing that it was not."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ..cohort.misses import Misses, is_share
from ..cohort.raters.against_humans import against_humans
from ..cohort.raters.inter_rater import APART
from ..cohort.statistics import bootstrap, paired
from ..cohort.statistics.differences import Difference, Outcome, in_structure
from ..cohort.statistics.significance import LEVEL
from ..cohort.values import Values
from ..errors import counted
from ..library import comparing, rating
from ..library.cohort import Cohort
from ..scores.catalog import Better, Metric, Unit, find_metric
from ..scores.comparison import Status
from ..surfaces.conventions import find_convention
from ..wording.comparisons import SCHEMES, contests, with_and, with_unit
from . import captions, summaries

_CONSENSUSES = {"majority": "strict majority", "staple": "STAPLE consensus"}


def methods_paragraph(cohort: Cohort, misses: Misses) -> str:
    sentences = list(_on_cases(cohort))
    if cohort.structures:
        sentences += _on_structures(cohort, misses)
    if of_pairs := [metric.name for metric in cohort.metrics if metric.is_of_pair]:
        sentences.append(f"Each pair as a whole was scored by {with_and(of_pairs)}.")
        if len(cohort.problems):
            sentences.append(summaries.pair_miss_rule(cohort, misses))
    sentences.append(summaries.failure_counts(cohort))
    if cohort.has_scores:
        values = cohort.values(cohort.headline_metrics[0], misses)
        sentences += [*_on_units(cohort), *_on_intervals(values)]
        sentences += _on_differences(cohort, values, misses)
        sentences += _on_ranks(cohort, misses)
        sentences += _on_agreement(cohort, misses)
    if choices := cohort.protocol.choices():
        sentences.append(f"Further choices: {'; '.join(choices)}.")
    return " ".join(filter(None, sentences))


def _on_cases(cohort: Cohort) -> Iterator[str]:
    cases = counted(summaries.scored_cases(cohort), "chosen case" if cohort.study.is_subset else "case")
    yield f"We scored {cases} with segsight {cohort.run.version}."
    yield from cohort.study.filters
    if cohort.study.left_out:
        yield f"We left out {cohort.study.left_out} more, for which no method had a prediction."
    if cohort.study.raters:
        reference = cohort.study.humans[0]
        if consensus := _CONSENSUSES.get(cohort.protocol.consensus):
            reference = f"their {consensus}, and for one of them that of the others"
        yield f"Up to {len(cohort.study.humans)} humans drew each case, and the reference is {reference}."


def _on_structures(cohort: Cohort, misses: Misses) -> Iterator[str]:
    metrics = [metric for metric in cohort.metrics if not metric.is_of_pair]
    yield f"Each structure was scored by {with_and([metric.short for metric in metrics])}."
    if any(metric.takes == "surfaces" for metric in metrics):
        yield _on_the_convention(cohort, metrics)
    if any(metric.uses_tolerance for metric in metrics):
        yield f"The tolerance was {cohort.protocol.tolerance_text(cohort.unit)}."
    if len(cohort.structures) > 1:
        without = f", without {with_and(cohort.unions)}" if cohort.unions else ""
        yield f"The score over all structures is each case's mean over those that either mask has{without}."
    if not cohort.table["status"].isin([Status.OK, Status.ABSENT]).all():
        yield _on_failures(cohort, metrics, misses)
    yield summaries.unmatched_words(cohort).strip()


def _on_the_convention(cohort: Cohort, metrics: list[Metric]) -> str:
    convention = find_convention(cohort.protocol.convention)
    words = (
        f"Surface distances follow its {convention.name} convention ({convention.used_by}): the surface is the"
        f" {convention.surface_words}"
    )
    percentiles = [metric.short for metric in metrics if metric.key.removeprefix("hd")[:1].isdigit()]
    if percentiles:
        words += f", and {' or '.join(percentiles)} is {convention.pooling.value}, {convention.rank.value}"
    return f"{words}."


def _on_failures(cohort: Cohort, metrics: list[Metric], misses: Misses) -> str:
    fates = []
    if any(map(is_share, metrics)):
        fates.append("its overlap is 0")
    if any(metric.unit is Unit.DISTANCE for metric in metrics):
        fates.append(f"its distances {misses.describe(cohort.unit)}")
    if not fates:
        return ""
    return f"Where a structure is missed or spurious, or has no usable prediction, {', and '.join(fates)}."


def _on_units(cohort: Cohort) -> Iterator[str]:
    if cohort.sampling.subjects is not None:
        subjects = counted(len(cohort.sampling.subjects.columns), "subject")
        yield f"The pairs share {subjects}, so all inference is on those subjects' jackknife pseudo-values."
    elif cohort.units is not None:
        n = summaries.unit_count(cohort)
        yield f"The {cohort.sampling_unit} is the unit (n = {n:,}), with the mean of its cases."
    else:
        yield "The case is the unit."
    if several := [f"{method} ({len(runs)})" for method, runs in cohort.runs.items() if len(runs) > 1]:
        yield f"Scores are means over the runs of {with_and(several)}."


def _on_intervals(values: Values) -> Iterator[str]:
    if len(values.independent(values.by_case[values.summarised[0]])) < bootstrap.FEWEST:
        yield f"With fewer than {bootstrap.FEWEST} units, no interval is given."
        return
    words = f"A mean's 95% interval is a studentised bootstrap's ({bootstrap.RESAMPLES:,} seeded resamples)"
    if any(len(runs) > 1 for runs in values.runs.values()):
        words += ", widened by the variation between runs"
    yield f"{words}, or Student's where ties leave resamples without spread."


def _on_differences(cohort: Cohort, values: Values, misses: Misses) -> Iterator[str]:
    made: list[Difference] = []
    subjects = []
    if cohort.is_contest:
        made += in_structure(values, values.summarised[0])
        subjects.append(f"each method with {values.baseline}" if values.baseline else "each two methods")
    with_humans = _with_humans(cohort, misses)
    if with_humans:
        subjects.append("each method's agreement with the humans with theirs among each other")
    judged = [one for one in (*made, *with_humans) if one.outcome is not Outcome.TOO_FEW]
    if subjects and not judged:
        yield "There were too few for any comparison."
    if not judged:
        return
    yield f"We compared {', and '.join(subjects)}, by the 95% interval of the mean paired difference."
    yield from _on_procedures(values, judged)
    yield from _on_families(values, judged)
    yield from _on_outcomes(cohort, misses)
    if with_humans:
        yield from _on_turns(cohort, misses)


def _has_agreement(cohort: Cohort) -> bool:
    return bool(cohort.study.raters and cohort.ranked_metrics) and not rating.agreements(cohort).empty


def _with_humans(cohort: Cohort, misses: Misses) -> list[Difference]:
    if not (cohort.study.automatic_methods and _has_agreement(cohort)):
        return []
    agreement = rating.inter_rater(cohort, cohort.ranked_metrics[0], misses.rule)
    overall = agreement.values.summarised[0]
    return [one.difference for one in against_humans(agreement) if one.difference.structure == overall]


def _on_procedures(values: Values, judged: list[Difference]) -> Iterator[str]:
    def runs(difference: Difference) -> list[int]:
        return sorted(len(values.runs_of(side)) for side in (difference.method, difference.other))

    single = [one for one in judged if runs(one) == [1, 1]]
    several = [one for one in judged if one not in single]
    if single:
        first = single[0]
        how = " in its normal approximation" if paired.is_approximated(LEVEL / first.family, first.n) else ""
        subject = "Where no side has several runs, it" if several else "It"
        yield f"{subject} inverts the paired permutation test{how}."
    if several:
        yield (
            "With several runs, it is Student's for the variance between units and between runs together, with"
            f" Satterthwaite's degrees of freedom at the upper {paired.RUNS_BOUND:.0%} confidence bound of the latter."
        )
    yield "Its end further from 0 is extended by Hall's correction for skewness."
    if any(runs(one)[0] == 1 and one.other in values.methods for one in several):
        yield "A single run is taken to vary as the runs that it is compared with do."
    if any(values.share_runs(one.method, one.other) for one in several):
        yield "A post-processed run is paired with its original."


def _on_families(values: Values, judged: list[Difference]) -> Iterator[str]:
    if len(values.structures) > 1:
        yield (
            "For each metric, Bonferroni's correction runs over the comparisons of all structures together, and"
            " separately over those of single structures."
        )
    elif any(one.family > 1 for one in judged):
        yield "For each metric, Bonferroni's correction runs over its comparisons."


def _on_outcomes(cohort: Cohort, misses: Misses) -> Iterator[str]:
    scored = {metric.key for metric in cohort.metrics}
    margins = [
        f"{with_unit(f'{size:g}', cohort.values(key, misses))} of {find_metric(key).short}"
        for key, size in cohort.contest.margins
        if key in scored
    ]
    words = "A method is better where that interval excludes 0"
    if margins:
        words += f", but equivalent where it lies within {' or '.join(margins)}"
    yield f"{words}."
    if cohort.is_contest and (cohort.table["status"] == Status.SPURIOUS).any():
        yield "Leaving out a structure that the other method invented counts as perfect."
    if signed := [metric.short for metric in cohort.metrics if metric.better is Better.ZERO]:
        yield f"For {' and '.join(signed)}, absolute values were compared."


def _on_ranks(cohort: Cohort, misses: Misses) -> Iterator[str]:
    if not comparing.has_leaderboard(cohort):
        return
    board = comparing.leaderboard(cohort, replace(cohort.rank_by, misses=misses))
    yield f"Methods were ranked over {contests(board)}, {SCHEMES[board.scheme]}."
    if not board.standing.are_too_few:
        shared = ", at a level that the metrics share, and worse in none" if len(board.metrics) > 1 else ""
        yield f"One beats another if it has the better rank and is better in some metric{shared}."


def _on_turns(cohort: Cohort, misses: Misses) -> Iterator[str]:
    every = (rating.inter_rater(cohort, key, misses.rule) for key in cohort.ranked_metrics)
    are_by_consensus = {one.is_by_consensus for agreement in every for one in against_humans(agreement)}
    references = "the consensus of the others" if True in are_by_consensus else "each of the others"
    if len(are_by_consensus) > 1:
        references += ", or against each of them where one was set aside or had not drawn the structure"
    yield f"A method and each human in turn were scored against {references}."
    if any(len(cohort.runs_of([method])) == 1 for method in cohort.methods_of(cohort.study.automatic_methods)):
        yield "There the permutations exchange the method with a human."


def _on_agreement(cohort: Cohort, misses: Misses) -> Iterator[str]:
    if not _has_agreement(cohort):
        return
    yield "The humans' agreement is the mean of each two, scored both ways."
    places = defaultdict(list)
    for key in cohort.ranked_metrics:
        agreement = rating.inter_rater(cohort, key, misses.rule)
        structures = defaultdict(list)
        for structure in agreement.values.summarised:
            for one in agreement.set_aside(structure):
                structures[one.human].append(structure)
        for human, names in structures.items():
            places[human].append(find_metric(key).short + captions.in_structures(agreement.values, names))
    for human, own in places.items():
        yield (
            f"We set aside {human} for {with_and(own)}, where their disagreement with the other humans was over"
            f" {APART:g} times that among those."
        )
