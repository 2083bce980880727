"""A cohort's examinations as tables."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas

from ...kernels.lazy import lazy
from ...scores.comparison import Status
from ..misses import lack_prediction
from .examination import KINDS, NO_FILE, OUTRIGHT, Examination, Listed, Tally
from .outlines import Outline

_WHOSE = ["case", "method", "structure", "label"]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """Each table starts with a case, a method, a structure and its label. ``other`` is a structure too.

    ``corrections`` is indexed like the cohort's rows. ``outlines`` are by method and structure, and then by case. The
    ``changed`` cases are left out, since their files are no longer the ones that were scored.
    """

    tallies: pandas.DataFrame
    failures: pandas.DataFrame
    corrections: pandas.DataFrame
    lesions: pandas.DataFrame
    outlines: Mapping[tuple[str, str], Mapping[str, Outline]]
    changed: tuple[str, ...]

    @classmethod
    def of(
        cls,
        details: pandas.DataFrame,
        keys: Sequence[str],
        examined: Mapping[tuple[str, str], Mapping[str, Any]],
        changed: Sequence[str],
    ) -> "Diagnosis":
        """From a cohort's rows, its metrics' keys, and the examinations by case and method, and then by label."""
        rows = list(zip(*(details[column].tolist() for column in _WHOSE), strict=True))
        titles = {str(label): structure for *_, structure, label in rows}
        own_titles = {(case, method, str(label)): structure for case, method, structure, label in rows}
        tallies, failures, corrections, lesions = [], [], [], []
        outlines: dict[tuple[str, str], dict[str, Outline]] = defaultdict(dict)
        for index, whose, is_lacking in zip(details.index, rows, lack_prediction(details), strict=True):
            case, method, structure, label = whose
            if not (stored := examined.get((case, method), {}).get(str(label))):
                continue
            found = Examination(*stored)
            if is_lacking:  # Where there was nothing to predict, a file would have said so.
                scores = found.corrections.get(OUTRIGHT, [Status.ABSENT.value, *[float("nan")] * len(keys)])
                listed = [Listed(*region)._replace(kind=NO_FILE) for region in found.listed]
                found = found._replace(tallies=[], listed=listed, corrections={NO_FILE: scores})
            tallies += [(*whose, *tally) for tally in found.tallies]
            failures += [(*whose, *region) for region in found.listed]
            corrections += [(index, *whose, kind, *scores) for kind, scores in found.corrections.items()]
            lesions += [(*whose, size, not side) for side, sizes in enumerate(found.lesions) for size in sizes]
            if found.outline:
                outlines[method, structure][case] = Outline(*found.outline)

        def table(cells: list[Any], *columns: str) -> pandas.DataFrame:
            made = pandas.DataFrame(cells, columns=[*_WHOSE, *columns])
            places = zip(*(made[column].tolist() for column in ("case", "method", "other")), strict=True)
            others = [key[2] and (own_titles.get(key) or titles.get(key[2], f"label {key[2]}")) for key in places]
            return made.assign(other=pandas.Series(others, dtype=str)).astype({"too_large": bool})

        return cls(
            table(tallies, *Tally._fields),
            _worst_first(table(failures, *Listed._fields)),
            pandas.DataFrame(corrections, columns=["row", *_WHOSE, "kind", "status", *keys]).set_index("row"),
            pandas.DataFrame(lesions, columns=[*_WHOSE, "size", "found"]),
            {key: _with_usual_axes(by_case) for key, by_case in outlines.items()},
            tuple(changed),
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
            changed=tuple(case for case in self.changed if case in cases),
        )

    def kinds(self, methods: Sequence[str]) -> pandas.DataFrame:
        """Each method's count of failure regions of each kind."""
        counts = self.tallies.groupby(["method", "kind"])["regions"].sum()
        kinds = [kind for kind in KINDS if kind != NO_FILE]
        return pandas.DataFrame(
            [[int(counts.get((one, kind), 0)) for kind in kinds] for one in methods], list(methods), kinds
        )

    @lazy
    def confusions(self) -> pandas.DataFrame:
        """What each structure was ``taken_for``: in how many ``cases``, and by what ``size`` in all."""
        taken = self.tallies[(self.tallies["other"] != "") & ~self.tallies["too_large"]]
        table = taken.groupby(["method", "structure", "other"], sort=False).agg(
            cases=("case", "nunique"), size=("size", "sum")
        )
        return table.reset_index().rename(columns={"other": "taken_for"})


def _worst_first(failures: pandas.DataFrame) -> pandas.DataFrame:
    """Where a file is missing, it is listed once, after the failures that can be seen."""
    failures = failures.sort_values(["largest_error", "size"], ascending=False, kind="stable", ignore_index=True)
    has_file = failures["kind"] != NO_FILE
    return pandas.concat([failures[has_file], failures[~has_file].drop_duplicates(["case", "method"])])


def _with_usual_axes(by_case: dict[str, Outline]) -> dict[str, Outline]:
    """Only cases with the same kind of axes can be pooled: those of the most cases."""
    axes = {case: tuple(map(tuple, outline.axes)) for case, outline in by_case.items()}
    usual = Counter(axes.values()).most_common(1)[0][0]
    return {case: outline for case, outline in by_case.items() if axes[case] == usual}
