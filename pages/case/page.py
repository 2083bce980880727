"""The case inspector."""

from functools import partial
from typing import Any

import streamlit as st

from segsight.errors import InputError
from segsight.geometry.volume import Volume
from segsight.study.study import CaseFiles

from ..state import address, cache
from ..widgets import show
from ..widgets.drawing import pick_drawing
from ..widgets.pickers import Shown, changes_bar, pick_case, pick_protocol
from ..widgets.review import review_bar
from ..widgets.selection import Selection, naming, pick_beside, pick_method, readable_method, select
from ..widgets.slices import viewer
from . import exports, panels, scores_table, strip
from .scene import case_scene


def page() -> None:
    with show.screen():
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="controls"):
            shown, case = pick_case("case")
            structures = st.container()
            methods = st.container(horizontal=True, width="content", gap="xsmall")
            pick_protocol(shown)
            drawing = pick_drawing()
            export_menu = st.container(width=76)
        request = cache.Request.of(shown.study, case)
        messages = st.container(gap="xsmall", key="messages")
        with messages, st.spinner("Reading and scoring. The very first run also compiles the engine.", show_time=True):
            changes_bar(shown)
            try:
                result = cache.result(request)
            except InputError as error:
                show.problem(error)
                return _unreadable(shown, case, pick_method(list(case.methods), methods))
            method = readable_method(request, methods)
            if method in result.errors:
                show.unscored(method, result.errors[method])
                return _unreadable(shown, case, method)
            beside = pick_beside(list(result.case.predictions), method, methods)
            for name, cause in result.errors.items():
                show.unscored(name, cause)
            image = None
            with show.problems():
                image = cache.image(request)
            notes = (*(() if shown.study.is_cohort else shown.study.notes), *(image.notes if image else ()))
            show.notes(notes + result.notes)
        headline = st.container(gap="xsmall")
        with st.container(horizontal=True, wrap=False, key="stage"):
            side = st.container(gap=None, key="side") if len(result.by_method(method)) > 1 else None
            selection = select(request, method, beside, drawing, structures)
            _inspector(shown, case, selection, image)
        if beside and not selection.beside:
            with messages:
                show.notes([f"{beside} is not shown, as neither it nor the reference has this structure."])
        with headline:
            if side:
                strip.problems(selection)
            panels.headline(selection)
            panels.scores(selection)
        if side:
            with side:
                strip.strip(selection)
    scores_table.all_structures(selection, notes)
    figure = exports.paper_figure(selection)
    with export_menu:
        exports.exports(selection, figure)
    return None


def _inspector(shown: Shown, case: CaseFiles, selection: Selection, image: Volume | None) -> None:
    opened, scored = shown.opened, selection.scored
    series = [one for one in shown.study.cases if one.frame is not None and one.shared == case.shared]
    frames = {one.frame or 0: one.name for one in series}

    def steer(event: dict[str, Any]) -> None:
        if event.get("frame") in frames:
            address.edit(case=frames[event["frame"]], method=scored.method, **naming(scored))
        else:
            panels.steer(selection, event)

    with st.container(gap="xsmall", key="picture"):
        viewer(case_scene(selection, image, list(frames)), "case-viewer", steer)
        review_bar(opened, case, scored.method)
        if not shown.study.is_cohort:
            show.about(opened.about)
    with st.container(gap=None, key="panels"):
        panels.histogram(selection)
        tabs = {"Failure regions": panels.regions, "Lesions": panels.lesions, "Per slice": panels.profile}
        if scored.structure.objects:
            tabs = {"Objects": tabs.pop("Lesions")} | tabs
        if scored.aligned.stored[1].threshold is not None:
            tabs["Threshold"] = partial(panels.threshold, shown)
        show.tabs({name: partial(panel, selection) for name, panel in tabs.items()})


def _unreadable(shown: Shown, case: CaseFiles, method: str) -> None:
    """What cannot be shown can still be marked."""
    address.imply()
    review_bar(shown.opened, case, method)
