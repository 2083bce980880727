"""Landmarks: CSV and plain text, elastix's point files, and 3D Slicer's markups."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.grid import LPS_TO_RAS, Grid
from .. import files
from ..read import Source, is_path
from .point_tables import read_point_table, unplaced_point
from .text import parse_json, read_number, read_text, split_rows

ENDINGS = (".csv", ".tsv", ".txt", ".pts", ".fcsv", ".json")
SPACES = {
    "ras": "mm in RAS",
    "lps": "mm in LPS, as in ITK and DICOM",
    "voxel": "indices from 0",
    "voxel1": "indices from 1",
}
_SLICER_SPACES = {"0": "ras", "RAS": "ras", "1": "lps", "LPS": "lps", "2": "voxel", "IJK": "voxel"}
# The columns of an .fcsv file. Slicer 5 adds the status to each line, without a heading.
_FCSV_POSITION = slice(1, 4)
_FCSV_LABEL = 11
_FCSV_STATUS = 14
_FCSV_UNPLACED = ("0", "1", "3")  # Undefined, in preview, and missing. A placed point has 2.


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Two or three numbers for each point. ``stated`` is their space, if the file says."""

    name: str
    points: np.ndarray
    names: tuple[str, ...] = ()
    stated: str | None = None

    def in_world(self, space: str, grid: Grid | None, *, is_picture: bool = False) -> np.ndarray:
        """The points in RAS mm, if their numbers are in this one of the `SPACES`."""
        if self._is_flat and grid and grid.ndim == 3:
            raise InputError(f"{self.name} has two coordinates for each point, but the image has three axes.")
        if space == "ras":
            return self._with_height(grid)
        if space == "lps":
            return self._with_height(grid) @ LPS_TO_RAS[:3, :3]
        if grid is None:
            raise InputError(
                f"{self.name} holds voxel indices, which need a grid.", fix="Give its image or label map too."
            )
        first_index = 1 if space == "voxel1" else 0
        indices = self.points - first_index
        if not (is_picture or self._is_flat):
            return grid.to_world(indices)
        axes = grid.axes
        if is_picture:
            axes = axes[::-1]  # In a picture, x is the column and y the row.
        points = np.zeros((len(indices), 3))
        points[:, axes] = indices[:, : grid.ndim]
        return grid.to_world(points)

    @property
    def _is_flat(self) -> bool:
        return self.points.shape[1] == 2

    def _with_height(self, grid: Grid | None) -> np.ndarray:
        """The points with three coordinates each. Those that have two lie in the grid's plane."""
        points = np.zeros((len(self.points), 3))
        points[:, : self.points.shape[1]] = self.points
        if self._is_flat and grid:
            points[:, 2] = grid.affine[2, 3]
        return points


def read_landmarks(source: Source, role: str) -> Landmarks:
    if not is_path(source):
        try:
            return _checked(Landmarks(role, np.asarray(source, dtype=float)))
        except (TypeError, ValueError):
            raise InputError(f"{role.capitalize()} are not a path or an n×2 or n×3 array of finite numbers.") from None
    path = files.as_path(source)
    with files.reading(path):
        return _checked(_from_text(read_text(path), path.name))


def _from_text(text: str, name: str) -> Landmarks:
    if text.lstrip().startswith("{"):
        return _markups(parse_json(text, name), name)
    if "Markups fiducial file" in text:
        return _fcsv(text, name)
    table = read_point_table(text, name)
    return Landmarks(name, table.points, table.names, table.space)


def _checked(landmarks: Landmarks) -> Landmarks:
    points = landmarks.points
    if points.ndim != 2 or not len(points) or points.shape[1] not in (2, 3) or not np.isfinite(points).all():
        raise InputError(f"{landmarks.name} holds no list of points with two or three finite coordinates each.")
    return landmarks


def _slicer_space(written: object, name: str) -> str:
    if (space := _SLICER_SPACES.get(str(written).upper())) is None:
        raise InputError(f"{name} has the coordinate system {written}.", fix="Slicer writes LPS or RAS.")
    return space


def _markups(document: dict[str, Any], name: str) -> Landmarks:
    """The points of Slicer's .mrk.json."""
    match document.get("markups"):
        case [{"controlPoints": [*entries]} as markup]:
            pass
        case [_, _, *others]:
            raise InputError(f"{name} holds {len(others) + 2} lists of points.", fix="Save one to a file.")
        case _:
            raise InputError(f"{name} holds no list of points as 3D Slicer writes it.")
    points = []
    names = []
    for number, entry in enumerate(entries, 1):
        match entry:
            case {"position": [x, y, z]} if entry.get("positionStatus", "defined") == "defined":
                points.append([read_number(str(value)) for value in (x, y, z)])
                names.append(str(entry.get("label", "")))
            case _:
                raise unplaced_point(number, name)
    units_per_mm = _units_per_mm(markup.get("coordinateUnits", "mm"), name)
    space = _slicer_space(markup.get("coordinateSystem", "LPS"), name)
    return Landmarks(name, np.array(points) / units_per_mm, tuple(names), space)


def _units_per_mm(unit: object, name: str) -> int:
    """Slicer writes a unit's code alone, or first in a list."""
    match unit:
        case "mm" | ["mm", *_]:
            return 1
        case "um" | ["um", *_]:
            return 1000
    raise InputError(f"{name} has its coordinates in {unit}.", fix="Save them in mm.")


def _fcsv(text: str, name: str) -> Landmarks:
    """The points of Slicer's older .fcsv."""
    rows = split_rows(text, marks="", otherwise=",", keep_empty=True)
    points = []
    for number, row in enumerate(rows, 1):
        if row.cell(_FCSV_STATUS) in _FCSV_UNPLACED:
            raise unplaced_point(number, name)
        point = [read_number(cell) for cell in row.cells[_FCSV_POSITION]]
        if np.isfinite(point).sum() < 3:
            raise InputError(f"Line {row.line} of {name} does not have three coordinates after its id.")
        points.append(point)
    names = tuple(row.cell(_FCSV_LABEL) for row in rows)
    if not any(names):
        names = ()
    space = None
    if system := re.search(r"CoordinateSystem\s*=\s*(\w+)", text):
        space = _slicer_space(system[1], name)
    return Landmarks(name, np.array(points), names, space)
