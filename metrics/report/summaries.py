"""A cohort's statistics as formatted cells, and the words that go under them."""

from collections.abc import Callable

import numpy as np
import pandas

from ..cohort.answers import answered_once
from ..cohort.misses import REFERENCE, Misses, is_share
from ..cohort.statistics.leaderboard import Leaderboard
from ..cohort.statistics.means import compare
from ..cohort.statistics.significance import p_text
from ..errors import counted, listed, prefixed
from ..library.cohort import Cohort
from ..scores.catalog import Better, Unit, find_metric
from ..scores.comparison import Status
from ..scores.lesions import RULES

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
        interval = f"{show(row.ci_low)} to {show(row.ci_high)}"
        rows.append((*counts, mean, interval, f"{show(row.median)} [{show(row.q1)}, {show(row.q3)}]"))
    columns = ["Structure", "Method", "n", "Failures", "Errors", "Mean ± SD", "95% interval", "Median [IQR]"]
    cells = pandas.DataFrame(rows, columns=columns)
    if "by" in summary.attrs:
        cells.insert(1, "Group", summary[summary.attrs["by"]].tolist())
    return cells


@answered_once
def listed_tests(cohort: Cohort, key: str, misses: Misses) -> pandas.DataFrame:
    """Of many methods, only the leader's. Holm's correction is still over all."""
    only = cohort.ranked_methods[0] if len(cohort.methods) > _MOST_PAIRED else None
    return compare([cohort.values(key, misses)], only)


def comparison_cells(tests: pandas.DataFrame) -> pandas.DataFrame:
    rows = []
    for row in tests.itertuples():
        show = find_metric(row.metric).format
        methods = f"|{row.method}| − |{row.other}|" if row.absolute else f"{row.method} − {row.other}"
        difference = show(row.difference), f"{show(row.ci_low)} to {show(row.ci_high)}"
        outcome = f"{row.wins} : {row.losses}", row.favours or "neither", p_text(row.p), p_text(row.p_holm)
        rows.append((row.structure, methods, str(row.n), *difference, *outcome))
    heading = "Difference of absolute values" if tests["absolute"].any() else "Difference"
    columns = ["Structure", "Methods", "n", heading, "95% interval", "Won : lost", "Test favours", "p", "Holm's p"]
    return pandas.DataFrame(rows, columns=columns)


def ranking_cells(ranking: pandas.DataFrame, key: str) -> pandas.DataFrame:
    metric = find_metric(key)
    rows = [
        (
            str(row.rank),
            row.method,
            str(row.n),
            metric.format(row.mean),
            f"{row.keeps_rank:.0%}",
            f"{row.comes_first:.0%}",
        )
        for row in ranking.itertuples()
    ]
    mean = "Mean absolute value" if metric.better is Better.ZERO else "Mean"
    return pandas.DataFrame(rows, columns=["Rank", "Method", "n", mean, "Keeps its rank", "Comes first"])


def leaderboard_cells(board: Leaderboard) -> pandas.DataFrame:
    beaten = board.duels["beats"].value_counts()
    rows = [
        (
            str(row.rank),
            row.method,
            f"{row.mean_rank:.2f}",
            " to ".join(dict.fromkeys(map(str, (row.rank_low, row.rank_high)))),
            f"{row.comes_first:.0%}",
            str(beaten.get(row.method, 0)),
            str(row.other_scheme),
        )
        for row in board.table.itertuples()
    ]
    return pandas.DataFrame(
        rows, columns=["Rank", "Method", "Mean rank", "95% interval", "Comes first", "Beats", "Other scheme"]
    )


def problem_lines(cohort: Cohort, *, with_missing: bool = True) -> list[str]:
    """Each cause once for each method: its count, a few of its cases, and what was said of the first."""
    alike: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for row in cohort.problems.itertuples():
        record = cohort.outcomes[row.case, row.method or cohort.methods[0]]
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


def counts(cohort: Cohort, misses: Misses, *, is_brief: bool = False) -> str:
    """What every summary must show: n, the failures and the rule. One that ``is_brief`` defines no words."""
    n = counted(unit_count(cohort), cohort.sampling_unit)
    if cohort.units is not None:
        n += f", each the mean of its cases, of which there are {scored_cases(cohort):,}"
    brief = f"A failure's distances {misses.describe(cohort.unit)}."
    rule = brief if is_brief and cohort.structures else miss_rule(cohort, misses)
    return f"n = {n}. {failure_counts(cohort)} {rule}"
