"""Printing where and why each structure of one case fails."""

from collections.abc import Sequence

import numpy as np

from ..case.origin import ReferenceGrid
from ..case.result import Result, StructureScores
from ..errors import counted, listed
from ..failures.regions import Kind
from ..report import display, text
from .output import paragraph

_MOST_REGIONS = 5


def print_failures(result: Result) -> None:
    """Each method's main problems, then the structures, worst HD95 first."""
    for method in result.case.predictions:
        if len(result.by_method(method)) > 1:
            print()
            paragraph((f"{method}: " if len(result.case.predictions) > 1 else "") + result.overview(method))
    print_regions(result.scored, with_method=len(result.case.predictions) > 1)


def print_regions(structures: Sequence[StructureScores], *, with_method: bool = False) -> None:
    """A caution that several structures share is given once, at the end."""
    holders: dict[str, list[str]] = {}
    for scored in structures:
        for caution in scored.cautions():
            holders.setdefault(caution.text, []).append(scored.structure.title)
    shared = {words: titles for words, titles in holders.items() if len(titles) > 1}
    for scored in sorted(structures, key=lambda one: -np.nan_to_num(one.score("hd95"))):
        print()
        method = f" ({scored.method})" if with_method else ""
        paragraph(f"{scored.structure.title}{method}: {scored.summary()}")
        for caution in scored.cautions():
            if caution.text not in shared:
                paragraph(caution.text)
        shown = display.first_failures(scored, _MOST_REGIONS)
        if any(one.region.kind is not Kind.SINGLE_VOXEL for one in shown):  # Or the sentence has said it all.
            offset = ReferenceGrid.of(scored.aligned).offset
            cells = display.failure_cells(scored, shown).assign(
                Voxel=[",".join(map(str, one.index + offset)) for one in shown]
            )
            print(text.plain(cells))
        if more := len(scored.failures) - len(shown):
            print(f"... and {counted(more, 'smaller one')}")
    for words, titles in shared.items():
        print()
        paragraph(f"{listed(dict.fromkeys(titles), len(titles))}: {words}")
