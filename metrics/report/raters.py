"""The raters' agreement and the leaderboard, as cells and sentences."""

import pandas

from ..cohort.misses import Misses
from ..cohort.raters.inter_rater import is_at_good_end, span_words, verdict_words
from ..cohort.statistics.leaderboard import Leaderboard
from ..cohort.values import ALL
from ..errors import counted, listed
from ..study.cohort import Cohort

TOLERANCE = "95% of the raters' surfaces lie within these distances of each other, which would suit as tolerances"


def among_humans(cohort: Cohort, key: str, structure: str, misses: Misses) -> str:
    yardstick = cohort.yardstick(key, misses.rule)
    best, worst = yardstick.range(yardstick.values.resolve(structure))
    if pandas.isna(best):
        return "No case has this structure from two humans."
    span = span_words(yardstick.values, best, worst)
    counts = yardstick.means(yardstick.values.resolve(structure))["n"][: len(yardstick.human_pairs)]
    levelled = ", allowing for the different cases that they drew" if counts[counts > 0].nunique() > 1 else ""
    return (
        f"In pairs, the {len(yardstick.humans)} humans agree with a {yardstick.values.mean_name} of {span}{levelled}."
    )


def skipped_words(cohort: Cohort) -> str:
    counts = cohort.skipped.groupby(["rater", "structure"], sort=False).size()
    each = (f"{rater} lacks {structure} in {counted(count, 'case')}" for (rater, structure), count in counts.items())
    return f"A human counts only where they drew the structure: {listed(each, 6)}." if len(counts) else ""


def verdicts(cohort: Cohort, key: str, structure: str, misses: Misses, methods: list[str] | None = None) -> list[str]:
    """By the methods' ranks."""
    values, table = cohort.yardstick(key, misses.rule).values, cohort.against_raters(key, misses=misses.rule)
    rows = {row.method: row for row in table[table["structure"] == values.resolve(structure)].itertuples()}
    return [
        verdict_words(values, rows[one]) for one in cohort.ranked_methods if one in rows and one in (methods or rows)
    ]


def pair_cells(cohort: Cohort, keys: list[str], misses: Misses, structure: str = ALL) -> pandas.DataFrame:
    cells = pandas.DataFrame()
    for key in keys:
        yardstick = cohort.yardstick(key, misses.rule)
        means, metric = yardstick.means(yardstick.values.resolve(structure)), yardstick.values.metric
        if cells.empty:
            cells = pandas.DataFrame({"Rater": means["rater"], "With": means["other"], "n": means["n"].astype(str)})
        counts = (" (n = " + means["n"].astype(str) + ")").where(means["n"].astype(str) != cells["n"], "")
        cells[cohort.heading(metric)] = means["mean"].map(metric.format) + counts
    return cells


def verdict_cells(cohort: Cohort, key: str, misses: Misses) -> pandas.DataFrame:
    values, table = cohort.yardstick(key, misses.rule).values, cohort.against_raters(key, misses=misses.rule)
    show = values.metric.format
    rows = [
        (
            row.structure,
            row.method,
            ("at least as good" if is_at_good_end(values, row) else row.verdict)
            + ("" if row.is_shown else ", not established"),
            str(row.n),
            show(row.mean),
            span_words(values, row.humans_best, row.humans_worst),
            f"{show(row.excess)} [{show(row.ci_low)}, {show(row.ci_high)}]",
        )
        for row in table.itertuples()
    ]
    columns = [
        "Structure",
        "Method",
        "Verdict",
        "n",
        "With the humans",
        "Their range",
        "Worse than the worst pair by [95%]",
    ]
    return pandas.DataFrame(rows, columns=columns)


def tolerance_words(cohort: Cohort) -> str:
    found = [f"{value:g} {cohort.unit} for {structure}" for structure, value in cohort.suggested_tolerances().items()]
    return f"{TOLERANCE}: {listed(found, 12)}." if found else ""


def as_tolerance(cohort: Cohort) -> dict[object, float]:
    """The suggestions as the option takes them: a region by its name, and any other by its name or label."""
    rows = cohort.details.drop_duplicates("structure")
    keys = {
        row.structure: row.name if row.name and not {",", "="} & set(row.name) else row.label
        for row in rows.itertuples()
    }
    return {keys[name]: value for name, value in cohort.suggested_tolerances().items() if name in keys}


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
