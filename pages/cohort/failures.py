"""What do the failures look like?"""

import base64
import json
import math
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import pandas
import streamlit as st

from segsight.cohort.diagnosis.examination import KINDS, MOST_LISTED, FailureKind
from segsight.library import diagnosing
from segsight.library.cohort import Cohort
from segsight.options import Key
from segsight.plots import style
from segsight.plots.thumbnails import thumbnail
from segsight.scores.catalog import length_text
from segsight.study.running.loading import labels_of
from segsight.viewer.payloads import Payload

from ..state import address
from ..state.cache import remember
from ..viewer import components
from ..viewer.routes import publish
from ..widgets import review, show
from ..widgets.choices import linked
from .gallery import Marks, Page
from .scope import Scope


class _Region(NamedTuple):
    """``number`` is its place among the structure's failures."""

    method: str
    label: Key
    number: int


def answer(scope: Scope) -> None:
    scope.diagnose()
    rows = scope.within(diagnosing.diagnosis(scope.cohort).failures, scope.originals)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        rows = _pick_kind(rows)
        page = Page.of(rows)
        if len(rows):
            show.words(
                f"{page.words}, the largest error first; at most {MOST_LISTED} of a kind from each case's structure.",
                "quiet",
            )
    if page.rows.empty:
        return show.words("There is no such failure beyond the tolerance.", "lead")

    def inspect(row: pandas.Series) -> None:
        place = {"place": ",".join(map(str, row["voxel"])), "row": f"region:{row['number']}"}
        scope.inspect(row["case"], row["method"], str(row["label"]), **place)

    data = {
        "tiles": _tiles(scope, page.rows),
        "keys": [
            (style.REFERENCE, "Reference"),
            (style.PREDICTION, "Prediction"),
            (style.ERRORS[0], "Too large"),
            (style.TOO_SMALL, "Too small"),
        ],
        "hasMore": page.has_more,
    }
    return components.gallery(data | review.marking(scope.shown.opened), "gallery", partial(page.follow, inspect))


def _pick_kind(rows: pandas.DataFrame) -> pandas.DataFrame:
    """A cell of the confusion matrix is a kind of its own."""
    if other := address.view().get("with"):
        clear = {"with": None, "from": None}
        st.button(show.as_label(f"Taken for {other}"), icon=":material/close:", on_click=address.edit, kwargs=clear)
        return rows[(rows["other"] == other) & ~rows["too_large"]]
    counts = rows["kind"].value_counts()
    kind = linked.one_of(
        "kind",
        "Kind",
        ["", *(kind for kind in KINDS if kind in counts or kind == address.view().get("kind"))],
        format_func=lambda kind: f"{kind.capitalize()} ({counts.get(kind, 0):,})" if kind else "All kinds",
        on_change=lambda kind: address.edit(kind=kind or None, **{"from": None}),
        label_visibility="collapsed",
        width=260,
    )
    return rows[rows["kind"] == kind] if kind else rows


def _tiles(scope: Scope, rows: pandas.DataFrame) -> list[dict[str, object]]:
    """All of a case's pictures come from one address, so that it is read once. Each tile has its place among them."""
    cohort = scope.cohort
    sources = {}
    for case, own in rows.groupby("case", sort=False):
        wanted = tuple(map(_Region, own["method"], own["label"].tolist(), own["number"].tolist()))
        identity = "thumbnails", list(cohort.run.keys[case].values()), wanted, cohort.cases[case].shared
        sources[case] = publish(identity, partial(_pictures, scope.whole, case, wanted))
    marks = Marks(cohort, sources)
    groups = cohort.grouping(scope.by)
    tiles = []
    for row, place in zip(rows.itertuples(), rows.groupby("case").cumcount(), strict=True):
        title = row.structure
        if math.isfinite(row.largest_error):
            title += f", {length_text(row.largest_error)} {cohort.unit}"
        about = [row.case]
        if len(scope.originals) > 1:
            about.append(row.method)
        if groups:
            about.append(groups.of(row.structure)[row.case])
        tile = {"title": title, "kind": _kind_words(row.kind, row.other, too_large=row.too_large)}
        tile |= {"source": sources[row.case], "place": place, "hasScan": "image" in cohort.cases[row.case].shared}
        tiles.append(tile | marks.for_tile(row.case, row.method, about))
    return tiles


def _kind_words(kind: str, other: str, *, too_large: bool) -> str:
    """``other`` is the structure that the region lies in, or was taken for."""
    if not other:
        return kind
    if kind == FailureKind.ISLAND:
        return f"island in {other}"
    return f"in {other}" if too_large else f"taken for {other}"


def _pictures(cohort: Cohort, case: str, wanted: tuple[_Region, ...], query: Mapping[str, str]) -> Payload:
    return [_drawn(cohort, case, wanted, "scan" in query, cohort.cases[case].fingerprint())]


@remember(20 << 20, len)
def _drawn(cohort: Cohort, case: str, wanted: tuple[_Region, ...], with_scan: bool, stamps: object) -> bytes:
    """The outlines come first, since a scan takes ten times as long to read. Nothing of it is kept on a disk."""
    result = labels_of(cohort.open_case(case, {region.method for region in wanted}))
    image = result.case.image if with_scan else None
    failures = (result.failures(region.label, region.method)[region.number] for region in wanted)
    return json.dumps([base64.b64encode(thumbnail(failure, image)).decode() for failure in failures]).encode()
