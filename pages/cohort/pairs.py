"""Which pairs went wrong?"""

import base64
import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas
import streamlit as st

from segsight.errors import InputError
from segsight.plots import style
from segsight.plots.pair_pictures import Look, pair_picture
from segsight.report import registration
from segsight.study.cohort import Cohort
from segsight.viewer.payloads import Payload

from ..state.cache import remember
from ..viewer import components
from ..viewer.routes import publish
from ..widgets import review, show
from ..widgets.choices import linked
from .paging import Page
from .scope import Scope

_PLANES = ("Axial", "Coronal", "Sagittal")
_STANDING_OUT = "standing-out"
_KEYS = {
    "edges": [(style.PREDICTION, "The warped image's edges, on the fixed image")],
    "flicker": [(style.NEUTRAL, "The fixed and the warped image in turn")],
    "labels": [(style.REFERENCE, "Fixed labels"), (style.PREDICTION, "Warped labels")],
}


def answer(scope: Scope) -> None:
    cohort, shared = scope.cohort, scope.cohort.study.cases[0].shared
    method = scope.method if scope.method in cohort.study.judged_methods else None
    show.lead(registration.outliers(cohort, method))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        orders = {"metric": f"Worst {scope.values.metric.short} first", _STANDING_OUT: "Most unusual first"}
        default = "metric" if cohort.has_ground_truth else _STANDING_OUT
        order = linked.segmented("order", "Order", list(orders), default, format_func=orders.get)
        looks = [*("edges", "flicker") * ("fixed" in shared), *["labels"] * bool(cohort.structures)] or ["edges"]
        look: Any = linked.segmented("look", "Picture", looks, format_func=str.capitalize) if looks[1:] else looks[0]
        plane = _PLANES.index(linked.segmented("cut", "Plane", _PLANES))
        metric = None if order == _STANDING_OUT else scope.key
        rows = _worst(cohort, metric, scope.structure)
        page = Page.of(rows[rows["method"] == method] if method else rows)
        show.words(page.words, "quiet")

    def inspect(row: pandas.Series) -> None:
        scope.inspect(row["case"], row["method"], overlay={"labels": None}.get(look, look.capitalize()))

    reviews, groups, tiles = cohort.reviews(), cohort.grouping(scope.by), []
    for row in page.rows.itertuples():
        identity = "pair", cohort.run.keys[row.case][row.method], cohort.cases[row.case].shared, look, plane
        about = (
            row.method * (len(cohort.study.judged_methods) > 1),
            groups.of(scope.structure)[row.case] if groups else "",
        )
        tile = {"title": row.case, "kind": registration.caption(cohort, row, metric), "place": 0, "hasScan": False}
        tiles.append(
            tile
            | {"detail": " · ".join(filter(None, [*about, row.why and f"⚠ {row.why}"]))}
            | {"case": row.case, "method": row.method, "mark": reviews.get((row.case, row.method), ("",))[0]}
            | {"source": publish(identity, partial(_picture, scope.whole, row.case, row.method, look, plane))}
        )
    data = {"tiles": tiles, "keys": _KEYS[look], "hasMore": page.has_more} | review.marking(scope.shown.opened)
    components.gallery(data, "gallery", partial(page.follow, inspect))


@remember(8)
def _worst(cohort: Cohort, metric: str | None, structure: str) -> pandas.DataFrame:
    return cohort.worst_pairs(metric, structure)


def _picture(cohort: Cohort, case: str, method: str, look: Look, plane: int, query: Mapping[str, str]) -> Payload:
    record = cohort.outcomes[case, method]
    if record.error or record.missing:
        raise InputError("It could not be scored." if record.error else "There is no file.")
    return [_drawn(cohort, case, method, look, plane, cohort.cases[case].fingerprint())]


@remember(20 << 20, len)
def _drawn(cohort: Cohort, case: str, method: str, look: Look, plane: int, stamps: object) -> bytes:
    picture = pair_picture(cohort.open_pair(case, method), method, look, plane)
    return json.dumps([base64.b64encode(picture).decode()]).encode()
