"""The raters' agreement as formatted cells, and their tolerances as an option."""

from collections.abc import Collection

import pandas

from ..cohort.misses import Misses
from ..cohort.raters.against_humans import AgainstHumans, against_humans
from ..cohort.raters.inter_rater import InterRater
from ..cohort.values import ALL
from ..library import rating
from ..library.cohort import Cohort
from ..options import Key
from ..wording import comparisons

_VERDICTS = [
    "Structure",
    "Method",
    "Verdict",
    "n",
    "Its mean",
    "Humans'",
    "95% interval of the difference",
    "Set aside",
]


def verdicts(cohort: Cohort, humans: InterRater, structure: str, methods: Collection[str] = ()) -> list[AgainstHumans]:
    """On one structure, of these methods or all, by their ranks."""
    structure = humans.values.resolve(structure)
    by_method = {one.difference.method: one for one in against_humans(humans) if one.difference.structure == structure}
    return [by_method[one] for one in cohort.ranked_methods if one in by_method and one in (methods or by_method)]


def pair_cells(cohort: Cohort, keys: list[str], misses: Misses, structure: str = ALL) -> pandas.DataFrame:
    cells = pandas.DataFrame()
    for key in keys:
        humans = rating.inter_rater(cohort, key, misses.rule)
        metric = humans.values.metric
        means = humans.means(humans.values.resolve(structure))
        counts = means["n"].astype(str)
        if cells.empty:
            cells = pandas.DataFrame({"Rater": means["rater"], "With": means["other"], "n": counts})
        other_counts = (" (n = " + counts + ")").where(counts != cells["n"], "")
        cells[cohort.heading(metric)] = means["mean"].map(metric.format) + other_counts
    return cells


def verdict_cells(humans: InterRater) -> pandas.DataFrame:
    values = humans.values
    show = values.metric.format
    rows = [
        (
            verdict.difference.structure,
            verdict.difference.method,
            verdict.difference.outcome.value,
            str(verdict.difference.n),
            show(verdict.mean),
            show(verdict.humans_mean),
            comparisons.interval(verdict.difference, values),
            ", ".join(one.human for one in verdict.set_aside),
        )
        for verdict in against_humans(humans)
    ]
    cells = pandas.DataFrame(rows, columns=_VERDICTS)
    return cells if cells["Set aside"].any() else cells.drop(columns="Set aside")


def as_tolerance(cohort: Cohort) -> dict[Key, float]:
    """The suggestions as the option takes them: each structure by its name, or by its label if that cannot be typed."""
    keys = {}
    for row in cohort.details.drop_duplicates("structure").itertuples():
        can_be_typed = row.name and not {",", "="} & set(row.name)
        keys[row.structure] = row.name if can_be_typed else row.label
    return {keys[name]: value for name, value in cohort.suggested_tolerances().items() if name in keys}
