"""Groups of cases, by what is known of them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas

from ..errors import InputError, listed
from ..io.tables.text import read_number
from ..kernels.lazy import lazy
from ..options import as_text, plain_name
from .values import ALL, Values

VOLUME = "volume"
THICKNESS = "slice thickness"
UNKNOWN = "unknown"
MOST_GROUPS = 24  # An attribute with more values names cases, and does not group them.
_FEW_NUMBERS = 6  # So many different numbers are codes, and so are more if they come up three times each.
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_THOUSANDS = {True: r"(?<=\d)[,\s](?=\d{3}\b)", False: r"(?<=\d)\s(?=\d{3}\b)"}
THIRDS = ("smallest third", "middle third", "largest third")  # The groups by volume.
_NO_THIRD = 3
_MM3_IN_ML = 1000


@dataclass(frozen=True, eq=False)
class Attributes:
    """``table`` has text by case and attribute, and ``volumes`` the reference's by case and structure.

    ``units`` names each case's unit, if several are one. ``thickest`` is the thickest slice in mm, or 0.
    """

    table: pandas.DataFrame
    volumes: pandas.DataFrame
    units: pandas.Series | None = None
    thickest: float = 0

    @lazy
    def names(self) -> list[str]:
        names = list(self.table.columns)
        if self.volumes.notna().any(axis=None) and VOLUME not in names:
            names.append(VOLUME)
        return names

    def find(self, name: str) -> str:
        return find_attribute(name, self.names)

    @lazy
    def grouping(self) -> list[str]:
        """Those that part the cases into a few groups."""
        most = min(MOST_GROUPS, len(self.table) - 1)
        return [name for name in self.names if 1 < len(self.groups(name).cat.categories) <= most]

    @lazy
    def only_volume(self) -> "Attributes":
        """Without those that are the same for every structure."""
        return replace(self, table=self.table[[]], volumes=self.volumes[[]] if VOLUME in self.table else self.volumes)

    @lazy
    def _groups(self) -> dict[tuple[str, str], pandas.Series]:
        return {}

    def groups(self, name: str, structure: str = ALL) -> pandas.Series:
        """Each case's group, as ordered categories. Only those by volume depend on the structure."""
        name = self.find(name)
        is_given = name in self.table
        key = (name, ALL if is_given else structure)
        if key not in self._groups:
            self._groups[key] = _by_text(self.table[name]) if is_given else self._by_volume(structure)
        return self._groups[key]

    def _volumes_of(self, structure: str) -> pandas.Series:
        volumes = self.volumes[structure] if structure in self.volumes else self.volumes.sum(axis=1)
        volumes = volumes.where(volumes > 0)
        if self.units is None:
            return volumes
        return volumes.groupby(self.units).transform("mean")

    def is_resolved(self, name: str, structure: str) -> bool:
        """Not so for thirds by volume that differ by less than one slice of a cube that large.

        Those sort the cases by where their slices happen to fall, and that moves the scores too.
        """
        if name in self.table:
            return True
        smallest, middle, largest = self._volumes_of(structure).quantile([1 / 6, 1 / 2, 5 / 6]) * _MM3_IN_ML
        return largest - smallest > self.thickest * middle ** (2 / 3)

    def _by_volume(self, structure: str) -> pandas.Series:
        volumes = self._volumes_of(structure)
        thirds = _thirds(volumes.to_numpy(float))
        return _categories(np.array([*THIRDS, UNKNOWN])[thirds], THIRDS, volumes.index)

    def matching(self, wanted: Mapping[str, Collection[object]], structure: str = ALL) -> list[str]:
        """The cases that have, for each attribute, one of these values or groups."""
        is_kept = pandas.Series(True, self.table.index)
        for name, values in wanted.items():
            groups = self.groups(name, structure)
            columns = [one.astype(str).str.casefold() for one in (groups, self.table.get(self.find(name), groups))]
            spelt = [as_text(value).strip().casefold() for value in values]
            if strangers := [value for value in spelt if not any(column.eq(value).any() for column in columns)]:
                raise InputError(f"No case has {name} {strangers[0]}.", f"Choose from {listed(groups.cat.categories)}.")
            is_kept &= columns[0].isin(spelt) | columns[1].isin(spelt)
        return is_kept.index[is_kept].tolist()


@dataclass(frozen=True)
class Grouping:
    """One attribute, by which results are split."""

    attributes: Attributes
    name: str

    def of(self, structure: str) -> pandas.Series:
        return self.attributes.groups(self.name, structure)

    def of_rows(self, rows: pandas.DataFrame, structure: str | None) -> pandas.Series:
        """For rows of cases: under one structure or, with none, each under its own."""
        if structure or self.name in self.attributes.table:
            return self.of(structure or ALL)[rows["case"]].set_axis(rows.index)
        groups = pandas.Series(UNKNOWN, rows.index, object)
        for name, part in rows.groupby("structure"):
            groups[part.index] = self.of_rows(part, name).astype(object)
        return _categories(groups.tolist(), THIRDS, rows.index)

    def column_in(self, table: pandas.DataFrame) -> str:
        return f"case {self.name}" if self.name in table else self.name


class Part(NamedTuple):
    """One group: a column that says which cases are ``within`` it, and how many more are ``unscored``."""

    group: str
    within: np.ndarray
    unscored: int


def parts(values: Values, structure: str, by: Grouping | None) -> Iterator[Part]:
    """Without a grouping, all cases are one part."""
    if by is None:
        yield Part("", np.ones((len(values.cases), 1), bool), len(values.unscored))
        return
    groups = by.of(structure)
    of_scored = groups.cat.codes[values.cases].to_numpy()
    of_unscored = groups.cat.codes[values.unscored].to_numpy()
    for code, group in enumerate(groups.cat.categories):
        yield Part(group, (of_scored == code)[:, None], int((of_unscored == code).sum()))


def with_groups(table: pandas.DataFrame, by: Grouping | None, groups: Sequence[str]) -> pandas.DataFrame:
    """The attribute becomes a column after the structure's, and ``attrs`` says which that is."""
    if by:
        table.attrs["by"] = by.column_in(table)
        table.insert(table.columns.get_loc("structure") + 1, table.attrs["by"], groups)
    return table


def find_attribute(name: str, names: Sequence[str]) -> str:
    if name in names:
        return name
    if found := next((one for one in names if plain_name(one) == plain_name(name)), None):
        return found
    fix = f"Choose from {listed(names, 30)}, or give a table of the cases." if names else "Give a table of the cases."
    raise InputError(f"The cases have no attribute {name}.", fix, [{"metadata": None}])


def _thirds(numbers: np.ndarray) -> np.ndarray:
    """0, 1 or 2 for each, and `_NO_THIRD` where there is no number. Equal numbers stay together."""
    is_known = ~np.isnan(numbers)
    if not is_known.any():
        return np.full(len(numbers), _NO_THIRD)
    low, high = np.quantile(numbers[is_known], [1 / 3, 2 / 3])
    return np.where(is_known, (numbers > low).astype(int) + (numbers > high), _NO_THIRD)


def _categories(titles: Sequence[str] | np.ndarray, order: Sequence[str], index: pandas.Index) -> pandas.Series:
    categories = pandas.Categorical(titles, list(dict.fromkeys([*order, UNKNOWN])), ordered=True)
    return pandas.Series(categories.remove_unused_categories(), index)


def _natural_order(text: str) -> list[tuple[int, float, str]]:
    parts = re.split(r"(\d+(?:\.\d+)?)", text.casefold())
    return [(1, float(part), "") if number % 2 else (0, 0, part) for number, part in enumerate(parts)]


def _numbers(cells: Sequence[str]) -> np.ndarray:
    """A comma groups thousands if it does so throughout the column, and is otherwise a decimal comma."""
    are_grouped = all(_GROUPED.fullmatch(cell) for cell in cells if "," in cell)
    return np.array([read_number(re.sub(_THOUSANDS[are_grouped], "", cell)) for cell in cells])


def _by_text(column: pandas.Series) -> pandas.Series:
    """Measurements are cut into thirds. Anything else is grouped by its value."""
    cells = column.tolist()
    numbers = _numbers(cells)
    numbers[np.isinf(numbers)] = np.nan
    known = numbers[~np.isnan(numbers)]
    words = {cell for cell, number in zip(cells, numbers, strict=True) if cell and np.isnan(number)}
    distinct = len(np.unique(known))
    titles = [cell or UNKNOWN for cell in cells]
    if len(words) < distinct:
        are_codes = distinct <= max(_FEW_NUMBERS, min(len(known) / 3, MOST_GROUPS))
        if not are_codes:
            return _by_thirds(numbers, titles, sorted(words - {UNKNOWN}), column.index)
        for place in np.flatnonzero(~np.isnan(numbers)):
            titles[place] = f"{numbers[place]:.12g}"  # So that 1 and 1.0 are one group.
    return _categories(titles, sorted(set(titles) - {UNKNOWN}, key=_natural_order), column.index)


def _by_thirds(numbers: np.ndarray, cells: Sequence[str], words: Sequence[str], index: pandas.Index) -> pandas.Series:
    """Each third is called by its range. The ``words`` among the cells are groups of their own, and come last."""
    thirds = _thirds(numbers)
    spans = {third: _span(numbers[thirds == third]) for third in sorted(set(thirds.tolist()) - {_NO_THIRD})}
    titles = [spans.get(third, cell) for third, cell in zip(thirds.tolist(), cells, strict=True)]
    return _categories(titles, [*spans.values(), *words], index)


def _span(numbers: np.ndarray) -> str:
    return " to ".join(dict.fromkeys(f"{end:g}" for end in (numbers.min(), numbers.max())))
