"""A paper's table as LaTeX that pdflatex sets in 9 pt within the margins, however many rows and columns it has."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from .table import Block, Cell, Table
from .text import one_line

_LINE = 345.0  # In points: the text of the article class, which is as narrow as a journal's page gets.
_LEAST_NAMES = 62.0  # For the first column.
_GAP = 5.0  # Between two columns.
_MOST_LINES = 36  # On one page, under a caption.
_UNBROKEN = 9  # Letters, after which a name may break.
_SIZE = r"\fontsize{9}{11}\selectfont"
# Of Computer Modern at 9 pt, in points. Bold is wider, and any other character is taken for a wide letter.
_WIDTHS = {**dict.fromkeys("0123456789*", 4.63), **dict.fromkeys(".,[]", 2.57), " ": 1.6, "†": 4.2, "±": 7.2, "−": 7.2}
_LETTER, _BOLD = 5.0, 1.16

_SIGNS = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}"},
    **{">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': "''", "`": "{`}"},
    **{"±": r"$\pm$", "−": "$-$", "–": "--", "—": "---", "∞": r"$\infty$", "→": r"$\to$", "†": r"$\dagger$"},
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


def _breakable(name: str) -> str:
    """A name may break after a separator, and anywhere in a long word."""
    pieces = re.findall(rf"[^\s_/+=-]{{1,{_UNBROKEN}}}(?:[^\s_/+=-]{{1,3}}(?![^\s_/+=-]))?[\s_/+=-]*|[\s_/+=-]+", name)
    return "".join(
        escaped(piece) + (" " if piece[-1].isspace() else r"\allowbreak{}") for piece in pieces
    ).removesuffix(r"\allowbreak{}")


def _prose(words: str) -> str:
    return " ".join(
        map(_breakable if max(map(len, words.split()), default=0) > 2 * _UNBROKEN else escaped, words.split())
    )


def _width(cell: Cell) -> float:
    return sum(_WIDTHS.get(sign, _LETTER) for sign in cell.text) * (_BOLD if cell.is_best else 1) + sum(
        map(_WIDTHS.__getitem__, cell.marks)
    )


def _cell(cell: Cell) -> str:
    number = escaped(cell.text).replace(" ", r"\,")
    return (rf"\textbf{{{number}}}" if cell.is_best else number) + escaped(cell.marks)


def _panels(table: Table, per_row: int) -> Iterator[tuple[list[Block], slice]]:
    """All metrics side by side if they fit. Otherwise one under the other, each in as few even parts as fit."""
    count = len(table.columns)
    if count * len(table.blocks) <= per_row:
        yield list(table.blocks), slice(None)
        return
    size = -(-count // -(-count // per_row))
    for block in table.blocks:
        for first in range(0, count, size):
            yield [block], slice(first, first + size)


def _lines(table: Table, blocks: Sequence[Block], part: slice, width: int) -> list[str]:
    """A panel's two heading rows, its rule and its rows."""
    columns = table.columns[part]

    def row(cells: Sequence[str], end: str = r"\\") -> str:
        return " & ".join([*cells, *[""] * (width + 1 - len(cells))]) + f" {end}"

    if len(table.columns) == 1 and len(blocks) == len(table.blocks):
        head = [row([_breakable(table.columns[0]), *(_breakable(block.heading) for block in blocks)], r"\\*")]
    elif len(blocks) == 1:
        head = [row([rf"\textbf{{{_breakable(blocks[0].heading)}}}", *map(_breakable, columns)], r"\\*")]
    else:
        spans = (rf"\multicolumn{{{len(columns)}}}{{c}}{{{escaped(block.heading)}}}" for block in blocks)
        head = [" & ".join(["", *spans]) + r" \\*", row(["", *map(_breakable, columns * len(blocks))], r"\\*")]
    body = [
        row([_breakable(name), *(_cell(cell) for block in blocks for cell in block.cells[number][part])])
        for number, name in enumerate(table.rows)
    ]
    return [*head, r"\midrule", *body]


def latex(table: Table) -> str:
    widest = max((_width(cell) for block in table.blocks for row in block.cells for cell in row), default=0)
    widest = max(widest + 1, 54)
    panels = list(_panels(table, max(int((_LINE - _LEAST_NAMES) // (widest + _GAP)), 1)))
    count = max(len(blocks) * len(table.columns[part]) for blocks, part in panels)
    names = min(
        _LINE - count * (widest + _GAP), max(_LETTER * max(map(len, table.rows), default=0), _LINE / (count + 1))
    )
    each = (_LINE - names - 0.5) / count - _GAP
    column = rf">{{\centering\arraybackslash}}p{{{each / _LINE:.4f}\linewidth}}"
    layout = rf"@{{}}>{{\raggedright\arraybackslash}}p{{{names / _LINE:.4f}\linewidth}}*{{{count}}}{{{column}}}@{{}}"

    parts = [_lines(table, blocks, part, count) for blocks, part in panels]
    caption, note = _prose(table.caption), _prose(table.note)
    lines = sum(len(part) for part in parts) + len(parts) * sum(
        int(_LETTER * len(name) // names) for name in table.rows
    )
    remarks = [r"% Needs \usepackage{array,booktabs,longtable}.", *(f"% {escaped(words)}" for words in table.remarks)]
    setting = rf"{_SIZE}\setlength{{\tabcolsep}}{{{_GAP / 2:g}pt}}"
    if lines + (len(caption) + len(note)) // 70 <= _MOST_LINES:
        body = [line for part in parts for line in (r"\toprule" if part is parts[0] else r"\midrule", *part)]
        inner = rf"\begin{{tabular}}{{{layout}}}", *body, r"\bottomrule", r"\end{tabular}"
        whole = [r"\begin{table*}", rf"\caption{{{caption}}}", r"\centering", setting, *inner]
        return "\n".join(
            [*remarks, *whole, rf"\par\smallskip\parbox{{\linewidth}}{{\raggedright {note}}}", r"\end{table*}", ""]
        )

    whole = [
        r"\begingroup",
        setting,
        r"\setlength{\LTcapwidth}{0.99\linewidth}\setlength{\LTpre}{6pt}\setlength{\LTpost}{6pt}",
    ]
    for number, part in enumerate(parts):
        rule = part.index(r"\midrule") + 1
        head = [r"\toprule", *part[:rule]]
        first = [rf"\caption{{{caption}}} \\", *head, r"\endfirsthead"] if not number else []
        whole += [r"\addtocounter{table}{-1}"] * bool(number)
        whole += [rf"\begin{{longtable}}{{{layout}}}", *first, *head, r"\endhead", r"\bottomrule", r"\endfoot"]
        whole += [*part[rule:], r"\end{longtable}"]
    return "\n".join([*remarks, *whole, rf"{{\raggedright\noindent {note}\par}}", r"\endgroup", ""])
