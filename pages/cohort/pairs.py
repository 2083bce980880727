"""Which pairs went wrong?"""

import base64
import json
from collections.abc import Mapping
from functools import partial
from typing import cast

import pandas
import streamlit as st

from segsight.errors import InputError
from segsight.library import registering
from segsight.library.cohort import Cohort
from segsight.plots import style
from segsight.plots.pair_pictures import Look, pair_picture
from segsight.report import registration
from segsight.viewer.payloads import Payload
from segsight.wording.pairs import outliers

from ..state.cache import remember
from ..viewer import components
from ..viewer.routes import publish
from ..widgets import review, show
from ..widgets.choices import linked
from .gallery import Marks, Page
from .scope import Scope

_PLANES = ("Axial", "Coronal", "Sagittal")
_STANDING_OUT = "standing-out"
_OVERLAYS = {"edges": "Edges", "flicker": "Flicker", "labels": None}  # That a pair opens with.
_KEYS = {
    "edges": [(style.PREDICTION, "The warped image's edges, on the fixed image")],
    "flicker": [(style.NEUTRAL, "The fixed and the warped image in turn")],
    "labels": [(style.REFERENCE, "Fixed labels"), (style.PREDICTION, "Warped labels")],
}


def answer(scope: Scope) -> None:
    cohort = scope.cohort
    methods = [scope.method] if scope.method in cohort.study.judged_methods else cohort.methods
    pairs = cohort.worst_pairs()
    show.lead(*outliers(pairs[pairs["method"].isin(methods)]))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        metric = _pick_order(scope)
        look = _pick_look(cohort)
        plane = _PLANES.index(linked.segmented("cut", "Plane", _PLANES))
        rows = cohort.worst_pairs(metric, scope.structure)
        page = Page.of(rows[rows["method"].isin(methods)])
        show.words(page.words, "quiet")

    def inspect(row: pandas.Series) -> None:
        scope.inspect(row["case"], row["method"], overlay=_OVERLAYS[look])

    data = {"tiles": _tiles(scope, page.rows, metric, look, plane), "keys": _KEYS[look], "hasMore": page.has_more}
    components.gallery(data | review.marking(scope.shown.opened), "gallery", partial(page.follow, inspect))


def _pick_order(scope: Scope) -> str | None:
    """The metric to go by, or None for how far each pair stands out."""
    orders = {"metric": f"Worst {scope.values.metric.short} first", _STANDING_OUT: "Most unusual first"}
    default = "metric" if registering.has_ground_truth(scope.cohort) else _STANDING_OUT
    order = linked.segmented("order", "Order", list(orders), default, format_func=orders.get)
    return None if order == _STANDING_OUT else scope.key


def _pick_look(cohort: Cohort) -> Look:
    looks: list[Look] = []
    if "fixed" in cohort.study.cases[0].shared:
        looks += ["edges", "flicker"]
    if cohort.structures:
        looks.append("labels")
    if len(looks) > 1:
        return cast(Look, linked.segmented("look", "Picture", looks, format_func=str.capitalize))
    return looks[0] if looks else "edges"


def _tiles(
    scope: Scope, pairs: pandas.DataFrame, metric: str | None, look: Look, plane: int
) -> list[dict[str, object]]:
    cohort = scope.cohort
    marks = Marks(cohort, set(pairs["case"]))
    groups = cohort.grouping(scope.by)
    tiles = []
    for _, pair in pairs.iterrows():
        case = pair["case"]
        method = pair["method"]
        about = [method] if len(cohort.study.judged_methods) > 1 else []
        if groups:
            about.append(groups.of(scope.structure)[case])
        if pair["why"]:
            about.append(f"⚠ {pair['why']}")
        identity = "pair", cohort.run.keys[case][method], cohort.cases[case].shared, look, plane
        source = publish(identity, partial(_picture, scope.whole, case, method, look, plane))
        tile = {"title": case, "kind": registration.caption(cohort, pair, metric)}
        tiles.append({**tile, "source": source, "place": 0, "hasScan": False, **marks.for_tile(case, method, about)})
    return tiles


def _picture(cohort: Cohort, case: str, method: str, look: Look, plane: int, query: Mapping[str, str]) -> Payload:
    record = cohort.outcomes[case, method]
    if record.error or record.missing:
        raise InputError("It could not be scored." if record.error else "There is no file.")
    return [_drawn(cohort, case, method, look, plane, cohort.cases[case].fingerprint())]


@remember(20 << 20, len)
def _drawn(cohort: Cohort, case: str, method: str, look: Look, plane: int, stamps: object) -> bytes:
    picture = pair_picture(registering.open_pair(cohort, case, method), method, look, plane)
    return json.dumps([base64.b64encode(picture).decode()]).encode()
