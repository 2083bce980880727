"""A table from a spreadsheet or a text file, as rows of text."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from .. import files
from .text import Row, check_size, read_text, split_rows

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Rows = list[Row]

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_MOST_CELLS = 20_000_000


def read_sheets(path: Path) -> list[Rows]:
    """The rows of each sheet that are not empty. A text file is one sheet."""
    with files.reading(path):
        if path.suffix.lower() in _WORKBOOKS:
            return _read_workbook(path)
        return [split_rows(read_text(path), otherwise=",")]


def _read_workbook(path: Path) -> list[Rows]:
    import python_calamine

    check_size(path)
    knows_merges = path.suffix.lower() != ".ods"
    try:
        book = python_calamine.CalamineWorkbook.from_path(path)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=knows_merges) for name in book.sheet_names]
    except python_calamine.CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.", "Save it again.") from None
    if sum(sheet.height * sheet.width for sheet in sheets) > _MOST_CELLS:
        raise InputError(f"{path.name} has over {_MOST_CELLS:,} cells.", "Save only the table of cases.")
    return [as_rows(_cells(sheet, knows_merges=knows_merges)) for sheet in sheets]


def _cells(sheet: "CalamineSheet", *, knows_merges: bool) -> list[list]:
    """A sheet's cells, row by row. A cell that is merged down several rows belongs to each."""
    table = sheet.to_python(skip_empty_area=False)
    if knows_merges:
        for (first, column), (last, _) in sheet.merged_cell_ranges or ():
            for cells in table[first : last + 1]:
                cells[column : column + 1] = table[first][column : column + 1]
    return table


def as_rows(table: list[list]) -> Rows:
    """A table's cells as text, without its empty rows."""
    rows = (Row(line, list(map(_as_text, cells))) for line, cells in enumerate(table, 1))
    return [row for row in rows if any(row.cells)]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    return " ".join(str(cell).split())
