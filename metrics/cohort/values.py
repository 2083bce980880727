"""One metric's values as summaries count them. Every statistic, sentence and chart starts from here."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pandas

from ..errors import InputError
from ..kernels.lazy import lazy
from ..options.runs import unprocessed
from ..scores.catalog import Better, Metric, Unit
from ..scores.comparison import Status
from .answers import Answers
from .misses import REFERENCE, Misses, have_failed, is_share
from .units import Sampling

ALL = "All structures"
Tables = dict[str, np.ndarray]
Numbers = TypeVar("Numbers", float, np.ndarray, pandas.Series)


def ratio(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.divide(sums, counts, out=np.full(np.shape(sums), np.nan), where=counts > 0)


def mean_of(table: np.ndarray, axis: int = 0) -> np.ndarray:
    """NumPy's nanmean, without its warning where there is no value."""
    return ratio(np.nansum(table, axis), (~np.isnan(table)).sum(axis))


def _mean_of_runs(by_run: np.ndarray) -> np.ndarray:
    """For each case, from cases by runs. A run that lacks a value which another has stands in with its own mean.

    A structure that one run invents would otherwise count in full, and the method could score below all of its runs.
    """
    is_known = ~np.isnan(by_run)
    filled = np.where(is_known, by_run, mean_of(by_run))
    return np.where(is_known.any(axis=1), mean_of(filled, axis=1), np.nan)


@dataclass(frozen=True, eq=False)
class Values:
    """One metric over a cohort, with its failures counted by the rule for ``misses``.

    ``table`` has the columns ``case, method, structure, label, status, at_fault, diagonal`` and the metric's key.
    ``unit`` is that of distances. A method that has several ``runs`` has rows under each one's name, and its values are
    their means. The ``unions`` are structures made of others, and are left out of the mean over all.

    Methods are compared with the ``baseline`` alone, if there is one, and are equivalent within the ``margin``.
    """

    table: pandas.DataFrame
    metric: Metric
    methods: Sequence[str]
    structures: Sequence[str]
    unit: str
    misses: Misses
    sampling: Sampling = field(default_factory=Sampling)
    runs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    unions: Collection[str] = ()
    baseline: str = ""
    margin: float = 0

    @property
    def sampling_unit(self) -> str:
        """What an n counts."""
        return self.sampling.name

    def runs_of(self, method: str) -> Sequence[str]:
        return self.runs.get(method, (method,))

    def share_runs(self, method: str, other: str) -> bool:
        """Whether the two are the same trained models, before and after a post-processing step."""
        return list(map(unprocessed, self.runs_of(method))) == list(map(unprocessed, self.runs_of(other)))

    @lazy
    def by_run(self) -> "Values":
        """With each run as a method of its own."""
        if not self.runs:
            return self
        names = [run for method in self.methods for run in self.runs_of(method)]
        return replace(self, methods=names, runs={}, baseline="")

    @property
    def averaged(self) -> list[str]:
        """The structures in the mean over all."""
        return [structure for structure in self.structures if structure not in self.unions]

    @lazy
    def answers(self) -> Answers:
        return Answers()

    def under(self, misses: Misses) -> "Values":
        return replace(self, misses=misses)

    @property
    def summarised(self) -> list[str]:
        """Each structure and, where there are several or none, each case's mean over them."""
        if len(self.structures) == 1:
            return list(self.structures)
        return [ALL, *self.structures]

    def resolve(self, structure: str | int | None) -> str:
        """From its title or its label."""
        if structure in (None, ALL):
            return self.summarised[0]
        if structure not in self.structures:
            if len(titles := self.table["structure"][self.table["label"].astype(str) == str(structure)].unique()) == 1:
                return str(titles[0])
            raise InputError(f"There is no structure {structure}.", fix=f"Choose from {', '.join(self.structures)}.")
        return str(structure)

    @property
    def is_absolute(self) -> bool:
        """Whether methods are compared by the size of a value that has a sign."""
        return self.metric.better is Better.ZERO

    @property
    def absolute(self) -> "Values":
        sizes = self.rows["value"].abs()
        return replace(self, table=self.table.assign(**{self.metric.key: sizes}))

    @lazy
    def unscored(self) -> list[str]:
        """The cases whose reference is at fault, which have no value under any method."""
        return self.table["case"][self.table["at_fault"] == REFERENCE].unique().tolist()

    @lazy
    def rows(self) -> pandas.DataFrame:
        """With each row's ``value``, finite or NaN, whether it ``failed``, and the ``run`` of its method."""
        table = self.table[self.table["at_fault"] != REFERENCE]
        kept = table[["case", "method", "structure", "label", "status"]].assign(run=table["method"])
        if self.runs:
            kept["method"] = kept["run"].replace({run: one for one, runs in self.runs.items() for run in runs})
        return kept.assign(value=self.misses.apply(table, self.metric), failed=have_failed(table, self.metric))

    @lazy
    def cases(self) -> pandas.Index:
        return pandas.Index(self.rows["case"].unique()).sort_values()

    @lazy
    def _places(self) -> np.ndarray:
        """Each row's place in an array of structures by cases by methods."""
        structures = pandas.Index(self.structures).get_indexer(self.rows["structure"])
        structures = structures % (len(self.structures) + 1)  # A row without a structure goes into a last plane.
        cases = self.cases.get_indexer(self.rows["case"])
        methods = pandas.Index(self.methods).get_indexer(self.rows["method"])
        return (structures * len(self.cases) + cases) * len(self.methods) + methods

    @lazy
    def _in_units(self) -> np.ndarray:
        """For each case, the number of its unit."""
        if self.sampling.units is None:
            return np.arange(len(self.cases))
        return pandas.factorize(self.sampling.units[self.cases], sort=True)[0]

    def of_cases(self, column: pandas.Series) -> Tables:
        """For each structure and for `ALL`, the mean of a column of the rows, as cases by methods."""
        if self.runs:
            return {name: self._of_methods(table) for name, table in self.by_run.of_cases(column).items()}
        shape = len(self.structures) + 1, len(self.cases), len(self.methods)
        numbers = column.to_numpy(float)
        is_known = ~np.isnan(numbers)
        places = self._places[is_known]
        sums = np.bincount(places, numbers[is_known], math.prod(shape)).reshape(shape)
        counts = np.bincount(places, minlength=math.prod(shape)).reshape(shape)
        tables = ratio(sums, counts)
        names = [*self.structures, ALL]
        tables[-1] = mean_of(tables[[name not in self.unions for name in names]], axis=0)
        return dict(zip(names, tables, strict=True))

    def _of_methods(self, table: np.ndarray) -> np.ndarray:
        """From a column for each run, their mean for each method."""
        starts = np.cumsum([len(self.runs_of(method)) for method in self.methods])[:-1]
        return np.column_stack([_mean_of_runs(runs) for runs in np.hsplit(table, starts)])

    def of_units(self, table: np.ndarray, within: np.ndarray | None = None) -> np.ndarray:
        """From cases by methods, the mean of each unit's cases, or of those that a column of flags lets count."""
        if within is not None:
            table = np.where(within, table, np.nan)
        if self.sampling.units is None:
            return table
        sums, counts = np.zeros((2, self._in_units.max(initial=-1) + 1, table.shape[1]))
        np.add.at(sums, self._in_units, np.nan_to_num(table))
        np.add.at(counts, self._in_units, ~np.isnan(table))
        return ratio(sums, counts)

    @lazy
    def takes_part(self) -> np.ndarray | None:
        """Subjects by cases, where registered pairs share them."""
        subjects = self.sampling.subjects
        return None if subjects is None else subjects.loc[self.cases].to_numpy(float).T

    def independent(self, table: np.ndarray) -> np.ndarray:
        """From a row for each unit, rows that can be resampled, with the same means.

        Those are the units themselves, unless pairs share their subjects. Each subject then gets its pseudo-value of
        the jackknife: how far the mean moves without its pairs, scaled so that their spread gives the mean's error.
        """
        if self.takes_part is None:
            return table
        is_known = ~np.isnan(table)
        is_left = 1 - self.takes_part
        without = ratio(is_left @ np.nan_to_num(table), is_left @ is_known)
        without[self.takes_part @ is_known == 0] = np.nan
        count = (~np.isnan(without)).sum(axis=0)
        return mean_of(table) + (count - 1) * (mean_of(without) - without)

    def _by_structure(self, column: pandas.Series) -> Tables:
        return {structure: self.of_units(table) for structure, table in self.of_cases(column).items()}

    def _any(self, flags: pandas.Series) -> Tables:
        return {structure: table > 0 for structure, table in self._by_structure(flags).items()}

    @lazy
    def by_case(self) -> Tables:
        """Units by methods, as are all the tables below."""
        return self._by_structure(self.rows["value"])

    def as_compared(self, column: pandas.Series) -> pandas.Series:
        """What methods are ranked and tested by. Errors of opposite sign must not cancel."""
        return column.abs() if self.is_absolute else column

    @lazy
    def compared(self) -> Tables:
        if self.is_absolute:
            return self._by_structure(self.rows["value"].abs())
        return self.by_case

    @lazy
    def weights(self) -> Tables:
        """For each method, about what share each structure has in the mean over all, or a union would have."""
        counts = {structure: (~np.isnan(self.by_case[structure])).sum(axis=0) for structure in self.structures}
        total = np.maximum(sum(counts[structure] for structure in self.averaged), 1)
        return {structure: count / total for structure, count in counts.items()}

    @lazy
    def failed(self) -> Tables:
        return self._any(self.rows["failed"])

    @lazy
    def lacks_file(self) -> np.ndarray:
        return self._any(self.rows["status"].isin([Status.NO_PREDICTION, Status.ERROR]))[ALL]

    @lazy
    def rightly_empty(self) -> Tables:
        """Where a method was scored, and neither it nor the reference has the structure."""
        status = self.rows["status"]
        has_rows = self._any(status.notna())[ALL]
        has_it = self._any(status != Status.ABSENT.value)
        return {structure: has_rows & ~self.lacks_file & ~table for structure, table in has_it.items()}

    @lazy
    def _stacked(self) -> list[np.ndarray]:
        """Each as methods by `summarised` by units."""
        every = self.compared, self.failed, self.rightly_empty
        return [np.array([tables[name] for name in self.summarised]).transpose(2, 0, 1).copy() for tables in every]

    def pairs(self, method: str, other: str) -> tuple[np.ndarray, np.ndarray]:
        """The two methods by `summarised` by units: their values, and which are failures.

        Where one method fails on a structure that is not there, the other is perfect for leaving it out.
        """
        sides = [self.methods.index(method), self.methods.index(other)]
        values, failed, is_rightly_empty = (stack[sides] for stack in self._stacked)
        values[is_rightly_empty & failed[::-1] & np.isnan(values)] = self.perfect
        return values, failed

    def both_leave_out(self, method: str, other: str) -> np.ndarray:
        """As `summarised` by units: where the two are `rightly_empty`."""
        _, _, is_rightly_empty = self._stacked
        return is_rightly_empty[self.methods.index(method)] & is_rightly_empty[self.methods.index(other)]

    @property
    def perfect(self) -> float:
        """The score of rightly leaving a structure out, or NaN if the metric has none."""
        if self.metric.unit not in (Unit.FRACTION, Unit.DISTANCE):
            return math.nan
        return float(self.metric.better is Better.HIGHER)

    def paired(self, structure: str, method: str, other: str) -> tuple[np.ndarray, np.ndarray]:
        """Of one structure's `pairs`, as two columns, the units that have a value under both methods."""
        values, failed = (stack[:, self.summarised.index(structure)].T for stack in self.pairs(method, other))
        both = ~np.isnan(values).any(axis=1)
        return values[both], failed[both]

    def badness(self, values: Numbers) -> Numbers:
        """Turned so that more is worse."""
        return -values if self.metric.better is Better.HIGHER else abs(values)

    def shortfall(self, mean: float) -> float:
        """How far a mean is from perfect."""
        return 1 - mean if is_share(self.metric) else abs(mean)

    def words(self, value: float) -> str:
        """With its unit."""
        if self.metric.unit in (Unit.DISTANCE, Unit.LENGTH):
            return f"{self.metric.format(value)} {self.unit}"
        return self.metric.format(value)

    @property
    def name(self) -> str:
        """What is compared, as it is called within a sentence and after a statistic: "absolute RVD"."""
        name = self.metric.short.removeprefix("Mean ")
        if self.metric.key == "folding":  # The others are proper names or abbreviations.
            name = name.lower()
        return f"absolute {name}" if self.is_absolute else name

    @property
    def mean_name(self) -> str:
        return f"mean {self.name}"
