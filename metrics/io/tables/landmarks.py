"""Landmarks: CSV and plain text, elastix's point files, and 3D Slicer's markups."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS, Grid
from ...options import plain_name
from .. import files
from ..read import Source, is_path
from .text import parse_json, read_number, read_text, split_rows

ENDINGS = (".csv", ".tsv", ".txt", ".pts", ".fcsv", ".json")
SPACES = {
    "ras": "mm in RAS",
    "lps": "mm in LPS, as in ITK and DICOM",
    "voxel": "indices from 0",
    "voxel1": "indices from 1",
}
_SLICER_SPACES = {"0": "ras", "RAS": "ras", "1": "lps", "LPS": "lps", "2": "voxel", "IJK": "voxel"}
# Slicer 5 adds each point's status to its line, without a heading: 0 undefined, 1 preview, 2 defined, 3 missing.
_FCSV_STATUS, _FCSV_UNPLACED = 14, ("0", "1", "3")
_HEADINGS = {"xyz": None, "ras": "ras", "lps": "lps", "ijk": None}


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Two or three numbers for each point. ``stated`` is their space, if the file says."""

    name: str
    points: np.ndarray
    names: tuple[str, ...] = ()
    stated: str | None = None

    def in_world(self, space: str, grid: Grid | None, *, is_picture: bool = False) -> np.ndarray:
        """RAS mm. In a picture, x is the column and y the row."""
        points, flat = np.zeros((len(self.points), 3)), self.points.shape[1] == 2
        if flat and grid and grid.ndim == 3:
            raise InputError(f"{self.name} has two coordinates for each point, but the image has three axes.")
        if space in ("ras", "lps"):
            points[:, : self.points.shape[1]] = self.points
            points[:, 2] += grid.affine[2, 3] if flat and grid else 0
            return points @ LPS_TO_RAS[:3, :3] if space == "lps" else points
        if grid is None:
            raise InputError(
                f"{self.name} holds voxel indices, which need a grid.", fix="Give its image or label map too."
            )
        indices = self.points - (space == "voxel1")
        if is_picture or flat:
            points[:, grid.axes[::-1] if is_picture else grid.axes] = indices[:, : grid.ndim]
        return grid.to_world(points if is_picture or flat else indices)


def read_landmarks(source: Source, role: str) -> Landmarks:
    if not is_path(source):
        try:
            return _checked(Landmarks(role, np.asarray(source, dtype=float)))
        except (TypeError, ValueError):
            raise InputError(f"{role.capitalize()} are not a path or an n×2 or n×3 array of finite numbers.") from None
    with files.reading(path := files.as_path(source)):
        text = read_text(path)
        if text.lstrip().startswith("{"):
            return _checked(_markups(parse_json(text, path.name), path.name))
        return _checked(_fcsv(text, path.name) if "Markups fiducial file" in text else _table(text, path.name))


def _checked(landmarks: Landmarks) -> Landmarks:
    points = landmarks.points
    if points.ndim != 2 or not len(points) or points.shape[1] not in (2, 3) or not np.isfinite(points).all():
        raise InputError(f"{landmarks.name} holds no list of points with two or three finite coordinates each.")
    return landmarks


def _slicer_space(written: object, name: str) -> str:
    if (space := _SLICER_SPACES.get(str(written).upper())) is None:
        raise InputError(f"{name} has the coordinate system {written}.", fix="Slicer writes LPS or RAS.")
    return space


def _unplaced(number: int, name: str) -> InputError:
    return InputError(f"Point {number} of {name} was never placed.", fix="Place it, or delete it.")


def _markups(document: Any, name: str) -> Landmarks:
    match document.get("markups"):
        case [{"controlPoints": [*entries]} as markup]:
            pass
        case [_, _, *others]:
            raise InputError(f"{name} holds {len(others) + 2} lists of points.", fix="Save one to a file.")
        case _:
            raise InputError(f"{name} holds no list of points as 3D Slicer writes it.")
    points, names = [], []
    for number, entry in enumerate(entries, 1):
        match entry:
            case {"position": [x, y, z]} if entry.get("positionStatus", "defined") == "defined":
                points.append([read_number(str(value)) for value in (x, y, z)])
                names.append(str(entry.get("label", "")))
            case _:
                raise _unplaced(number, name)
    match unit := markup.get("coordinateUnits", "mm"):
        case ("mm" | "um" as code) | ["mm" | "um" as code, *_]:
            space = _slicer_space(markup.get("coordinateSystem", "LPS"), name)
            return Landmarks(name, np.array(points) / (1000 if code == "um" else 1), tuple(names), space)
    raise InputError(f"{name} has its coordinates in {unit}.", fix="Save them in mm.")


def _fcsv(text: str, name: str) -> Landmarks:
    system = re.search(r"CoordinateSystem\s*=\s*(\w+)", text)
    rows = split_rows(text, marks="", otherwise=",", keep_empty=True)
    points = [[read_number(cell) for cell in cells[1:4]] for _, cells in rows]
    for number, ((line, cells), point) in enumerate(zip(rows, points, strict=True), 1):
        if "".join(cells[_FCSV_STATUS : _FCSV_STATUS + 1]) in _FCSV_UNPLACED:
            raise _unplaced(number, name)
        if np.isfinite(point).sum() < 3:
            raise InputError(f"Line {line} of {name} does not have three coordinates after its id.")
    names = tuple("".join(cells[11:12]) for _, cells in rows)
    return Landmarks(name, np.array(points), names if any(names) else (), system and _slicer_space(system[1], name))


def _table(text: str, name: str) -> Landmarks:
    rows, stated = split_rows(text), None
    if len(rows) > 2 and rows[0][1] in (["point"], ["index"]):
        stated, count, rows = "lps" if rows[0][1] == ["point"] else "voxel", rows[1][1][0], rows[2:]
        if read_number(count) != len(rows):
            raise InputError(f"{name} announces {count} points, but holds {len(rows)}.")
    first = next((n for n, (_, cells) in enumerate(rows) if np.isfinite(list(map(read_number, cells))).sum() > 1), None)
    if first is None:
        raise InputError(f"{name} has no line of coordinates.", fix="Write one point to a line, such as 12.5,-3,40.")
    # Between the heading and the first point may lie a row of units, or a point with a spoilt coordinate.
    headed = max((n for n in range(first) if _named_axes(rows[n][1])), default=first - 1)
    spoilt = [row for row in rows[headed + 1 : first] if np.isfinite(list(map(read_number, row[1]))).any()]
    heading, rows = rows[headed][1] if first else [], rows[first:] + spoilt
    if len(heading) == len(rows[0][1]) - 1:  # A first column of row numbers has no heading.
        heading = ["", *heading]
    rows = [(line, cells) for line, cells in rows if cells != heading]
    for line, cells in rows:
        if plain_name(cells[0]) in ("total", "sum", "mean", "average"):
            raise InputError(f"Line {line} of {name} is a {cells[0]}, not a point.", fix="Delete that line.")
        if len(cells) != len(rows[0][1]):
            raise InputError(
                f"Line {line} of {name} has {len(cells)} values, but the first point has {len(rows[0][1])}."
            )
    values = np.array([[read_number(cell) for cell in cells] for _, cells in rows])
    titles = [plain_name(cell) for cell in heading] if len(heading) == values.shape[1] else [""] * values.shape[1]
    for number, (_, cells) in enumerate(rows if "defined" in titles else (), 1):
        if cells[titles.index("defined")].lower() in ("0", "false"):
            raise _unplaced(number, name)
    columns, by_heading = _coordinate_columns(heading, values, name)
    for (line, cells), known in zip(rows, np.isfinite(values[:, columns]), strict=True):
        if not known.all():
            raise InputError(
                f"Line {line} of {name} has {cells[columns[known.argmin()]]!r} where a coordinate belongs."
            )
    others = [column for column in range(values.shape[1]) if column not in columns]
    if any(titles[column] == "slice" and np.ptp(values[:, column]) for column in others) and len(columns) == 2:
        raise InputError(
            f"{name} has its third coordinate as Slice, which ImageJ counts from 1.",
            fix="Head it z, counted as x and y are.",
        )
    naming = [column for column in others if np.isnan(values[0, column])]
    naming += [
        column
        for column in others
        if titles[column] in ("id", "name", "label", "landmark", "point") or not (heading or column)
    ]
    names = tuple(cells[naming[0]] for _, cells in rows) if naming else ()
    return Landmarks(name, values[:, columns], names if any(names) else (), stated or by_heading)


def _named_axes(heading: list[str]) -> tuple[list[int], str | None] | None:
    letters = [re.sub(r"(mm|px|vox\w*)$|^(pos\w*?|coord\w*?)(?=.$)", "", plain_name(cell)) for cell in heading]
    for axes, space in _HEADINGS.items():
        if set(axes[:2]) <= set(letters):
            return [letters.index(axis) for axis in axes if axis in letters], space
    return None


def _coordinate_columns(heading: list[str], values: np.ndarray, name: str) -> tuple[list[int], str | None]:
    if len(heading) == values.shape[1] and (named := _named_axes(heading)):
        return named
    columns = np.flatnonzero(np.isfinite(values[0])).tolist()
    counted = values[:, columns[0]] - np.arange(len(values))
    if (
        len(columns) > 2
        and (counted == counted[0]).all()
        and counted[0] in (0, 1)
        and (len(values) > 3 or len(columns) > 3)
    ):
        columns = columns[1:]
    if len(columns) > 3:
        raise InputError(f"{name} has {len(columns)} columns of numbers.", fix="Head the coordinates x, y and z.")
    return columns, None
