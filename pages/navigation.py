"""The pages, and going from one to another."""

import importlib
from pathlib import Path

import streamlit as st

from .open import drafts
from .server import access
from .state import address, callbacks, uploads, workspace
from .viewer import components
from .widgets import notes, show
from .widgets.pickers import arriving_at

_FOLDER = Path(__file__).parent
_PAGES = {
    "open": ("Open", ":material/folder_open:"),
    "case": ("Case", ":material/frame_inspect:"),
    "cohort": ("Cohort", ":material/scatter_plot:"),
    "registration": ("Registration", ":material/layers:"),
    "conventions": ("Conventions", ":material/balance:"),
    "learn": ("Learn", ":material/school:"),
}
_DEFAULT = "case"
# Streamlit adds a step to the browser's history for a new page, and another for each change of its query. Back should
# undo one action of the user's, so only the first change after an action is a step.
_ONE_STEP = """<script>
if (!window.stepsOnce) {
  window.stepsOnce = true;
  let acted = false;
  for (const kind of ["pointerup", "keydown", "input"]) addEventListener(kind, () => (acted = true), true);
  addEventListener("popstate", () => (acted = false));
  history.pushState = function (...step) {
    History.prototype[acted ? "pushState" : "replaceState"].apply(history, step);
    acted = false;
  };
}
</script>"""
_VISITOR = (
    "You are a visitor, with the samples and your own uploads. The owner gets in by the link with a token, which"
    " segsight printed when it started."
)
_MODULES = {name: importlib.import_module(f"segsight.pages.{name}.page") for name in _PAGES}


def navigate() -> None:
    """One run of the dashboard: what every page has, and then the page that is asked for."""
    _set_up()
    pages = {
        name: st.Page(_MODULES[name].page, title=title, icon=icon, url_path=name, default=name == _DEFAULT)
        for name, (title, icon) in _PAGES.items()
    }
    shown = st.navigation(list(pages.values()), position="top")
    name = shown.url_path or _DEFAULT
    if not access.is_owner():
        with st.container(key="visitor"):
            show.words(_VISITOR, "visitor")
    with show.problems():
        if address.is_first_run() and not shown.url_path and not st.query_params:
            _go_to_the_first_study()
        _keep_uploads()
        wanted = address.destination() or name
        if wanted != name:
            st.switch_page(pages[wanted])
        address.arrive(name)
        shown.run()


def _set_up() -> None:
    st.set_page_config("segsight", str(_FOLDER / "logo.svg"), layout="wide")
    st.logo(str(_FOLDER / "logo.svg"))
    st.html(_FOLDER / "style.css")
    callbacks.catch_up()
    with st.container(key="history"):
        st.html(_ONE_STEP, unsafe_allow_javascript=True)
        notes.keep()
        components.downloads()


def _go_to_the_first_study() -> None:
    """The printed link names nothing, and leads to the study's own page."""
    if study := workspace.mine().first_shown():
        address.go_to(study.home, **arriving_at(study))


def _keep_uploads() -> None:
    """Those on the Open page, and those of the user's studies."""
    of_studies = [path for study in workspace.mine().in_use() for path in study.study.sources.paths]
    uploads.keep([*drafts.dropped_folders(), *of_studies])
