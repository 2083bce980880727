"""Printing the raters' agreement, and a leaderboard."""

from ..cohort.misses import Misses
from ..cohort.values import ALL
from ..report import raters, text
from ..report.command import as_flags
from ..study.cohort import Cohort
from .output import paragraph, table


def print_agreement(cohort: Cohort, misses: Misses) -> None:
    keys = cohort.ranked_metrics
    if not (cohort.study.raters and keys and cohort.has_scores):
        return
    table("Mean agreement of each two", raters.pair_cells(cohort, keys, misses))
    if skipped := raters.skipped_words(cohort):
        paragraph(skipped)
    for key in keys:
        for words in [raters.among_humans(cohort, key, ALL, misses), *raters.verdicts(cohort, key, ALL, misses)]:
            print()
            paragraph(words)
    if len(cohort.structures) > 1:
        table(
            f"Each structure, by {cohort.heading(cohort.values(keys[-1], misses).metric)}",
            raters.verdict_cells(cohort, keys[-1], misses),
        )
    if suggested := raters.as_tolerance(cohort):
        print()
        paragraph(f"{raters.TOLERANCE}:")
        print(text.printable(as_flags({"tolerance": suggested})))


def print_leaderboard(cohort: Cohort, misses: Misses, metrics: list[str], scheme: str | None) -> None:
    """Two methods have their verdicts, unless a leaderboard is asked for."""
    is_wanted = len(cohort.methods) > 2 or ((metrics or scheme) and len(cohort.methods) > 1)
    if is_wanted and cohort.has_scores and (metrics or cohort.ranked_metrics) and not cohort.study.has_only_raters:
        board = cohort.leaderboard(metrics, scheme=scheme or "aggregate-then-rank", misses=misses.rule)
        table(f"{board.words} The scheme is {board.scheme}.", raters.leaderboard_cells(board))
