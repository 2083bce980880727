"""Tables of cells as plain text, Markdown and HTML. Users' words stay words in each."""

import re
from html import escape

import pandas
from tabulate import tabulate

from .display import TEXT_COLUMNS
from .table import Block, Cell, Table


def printable(text: str) -> str:
    """Without the control characters by which a name could steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def one_line(cell: object) -> str:
    return " ".join(printable(str(cell)).split())


def _alignment(cells: pandas.DataFrame) -> list[str]:
    return ["left" if heading in TEXT_COLUMNS else "right" for heading in cells]


def _table(cells: pandas.DataFrame, layout: str) -> str:
    head, *rows = ([one_line(cell) for cell in row] for row in (cells.columns, *cells.to_numpy()))
    return tabulate(rows, head, layout, colalign=_alignment(cells) if rows else None, disable_numparse=True)


def plain(cells: pandas.DataFrame) -> str:
    return _table(cells, "simple")


def html(cells: pandas.DataFrame) -> str:
    return re.sub(" {2,}| (?=</t[dh]>)", "", _table(cells, "html"))  # Without the padding.


def markdown_text(cell: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&#!@]|:(?=\S))", r"\\\1", one_line(cell))


def markdown_cells(cells: pandas.DataFrame) -> str:
    head, *rows = ([markdown_text(cell) for cell in row] for row in (cells.columns, *cells.to_numpy()))
    return tabulate(rows, head, "pipe", colalign=_alignment(cells), disable_numparse=True)


def markdown(table: Table) -> str:
    def written(cell: Cell) -> str:
        words = markdown_text(cell.text)
        return (f"**{words}**" if cell.is_best else words) + markdown_text(cell.marks)

    headings, rows = table.side_by_side()
    alignment = ["left", *["right"] * (len(headings) - 1)] if rows else None
    cells = [list(map(written, row)) for row in rows]
    grid = tabulate(cells, list(map(markdown_text, headings)), "pipe", colalign=alignment, disable_numparse=True)
    return "\n\n".join([grid, *map(markdown_text, filter(None, [table.caption, table.note, *table.remarks]))]) + "\n"


def paper_html(table: Table, block: Block, most_rows: int | None = None) -> str:
    def written(cell: Cell) -> str:
        words = escape(cell.text)
        if cell.is_best:
            words = f"<b>{words}</b>"
        return f"<td>{words}{cell.marks}</td>"

    head = "".join(f"<th>{escape(words)}</th>" for words in (block.heading, *table.columns))
    rows = zip(table.rows[:most_rows], block.cells, strict=False)
    body = "".join(f"<tr>{''.join(map(written, (Cell(name), *cells)))}</tr>" for name, cells in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
