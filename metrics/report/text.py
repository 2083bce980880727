"""Tables of cells as plain text, Markdown and LaTeX. Users' words stay words in each."""

import re

import pandas

from .display import TEXT_COLUMNS

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "∞": r"$\infty$",
    "→": r"$\to$",
    "²": "$^2$",
    "³": "$^3$",
}


def printable(text: str) -> str:
    """Without the control characters by which a name could steer a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def _one_line(cell: object) -> str:
    return " ".join(printable(str(cell)).split())


def plain(cells: pandas.DataFrame) -> str:
    columns = []
    for heading in cells:
        lines = [_one_line(cell) for cell in (heading, *cells[heading])]
        width = max(map(len, lines))
        lines.insert(1, "-" * width)
        columns.append([line.ljust(width) if heading in TEXT_COLUMNS else line.rjust(width) for line in lines])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def markdown(cells: pandas.DataFrame, caption: str, note: str) -> str:
    def escape(cell: object) -> str:
        return re.sub(r"([\\`*_\[\]<>|$~&#!@]|:(?=\S))", r"\\\1", _one_line(cell))

    rows = [[escape(cell) for cell in row] for row in (cells.columns, *cells.to_numpy())]
    rows.insert(1, [":--" if heading in TEXT_COLUMNS else "--:" for heading in cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{escape(caption)}\n\n{escape(note)}\n"


def latex(cells: pandas.DataFrame, caption: str, note: str) -> str:
    def escape(cell: object) -> str:
        return _one_line(cell).translate(str.maketrans(_LATEX))

    head, *body = (" & ".join(map(escape, row)) + r" \\" for row in (cells.columns, *cells.to_numpy()))
    alignment = "".join("l" if heading in TEXT_COLUMNS else "r" for heading in cells)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(caption)}}}",
        r"\resizebox{\linewidth}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {escape(note)}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
