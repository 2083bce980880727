"""The Case page's layout: the pickers, a headline, the viewer with its panels, and then the table and the figure."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from segsight.errors import InputError
from segsight.geometry.volume import Volume
from segsight.study.study import CaseFiles

from ..state import address, cache
from ..viewer.components import ViewerEvent
from ..widgets import show
from ..widgets.drawing import pick_drawing
from ..widgets.pickers import Shown, changes_bar, pick_case, pick_protocol
from ..widgets.review import review_bar
from ..widgets.selection import Selection, Slots, naming, pick_beside, pick_method, pick_readable_method, select
from ..widgets.slices import viewer
from . import exports, headline, panels, scores_table, steering, strip
from .scene import case_scene


def page() -> None:
    with show.screen():
        with show.controls():
            shown, case = pick_case("case")
            slots = Slots.reserve()
            pick_protocol(shown)
            drawing = pick_drawing()
            export_menu = st.container(width=76)
        request = cache.Request.of(shown.study, case)

        messages = st.container(gap="xsmall", key="messages")
        with messages, st.spinner("Reading and scoring. The very first run also compiles the engine.", show_time=True):
            changes_bar(shown)
            method = _scored_method(shown, request, slots)
            if method is None:
                return
            result = cache.result(request)
            beside = pick_beside(list(result.case.predictions), method, slots)
            for name, cause in result.errors.items():
                show.unscored(name, cause)
            image = _scan(request)
            notes = _notes_on_inputs(shown, image)
            show.notes(notes + result.notes)

        top = st.container(gap="xsmall")
        has_several_structures = len(result.by_method(method)) > 1
        with st.container(horizontal=True, wrap=False, key="stage"):
            side = st.container(gap=None, key="side") if has_several_structures else None
            selection = select(request, method, beside, drawing, slots)
            _picture(shown, case, selection, image)
            _panels(shown, selection)
        if beside and not selection.beside:
            with messages:
                show.notes([f"{beside} is not shown, as neither it nor the reference has this structure."])
        with top:
            if has_several_structures:
                strip.problems(selection)
            headline.sentence(selection)
            headline.scores(selection)
        if side:
            with side:
                strip.strip(selection)

    scores_table.all_structures(selection, notes)
    figure = exports.paper_figure(selection)
    with export_menu:
        exports.menu(selection, figure)


def _scored_method(shown: Shown, request: cache.Request, slots: Slots) -> str | None:
    """The chosen method. If it cannot be scored, the page says why instead, and the case can still be marked."""
    try:
        result = cache.result(request)
    except InputError as error:
        show.problem(error)
        method = pick_method(list(request.case.methods), slots)
    else:
        method = pick_readable_method(request, slots)
        if method not in result.errors:
            return method
        show.unscored(method, result.errors[method])
    address.imply()
    review_bar(shown.opened, request.case, method)
    return None


def _scan(request: cache.Request) -> Volume | None:
    """If it cannot be read, the page says why, and shows the masks without it."""
    with show.problems():
        return cache.image(request)
    return None


def _notes_on_inputs(shown: Shown, image: Volume | None) -> tuple[str, ...]:
    """A cohort's own notes are left to the Cohort page."""
    notes: list[str] = []
    if not shown.study.is_cohort:
        notes += shown.study.notes
    if image:
        notes += image.notes
    return tuple(notes)


def _frames(shown: Shown, case: CaseFiles) -> dict[int, str]:
    """Each frame of a series in time is a case of its own. These are their names, by frame."""
    return {one.frame: one.name for one in shown.study.cases if one.frame is not None and one.shared == case.shared}


def _picture(shown: Shown, case: CaseFiles, selection: Selection, image: Volume | None) -> None:
    scored = selection.scored
    frames = _frames(shown, case)

    def steer(event: ViewerEvent) -> None:
        if event.get("frame") in frames:
            address.edit(case=frames[event["frame"]], method=scored.method, **naming(scored))
        else:
            steering.steer(selection, event)

    with st.container(gap="xsmall", key="picture"):
        viewer(case_scene(selection, image, list(frames)), "case-viewer", steer)
        review_bar(shown.opened, case, scored.method)
        if not shown.study.is_cohort:
            show.about(shown.opened.about)


def _panels(shown: Shown, selection: Selection) -> None:
    """Where labels are objects, the list of those comes first, as it holds the failures."""
    tabs: dict[str, Callable[[Selection], None]]
    if selection.scored.structure.objects:
        tabs = {"Objects": panels.lesions, "Failure regions": panels.regions}
    else:
        tabs = {"Failure regions": panels.regions, "Lesions": panels.lesions}
    tabs["Per slice"] = panels.profile
    _, prediction = selection.scored.aligned.stored
    if prediction.threshold is not None:
        tabs["Threshold"] = partial(panels.threshold, shown)
    with st.container(gap=None, key="panels"):
        panels.histogram(selection)
        show.tabs({title: partial(panel, selection) for title, panel in tabs.items()})
