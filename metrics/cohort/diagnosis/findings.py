"""What to fix first: the few things that cost a method the most, in words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas

from ...case.instances import OBJECTS
from ...errors import counted
from ...failures.regions import Kind
from ...scores.catalog import Better, Unit
from ..statistics.subgroups import subgroup_words
from ..values import ALL, Values
from .examination import NO_FILE, OUTRIGHT
from .patterns import SIDES
from .tables import Diagnosis

SUBGROUP = "subgroup"
_MATERIAL = 0.1  # Of the way from a mean to a perfect score. What costs less is in the budget, and is no finding.

_SUBJECTS = {
    Kind.ISLAND.value: "Stray islands",
    Kind.MISSED.value: "Missed parts",
    Kind.HOLE.value: "Holes",
    Kind.OVER.value: "Over-segmentation",
    Kind.UNDER.value: "Under-segmentation",
    Kind.CONFUSED.value: "Confusion with other structures",
    OUTRIGHT: "Outright misses",
    NO_FILE: "Missing or unusable files",
}
_SINGULAR = (Kind.OVER.value, Kind.UNDER.value, Kind.CONFUSED.value)


class Finding(NamedTuple):
    """``cost`` is to the method's mean over all structures. ``place`` is where an error recurs, the structure that it
    is confused with, or a subgroup."""

    method: str
    structure: str
    kind: str
    cost: float
    place: str
    text: str
    cases: list[str]
    attribute: str = ""


def findings(
    values: Values,
    methods: Sequence[str],
    diagnosis: Diagnosis,
    budget: pandas.DataFrame,
    patterns: pandas.DataFrame,
    subgroups: pandas.DataFrame,
) -> pandas.DataFrame:
    """The most costly first."""
    found = [*_of_kinds(values, diagnosis, budget[budget["method"].isin(methods)], patterns)]
    found += _of_subgroups(values, subgroups[subgroups["method"].isin(methods)])
    table = pandas.DataFrame(found, columns=Finding._fields)
    return table.sort_values("cost", ascending=False, kind="stable", ignore_index=True)


def _weight(values: Values, structure: str, method: str) -> float:
    """A structure's share in a method's mean over all."""
    return 1 if structure == ALL else values.weights[structure][values.methods.index(method)]


def _recurring(diagnosis: Diagnosis, patterns: pandas.DataFrame) -> dict[tuple, list[Any]]:
    """Each recurring error, under the method, structure and kind that has most of its side's volume in its cases."""
    found: dict[tuple, list[Any]] = {}
    tallies = diagnosis.tallies.groupby(["method", "structure", "too_large"]).indices if len(patterns) else {}
    rows = diagnosis.tallies[["case", "kind", "size"]].to_numpy()
    for pattern in patterns.itertuples():
        too_large, cases = bool(SIDES.index(pattern.error)), set(pattern.cases)
        sizes: dict[str, float] = defaultdict(float)
        for case, kind, size in rows[tallies.get((pattern.method, pattern.structure, too_large), [])]:
            if case in cases:
                sizes[kind] += size
        kind = max(sorted(sizes), key=sizes.__getitem__, default=(Kind.OVER if too_large else Kind.UNDER).value)
        found.setdefault((pattern.method, pattern.structure, kind), []).append(pattern)
    return found


def _partners(diagnosis: Diagnosis) -> dict[tuple[str, str], tuple[str, bool]]:
    """By method and structure, the one that most of its confusion is with, if there is such, and whether all is."""
    confused = diagnosis.tallies[diagnosis.tallies["kind"] == Kind.CONFUSED.value]
    sizes = confused.groupby(["method", "structure", "other"])["size"].sum()
    shares = sizes / sizes.groupby(level=[0, 1]).transform("sum")
    return {key[:2]: (key[2], share == 1) for key, share in shares[shares > 0.5].items()}


def _of_kinds(
    values: Values, diagnosis: Diagnosis, budget: pandas.DataFrame, patterns: pandas.DataFrame
) -> Iterator[Finding]:
    recurring, partners = _recurring(diagnosis, patterns), _partners(diagnosis)
    places, cases = (
        diagnosis.corrections.groupby(["method", "structure", "kind"]).indices,
        diagnosis.corrections["case"],
    )
    # A file that is missing is one finding, and not one for each structure.
    is_of_all = budget["structure"] == values.summarised[0]
    for row in budget[is_of_all.where(budget["kind"] == NO_FILE, budget["structure"] != ALL)].itertuples():
        key = row.method, row.structure, row.kind
        is_material = row.cost > 0 and row.cost >= _MATERIAL * values.shortfall(row.score)
        is_invented = row.cases and row.n and pandas.isna(row.if_corrected)
        if not (is_material or is_invented or key in recurring or (row.cases and _is_left_out(values, row))):
            continue
        partner, subject = "", _SUBJECTS[row.kind]
        if row.kind == Kind.CONFUSED.value and key[:2] in partners:
            partner, is_only = partners[key[:2]]
            subject = f"Confusion with {_called(partner)}" if is_only else f"Confusion, mostly with {_called(partner)},"
        sentences = [_budget_words(values, row, subject)] if row.cases else []
        sentences += [f"{_called(row.structure, opening=True)} is {one.text}." for one in recurring.get(key, ())]
        is_counted = not (_is_left_out(values, row) or pandas.isna(row.score))
        cost = is_counted and (values.shortfall(row.score) if is_invented else row.cost) * _weight(
            values, row.structure, row.method
        )
        having = cases.iloc[places.get(key, [])].tolist()
        if row.kind == NO_FILE:
            is_its = (diagnosis.corrections["method"] == row.method) & (diagnosis.corrections["kind"] == NO_FILE)
            having = cases[is_its].unique().tolist()
        if key in recurring and not partner:
            yield Finding(*key, float(cost), recurring[key][0].place, " ".join(sentences), recurring[key][0].cases)
        else:
            yield Finding(*key, float(cost), partner, " ".join(sentences), having)


def _is_left_out(values: Values, row: Any) -> bool:
    return row.kind in (OUTRIGHT, NO_FILE) and values.misses.rule == "exclude" and values.metric.unit is Unit.DISTANCE


def _called(structure: str, *, opening: bool = False) -> str:
    words = structure if structure.startswith("label ") else f"the {structure}"
    words = "the objects' union" if structure == OBJECTS else words
    return words[0].upper() + words[1:] if opening else words


def _budget_words(values: Values, row: Any, subject: str) -> str:
    """One row of the budget as a sentence."""
    ending = "s" if row.kind in _SINGULAR else ""
    whose = f"{_called(row.structure)}'s {values.mean_name}"
    whose = f"the {values.mean_name}" if row.structure == ALL else whose
    among = f"in {row.cases:,} of {counted(row.n, values.noun)}"
    if _is_left_out(values, row):
        return f"{subject}, {among}, are left out of {whose} by the rule for misses."
    if pandas.isna(row.if_corrected):
        return f"No reference has {_called(row.structure)}, which is predicted in {counted(row.cases, values.noun)}."
    if row.cost <= 0:
        return f"{subject.removesuffix(',')}, {among}, {'does' if ending else 'do'} not make {whose} worse."
    if values.metric.better is Better.HIGHER:
        fall = f"from {values.words(row.if_corrected)} to {values.words(row.score)}"
        return f"{subject} lower{ending} {whose} {fall}, {among}."
    return f"{subject} cost{ending} {values.words(row.cost)} of {whose} of {values.words(row.score)}, {among}."


def _of_subgroups(values: Values, subgroups: pandas.DataFrame) -> list[Finding]:
    """A group that is worse in many structures is told once, where that costs the most."""
    found: dict[tuple[str, str, str], Finding] = {}
    for row in subgroups.itertuples():
        cost, key = row.cost * _weight(values, row.structure, row.method), (row.method, row.attribute, row.group)
        if key not in found or cost > found[key].cost:
            text = subgroup_words(values, row)
            found[key] = Finding(row.method, row.structure, SUBGROUP, cost, row.group, text, row.cases, row.attribute)
    return list(found.values())
