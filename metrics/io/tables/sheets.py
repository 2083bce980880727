"""A table from a spreadsheet or a text file, as rows of text."""

import datetime
from pathlib import Path
from typing import Any

from ...errors import InputError
from .. import files
from .text import check_size, read_text, split_rows

Rows = list[tuple[int, list[str]]]

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_MOST_CELLS = 20_000_000


def read_sheets(path: Path) -> list[Rows]:
    """For each sheet, the number and the cells of each row that has any."""
    with files.reading(path):
        if path.suffix.lower() not in _WORKBOOKS:
            return [split_rows(read_text(path), otherwise=",")]
        import python_calamine

        check_size(path)
        merges = path.suffix.lower() != ".ods"
        try:
            book = python_calamine.CalamineWorkbook.from_path(path)
            sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in book.sheet_names]
        except python_calamine.CalamineError as error:
            raise InputError(f"{path.name} cannot be read as a workbook: {error}.", "Save it again.") from None
        if sum(sheet.height * sheet.width for sheet in sheets) > _MOST_CELLS:
            raise InputError(f"{path.name} has over {_MOST_CELLS:,} cells.", "Save only the table of cases.")
        return [as_rows(_cells(sheet, merges)) for sheet in sheets]


def _cells(sheet: Any, merges: bool) -> list[list]:
    """A cell that is merged down several rows belongs to each."""
    table = sheet.to_python(skip_empty_area=False)
    for (first, column), (last, _) in sheet.merged_cell_ranges if merges else ():
        for cells in table[first : last + 1]:
            cells[column : column + 1] = table[first][column : column + 1]
    return table


def as_rows(table: list[list]) -> Rows:
    rows = ((number, list(map(_as_text, cells))) for number, cells in enumerate(table, 1))
    return [(number, cells) for number, cells in rows if any(cells)]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    return " ".join(str(cell).split())
