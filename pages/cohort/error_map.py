"""Where on the organ?"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from segsight.cohort.diagnosis.shapes import ErrorMap
from segsight.errors import counted
from segsight.library import diagnosing
from segsight.library.cohort import Cohort
from segsight.plots import shapes, style
from segsight.plots.slices import to_bytes
from segsight.viewer import payloads
from segsight.viewer.lists import Row
from segsight.viewer.payloads import Payload
from segsight.viewer.sources import digest
from segsight.wording import findings as wording

from ..state import address
from ..state.cache import remember
from ..viewer import components
from ..viewer.routes import publish
from ..widgets import show
from ..widgets.choices import linked
from .causes import worst_method
from .scope import Scope

_COLOURINGS = {"error": "Mean signed error", "share": "Share of cases that are wrong"}
_LISTED = 200
_TOLD = 3


@remember(8)
def _error_map(cohort: Cohort, structure: str, method: str) -> ErrorMap:
    return cohort.error_map(structure, method)


def answer(scope: Scope) -> None:
    scope.diagnose()
    cohort = scope.cohort
    recurring = [
        one for one in diagnosing.recurring(cohort) if scope.covers(one.method, one.structure, scope.originals)
    ]
    method = recurring[0].method if recurring else worst_method(scope)
    errors = _error_map(cohort, scope.structure, method)
    own = [one for one in recurring if one.method == method]
    told = [f"{one.structure} is {wording.recurrence(one, cohort.sampling_unit)}" for one in own[:_TOLD]]
    words = "; ".join(told) or "no error recurs at one place more often than chance explains"
    more = f"So are {counted(len(own) - _TOLD, 'more place')}." if len(own) > _TOLD else ""
    show.lead(f"{method}: {words}.", more, wording.whose_shape(errors))

    spot = address.view().get("spot") or ""
    vertex = int(spot) if spot.isdecimal() and int(spot) < len(errors.vertices) else errors.worst_vertex
    with st.container(horizontal=True, wrap=False, key="stage"):
        with st.container(gap="xsmall", key="picture"):
            picture = st.container()
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                colouring: Any = linked.segmented(
                    "colouring", "Colours", list(_COLOURINGS), format_func=_COLOURINGS.get
                )
                draw = partial(shapes.error_map, cohort, scope.structure, method, colouring=colouring)
                for kind in ("pdf", "png"):
                    name = f"{scope.shown.opened.title} {method} error map.{kind}"
                    show.download(
                        f"Standard views, {kind.upper()}", name, lambda kind=kind: to_bytes(draw(), kind, 400)
                    )
            with picture:
                _picture(scope, method, colouring, vertex)
        with st.container(key="panels"):
            _cases(scope, errors, method, vertex)


def _picture(scope: Scope, method: str, colouring: str, vertex: int) -> None:
    identity = (scope.cohort, scope.structure, method)
    unit = scope.cohort.unit
    errors = _error_map(*identity)

    def choose(vertex: int) -> None:
        address.edit(spot=str(int(vertex)))

    if len(errors.axes) == 2:
        chart = shapes.outline_chart(errors, colouring, unit, vertex)
        return components.chart(chart, "outline", on_click=lambda point: choose(point["carried"][0]))
    _, scale, label = shapes.coloured(errors, colouring, unit)
    keys = scope.cohort.run.all_keys, scope.structure, method

    def mesh(query: Mapping[str, str]) -> Payload:
        errors = _error_map(*identity)
        colours = scale.to_rgba(shapes.coloured(errors, colouring, unit)[0], bytes=True)
        return payloads.coloured_mesh(errors.vertices, errors.faces, shapes.normals(errors), colours)

    data = {
        "source": publish(("shape", keys, colouring), mesh),
        "shape": digest(keys),
        "views": [vars(view) | {"rows": view.rows.tolist()} for view in shapes.standard_views(errors.axes)],
        "letters": shapes.letters(errors.axes),
        "bar": {"colours": style.colour_stops(scale.cmap.name), "span": scale.get_clim(), "label": label},
        "vertex": vertex,
        "ruler": style.round_length(np.ptp(errors.vertices, axis=0).max() / 3),
        "unit": unit,
    }
    return components.shape(data, "shape", choose)


def _cases(scope: Scope, errors: ErrorMap, method: str, vertex: int) -> None:
    shape, wrong, mean = errors.at(vertex)
    rows = scope.cohort.details
    unit = scope.cohort.unit
    labels = rows[(rows["structure"] == shape.structure) & (rows["method"] == method)].set_index("case")["label"]
    cases = wrong.index[:_LISTED]
    reviews = scope.reviews(cases)
    groups = scope.cohort.grouping(scope.by)
    lines = []
    for case in cases:
        group = groups.of(shape.structure)[case] if groups else ""
        about = "too large" if wrong[case] > 0 else "too small", group, *reviews.get((case, method), ())
        lines.append(Row(case, " · ".join(filter(None, about)), [f"{wrong[case]:+.1f}".replace("-", "−")]))
    count = f"{len(wrong):,} of {counted(len(shape.cases), 'case')}"
    show.words(f"At the ring, on {shape.structure}: wrong in {count}", "lead")
    show.words(f"The mean error there is {mean:+.1f} {unit}. Click anywhere on the shape.".replace("-", "−"), "quiet")

    def clicked(number: int) -> None:
        case = cases[number]
        voxel = errors.voxel(vertex, case)
        scope.inspect(case, method, str(labels[[case]].iloc[0]), place=",".join(map(str, voxel)))

    components.places(["Worst first. Click to inspect that place.", f"Error ({unit})"], lines, "wrong", clicked)
