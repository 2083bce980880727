"""A paper's table in Excel, with a sheet of all the cases."""

import io
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas

from ..errors import InputError
from .table import Table
from .text import printable

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

_MOST_ROWS = 1_048_575


def workbook(table: Table, sheets: Mapping[str, pandas.DataFrame]) -> bytes:
    """Text is written as text, so nothing in it is run as a formula."""
    import xlsxwriter

    if max(map(len, sheets.values())) > _MOST_ROWS:
        raise InputError(
            f"A sheet holds at most {_MOST_ROWS:,} rows.", "Write the table as .md, and the cases as .csv."
        )
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "align": "center", "valign": "top"})
        _write_table(book, table, heading)
        for name, frame in sheets.items():
            _write_frame(book.add_worksheet(name), frame, heading)
    return buffer.getvalue()


def _write_table(book: "Workbook", table: Table, heading: "Format") -> None:
    by_being_best = {is_best: book.add_format({"align": "center", "bold": is_best}) for is_best in (False, True)}
    sheet = book.add_worksheet("Table")
    headings, rows = table.side_by_side()
    for column, words in enumerate(headings):
        sheet.write_string(0, column, printable(words), heading)
    for number, (name, *cells) in enumerate(rows, 1):
        sheet.write_string(number, 0, printable(name.text))
        for column, cell in enumerate(cells, 1):
            sheet.write_string(number, column, printable(cell.text + cell.marks), by_being_best[cell.is_best])
    longest_name = max(map(len, [*table.rows, table.corner]))
    longest_cell = max((len(cell.text) for row in rows for cell in row[1:]), default=0)
    sheet.set_column(0, 0, min(longest_name + 2, 60))
    sheet.set_column(1, len(headings), longest_cell + 5)
    sheet.freeze_panes(1, 1)
    for number, words in enumerate([table.caption, table.note, *table.remarks], len(rows) + 2):
        sheet.write_string(number, 0, printable(words))


def _write_frame(sheet: "Worksheet", frame: pandas.DataFrame, heading: "Format") -> None:
    for column, name in enumerate(frame.columns):
        sheet.write_string(0, column, printable(str(name)), heading)
    for number, cells in enumerate(frame.itertuples(index=False), 1):
        for column, value in enumerate(cells):
            if isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(number, column, value)
            elif not pandas.isna(value) and value != "":
                sheet.write_string(number, column, printable(str(value)))
    sheet.set_column(0, len(frame.columns), 14)
    sheet.freeze_panes(1, 0)
