"""What do the failures look like?"""

import base64
import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas
import streamlit as st

from segsight.cohort.diagnosis.examination import KINDS, MOST_LISTED
from segsight.errors import InputError
from segsight.options import Key
from segsight.plots import style
from segsight.plots.thumbnails import thumbnail
from segsight.scores.catalog import length_text
from segsight.study.cohort import Cohort
from segsight.study.running.loading import load_labels
from segsight.viewer.payloads import Payload

from ..state import address
from ..state.cache import remember
from ..viewer import components
from ..viewer.routes import publish
from ..widgets import review, show
from ..widgets.choices import linked
from .paging import Page
from .scope import Scope

Wanted = tuple[tuple[str, Key, int], ...]  # Methods, labels and the numbers of their failures.


def answer(scope: Scope) -> None:
    scope.diagnose()
    cohort = scope.cohort
    rows = scope.within(cohort.diagnose().failures, scope.originals)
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


def _tiles(scope: Scope, rows: pandas.DataFrame) -> list[dict[str, Any]]:
    cohort, tiles, sources = scope.cohort, [], {}
    reviews, groups = cohort.reviews(), cohort.grouping(scope.by)
    for case, own in rows.groupby("case", sort=False):
        wanted = tuple(zip(own["method"], own["label"].tolist(), own["number"].tolist(), strict=True))
        identity = "thumbnails", list(cohort.run.keys[case].values()), wanted, cohort.cases[case].shared
        sources[case] = publish(identity, partial(_pictures, scope.whole, case, wanted))
    for row, place in zip(rows.itertuples(), rows.groupby("case").cumcount(), strict=True):
        size = "" if row.largest_error == float("inf") else f", {length_text(row.largest_error)} {cohort.unit}"
        kind = row.kind
        if row.other:
            kind = (
                f"{'in' if row.too_large else 'taken for'} {row.other}"
                if kind != "stray island"
                else f"island in {row.other}"
            )
        group = groups.of(row.structure)[row.case] if groups else ""
        tiles.append(
            {
                "title": f"{row.structure}{size}",
                "kind": kind,
                "detail": " · ".join(filter(None, [row.case, row.method * (len(scope.originals) > 1), group])),
                "case": row.case,
                "method": row.method,
                "mark": reviews.get((row.case, row.method), ("",))[0],
                "source": sources[row.case],
                "place": place,
                "hasScan": "image" in cohort.cases[row.case].shared,
            }
        )
    return tiles


def _pictures(cohort: Cohort, case: str, wanted: Wanted, query: Mapping[str, str]) -> Payload:
    files = cohort.cases[case]
    if cohort.run.has_changed(files, {method for method, *_ in wanted}):
        raise InputError("Its files have changed.")
    return [_drawn(cohort, case, wanted, "scan" in query, files.fingerprint())]


@remember(20 << 20, len)
def _drawn(cohort: Cohort, case: str, wanted: Wanted, with_scan: bool, stamps: object) -> bytes:
    """The outlines come first, since a scan takes ten times as long to read. Nothing of it is kept on a disk."""
    methods = {method for method, *_ in wanted}
    unusable = {method for method in methods if cohort.outcomes[case, method].error}
    result = load_labels(cohort.study.task, cohort.cases[case].without(unusable), cohort.protocol, methods)
    image = result.case.image if with_scan else None
    failures = (result.failures(label, method)[number] for method, label, number in wanted)
    return json.dumps([base64.b64encode(thumbnail(failure, image)).decode() for failure in failures]).encode()
