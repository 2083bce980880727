"""A cohort's statistics as formatted cells, and the words that go under them."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas

from ..cohort.answers import answered_once
from ..cohort.misses import REFERENCE, Misses, is_share
from ..cohort.statistics.differences import Difference, compare, every_difference
from ..cohort.statistics.leaderboard import Leaderboard
from ..cohort.statistics.means import summarise
from ..cohort.statistics.significance import p_text
from ..cohort.values import Values
from ..errors import counted, listed, prefixed
from ..library.cohort import Cohort
from ..scores.catalog import Better, Unit, find_metric
from ..scores.comparison import Status
from ..scores.lesions import RULES
from ..wording import comparisons

_MOST_PAIRED = 4
_EXAMPLES = 3  # Cases, of those that fail for one cause.


def unmatched_words(cohort: Cohort) -> str:
    keys = {metric.key for metric in cohort.metrics} & {"lesion_dice", "lesion_hd95"}
    if keys and RULES[cohort.protocol.lesion_rule].dilations:
        return " With no lesion to count, lesion-wise Dice is 1 and lesion-wise HD95 is 0."
    if "lesion_hd95" in keys:
        return " Lesion-wise HD95 fails in the same way where no lesion is matched."
    return ""


def pair_miss_rule(cohort: Cohort, misses: Misses) -> str:
    """What a registration that is missing or cannot be scored does to the scores of whole pairs."""
    fates: dict[str, list[str]] = {}
    for metric in (metric for metric in cohort.metrics if metric.is_of_pair):
        if is_share(metric):
            fate = "count as 0"
        elif metric.unit is Unit.DISTANCE:
            fate = misses.describe(cohort.unit)
        else:
            fate = "are left out"
        fates.setdefault(fate, []).append(metric.short)
    clauses = (f"its values of {listed(names, len(names))} {fate}" for fate, names in fates.items())
    return f"Where a pair has no usable result, {', and '.join(clauses)}." if fates else ""


def miss_rule(cohort: Cohort, misses: Misses) -> str:
    if cohort.has_scores and not cohort.structures:
        return pair_miss_rule(cohort, misses)
    return (
        "Failures are missed or spurious structures, and predictions that are missing or cannot be scored: their"
        f" overlap is 0, and their distances {misses.describe(cohort.unit)}.{unmatched_words(cohort)} Errors are cases"
        " whose reference cannot be used, which are left out for all methods."
    )


def _mean_and_sd(show: Callable[[float], str], mean: float, sd: float, n: int) -> str:
    return f"{show(mean)} ± {show(sd)}" if n > 1 else show(mean)


def _span(show: Callable[[float], str], low: float, high: float) -> str:
    return "–" if np.isnan(low) else f"{show(low)} to {show(high)}"


def by_rank(cohort: Cohort, table: pandas.DataFrame) -> pandas.DataFrame:
    """Each stretch of rows that runs through the methods, with the best first."""
    places = table["method"].map({method: number for number, method in enumerate(cohort.ranked_methods)})
    return table.iloc[np.lexsort((places, table.groupby("method").cumcount()))]


def _groups(summary: pandas.DataFrame) -> list[dict[str, str]]:
    """For each row, the cell of its group, if the summary has groups."""
    if "by" not in summary.attrs:
        return [{}] * len(summary)
    return [{"Group": group} for group in summary[summary.attrs["by"]]]


def summary_cells(cohort: Cohort, summary: pandas.DataFrame) -> pandas.DataFrame:
    """A row for each structure and method, with mean ± SD for each metric. The counts are the first metric's."""
    summary = by_rank(cohort, summary)
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    for row, group in zip(summary.itertuples(), _groups(summary), strict=True):
        names = {"Structure": row.structure, **group, "Method": row.method}
        counts = {"n": str(row.n), "Failures": str(row.failures), "Errors": str(row.errors)}
        line = lines.setdefault(tuple(names.values()), names | counts)
        metric = find_metric(row.metric)
        cell = _mean_and_sd(metric.format, row.mean, row.sd, row.n)
        if counts["n"] != line["n"]:
            cell += f" (n = {row.n})"
        if counts["Failures"] != line["Failures"]:
            cell += f" ({row.failures} failed)"
        line[cohort.heading(metric)] = cell
    return pandas.DataFrame(lines.values()).fillna("")


def statistics_cells(cohort: Cohort, summary: pandas.DataFrame) -> pandas.DataFrame:
    """All the statistics of one metric's summary."""
    summary = by_rank(cohort, summary)
    rows = []
    for row in summary.itertuples():
        show = find_metric(row.metric).format
        counts = (row.structure, row.method, str(row.n), str(row.failures), str(row.errors))
        mean = _mean_and_sd(show, row.mean, row.sd, row.n)
        interval = _span(show, row.ci_low, row.ci_high)
        rows.append((*counts, mean, interval, f"{show(row.median)} [{show(row.q1)}, {show(row.q3)}]"))
    columns = ["Structure", "Method", "n", "Failures", "Errors", "Mean ± SD", "95% interval", "Median [IQR]"]
    cells = pandas.DataFrame(rows, columns=columns)
    if (summary["runs"] > 1).any():
        spreads = (_span(find_metric(row.metric).format, row.run_low, row.run_high) for row in summary.itertuples())
        cells["Runs' means"] = list(spreads)
    if "by" in summary.attrs:
        cells.insert(1, "Group", summary[summary.attrs["by"]].tolist())
    return cells


@answered_once
def comparison_cells(cohort: Cohort, values: Values) -> pandas.DataFrame:
    """The better rank comes first. Of many methods, only the leader's are listed, though the family is all."""
    places = {method: place for place, method in enumerate(cohort.ranked_methods)}
    is_brief = len(places) > _MOST_PAIRED and not values.baseline
    rows = []
    for difference, p in zip(every_difference(values), compare([values])["p_holm"], strict=True):
        first = min(difference.method, difference.other, key=places.__getitem__)
        if is_brief and places[first]:
            continue
        rows.append(
            [*_of_difference(difference if values.baseline else difference.seen_from(first), values), p_text(p)]
        )
    heading = "Difference of absolute values" if values.is_absolute else "Difference"
    columns = ["Structure", "Methods", "n", heading, "95% interval", "Verdict", "Won : lost", "Wilcoxon's p (Holm)"]
    return pandas.DataFrame(rows, columns=columns)


def _of_difference(difference: Difference, values: Values) -> list[str]:
    sides = [difference.method, difference.other]
    if values.is_absolute:
        sides = [f"|{side}|" for side in sides]
    return [
        difference.structure,
        " − ".join(sides),
        str(difference.n),
        comparisons.signed(values.metric, difference.mean),
        comparisons.interval(difference, values),
        difference.outcome.value,
        f"{difference.wins} : {difference.losses}",
    ]


def _ranks(low: int, high: int) -> str:
    return str(low) if low == high else f"{low} to {high}"


def ranking_cells(ranking: pandas.DataFrame, key: str) -> pandas.DataFrame:
    metric = find_metric(key)
    rows = [
        (_ranks(row.rank_low, row.rank_high), row.method, str(row.n), metric.format(row.mean))
        for row in ranking.itertuples()
    ]
    mean = "Mean absolute value" if metric.better is Better.ZERO else "Mean"
    return pandas.DataFrame(rows, columns=["Rank", "Method", "n", mean])


def leaderboard_cells(board: Leaderboard) -> pandas.DataFrame:
    rows = [
        (
            _ranks(row.rank_low, row.rank_high),
            row.method,
            f"{row.mean_rank:.2f}",
            str(len(board.methods) - row.rank_high),
        )
        for row in board.table.itertuples()
    ]
    return pandas.DataFrame(rows, columns=["Rank", "Method", "Mean rank", "Beats"])


def spread_of_runs(cohort: Cohort, every: Sequence[Values]) -> str:
    """Over all structures."""
    if not (cohort.runs and every):
        return ""
    overall = [summarise([values], only=values.summarised[0], with_intervals=False) for values in every]
    return comparisons.spread_of_runs(pandas.concat(overall), every)


def problem_lines(cohort: Cohort, *, with_missing: bool = True) -> list[str]:
    """Each cause once for each method: its count, a few of its cases, and what was said of the first."""
    alike: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for row in cohort.problems.itertuples():
        record = cohort.outcomes[row.case, row.method or cohort.study.methods[0]]
        if with_missing or record.error:
            alike.setdefault((row.method, record.cause or row.reason), []).append((row.case, row.reason))
    lines = []
    for (method, _), problems in alike.items():
        cases = [case for case, _ in problems]
        _, first = problems[0]
        whose = cases[0] if len(cases) == 1 else f"{len(cases):,} cases ({listed(cases, _EXAMPLES)})"
        if method:
            whose += f", {method}"
        if any(reason != first for _, reason in problems):
            whose += f". In {cases[0]}"
        lines.append(prefixed(f"{whose}: ", first))
    return lines


def failure_counts(cohort: Cohort) -> str:
    """Files are counted as files, and structures as structures. Post-processed methods would repeat them."""
    problems = cohort.problems
    table = cohort.table
    rows = table["status"][table["method"].isin(cohort.study.originals)]
    is_error = problems["status"] == Status.ERROR.value
    is_reference = problems["at_fault"] == REFERENCE
    kinds = {
        "missing prediction": ~is_error,
        "unusable prediction": is_error & ~is_reference,
        "missed structure": rows == Status.MISSED.value,
        "spurious structure": rows == Status.SPURIOUS.value,
    }
    found = [counted(flags.sum(), kind) for kind, flags in kinds.items() if flags.any()]
    sentences = [f"Failures: {', '.join(found) or 'none'}."]
    if is_reference.any():
        sentences.append(f"Left out: {counted(is_reference.sum(), 'case')} with an unusable reference.")
    if cohort.questions:
        sentences.append(f"Not scored until a question is answered: {listed(cohort.questions)}.")
    return " ".join(sentences)


def scored_cases(cohort: Cohort) -> int:
    return len(cohort.cases) - int((cohort.problems["at_fault"] == REFERENCE).sum())


def unit_count(cohort: Cohort) -> int:
    if cohort.units is None:
        return scored_cases(cohort)
    return cohort.units.drop(cohort.problems["case"][cohort.problems["at_fault"] == REFERENCE]).nunique()


def what_is_counted(cohort: Cohort) -> str:
    units = counted(unit_count(cohort), cohort.sampling_unit)
    if cohort.sampling.subjects is not None:
        return f"{units}, which share {counted(len(cohort.sampling.subjects.columns), 'subject')}"
    if cohort.units is not None:
        return f"{units}, each the mean of its cases, of which there are {scored_cases(cohort):,}"
    return units


def counts(cohort: Cohort, misses: Misses, *, is_brief: bool = False) -> str:
    """What every summary must show: n, the failures and the rule. One that ``is_brief`` defines no words."""
    brief = f"A failure's distances {misses.describe(cohort.unit)}."
    rule = brief if is_brief and cohort.structures else miss_rule(cohort, misses)
    return f"n = {what_is_counted(cohort)}. {failure_counts(cohort)} {rule}"
