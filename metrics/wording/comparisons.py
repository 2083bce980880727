"""Which method is better, in words: the verdict on two, the leaderboard's, and that across conventions."""

from ..cohort.statistics.leaderboard import BY_CASES, BY_MEANS, Leaderboard, Standing
from ..cohort.statistics.robustness import Robustness
from ..cohort.statistics.significance import p_text
from ..cohort.statistics.verdict import PairedTest, Reversal, Verdict
from ..cohort.values import Values
from ..errors import counted, listed
from ..scores.catalog import Metric

_SCHEMES = {BY_MEANS: "by means, then ranks", BY_CASES: "by ranks in each case, then means"}


def verdict(found: Verdict | None, values: Values) -> list[str]:
    if found is None:
        return []
    sentences = [*_means(found, values), _test(found.test, values.sampling_unit)]
    if found.reversal:
        sentences.append(_reversal(found.reversal, found.second.method, values.sampling_unit))
    for other in found.other_leaders:
        rule = other.misses.describe(values.unit)
        leaders = " and ".join(other.methods)
        sentences.append(f"The best mean changes with the rule for misses: if they {rule}, it is {leaders}.")
    return sentences


def _means(found: Verdict, values: Values) -> list[str]:
    first = found.first
    second = found.second
    best = values.words(first.mean)
    if found.is_tie:
        counts = f"n = {first.n}" if first.n == second.n else f"n = {first.n} and {second.n}"
        both = f"{first.method} and {second.method}"
        return [f"{both} share the best {values.mean_name}, to the digits shown: {best} ({counts})."]
    if first.n != second.n:
        best += f" (n = {first.n})"
    runner_up = f"{values.words(second.mean)} for {second.method} (n = {second.n})"
    return [
        f"{first.method} has the best {values.mean_name}: {best} against {runner_up}.",
        f"It comes first in {first.comes_first:.0%} of resamples.",
    ]


def _test(test: PairedTest, sampling_unit: str) -> str:
    if not test.n:
        return "No case has a value under both, so there is no paired test."
    if not test.favours_either:
        outcome = "favours neither"
    elif test.is_significant:
        outcome = f"significantly favours {test.method}"
    else:
        outcome = f"favours {test.method}, but not significantly"
    wins = counted(test.wins, sampling_unit)
    if test.favours_either and test.wins < test.losses:
        wins += ", by larger margins"
    return (
        f"The paired test {outcome} (Holm's p = {p_text(test.p_holm)}, n = {test.n}):"
        f" {test.method} is better in {wins}, and {test.other} in {test.losses}."
    )


def _reversal(reversal: Reversal, favoured: str, sampling_unit: str) -> str:
    if not reversal.cases:
        return "The mean points the other way only because it is not taken over the test's cases."
    if reversal.failures == reversal.cases:
        how = "fails"
    elif reversal.failures:
        how = f"is much worse, failing in {reversal.failures}"
    else:
        how = "is much worse"
    cases = counted(reversal.cases, sampling_unit)
    return f"The mean points the other way because of {cases} in which {favoured} {how}."


def leaderboard(board: Leaderboard) -> list[str]:
    """Who wins, how surely, and whether the other scheme agrees."""
    standing = board.standing
    if len(standing.winners) > 1:
        sentences = [f"{listed(standing.winners)} share the first rank over {_contests(board)}."]
    else:
        beaten = _beaten(standing, len(board.methods) - 1)
        sentences = [
            f"{standing.winners[0]} ranks first over {_contests(board)}.",
            f"It does so in {standing.comes_first:.0%} of resamples, and case by case significantly beats {beaten}.",
        ]
    if standing.are_too_few:
        units = counted(standing.n, board.metrics[0].sampling_unit)
        sentences.append(f"{units} cannot show a significant difference among {len(board.methods)} methods.")
    if standing.other_winners == standing.winners:
        return [*sentences, "The other scheme has the same winner."]
    scheme = _SCHEMES[board.other_scheme]
    return [*sentences, f"The winner depends on the scheme: {scheme}, it is {listed(standing.other_winners)}."]


def _contests(board: Leaderboard) -> str:
    metrics = " and ".join(values.metric.short for values in board.metrics)
    every = board.metrics[-1].structures
    if len(every) <= 1:
        return metrics
    if len(board.structures) == 1:
        return f"{metrics} of {board.structures[0]}"
    return f"{metrics} of {counted(len(board.structures or every), 'structure')}"


def _beaten(standing: Standing, opponents: int) -> str:
    if not standing.unbeaten:
        return "every other method"
    if len(standing.unbeaten) == opponents:
        return "no other method"
    return f"all but {listed(standing.unbeaten, 4)}"


def across_conventions(found: Robustness, metric: Metric) -> str:
    mean = f"mean {metric.short}"
    if found.methods == 1:
        return f"With one method there is no ranking. Its {mean} is given under each convention."
    if found.is_same_ranking:
        return f"The ranking by {mean} is the same under all {found.conventions} conventions."
    (winner, its_wins), *others = found.wins.items()
    if len(its_wins) == found.conventions:
        jointly = ", at times jointly" if others else ""
        return f"{winner} has the best {mean} under every convention{jointly}, but others change places."
    rest = "; ".join(f"{method} under {', '.join(conventions)}" for method, conventions in others)
    return f"The winner by {mean} depends on the convention: {winner} under {len(its_wins)} of them; {rest}."
