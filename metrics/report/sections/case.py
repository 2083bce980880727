"""One case: its scores, and where and why each of its structures fails."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ...case.origin import ReferenceGrid
from ...case.result import Result, StructureScores
from ...case.scoring import chosen_metrics
from ...errors import counted, listed
from ...failures.regions import Kind
from .. import display
from ..parts import Block, Cells, Drawing, Part, Text, quiet

_MOST_REGIONS = 5
_METRICS_ACROSS = 8


def scores(result: Result) -> Iterator[Part]:
    cells = display.score_cells(result)
    naming = len(cells.columns) - len(chosen_metrics(result.protocol))
    yield Cells(cells, naming=naming, most_across=_METRICS_ACROSS)
    yield quiet(display.definition(result))


def agreement(result: Result) -> Iterator[Part]:
    if result.case.panel:
        yield Cells(display.agreement_cells(result), "Agreement of each two")


def overviews(result: Result) -> Iterator[Part]:
    """Each method's main problems, where it has several structures."""
    for method in result.case.predictions:
        if len(result.by_method(method)) > 1:
            whose = f"{method}: " if len(result.case.predictions) > 1 else ""
            yield Text(whose + result.overview(method))


def failures(
    result: Result, structures: Sequence[StructureScores], *, with_method: bool, most: int | None = None
) -> Iterator[Part]:
    """Worst HD95 first. A caution that several structures share is given once, at the end."""
    worst = sorted(structures, key=lambda scored: -np.nan_to_num(scored.score("hd95")))[:most]
    if len(worst) < len(structures):
        yield quiet(f"The {len(worst)} with the worst HD95 follow.")
    holders = defaultdict(list)
    for scored in filter(worst.__contains__, structures):
        for caution in scored.cautions():
            holders[caution.text].append(scored.structure.title)
    shared = {words: titles for words, titles in holders.items() if len(titles) > 1}
    for scored in worst:
        title = f"{scored.structure.title} ({scored.method})" if with_method else scored.structure.title
        yield Block(title, list(_one_structure(result, scored, shared)))
    for words, titles in shared.items():
        yield quiet(f"{listed(dict.fromkeys(titles), len(titles))}: {words}")


def _one_structure(result: Result, scored: StructureScores, shared_cautions: Collection[str]) -> Iterator[Part]:
    yield Text(scored.summary())
    for caution in scored.cautions():
        if caution.text not in shared_cautions:
            yield quiet(caution.text)
    yield Drawing("viewer", result, scored)
    shown = display.first_failures(scored, _MOST_REGIONS)
    if any(failure.region.kind is not Kind.SINGLE_VOXEL for failure in shown):  # Or the sentence has said it all.
        offset = ReferenceGrid.of(scored.aligned).offset
        voxels = [",".join(map(str, failure.index + offset)) for failure in shown]
        yield Cells(display.failure_cells(scored, shown).assign(Voxel=voxels))
    if more := len(scored.failures) - len(shown):
        yield quiet(f"... and {counted(more, 'smaller one')}")
    yield Drawing("histogram", result, scored)
