"""The pages, and going from one to another."""

import importlib
from pathlib import Path
from typing import Any

import streamlit as st

from .server import access
from .state import address, uploads, workspace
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
    st.set_page_config("segsight", str(_FOLDER / "logo.svg"), layout="wide")
    st.logo(str(_FOLDER / "logo.svg"))
    st.html(_FOLDER / "style.css")
    with st.container(key="history"):
        st.html(_ONE_STEP, unsafe_allow_javascript=True)
        notes.keep()
    pages = {
        name: st.Page(_MODULES[name].page, title=title, icon=icon, url_path=name, default=name == "case")
        for name, (title, icon) in _PAGES.items()
    }
    shown = st.navigation(list(pages.values()), position="top")
    if not access.is_owner():
        with st.container(key="visitor"):
            show.words(_VISITOR, "visitor")
    with show.problems():
        in_use, name = workspace.mine().in_use(), shown.url_path or "case"
        if address.is_first_run() and in_use and not st.query_params and not shown.url_path:
            address.go_to(in_use[0].home, **arriving_at(in_use[0]))  # What the command line named has its own page.
        drafts: list[Any] = [folder for _, folder in st.session_state.get("uploaded", {}).values()]
        uploads.keep([*drafts, *(path for one in in_use for path in one.study.sources.paths)])
        if (wanted := address.destination() or name) != name:
            st.switch_page(pages[wanted])
        address.arrive(name)
        shown.run()
