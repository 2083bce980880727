"""A report as a LaTeX document, without its pictures."""

import pandas

from ...errors import listed
from ..display import TEXT_COLUMNS
from ..latex import breakable, escaped, prose_of
from ..parts import Block, Cells, Document, Flags, Numbered, Text
from . import prose

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=18mm]{geometry}
\usepackage{array,booktabs,longtable}
\setlength{\parindent}{0pt}\setlength{\parskip}{6pt}\setlength{\tabcolsep}{3pt}
\begin{document}
\raggedright"""
_WIDEST_CELL = 36  # Letters. A longer cell wraps.
_PADDING = 3  # Letters, for the gap between columns and for wide letters.
_LINE = 115  # About how many letters fit across the page.


def lay_out(document: Document) -> str:
    paragraphs = [_PREAMBLE, rf"{{\LARGE {prose_of(document.title)}\par}}", prose.CAVEAT]
    for heading, parts in prose.sections(document):
        paragraphs += [rf"\section*{{{escaped(heading)}}}", *map(_part, parts)]
    return "\n\n".join([*paragraphs, r"\end{document}"]) + "\n"


def _part(part: Text | Flags | Cells | Numbered | Block) -> str:
    match part:
        case Text(words, is_quiet=True):
            return rf"{{\small {prose_of(words)}\par}}"
        case Text():
            return prose_of(part.words)
        case Flags():
            return rf"\texttt{{{prose_of(part.words)}}}"
        case Cells():
            return "\n\n".join(filter(None, [prose_of(part.caption), *map(_table, part.pieces)]))
        case Numbered():
            items = (f"{one.words} See {listed(one.cases, prose.CASES_NAMED)}." for one in part.items)
            return "\n".join(
                [r"\begin{enumerate}", *(rf"\item {prose_of(item)}" for item in items), r"\end{enumerate}"]
            )
        case Block():
            return rf"\subsection*{{{prose_of(part.title)}}}"


def _table(cells: pandas.DataFrame) -> str:
    """Each column has a width by its longest cell, and all shrink together where the page is too narrow."""
    rows = [[str(cell).strip() for cell in row] for row in cells.to_numpy()]
    headings = [heading.strip() for heading in cells]
    letters = [
        _PADDING + min(max(*map(len, column), *map(len, heading.split()), 0), _WIDEST_CELL)
        for heading, column in zip(headings, zip(*rows, strict=True), strict=True)
    ]
    columns = []
    for heading, count in zip(cells, letters, strict=True):
        side = r"\raggedright" if heading in TEXT_COLUMNS else r"\raggedleft"
        share = 0.99 * count / max(sum(letters), _LINE)  # With room for rounding.
        columns.append(rf">{{{side}\arraybackslash}}p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep}}")
    head, *body = (" & ".join(map(breakable, row)) + r" \\" for row in (headings, *rows))
    start = rf"{{\footnotesize\begin{{longtable}}[l]{{{''.join(columns)}}}"
    return "\n".join([start, r"\toprule", head, r"\midrule\endhead", *body, r"\bottomrule", r"\end{longtable}}"])
