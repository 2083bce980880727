"""A paper's table as LaTeX that pdflatex sets in 9 pt within the margins, however many rows and columns it has."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .table import Block, Cell, Table
from .text import one_line

_LINE = 345.0  # In points: the text of the article class, which is as narrow as a journal's page gets.
_LEAST_NAMES = 62.0  # For the first column.
_GAP = 5.0  # Between two columns.
_MOST_LINES = 36  # On one page, under a caption.
_UNBROKEN = 9  # Letters, after which a name may break.
_LEAST_COLUMN = 54.0
_LETTERS_IN_A_LINE = 70
_SETTING = rf"\fontsize{{9}}{{11}}\selectfont\setlength{{\tabcolsep}}{{{_GAP / 2:g}pt}}"
# Of Computer Modern at 9 pt, in points. Bold is wider, and any other character is taken for a wide letter.
_WIDTHS = {
    **dict.fromkeys("0123456789*", 4.63),
    **dict.fromkeys(".,[]", 2.57),
    " ": 1.6,
    "†": 4.2,
    "‡": 4.2,
    "±": 7.2,
    "−": 7.2,
}
_LETTER = 5.0
_BOLD = 1.16

_SIGNS = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}"},
    **{">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': "''", "`": "{`}"},
    **{"±": r"$\pm$", "−": "$-$", "–": "--", "—": "---", "∞": r"$\infty$", "→": r"$\to$", "†": r"$\dagger$"},
    "‡": r"$\ddagger$",
    **{"×": r"$\times$", "≤": r"$\le$", "≥": r"$\ge$", "≈": r"$\approx$", "·": r"$\cdot$", "°": r"$^\circ$"},
    **{"²": "$^2$", "³": "$^3$", "‘": "`", "’": "'", "“": "``", "”": "''", "µ": r"$\mu$", "ß": r"{\ss}"},
    **{"ø": r"{\o}", "Ø": r"{\O}", "æ": r"{\ae}", "Æ": r"{\AE}", "œ": r"{\oe}", "ł": r"{\l}", "Ł": r"{\L}"},
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def _letter(sign: str) -> str:
    if sign in _SIGNS or sign.isascii():
        return _SIGNS.get(sign, sign)
    if sign in _GREEK:
        name = unicodedata.name(sign).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name.capitalize() if sign.isupper() else name}$"
    base, *accents = list(unicodedata.normalize("NFD", sign))
    if base.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    # XeLaTeX and LuaLaTeX can set it, and pdflatex shows which it is.
    return rf"\ifdefined\Uchar {sign}\else U+{ord(sign):04X}\fi{{}}"


def escaped(words: object) -> str:
    parted = (map(_letter, part) for part in re.split("(?<=-)(?=-)", unicodedata.normalize("NFC", one_line(words))))
    return "{}".join(map("".join, parted))  # Two hyphens would become a dash.


def breakable(name: str) -> str:
    """A name may break after a separator, and anywhere in a long word."""
    pieces = re.findall(rf"[^\s_/+=-]{{1,{_UNBROKEN}}}(?:[^\s_/+=-]{{1,3}}(?![^\s_/+=-]))?[\s_/+=-]*|[\s_/+=-]+", name)
    return "".join(
        escaped(piece) + (" " if piece[-1].isspace() else r"\allowbreak{}") for piece in pieces
    ).removesuffix(r"\allowbreak{}")


def prose_of(text: str) -> str:
    """Its words may break inside only if one of them is too long for a narrow line."""
    words = text.split()
    has_a_long_one = max(map(len, words), default=0) > 2 * _UNBROKEN
    return " ".join(map(breakable if has_a_long_one else escaped, words))


def _width(cell: Cell) -> float:
    number = sum(_WIDTHS.get(sign, _LETTER) for sign in cell.text)
    if cell.is_best:
        number *= _BOLD
    return number + sum(_WIDTHS[mark] for mark in cell.marks)


def _cell(cell: Cell) -> str:
    number = escaped(cell.text).replace(" ", r"\,")
    return (rf"\textbf{{{number}}}" if cell.is_best else number) + escaped(cell.marks)


def _panels(table: Table, per_row: int) -> Iterator[tuple[list[Block], slice]]:
    """All metrics side by side if they fit. Otherwise one under the other, each in as few even parts as fit."""
    count = len(table.columns)
    if count * len(table.blocks) <= per_row:
        yield list(table.blocks), slice(None)
        return
    size = math.ceil(count / math.ceil(count / per_row))
    for block in table.blocks:
        for first in range(0, count, size):
            yield [block], slice(first, first + size)


class _Lines(NamedTuple):
    """Of one panel."""

    head: list[str]
    body: list[str]


def _lines(table: Table, blocks: Sequence[Block], part: slice, width: int) -> _Lines:
    columns = table.columns[part]

    def row(cells: Sequence[str], end: str = r"\\") -> str:
        return " & ".join([*cells, *[""] * (width + 1 - len(cells))]) + f" {end}"

    if len(table.columns) == 1 and len(blocks) == len(table.blocks):
        head = [row([breakable(table.columns[0]), *(breakable(block.heading) for block in blocks)], r"\\*")]
    elif len(blocks) == 1:
        head = [row([rf"\textbf{{{breakable(blocks[0].heading)}}}", *map(breakable, columns)], r"\\*")]
    else:
        spans = (rf"\multicolumn{{{len(columns)}}}{{c}}{{{escaped(block.heading)}}}" for block in blocks)
        head = [" & ".join(["", *spans]) + r" \\*", row(["", *map(breakable, columns * len(blocks))], r"\\*")]
    body = [
        row([breakable(name), *(_cell(cell) for block in blocks for cell in block.cells[number][part])])
        for number, name in enumerate(table.rows)
    ]
    return _Lines([*head, r"\midrule"], body)


def latex(table: Table) -> str:
    widest = max((_width(cell) for block in table.blocks for row in block.cells for cell in row), default=0)
    per_column = max(widest + 1, _LEAST_COLUMN) + _GAP
    panels = list(_panels(table, max(int((_LINE - _LEAST_NAMES) // per_column), 1)))
    count = max(len(blocks) * len(table.columns[part]) for blocks, part in panels)
    longest_name = _LETTER * max(map(len, table.rows), default=0)
    of_names = min(_LINE - count * per_column, max(longest_name, _LINE / (count + 1)))
    lines = [_lines(table, blocks, part, count) for blocks, part in panels]

    setter = _floating if _height(table, lines, of_names) <= _MOST_LINES else _over_pages
    remarks = [r"% Needs \usepackage{array,booktabs,longtable}.", *(f"% {escaped(words)}" for words in table.remarks)]
    return "\n".join([*remarks, *setter(table, lines, _columns(of_names, count)), ""])


def _columns(of_names: float, count: int) -> str:
    """The first has that width in points, and the others share the rest."""
    each = (_LINE - of_names - 0.5) / count - _GAP
    column = rf">{{\centering\arraybackslash}}p{{{each / _LINE:.4f}\linewidth}}"
    return rf"@{{}}>{{\raggedright\arraybackslash}}p{{{of_names / _LINE:.4f}\linewidth}}*{{{count}}}{{{column}}}@{{}}"


def _height(table: Table, panels: Sequence[_Lines], of_names: float) -> int:
    """About how many lines it takes, with its caption and its note."""
    rows = sum(len(panel.head) + len(panel.body) for panel in panels)
    wrapped_names = sum(int(_LETTER * len(name) // of_names) for name in table.rows)
    words = len(prose_of(table.caption)) + len(prose_of(table.note))
    return rows + len(panels) * wrapped_names + words // _LETTERS_IN_A_LINE


def _floating(table: Table, panels: Sequence[_Lines], columns: str) -> Iterator[str]:
    yield from (r"\begin{table*}", rf"\caption{{{prose_of(table.caption)}}}", r"\centering", _SETTING)
    yield rf"\begin{{tabular}}{{{columns}}}"
    for number, panel in enumerate(panels):
        yield r"\midrule" if number else r"\toprule"
        yield from (*panel.head, *panel.body)
    yield from (r"\bottomrule", r"\end{tabular}")
    yield rf"\par\smallskip\parbox{{\linewidth}}{{\raggedright {prose_of(table.note)}}}"
    yield r"\end{table*}"


def _over_pages(table: Table, panels: Sequence[_Lines], columns: str) -> Iterator[str]:
    """Each panel is a longtable of its own, and all have one number and one caption."""
    yield from (r"\begingroup", _SETTING)
    yield r"\setlength{\LTcapwidth}{0.99\linewidth}\setlength{\LTpre}{6pt}\setlength{\LTpost}{6pt}"
    for number, panel in enumerate(panels):
        head = [r"\toprule", *panel.head]
        if number:
            yield r"\addtocounter{table}{-1}"
        yield rf"\begin{{longtable}}{{{columns}}}"
        if not number:
            yield from (rf"\caption{{{prose_of(table.caption)}}} \\", *head, r"\endfirsthead")
        yield from (*head, r"\endhead", r"\bottomrule", r"\endfoot", *panel.body, r"\end{longtable}")
    yield rf"{{\raggedright\noindent {prose_of(table.note)}\par}}"
    yield r"\endgroup"
