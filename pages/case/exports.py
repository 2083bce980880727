"""Taking a case elsewhere: figures for a paper, and files for other tools."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from segsight import plots
from segsight.failures.framing import preferred_planes
from segsight.geometry.anatomy import planes
from segsight.plots.slices import to_bytes
from segsight.report import overlays
from segsight.scores.comparison import Status

from ..state import cache
from ..viewer.routes import publish
from ..widgets import focus, show
from ..widgets.choices import linked
from ..widgets.drawing import Drawing
from ..widgets.selection import Selection

_FIGURES = {"Three panels": plots.error_components, "Surface error": plots.slice_overlay}
_KINDS = ("png", "svg", "pdf")
_PRINT_DPI, _SCREEN_DPI = 300, 130


@dataclass(frozen=True)
class _Figure:
    """The figure that the view asks for."""

    request: cache.Request
    label: Any
    method: str
    name: str
    plane: int
    voxel: tuple[int, ...] | None
    window: tuple[float, float] | None
    drawing: Drawing


@cache.remember(16)
def _drawn(wanted: _Figure, kind: str, dpi: int) -> bytes:
    settings: dict[str, Any] = {
        "plane": wanted.plane,
        "voxel": wanted.voxel,
        "window": wanted.window,
        **vars(wanted.drawing),
    }
    figure = _FIGURES[wanted.name](cache.with_image(wanted.request), wanted.label, wanted.method, **settings)
    drawn = to_bytes(figure, kind, dpi)
    # A figure is megabytes of pixels in reference cycles. Collecting the young objects frees it, and is quick.
    del figure
    gc.collect(1)
    return drawn


def _offer_figure(figure: _Figure, stem: str, label: str) -> None:
    for kind in _KINDS:
        show.download(label.format(kind.upper()), f"{stem}.{kind}", partial(_drawn, figure, kind, _PRINT_DPI))


def _stem(selection: Selection, *, with_structure: bool = True) -> str:
    scored = selection.scored
    parts = selection.request.case.name, scored.structure.title if with_structure else "", scored.method
    return " ".join(filter(None, parts))


def paper_figure(selection: Selection) -> _Figure:
    scored, voxel = selection.scored, focus.current().voxel
    if voxel:  # The viewer's grid also holds the scan, which may be larger.
        voxel = tuple(np.clip(voxel, 0, np.subtract(scored.aligned.grid.shape, 1)).tolist())
    names = [plane.name for plane in planes(scored.aligned.grid)]
    plane = preferred_planes(scored.aligned.grid)[0] if voxel else scored.opening(selection.percentile).plane
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.words("Figure, where the viewer opened or at the place last chosen", "heading")
        name = linked.segmented("panels", "Figure", list(_FIGURES))
        if len(names) > 1:
            plane = names.index(linked.segmented("figure", "Plane", names, names[plane]))
        figure = _Figure(
            selection.request,
            scored.structure.label,
            scored.method,
            name,
            plane,
            voxel,
            focus.current().window,
            selection.drawing,
        )
        _offer_figure(figure, _stem(selection), "{}")
    # The browser asks for it only once it is scrolled to, so it delays no click.
    link = publish(figure, lambda query: [_drawn(figure, "png", _SCREEN_DPI)])
    st.html(f'<img class="ss-figure" loading="lazy" src="{link}" alt="The figure">')
    return figure


def exports(selection: Selection, figure: _Figure) -> None:
    request, scored = selection.request, selection.scored
    surfaces, stem = scored.comparison.surfaces, _stem(selection)

    def offer(label: str, name: str, make: Callable[..., bytes], structure: Any, **settings: str) -> None:
        show.download(label, name, lambda: make(cache.result(request), structure, scored.method, **settings))

    with st.popover("Export"):
        show.words("The figure below, for a paper", "quiet")
        with st.container(horizontal=True, gap="xsmall"):
            _offer_figure(figure, stem, "Figure, {}")
        show.words(f"{scored.structure.title}, on the reference's grid, for 3D Slicer or ParaView", "quiet")
        with st.container(horizontal=True, gap="xsmall"):
            label = scored.structure.label
            offer("Failure markups", f"{stem}.mrk.json", overlays.failure_markups_bytes, label)
            if surfaces.measurable:
                offer("Error map, NIfTI", f"{stem} errors.nii.gz", overlays.error_map_bytes, label)
            for side in overlays.SIDES if surfaces.measurable and scored.aligned.grid.ndim == 3 else ():
                offer(f"{side.capitalize()}'s mesh", f"{stem} {side}.vtp", overlays.error_mesh_bytes, label, of=side)
        if len(every := selection.result.by_method(scored.method)) > 1:
            show.words("All structures in one file", "quiet")
            stem = _stem(selection, with_structure=False)
            with st.container(horizontal=True, gap="xsmall"):
                offer("All failure markups", f"{stem}.mrk.json", overlays.failure_markups_bytes, None)
                if any(one.comparison.status is Status.OK for one in every):
                    offer("Whole error map, NIfTI", f"{stem} errors.nii.gz", overlays.error_map_bytes, None)
