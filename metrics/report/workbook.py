"""A paper's table in Excel, with a sheet of all the cases."""

import io
import math
from collections.abc import Mapping

import pandas

from ..errors import InputError
from .table import Table
from .text import printable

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
        looks = [book.add_format({"align": "center", "bold": is_best}) for is_best in (False, True)]
        sheet, (headings, rows) = book.add_worksheet("Table"), table.side_by_side()
        for column, words in enumerate(headings):
            sheet.write_string(0, column, printable(words), heading)
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row):
                sheet.write_string(
                    number, column, printable(cell.text + cell.marks), looks[cell.is_best] if column else None
                )
        sheet.set_column(0, 0, min(max(map(len, [*table.rows, table.corner])) + 2, 60))
        sheet.set_column(1, len(headings), max((len(cell.text) for row in rows for cell in row[1:]), default=0) + 5)
        sheet.freeze_panes(1, 1)
        for number, words in enumerate([table.caption, table.note, *table.remarks], len(rows) + 2):
            sheet.write_string(number, 0, printable(words))

        for name, frame in sheets.items():
            sheet = book.add_worksheet(name)
            for number, cells in enumerate([frame.columns, *frame.itertuples(index=False)]):
                for column, value in enumerate(cells):
                    if isinstance(value, int | float) and math.isfinite(value):
                        sheet.write_number(number, column, value)
                    elif not pandas.isna(value) and value != "":
                        sheet.write_string(number, column, printable(str(value)), None if number else heading)
            sheet.set_column(0, len(frame.columns), 14)
            sheet.freeze_panes(1, 0)
    return buffer.getvalue()
