"""A run's outcomes as tables, which is what the statistics take."""

import math
from collections import defaultdict
from collections.abc import Sequence

import pandas

from ..case.agreement import consensus_without
from ..case.panel import FIRST
from ..case.result import score_table
from ..case.scoring import chosen_metrics
from ..cohort.groups import THICKNESS, Attributes
from ..cohort.misses import PREDICTION, REFERENCE, lack_prediction
from ..cohort.structures import structure_titles
from ..options import Key, Protocol
from ..registration.pair import volume_table
from ..scores.catalog import pair_metrics
from ..scores.comparison import Status
from ..scores.lesions import lesion_table
from .running.agreement import HumansDistances, distances_in, rows_in
from .storage.records import Outcomes, Row
from .study import Study

WHOLE_PAIR = "Whole pair"  # In place of a structure, for the scores of a registration as a whole.


def scores(outcomes: Outcomes, protocol: Protocol, unit: str) -> pandas.DataFrame:
    """One row for each case, method and structure. Where the reference is at fault, one with no label."""
    unscored = [Row(None, "", Status.ERROR.value, (math.nan,) * len(chosen_metrics(protocol)))]
    rows = [
        (case, method, row.label, row.name, row.status, *row.values, unit, protocol.convention)
        for (case, method), record in outcomes.items()
        for row in (unscored if record.rows is None else record.rows)
    ]
    return score_table(rows, protocol)


def details(table: pandas.DataFrame, outcomes: Outcomes) -> pandas.DataFrame:
    """The `scores` with each row's ``structure``, by which cases are pooled, side ``at_fault`` and ``diagonal``."""
    return _with_blame(table.assign(structure=structure_titles(table)), outcomes)


def _with_blame(table: pandas.DataFrame, outcomes: Outcomes) -> pandas.DataFrame:
    records = [outcomes[key] for key in zip(table["case"], table["method"], strict=True)]
    return table.assign(at_fault=[one.at_fault for one in records], diagonal=[one.diagonal for one in records])


def problems(outcomes: Outcomes, protocol: Protocol) -> pandas.DataFrame:
    """Each prediction that is missing or could not be scored, and each case whose reference is at fault."""
    rows = {}
    for (case, method), record in outcomes.items():
        original, step = protocol.origin_of(method)
        repeats_its_original = step and outcomes[case, original].status is not Status.OK
        if record.status is Status.OK or repeats_its_original:
            continue
        whose = "" if record.at_fault == REFERENCE else method
        reason = record.error or "There is no file."
        rows[case, whose] = (case, whose, record.status.value, record.at_fault or PREDICTION, reason)
    columns = ["case", "method", "status", "at_fault", "reason"]
    return pandas.DataFrame(list(rows.values()), columns=columns, dtype=object)


def volumes(details: pandas.DataFrame, outcomes: Outcomes) -> pandas.DataFrame:
    """The rows with the volumes of their ``reference`` and ``prediction``, where those were kept."""
    rows = details[["case", "method", "structure", "label", "status", "at_fault"]]
    whose = zip(rows["case"].tolist(), rows["method"].tolist(), rows["label"].tolist(), strict=True)
    sizes = [outcomes[case, method].volumes.get(str(label), (math.nan,) * 2) for case, method, label in whose]
    return rows.join(pandas.DataFrame(sizes, rows.index, ["reference", "prediction"], float))


def comparable_volumes(volumes: pandas.DataFrame) -> pandas.DataFrame:
    """Those of the rows that have a prediction file, and either mask."""
    has_a_mask = volumes["reference"] + volumes["prediction"] > 0
    return volumes[has_a_mask & ~lack_prediction(volumes)].drop(columns="at_fault")


def attributes(study: Study) -> pandas.DataFrame:
    rows = [dict(case.attributes) for case in study.cases]
    return pandas.DataFrame(rows, pandas.Index([case.name for case in study.cases], name="case")).fillna("")


def all_attributes(
    study: Study, outcomes: Outcomes, volumes: pandas.DataFrame, units: pandas.Series | None
) -> Attributes:
    """The `attributes`, with those that the files give: the slice thickness and the structures' volumes."""
    table = attributes(study)
    thicknesses = {case: f"{record.thickness:.3g}" for (case, _), record in outcomes.items() if record.thickness}
    if thicknesses and THICKNESS not in table:
        table[THICKNESS] = [thicknesses.get(case, "") for case in table.index]
    by_structure = volumes.groupby(["case", "structure"])["reference"].max().unstack().reindex(table.index)
    thickest = max((record.thickness for record in outcomes.values()), default=0)
    return Attributes(table, by_structure, units, thickest)


def lesions(details: pandas.DataFrame, found: Outcomes) -> pandas.DataFrame:
    rows = [
        (row.case, row.method, row.structure, *lesion)
        for row in details.itertuples()
        for lesion in found[row.case, row.method].findings.get(str(row.label), ())
    ]
    return lesion_table(rows, "case", "method", "structure")


def pairs(outcomes: Outcomes, unit: str) -> pandas.DataFrame:
    """Each registered pair's and method's summary."""
    rows = [
        {"case": case, "method": method, **record.summary, "unit": unit, "status": record.status.value}
        for (case, method), record in outcomes.items()
    ]
    columns = ["case", "method", *(metric.key for metric in pair_metrics()), "unit", "status"]
    return _with_blame(pandas.DataFrame(rows, columns=columns), outcomes)


def pairs_scored_by(pairs: pandas.DataFrame, key: str) -> pandas.DataFrame:
    """As rows of one structure. A method that has this score for no pair, as without an inverse, cannot fail at it."""
    counts = pairs[pairs["status"] == Status.OK].groupby("method")[key].count()
    cannot_fail = pairs["method"].isin(counts.index[counts == 0])
    return pairs[~(cannot_fail & lack_prediction(pairs))].assign(structure=WHOLE_PAIR, label="")


def landmarks(outcomes: Outcomes) -> pandas.DataFrame:
    return pandas.DataFrame(
        {"case": case, "method": method, **row}
        for (case, method), record in outcomes.items()
        for row in record.landmarks
    )


def volume_changes(outcomes: Outcomes, methods: Sequence[str], unit: str) -> pandas.DataFrame:
    rows = []
    for (case, method), record in outcomes.items():
        if record.status is not Status.OK or method not in methods:
            continue
        for row in record.rows or ():
            fixed, warped = record.volumes.get(str(row.label), (math.nan, math.nan))
            moving = record.moving_volumes.get(str(row.label), math.nan)
            rows.append((case, method, row.label, row.name, fixed, moving, warped, unit))
    return volume_table(rows)


def agreements(study: Study, outcomes: Outcomes, details: pandas.DataFrame, found: Outcomes) -> pandas.DataFrame:
    """For each case and structure, the scores of ``other`` with ``rater`` as the reference. Humans go both ways."""
    titles = _Titles(details)
    renamed = {FIRST: study.humans[0], consensus_without(FIRST): consensus_without(study.humans[0])}
    first_method = study.methods[0]
    rows = []
    for (case, _), record in found.items():
        scored = outcomes[case, first_method]
        if scored.at_fault == REFERENCE:
            continue
        for row in rows_in(record):
            structure = (row.label, row.name, titles.of(row.label, row.name))
            sides = (renamed.get(row.rater, row.rater), renamed.get(row.other, row.other))
            rows.append((case, *structure, *sides, row.status, *row.values, scored.diagonal))
    keys = [metric.key for metric in chosen_metrics(study.protocol)]
    columns = ["case", "label", "name", "structure", "rater", "other", "status", *keys, "diagonal"]
    return pandas.DataFrame(rows, columns=columns)


def one_way(agreements: pandas.DataFrame, humans: Sequence[str]) -> pandas.DataFrame:
    """With each two humans once, the earlier one as the reference."""
    places = {name: number for number, name in enumerate(humans)}
    is_reversed = agreements["rater"].map(places) > agreements["other"].map(places)
    return agreements[~is_reversed].drop(columns="diagonal").reset_index(drop=True)


def humans_distances(details: pandas.DataFrame, found: Outcomes) -> dict[str, list[HumansDistances]]:
    """By structure, those of every case."""
    titles = _Titles(details)
    by_structure = defaultdict(list)
    for record in found.values():
        for distances in distances_in(record):
            by_structure[titles.of(distances.label, distances.name)].append(distances)
    return by_structure


class _Titles:
    """What a cohort calls each structure. One that only a rater drew goes by its own name."""

    def __init__(self, details: pandas.DataFrame) -> None:
        rows = details.drop_duplicates(["label", "name"]).itertuples()
        self._known = {(row.label, row.name): row.structure for row in rows}

    def of(self, label: Key, name: str) -> str:
        return self._known.get((label, name)) or name or f"label {label}"
