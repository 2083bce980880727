"""Taking a case elsewhere: figures for a paper, and files for other tools."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from segsight import plots
from segsight.failures.framing import preferred_planes
from segsight.geometry.anatomy import planes
from segsight.options import Key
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
_PRINT_DPI = 300
_SCREEN_DPI = 130


@dataclass(frozen=True)
class _Figure:
    """The figure that the view asks for."""

    request: cache.Request
    label: Key
    method: str
    name: str
    plane: int
    voxel: tuple[int, ...] | None
    window: tuple[float, float] | None
    drawing: Drawing


@cache.remember(16)
def _drawn(wanted: _Figure, kind: str, dpi: int) -> bytes:
    figure = _FIGURES[wanted.name](
        cache.with_image(wanted.request),
        wanted.label,
        wanted.method,
        plane=wanted.plane,
        voxel=wanted.voxel,
        window=wanted.window,
        percentile=wanted.drawing.percentile,
        scale=wanted.drawing.scale,
        voxel_edges=wanted.drawing.voxel_edges,
    )
    drawn = to_bytes(figure, kind, dpi)
    # A figure is megabytes of pixels in reference cycles. Collecting the young objects frees it, and is quick.
    del figure
    gc.collect(1)
    return drawn


def _offer_figure(figure: _Figure, stem: str, label: str) -> None:
    for kind in _KINDS:
        show.download(label.format(kind.upper()), f"{stem}.{kind}", partial(_drawn, figure, kind, _PRINT_DPI))


def _stem(*parts: str) -> str:
    """A file's name, without its ending."""
    return " ".join(filter(None, parts))


def _structure_stem(selection: Selection) -> str:
    return _stem(selection.request.case.name, selection.scored.structure.title, selection.scored.method)


def _pick_figure(selection: Selection) -> _Figure:
    """Through the voxel that was last chosen, or else where the viewer opened."""
    scored = selection.scored
    grid = scored.aligned.grid
    clicked = focus.current()
    if clicked.voxel:
        # The viewer's grid also holds the scan, which may be larger.
        voxel = tuple(np.clip(clicked.voxel, 0, np.subtract(grid.shape, 1)).tolist())
        plane = preferred_planes(grid)[0]
    else:
        voxel = None
        plane = scored.opening(selection.percentile).plane
    name = linked.segmented("panels", "Figure", list(_FIGURES))
    plane_names = [one.name for one in planes(grid)]
    if len(plane_names) > 1:
        plane = plane_names.index(linked.segmented("figure", "Plane", plane_names, plane_names[plane]))
    return _Figure(
        selection.request, scored.structure.label, scored.method, name, plane, voxel, clicked.window, selection.drawing
    )


def paper_figure(selection: Selection) -> _Figure:
    """Show the figure with its choices. It is returned for the `menu`, which offers it too."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show.words("Figure, where the viewer opened or at the place last chosen", "heading")
        figure = _pick_figure(selection)
        _offer_figure(figure, _structure_stem(selection), "{}")
    # The browser asks for it only once it is scrolled to, so it delays no click.
    link = publish(figure, lambda query: [_drawn(figure, "png", _SCREEN_DPI)])
    st.html(f'<img class="ss-figure" loading="lazy" src="{link}" alt="The figure">')
    return figure


def menu(selection: Selection, figure: _Figure) -> None:
    with st.popover("Export"):
        show.words("The figure below, for a paper", "quiet")
        with st.container(horizontal=True, gap="xsmall"):
            _offer_figure(figure, _structure_stem(selection), "Figure, {}")
        _offer_chosen_structure(selection)
        _offer_all_structures(selection)


def _offer_overlay(
    selection: Selection, label: str, name: str, make: Callable[..., bytes], structure: Key | None, **settings: str
) -> None:
    """The link outlives the run, so it holds the request and not the result."""
    request = selection.request
    method = selection.scored.method
    show.download(label, name, lambda: make(cache.result(request), structure, method, **settings))


def _offer_chosen_structure(selection: Selection) -> None:
    scored = selection.scored
    label = scored.structure.label
    stem = _structure_stem(selection)
    offer = partial(_offer_overlay, selection)
    show.words(f"{scored.structure.title}, on the reference's grid, for 3D Slicer or ParaView", "quiet")
    with st.container(horizontal=True, gap="xsmall"):
        offer("Failure markups", f"{stem}.mrk.json", overlays.failure_markups_bytes, label)
        if not scored.comparison.surfaces.measurable:
            return
        offer("Error map, NIfTI", f"{stem} errors.nii.gz", overlays.error_map_bytes, label)
        if scored.aligned.grid.ndim == 3:
            for side in overlays.SIDES:
                offer(f"{side.capitalize()}'s mesh", f"{stem} {side}.vtp", overlays.error_mesh_bytes, label, of=side)


def _offer_all_structures(selection: Selection) -> None:
    every = selection.result.by_method(selection.scored.method)
    if len(every) <= 1:
        return
    stem = _stem(selection.request.case.name, selection.scored.method)
    offer = partial(_offer_overlay, selection)
    show.words("All structures in one file", "quiet")
    with st.container(horizontal=True, gap="xsmall"):
        offer("All failure markups", f"{stem}.mrk.json", overlays.failure_markups_bytes, None)
        if any(scored.comparison.status is Status.OK for scored in every):
            offer("Whole error map, NIfTI", f"{stem} errors.nii.gz", overlays.error_map_bytes, None)
