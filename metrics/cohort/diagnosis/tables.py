"""A cohort's examinations as tables."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas

from ...errors import InputError, listed
from ...options import Key
from ...scores.comparison import Status
from ..misses import lack_prediction
from .examination import KINDS, Examination, FailureKind, Listed, Tally
from .outlines import Outline


class _Whose(NamedTuple):
    case: str
    method: str
    structure: str
    label: Key | None


_WHOSE = _Whose._fields


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """Each table starts with a case, a method, a structure and its label. ``other`` is a structure too.

    ``corrections`` is indexed like the cohort's rows. ``outlines`` are by method and structure, and then by case.
    """

    tallies: pandas.DataFrame
    failures: pandas.DataFrame
    corrections: pandas.DataFrame
    lesions: pandas.DataFrame
    outlines: Mapping[tuple[str, str], Mapping[str, Outline]]

    @classmethod
    def of(
        cls, details: pandas.DataFrame, keys: Sequence[str], examined: Mapping[tuple[str, str], Mapping[str, Any]]
    ) -> "Diagnosis":
        """From a cohort's rows, its metrics' keys, and the stored examinations by case and method, then by label."""
        rows = list(map(_Whose, *(details[column].tolist() for column in _WHOSE)))
        tallies: list[tuple] = []
        failures: list[tuple] = []
        corrections: list[tuple] = []
        lesions: list[tuple] = []
        outlines: dict[tuple[str, str], dict[str, Outline]] = defaultdict(dict)
        for index, whose, lacks_file in zip(details.index, rows, lack_prediction(details), strict=True):
            stored = examined.get((whose.case, whose.method), {}).get(str(whose.label))
            if not stored:
                continue
            examination = Examination.from_json(stored)
            if lacks_file:
                examination = _without_a_file(examination, len(keys))
            found, missed = examination.lesions
            tallies += [(*whose, *tally) for tally in examination.tallies]
            failures += [(*whose, *region) for region in examination.listed]
            corrections += [(index, *whose, kind, *scores) for kind, scores in examination.corrections.items()]
            lesions += [(*whose, size, True) for size in found]
            lesions += [(*whose, size, False) for size in missed]
            if examination.outline:
                outlines[whose.method, whose.structure][whose.case] = examination.outline
        return cls(
            _with_others_named(pandas.DataFrame(tallies, columns=[*_WHOSE, *Tally._fields]), rows),
            _worst_first(_with_others_named(pandas.DataFrame(failures, columns=[*_WHOSE, *Listed._fields]), rows)),
            pandas.DataFrame(corrections, columns=["row", *_WHOSE, "kind", "status", *keys]).set_index("row"),
            pandas.DataFrame(lesions, columns=[*_WHOSE, "size", "found"]),
            {key: _with_usual_axes(by_case) for key, by_case in outlines.items()},
        )

    def only(self, cases: Collection[str]) -> "Diagnosis":
        tables = {name: getattr(self, name) for name in ("tallies", "failures", "corrections", "lesions")}
        outlines = {
            key: {case: outline for case, outline in by_case.items() if case in cases}
            for key, by_case in self.outlines.items()
        }
        return replace(
            self,
            **{name: table[table["case"].isin(list(cases))] for name, table in tables.items()},
            outlines={key: by_case for key, by_case in outlines.items() if by_case},
        )

    def kinds(self, methods: Sequence[str]) -> pandas.DataFrame:
        """Each method's count of failure regions of each kind."""
        counts = self.tallies.groupby(["method", "kind"])["regions"].sum()
        kinds = [kind for kind in KINDS if kind != FailureKind.NO_FILE]
        return pandas.DataFrame(
            [[int(counts.get((one, kind), 0)) for kind in kinds] for one in methods], list(methods), kinds
        )

    def confusions(self, volumes: pandas.DataFrame) -> pandas.DataFrame:
        """What each structure was ``taken_for``: in how many ``cases``, by what ``size``, and its ``share`` of the
        reference's ``volumes``."""
        taken = self.tallies[(self.tallies["other"] != "") & ~self.tallies["too_large"]]
        grouped = taken.groupby(["method", "structure", "other"], sort=False)
        table = grouped.agg(cases=("case", "nunique"), size=("size", "sum")).reset_index()
        totals = volumes.groupby(["method", "structure"])["reference"].sum()
        table = table.join(totals, on=["method", "structure"]).rename(columns={"other": "taken_for"})
        table["share"] = table["size"] / table.pop("reference")
        return table.sort_values("size", ascending=False, ignore_index=True)

    def outlines_of(self, method: str, structures: Sequence[str]) -> dict[str, Mapping[str, Outline]]:
        """By structure and case."""
        found = {name: self.outlines[method, name] for name in structures if (method, name) in self.outlines}
        if not found:
            raise InputError(f"In no case do both the reference and {method} have {listed(structures, 3)}.")
        return found

    @property
    def has_lesions(self) -> bool:
        """Where most structures are one piece, they are organs and no lesions."""
        return 2 * self.lesions.duplicated(["case", "method", "structure"]).sum() > len(self.lesions)


def _without_a_file(examination: Examination, metrics: int) -> Examination:
    """It was examined as an empty prediction. Its one failure is the missing file, and not what that missed."""
    nothing_to_predict: list[str | float] = [Status.ABSENT.value, *[math.nan] * metrics]
    scores = examination.corrections.get(FailureKind.OUTRIGHT, nothing_to_predict)
    kind = FailureKind.NO_FILE.value
    listed = [region._replace(kind=kind) for region in examination.listed]
    return examination._replace(tallies=[], listed=listed, corrections={kind: scores})


def _with_others_named(table: pandas.DataFrame, rows: Sequence[_Whose]) -> pandas.DataFrame:
    """The ``other`` label becomes its structure: as that case has it, or else as any has."""
    in_any_case = {str(row.label): row.structure for row in rows}
    in_its_case = {(row.case, row.method, str(row.label)): row.structure for row in rows}

    def named(case: str, method: str, label: str) -> str:
        if not label:
            return ""
        return in_its_case.get((case, method, label)) or in_any_case.get(label, f"label {label}")

    others = map(named, table["case"].tolist(), table["method"].tolist(), table["other"].tolist())
    return table.assign(other=pandas.Series(list(others), dtype=str)).astype({"too_large": bool})


def _worst_first(failures: pandas.DataFrame) -> pandas.DataFrame:
    """Where a file is missing, it is listed once, after the failures that can be seen."""
    failures = failures.sort_values(["largest_error", "size"], ascending=False, kind="stable", ignore_index=True)
    has_file = failures["kind"] != FailureKind.NO_FILE
    return pandas.concat([failures[has_file], failures[~has_file].drop_duplicates(["case", "method"])])


def _with_usual_axes(by_case: dict[str, Outline]) -> dict[str, Outline]:
    """Only cases with the same kind of axes can be pooled: those of the most cases."""
    axes = {case: tuple(map(tuple, outline.axes)) for case, outline in by_case.items()}
    usual = Counter(axes.values()).most_common(1)[0][0]
    return {case: outline for case, outline in by_case.items() if axes[case] == usual}
