"""A plain table of points, with or without a heading: finding its rows, its coordinates and its points' names."""

import re
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...options import plain_name
from .text import Row, read_number, split_rows

_ELASTIX_SPACES = {"point": "lps", "index": "voxel"}
_AXIS_HEADINGS = {"xyz": None, "ras": "ras", "lps": "lps", "ijk": None}  # With the space that the letters state.
_AROUND_THE_AXIS = re.compile(r"(mm|px|vox\w*)$|^(pos\w*?|coord\w*?)(?=.$)")  # As in "x (mm)" and "Position X".
_NAME_HEADINGS = ("id", "name", "label", "landmark", "point")
_SUMMARIES = ("total", "sum", "mean", "average")


class PointTable(NamedTuple):
    """A table's points, with their ``names`` if they have any, and their ``space`` if the file states it."""

    points: np.ndarray
    names: tuple[str, ...]
    space: str | None


class _Coordinates(NamedTuple):
    """The ``columns`` that hold them, in the order of the axes, and the ``space`` that their headings state."""

    columns: list[int]
    space: str | None = None


def unplaced_point(number: int, name: str) -> InputError:
    return InputError(f"Point {number} of {name} was never placed.", fix="Place it, or delete it.")


def read_point_table(text: str, name: str) -> PointTable:
    rows, elastix_space = _without_elastix_header(split_rows(text), name)
    heading, rows = _heading_and_points(rows, name)
    _check_rows(rows, name)
    values = np.array([_numbers(row) for row in rows])
    titles = [""] * values.shape[1]
    coordinates = None
    if len(heading) == values.shape[1]:
        titles = [plain_name(cell) for cell in heading]
        coordinates = _coordinates_by_heading(heading)
    _check_all_placed(rows, titles, name)

    columns, headed_space = coordinates or _coordinates_by_values(values, name)
    _check_coordinates(rows, values, columns, name)
    others = [column for column in range(values.shape[1]) if column not in columns]
    has_slices = any(titles[column] == "slice" and np.ptp(values[:, column]) for column in others)
    if has_slices and len(columns) == 2:
        raise InputError(
            f"{name} has its third coordinate as Slice, which ImageJ counts from 1.",
            fix="Head it z, counted as x and y are.",
        )
    names = _names(rows, others, titles, has_heading=bool(heading))
    return PointTable(values[:, columns], names, elastix_space or headed_space)


def _numbers(row: Row) -> list[float]:
    """A row's cells as numbers, with NaN for those that are none."""
    return [read_number(cell) for cell in row.cells]


def _count_numbers(row: Row) -> int:
    return int(np.isfinite(_numbers(row)).sum())


def _without_elastix_header(rows: list[Row], name: str) -> tuple[list[Row], str | None]:
    """The other rows and their space, if the file opens as elastix's do: with "point" or "index", then a count."""
    if len(rows) <= 2 or rows[0].cells not in (["point"], ["index"]):
        return rows, None
    kind, count, *points = rows
    announced = count.cells[0]
    if read_number(announced) != len(points):
        raise InputError(f"{name} announces {announced} points, but holds {len(points)}.")
    return points, _ELASTIX_SPACES[kind.cells[0]]


def _heading_and_points(rows: list[Row], name: str) -> tuple[list[str], list[Row]]:
    """The heading, which is empty if there is none, and the rows that are meant as points."""
    first = next((number for number, row in enumerate(rows) if _count_numbers(row) > 1), None)
    if first is None:
        raise InputError(f"{name} has no line of coordinates.", fix="Write one point to a line, such as 12.5,-3,40.")
    if first == 0:
        return [], rows
    # Between the heading and the first point may lie a row of units, or a point with a spoilt coordinate.
    with_axes = [number for number in range(first) if _coordinates_by_heading(rows[number].cells)]
    headed = max(with_axes, default=first - 1)
    spoilt = [row for row in rows[headed + 1 : first] if _count_numbers(row)]
    heading = rows[headed].cells
    if len(heading) == len(rows[first].cells) - 1:  # A first column of row numbers has no heading.
        heading = ["", *heading]
    # Tables that were joined repeat their heading.
    return heading, [row for row in rows[first:] + spoilt if row.cells != heading]


def _check_rows(rows: list[Row], name: str) -> None:
    width = len(rows[0].cells)
    for line, cells in rows:
        if plain_name(cells[0]) in _SUMMARIES:
            raise InputError(f"Line {line} of {name} is a {cells[0]}, not a point.", fix="Delete that line.")
        if len(cells) != width:
            raise InputError(f"Line {line} of {name} has {len(cells)} values, but the first point has {width}.")


def _check_all_placed(rows: list[Row], titles: list[str], name: str) -> None:
    """Slicer's tables have a column that says whether each point is defined."""
    if "defined" not in titles:
        return
    column = titles.index("defined")
    for number, row in enumerate(rows, 1):
        if row.cells[column].lower() in ("0", "false"):
            raise unplaced_point(number, name)


def _coordinates_by_heading(heading: list[str]) -> _Coordinates | None:
    letters = [_AROUND_THE_AXIS.sub("", plain_name(cell)) for cell in heading]
    for axes, space in _AXIS_HEADINGS.items():
        if set(axes[:2]) <= set(letters):
            return _Coordinates([letters.index(axis) for axis in axes if axis in letters], space)
    return None


def _coordinates_by_values(values: np.ndarray, name: str) -> _Coordinates:
    """The columns of numbers, without a first one that only counts the rows."""
    columns = np.flatnonzero(np.isfinite(values[0])).tolist()
    offsets = values[:, columns[0]] - np.arange(len(values))
    counts_the_rows = (offsets == offsets[0]).all() and offsets[0] in (0, 1)
    # The x of a few points in 3D may go 1, 2, 3 by chance.
    can_be_spared = len(columns) > 3 or (len(columns) == 3 and len(values) > 3)
    if counts_the_rows and can_be_spared:
        columns = columns[1:]
    if len(columns) > 3:
        raise InputError(f"{name} has {len(columns)} columns of numbers.", fix="Head the coordinates x, y and z.")
    return _Coordinates(columns)


def _check_coordinates(rows: list[Row], values: np.ndarray, columns: list[int], name: str) -> None:
    for row, are_numbers in zip(rows, np.isfinite(values[:, columns]), strict=True):
        if not are_numbers.all():
            cell = row.cells[columns[are_numbers.argmin()]]
            raise InputError(f"Line {row.line} of {name} has {cell!r} where a coordinate belongs.")


def _names(rows: list[Row], others: list[int], titles: list[str], *, has_heading: bool) -> tuple[str, ...]:
    """The points' names, from one of the columns besides the coordinates: the first of words, or else of ids."""
    candidates = [column for column in others if np.isnan(read_number(rows[0].cells[column]))]
    candidates += [column for column in others if titles[column] in _NAME_HEADINGS]
    if not has_heading and 0 in others:
        candidates.append(0)
    if not candidates:
        return ()
    names = tuple(row.cells[candidates[0]] for row in rows)
    if not any(names):
        return ()
    return names
