"""Which method is better, in words: the verdict on two, the leaderboard's, and that across conventions."""

import math
from collections.abc import Sequence

import pandas

from ..cohort.statistics.differences import Difference, Outcome
from ..cohort.statistics.leaderboard import BY_CASES, BY_MEANS, Leaderboard
from ..cohort.statistics.robustness import Robustness
from ..cohort.statistics.verdict import Reversal, Verdict
from ..cohort.values import ALL, Values
from ..errors import counted, listed
from ..options.runs import seed_of_run
from ..scores.catalog import Metric, Unit

RANKS = "Ranks that cannot be told apart are given as a range."
SCHEMES = {BY_MEANS: "by means, then ranks", BY_CASES: "by ranks in each case, then means"}
_MOST_TOLD = 6  # Differences from a baseline.
_MOST_DECIMALS = 8


def signed(metric: Metric, value: float, margin: float = 0) -> str:
    """With as many decimals as show on which side of 0, and of the margin, it lies."""
    text = metric.format(value)
    if not math.isfinite(value) or metric.digits.endswith("%"):
        return text
    decimals = len(text.partition(".")[2])
    for more in range(decimals, _MOST_DECIMALS):
        size = abs(round(value, more))
        if size and (size < margin) == (abs(value) < margin):
            return f"{value:,.{more}f}"
    return metric.format(abs(value)) if abs(value) < 10**-_MOST_DECIMALS else text


def interval(difference: Difference, values: Values) -> str:
    if math.isnan(difference.low):
        return "–"
    return " to ".join(signed(values.metric, end, values.margin) for end in (difference.low, difference.high))


def with_unit(text: str, values: Values) -> str:
    return f"{text} {values.unit}" if values.metric.unit in (Unit.DISTANCE, Unit.LENGTH) else text


def size_of(difference: Difference, values: Values) -> str:
    """It completes "the difference is"."""
    size = f"{with_unit(signed(values.metric, difference.mean), values)} in {values.mean_name}"
    if difference.structure != ALL and len(values.structures) > 1:
        size += f" of {difference.structure}"
    n = counted(difference.n, values.sampling_unit)
    if difference.outcome is Outcome.TOO_FEW:
        return f"{size} ({n})"
    if math.isnan(difference.low):
        return f"{size} (a tie in all {n})"
    return f"{size} (95% interval {interval(difference, values)}; {n})"


def outcome_of(difference: Difference, values: Values) -> str:
    match difference.outcome:
        case Outcome.TOO_FEW:
            return f"that is too few for any verdict, which takes {counted(difference.fewest, _resampled(values))}"
        case Outcome.EQUIVALENT:
            return f"they are equivalent within {with_unit(f'{values.margin:g}', values)}"
        case Outcome.UNDECIDED:
            return "they cannot be told apart"
        case _:
            return f"{difference.method} is {difference.outcome.value}"


def _resampled(values: Values) -> str:
    return "subject" if values.sampling.subjects is not None else values.sampling_unit


def on_family(size: int) -> str:
    if size == 1:
        return ""
    every = "both" if size == 2 else f"all {size:,}"
    return f"Intervals are widened to hold for {every} comparisons at once."


def verdict(found: Verdict, values: Values) -> list[str]:
    told = found.differences[:_MOST_TOLD]
    sentences = [_of_difference(difference, values) for difference in told]
    if more := len(found.differences) - len(told):
        sentences.append(f"The table of differences has {more:,} more.")
    if found.reversal:
        sentences.append(_reversal(found.reversal, told[0], values.sampling_unit))
    for other in found.under_other_rules:
        sentences.append(f"If misses {other.misses.describe(values.unit)}, {outcome_of(other.difference, values)}.")
    return sentences


def cautions(found: Verdict, values: Values, single_runs: str) -> list[str]:
    """What several metrics' verdicts may share. ``single_runs`` is what methods are that were run once."""
    sentences = []
    if len(values.methods) > 2 and not values.baseline:
        sentences.append(f"Of the {len(values.methods)} methods, the two with the best means are compared.")
    judged = [one for one in found.differences[:_MOST_TOLD] if one.outcome is not Outcome.TOO_FEW]
    if judged:
        sentences += [on_family(judged[0].family), *_on_runs(judged, values, single_runs)]
    return list(filter(None, sentences))


def _of_difference(difference: Difference, values: Values) -> str:
    if not difference.n:
        return f"No case has a value under both {difference.method} and {difference.other}."
    size = size_of(difference, values)
    return f"{difference.method} minus {difference.other} is {size}: {outcome_of(difference, values)}."


def _on_runs(differences: Sequence[Difference], values: Values, single_runs: str) -> list[str]:
    sentences = []
    for difference in differences:
        fewer, more = sorted((difference.method, difference.other), key=lambda method: len(values.runs_of(method)))
        if len(values.runs_of(fewer)) > 1:
            sentences.append("The variation between runs is allowed for.")
        elif len(values.runs_of(more)) > 1:
            sentences.append(f"{fewer} has one run, and is taken to vary as the runs of {more} do.")
        elif values.runs:
            sentences.append(f"For {difference.method} and {difference.other}, this is about these {single_runs} only.")
        else:
            sentences.append(f"This is about these {single_runs} only.")
    return list(dict.fromkeys(sentences))


def spread_of_runs(overall: pandas.DataFrame, every: Sequence[Values]) -> str:
    """From a summary's rows over all structures, for these metrics."""
    by_key = {values.metric.key: values for values in every}
    sentences = []
    for method, rows in overall[overall["runs"] > 1].groupby("method", sort=False):
        spreads = []
        for row in rows.itertuples():
            values = by_key[row.metric]
            low = values.metric.format(row.run_low)
            spreads.append(f"{low} to {values.words(row.run_high)} in {values.metric.short}")
        seeds = list(map(seed_of_run, every[0].runs_of(method)))
        runs = f"{len(seeds)} runs (seeds {_some_of(seeds)})"
        sentences.append(f"{method} is the mean of {runs}, which go from {with_and(spreads)}.")
    return " ".join(sentences)


def _reversal(reversal: Reversal, difference: Difference, sampling_unit: str) -> str:
    behind = difference.seen_from(reversal.behind)
    if reversal.failures == reversal.cases:
        how = "fails"
    elif reversal.failures:
        how = f"is much worse, failing in {reversal.failures}"
    else:
        how = "is much worse"
    return (
        f"{behind.method} is ahead in {counted(behind.wins, sampling_unit)} and behind in {behind.losses:,}, but loses"
        f" the mean by {counted(reversal.cases, sampling_unit)} in which it {how}."
    )


def leaderboard(board: Leaderboard) -> list[str]:
    """Who is first if anyone is, and whether the other scheme agrees."""
    standing = board.standing
    over = f"Over {contests(board)}"
    first, *others = standing.contenders
    baseline = board.metrics[0].baseline
    if standing.are_too_few:
        fewest = counted(standing.fewest, _resampled(board.metrics[0]))
        return [f"{over}, there are too few to tell ranks apart, which takes {fewest}."]
    if standing.is_winner:
        sentences = [f"{over}, {first} is first: it beats every other method."]
    elif baseline:
        sentences = _against_baseline(board, baseline, over)
    elif others:
        sentences = [f"{over}, no method is first: the ranks of {_some_of(standing.contenders)} cannot be told apart."]
    else:
        unbeaten = [method for method in board.order[1:] if (first, method) not in board.beaten]
        sentences = [f"{over}, no method is first: {first} is not shown to beat {_some_of(unbeaten)}."]
    if standing.is_winner and standing.other_leaders != standing.leaders:
        scheme = SCHEMES[board.other_scheme]
        sentences.append(f"The order depends on the scheme: {scheme}, it starts with {listed(standing.other_leaders)}.")
    return sentences


def _against_baseline(board: Leaderboard, baseline: str, over: str) -> list[str]:
    winners = [method for method in board.order if (method, baseline) in board.beaten]
    losers = [method for method in board.order if (baseline, method) in board.beaten]
    sentences = [f"{over}, {baseline} is beaten by {_some_of(winners) or 'no method'}."]
    if losers:
        sentences.append(f"It beats {_some_of(losers)}.")
    return sentences


def _some_of(words: Sequence[str]) -> str:
    return listed(words, _MOST_TOLD) if len(words) > _MOST_TOLD else with_and(words)


def with_and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def contests(board: Leaderboard) -> str:
    metrics = with_and([values.metric.short for values in board.metrics])
    every = board.metrics[-1].averaged
    if len(board.metrics[-1].structures) <= 1:
        return metrics
    if len(board.structures) == 1:
        return f"{metrics} of {board.structures[0]}"
    return f"{metrics} of {counted(len(board.structures or every), 'structure')}"


def across_conventions(found: Robustness, metric: Metric) -> str:
    mean = f"mean {metric.short}"
    if found.methods == 1:
        return f"With one method there is no ranking. Its {mean} is given under each convention."
    if found.is_same_ranking:
        return f"The order by {mean} is the same under all {found.conventions} conventions."
    (winner, its_wins), *others = found.wins.items()
    if len(its_wins) == found.conventions:
        jointly = ", at times jointly" if others else ""
        return f"{winner} has the best {mean} under every convention{jointly}, but others change places."
    rest = "; ".join(f"{method} under {', '.join(conventions)}" for method, conventions in others)
    return f"Which has the best {mean} depends on the convention: {winner} under {len(its_wins)} of them; {rest}."
