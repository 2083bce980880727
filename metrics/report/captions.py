"""The caption and the footnote of a paper's table."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas

from ..cohort.misses import Misses
from ..cohort.statistics.means import paired_tests
from ..cohort.statistics.significance import LEVEL
from ..cohort.values import ALL, Values
from ..errors import counted, listed
from ..library.cohort import Cohort
from . import summaries

WORSE = "*"
FAILED = "†"
_TEST = "Wilcoxon's test with Holm's correction"
_MOST_CLAUSES = 4
_MOST_NAMED = 4
_MOST_FAILING = 30  # Methods.


class Victory(NamedTuple):
    structure: str
    winner: str
    loser: str


class _Sweep(NamedTuple):
    """One method beats the same others in each of some structures."""

    winner: str
    losers: tuple[str, ...]
    structures: list[str]


def victories(values: Values) -> list[Victory]:
    """The tests that are significant."""
    tests = paired_tests(values)
    tests = tests[(tests["p_holm"] < LEVEL) & (tests["favours"] != "")]
    losers = tests["other"].where(tests["favours"] == tests["method"], tests["method"])
    return list(map(Victory, tests["structure"], tests["favours"], losers))


def caption(cohort: Cohort, every: Sequence[Values], *, median: bool, by: str | None) -> str:
    centre = "Median [first, third quartile]" if median else "Mean ± SD"
    over = counted(summaries.unit_count(cohort), cohort.sampling_unit)
    if by:
        over += f", by {by}"
    sentences = [f"{centre} over {over}."]
    if cohort.study.has_only_raters:
        against = "the consensus of the others" if cohort.protocol.consensus else cohort.study.humans[0]
        sentences.append(f"Each rater is scored against {against}.")
    if cohort.is_contest:
        sentences.append("The best is in bold.")
        if by:
            sentences.append("Methods were not tested within the groups.")
        else:
            sentences.append(_significant(every, cohort.ranked_methods))
    return " ".join(sentences)


def _sweeps(values: Values, methods: Sequence[str]) -> list[_Sweep]:
    """By the winners' ranks. Those over all structures come first."""
    losers = defaultdict(list)
    for one in sorted(victories(values), key=lambda one: (methods.index(one.winner), methods.index(one.loser))):
        losers[one.winner, one.structure].append(one.loser)
    structures = defaultdict(list)
    for (winner, structure), beaten in losers.items():
        structures[winner, tuple(beaten)].append(structure)
    return [_Sweep(winner, beaten, names) for (winner, beaten), names in structures.items()]


def _significant(every: Sequence[Values], methods: Sequence[str]) -> str:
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
            metrics_by_outcome[sweep.winner, losers, _in_structures(values, sweep.structures)].append(
                values.metric.short
            )
    if not metrics_by_outcome:
        return f"No difference is significant by {_TEST}."
    clauses: list[str] = []
    for (winner, losers, structures), metrics in metrics_by_outcome.items():
        verb = "than" if clauses else "is significantly better than"
        clauses.append(f"{winner} {verb} {losers} in {_with_and(metrics)}{structures}")
    if untold:
        clauses.append(f"and {counted(untold, 'further comparison')}")
    return f"{WORSE} marks those significantly worse than the best ({_TEST}, p < {LEVEL:g}). {'; '.join(clauses)}."


def _with_and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _in_structures(values: Values, structures: list[str]) -> str:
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
        sentences.append(f"{ALL}: each {cohort.sampling_unit}'s mean over them.")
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
