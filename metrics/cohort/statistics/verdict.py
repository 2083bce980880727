"""Who leads by the mean, whom the paired test favours, and why the two may differ."""

from typing import Any

import numpy as np

from ...errors import counted
from ...scores.catalog import Better, Unit
from ..misses import Misses
from ..values import Values
from .means import paired_tests, rank
from .significance import LEVEL, p_text


def verdict(values: Values, structure: str | None) -> str:
    """On the two methods with the best means."""
    structure, ranking = values.resolve(structure), rank(values, structure)
    if len(ranking) < 2 or values.metric.better is Better.NEITHER:
        return ""
    first, second = ranking[:2].itertuples()
    tests, leaders = paired_tests(values), [first.method, second.method]
    test = tests[(tests["structure"] == structure) & tests["method"].isin(leaders) & tests["other"].isin(leaders)]
    (test,) = test.itertuples()
    is_tie = values.metric.format(first.mean) == values.metric.format(second.mean)
    sentences = [_means(values, first, second, is_tie), _test(test, values.noun)]
    if not is_tie:
        sentences.append(_disagreement(values, structure, *leaders) if test.favours == second.method else "")
        sentences += _other_rules(values, structure, first.method)
    return " ".join(filter(None, sentences))


def _means(values: Values, first: Any, second: Any, is_tie: bool) -> str:
    ours, theirs = values.words(first.mean), values.words(second.mean)
    if is_tie:
        counts = f"n = {first.n}" if first.n == second.n else f"n = {first.n} and {second.n}"
        both = f"{first.method} and {second.method}"
        return f"{both} share the best {values.mean_name}, to the digits shown: {ours} ({counts})."
    count = f" (n = {first.n})" if first.n != second.n else ""
    return (
        f"{first.method} has the best {values.mean_name}: {ours}{count} against {theirs} for {second.method}"
        f" (n = {second.n}). It comes first in {first.comes_first:.0%} of resamples."
    )


def _test(test: Any, noun: str) -> str:
    if not test.n:
        return "No case has a value under both, so there is no paired test."
    tally = [(test.method, test.wins), (test.other, test.losses)]
    (winner, won), (loser, lost) = tally[::-1] if test.favours == test.other else tally
    if not test.favours:
        finding = "favours neither"
    elif test.p_holm < LEVEL:
        finding = f"significantly favours {winner}"
    else:
        finding = f"favours {winner}, but not significantly"
    margins = ", by larger margins" if test.favours and won < lost else ""
    return (
        f"The paired test {finding} (Holm's p = {p_text(test.p_holm)}, n = {test.n}):"
        f" {winner} is better in {counted(won, noun)}{margins}, and {loser} in {lost}."
    )


def _disagreement(values: Values, structure: str, leader: str, favoured: str) -> str:
    """Ranks give no weight to how far off a case is, so a few large differences can turn the mean alone."""
    pairs, failed = values.paired(structure, leader, favoured)
    leads = np.diff(values.badness(pairs), axis=1)[:, 0]
    if leads.sum() <= 0:
        return "The mean points the other way only because it is not taken over the test's cases."
    largest = np.argsort(-leads, kind="stable")
    count = int(np.argmax(np.cumsum(leads[largest]) >= leads.sum())) + 1
    failures = int(failed[largest[:count], 1].sum())
    what = "fails" if failures == count else "is much worse"
    among = f", failing in {failures}" if 0 < failures < count else ""
    return f"The mean points the other way because of {counted(count, values.noun)} in which {favoured} {what}{among}."


def _other_rules(values: Values, structure: str, leader: str) -> list[str]:
    if values.metric.unit is not Unit.DISTANCE or not values.failed[structure].any():
        return []
    sentences = []
    for other in (Misses("diagonal"), Misses("exclude")):
        ranking = rank(values.under(other), structure, stability=False)
        leaders = ranking["method"][ranking["rank"] == 1].tolist()
        if leaders and leader not in leaders:
            sentences.append(
                f"The best mean changes with the rule for misses: if they {other.describe(values.unit)}, it is"
                f" {' and '.join(leaders)}."
            )
    return sentences
