"""The caption and the footnote of a paper's table."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas

from ..cohort.misses import Misses
from ..cohort.statistics.differences import Outcome, every_difference, in_structure, victories
from ..cohort.values import ALL, Values
from ..errors import counted, listed
from ..library.cohort import Cohort
from ..wording.comparisons import with_and, with_unit
from . import summaries

WORSE = "*"
FAILED = "†"
BETTER = "‡"
_BY_INTERVALS = "by simultaneous 95% intervals of the mean paired differences"
_MOST_CLAUSES = 4
_MOST_NAMED = 4
_MOST_FAILING = 30  # Methods.


class _Sweep(NamedTuple):
    """One method beats the same others in each of some structures."""

    winner: str
    losers: tuple[str, ...]
    structures: list[str]


def caption(cohort: Cohort, every: Sequence[Values], *, median: bool, by: str | None) -> str:
    centre = "Median [first, third quartile]" if median else "Mean ± SD"
    over = summaries.what_is_counted(cohort)
    if by:
        over += f", by {by}"
    sentences = [f"{centre} over {over}."]
    if cohort.study.has_only_raters:
        against = "the consensus of the others" if cohort.protocol.consensus else cohort.study.humans[0]
        sentences.append(f"Each rater is scored against {against}.")
    if cohort.is_contest:
        if by:
            sentences.append("Methods were not compared within the groups.")
        else:
            sentences += _on_differences(every, cohort.ranked_methods)
    return " ".join(sentences)


def _on_differences(every: Sequence[Values], methods: Sequence[str]) -> list[str]:
    outcomes = {difference.outcome for values in every for difference in every_difference(values)}
    if outcomes <= {Outcome.TOO_FEW}:
        return ["There are too few to compare the methods."]
    baseline = every[0].baseline
    shown = _victories_in_words(every, methods)
    if not shown:
        sentences = ["No method is shown to be better than another."]
    elif baseline:
        sentences = [f"{BETTER} is better than {baseline}, and {WORSE} worse, {_BY_INTERVALS}.", shown]
    elif any(len(sweep.losers) == len(methods) - 1 for values in every for sweep in _sweeps(values, methods)):
        sentences = [f"Bold is better than all others, and {WORSE} worse than the best mean, {_BY_INTERVALS}.", shown]
    else:
        sentences = [f"{WORSE} is worse than the best mean, {_BY_INTERVALS}.", shown]
    return [*sentences, *filter(None, map(_equivalences, every))]


def _equivalences(values: Values) -> str:
    """Over all structures."""
    overall = in_structure(values, values.summarised[0])
    pairs = [f"{one.method} and {one.other}" for one in overall if one.outcome is Outcome.EQUIVALENT]
    if not pairs:
        return ""
    margin = with_unit(f"{values.margin:g}", values)
    whose = "; ".join(pairs) if len(pairs) <= _MOST_NAMED else f"{len(pairs)} pairs of methods"
    return f"Equivalent within {margin} of {values.mean_name}{in_structures(values, [ALL])}: {whose}."


def _sweeps(values: Values, methods: Sequence[str]) -> list[_Sweep]:
    """By the winners' ranks. Those over all structures come first."""
    losers = defaultdict(list)
    for one in sorted(
        victories(every_difference(values)), key=lambda one: (methods.index(one.winner), methods.index(one.loser))
    ):
        losers[one.winner, one.structure].append(one.loser)
    structures = defaultdict(list)
    for (winner, structure), beaten in losers.items():
        structures[winner, tuple(beaten)].append(structure)
    return [_Sweep(winner, beaten, names) for (winner, beaten), names in structures.items()]


def _victories_in_words(every: Sequence[Values], methods: Sequence[str]) -> str:
    """Metrics with the same outcome share a clause. Beyond a few clauses, the rest are counted."""
    most = max(_MOST_CLAUSES // len(every), 2)
    metrics_by_outcome = defaultdict(list)
    untold = 0
    for values in every:
        sweeps = _sweeps(values, methods)
        untold += sum(len(sweep.losers) * len(sweep.structures) for sweep in sweeps[most:])
        for sweep in sweeps[:most]:
            beats_all = len(methods) > 2 and len(sweep.losers) == len(methods) - 1
            losers = "all others" if beats_all else listed(sweep.losers, _MOST_NAMED)
            metrics_by_outcome[sweep.winner, losers, in_structures(values, sweep.structures)].append(
                values.metric.short
            )
    if not metrics_by_outcome:
        return ""
    clauses: list[str] = []
    for (winner, losers, structures), metrics in metrics_by_outcome.items():
        verb = "than" if clauses else "is better than"
        clauses.append(f"{winner} {verb} {losers} in {with_and(metrics)}{structures}")
    if untold:
        clauses.append(f"and {counted(untold, 'further comparison')}")
    return f"{'; '.join(clauses)}."


def in_structures(values: Values, structures: list[str]) -> str:
    if len(values.structures) == 1:
        return ""
    places = ["overall"] if ALL in structures else []
    single = [structure for structure in structures if structure != ALL]
    if len(single) == len(values.structures):
        places.append("for each structure")
    elif single:
        places.append(f"for {listed(single, _MOST_NAMED)}")
    return f" ({' and '.join(places)})"


def footnote(cohort: Cohort, every: Sequence[Values], misses: Misses) -> str:
    sentences = [_on_failures(cohort, every, misses)]
    if unscored := len(every[0].unscored):
        sentences.append(f"Left out: {counted(unscored, 'case')} with an unusable reference.")
    if signed := [values.metric.short for values in every if values.is_absolute and len(cohort.methods) > 1]:
        sentences.append(f"For {' and '.join(signed)}, absolute values are compared.")
    if len(cohort.structures) > 1:
        without = f", without {listed(cohort.unions)}" if cohort.unions else ""
        sentences.append(f"{ALL}: each {cohort.sampling_unit}'s mean over them{without}.")
    sentences.append(summaries.spread_of_runs(cohort, every))
    if any(values.metric.takes == "surfaces" for values in every):
        sentences.append(f"Distances follow segsight's {cohort.protocol.convention} convention.")
    return " ".join(filter(None, sentences))


def _on_failures(cohort: Cohort, every: Sequence[Values], misses: Misses) -> str:
    failed = pandas.concat([values.rows[values.rows["failed"]] for values in every])
    counts = failed.drop_duplicates(["case", "method"])["method"].value_counts().to_dict()
    if not counts:
        return ""
    each = (f"{method} in {counted(counts[method], 'case')}" for method in cohort.ranked_methods if method in counts)
    whose = listed(each, _MOST_FAILING)
    if not cohort.structures:
        return f"{FAILED} With failures ({whose}). {summaries.pair_miss_rule(cohort, misses)}"
    return (
        f"{FAILED} With failures: a missed or spurious structure, or no usable prediction ({whose}). Their"
        f" overlap is 0, and their distances {misses.describe(cohort.unit)}."
    )
