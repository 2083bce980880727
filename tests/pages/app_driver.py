"""Running the dashboard's real pages under Streamlit's AppTest, with no server and no browser.

    def test_something(app):
        tab = app.start(reference, predictions).tab()    # As `segsight view REFERENCE PREDICTIONS`.
        tab.click("Who is better?")
        assert "is better" in tab.text()

Nothing is drawn, and no JavaScript runs. What a component was given is `Tab.data`, and `Tab.event` answers for it.
"""

import html
import json
import re
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget
from streamlit.util import calc_hash
from streamlit.web import cli

from segsight.cli.main import main
from segsight.pages import navigation  # noqa: F401 (Or the first run would import it, against its time limit.)
from segsight.pages.server import access
from segsight.pages.state import uploads, workspace
from segsight.study.storage.recent_studies import FOLDER_VARIABLE, users_recent_studies

SCRIPT = "from segsight.pages.navigation import navigate\nnavigate()"
PAGES = ("open", "case", "cohort", "registration", "conventions", "learn")
TIMEOUT = 300  # Seconds for one run. The first may compile the engine.


class App:
    """A dashboard in this process. Its recent studies lie in ``studies``, and outlast a new `start`."""

    def __init__(self, monkeypatch, studies):
        self.studies = studies
        self.browser = access.OWNER  # That of the tab whose page is running.
        self._monkeypatch = monkeypatch
        monkeypatch.setattr(access, "browser", lambda: self.browser)
        monkeypatch.setattr(cli, "main", self._serve)
        self.start()

    def start(self, *arguments, command=("view",)):
        """End the dashboard, and start it again as the command does with these arguments."""
        self.stop()
        self._monkeypatch.setenv(FOLDER_VARIABLE, str(self.studies))
        assert main([*command, *map(str, arguments)]) == 0
        return self

    def _serve(self, arguments, **settings):
        """Streamlit would pass on to the script whatever follows two dashes."""
        passed = []
        if "--" in arguments:
            passed = arguments[arguments.index("--") + 1 :]
        self._monkeypatch.setattr(sys, "argv", ["serve.py", *passed])

    def stop(self):
        uploads.remove_all()
        for remembered in (workspace.owners, workspace._visitors, users_recent_studies):
            remembered.cache_clear()

    def tab(self, address="", browser=access.OWNER):
        """``address`` is like ``cohort?study=abdomen``. Any other ``browser`` than the owner's is a visitor."""
        return Tab(self, address, browser)


class Tab:
    """One browser's tab. Every action runs the page, and fails if the page raises."""

    def __init__(self, app, address, browser):
        self.app = app
        self.browser = browser
        self.go(address)

    def go(self, address):
        """Load an address, which starts a new session as it does in a browser."""
        page, _, query = address.partition("?")
        self.test = AppTest.from_string(SCRIPT, default_timeout=TIMEOUT)
        self.test._bidi_component_manager = BidiComponentManager()  # Or it searches every installed package.
        self.visit(page, dict(parse_qsl(query)))

    def reload(self):
        self.go(self.address)

    def visit(self, page, query=None):
        """Click on a page in the top bar."""
        self.test._page_hash = calc_hash(page.lower() or "case")
        self.test.query_params = query or {}
        self.run()

    def run(self, states=None):
        self.app.browser = self.browser
        main_module = sys.modules["__main__"]
        try:
            if states is None:
                self.test.run()
            else:
                self.test._run(states)
        finally:  # Streamlit leaves the page's script there, which a process that a later test spawns would run.
            sys.modules["__main__"] = main_module
        assert not self.test.exception, "\n".join([self.test.exception[0].value, *self.test.exception[0].stack_trace])

    @property
    def page(self):
        return next(page for page in PAGES if calc_hash(page) == self.test._finished_page_script_hash)

    @property
    def address(self):
        return f"{self.page}?{urlencode(self.test.query_params, doseq=True)}"

    def text(self, key=None):
        """All that is written on the page or in one container, with the labels of its widgets."""
        lines = []
        for element in self.test.get_by_key(key) if key else self.test.main:
            if element.type == "html":
                lines.append(_as_text(element.value))
            elif element.type in ("text", "markdown", "code"):
                lines.append(element.value)
            elif label := getattr(element, "label", ""):
                lines.append(_plain(label))
        return "\n".join(filter(None, lines))

    def words(self, kind):
        """The texts of one kind of `show.words`, such as lead or problem."""
        return [_as_text(one.value) for one in self.test.html if one.value.startswith(f'<div class="ss-{kind}">')]

    def tiles(self):
        """The values in the row of scores."""
        rows = [one.value for one in self.test.html if one.value.startswith('<div class="ss-tiles">')]
        return [html.unescape(value).strip() for row in rows for value in re.findall("<b>(.*?)</b>", row)]

    def widgets(self, label):
        """Those with this label, key or icon. A dialog's are among them."""
        widgets = [one for one in self.test._tree if isinstance(one, Widget)]
        return [one for one in widgets if label in (_plain(one.label), one.key, getattr(one.proto, "icon", None))]

    def widget(self, label):
        found = self.widgets(label)
        assert found, f"There is no {label!r} on this page:\n{self.text()}"
        return found[0]

    def value(self, label):
        return self.widget(label).value

    def write(self, label, value):
        """Type without Enter. The text reaches the page together with the next action."""
        field = self.widget(label)
        field.set_value(str(value) if field.type == "text_input" else value)

    def type(self, label, value):
        """Type, and press Enter."""
        self.write(label, value)
        self.run()

    def pick(self, label, words):
        """Choose the first entry of a list that has these words."""
        box = self.widget(label)
        entry = next(entry for entry in box.options if words in entry)
        states = self.test._tree.get_widget_states()
        state = next(state for state in states.widgets if state.id == box.id)
        if box.type == "multiselect":
            state.string_array_value.data.append(entry)
        else:
            state.string_value = entry
        self.run(states)

    def click(self, label):
        """On a button, a checkbox or one segment of a row of choices."""
        for group in self.test.button_group:
            if label in group.options:
                states = self.test._tree.get_widget_states()
                next(state for state in states.widgets if state.id == group.id).string_array_value.data[:] = [label]
                self.run(states)
                return
        widget = self.widget(label)
        if widget.type == "checkbox":
            widget.set_value(not widget.value)
        else:
            widget.click()
        self.run()

    def unfold(self, *titles):
        """Open expanders whose contents are only made while they are open."""
        for title in titles:
            fold = next(one for one in self.test.expander if one.label == title)
            self.test.session_state[fold.key] = True
        self.run()

    def choose_tab(self, title):
        """Of those that `show.tabs` made."""
        self.visit(self.page, self.test.query_params | {"tab": title})

    def drop(self, role, *paths):
        uploader = next(one for one in self.test.file_uploader if one.key.startswith(f"upload-{role}-"))
        uploader.set_value([(Path(path).name, Path(path).read_bytes(), "application/octet-stream") for path in paths])
        self.run()

    def download(self, label):
        """The bytes behind a link of `show.download`."""
        return self.test.session_state[f"file {label}"].content()

    def open_files(self, reference, predictions):
        """Give paths on the Open page, and go on to the page that shows them."""
        self.visit("open")
        self.write("Reference: path", reference)
        self.write("Predictions: path", predictions)
        self.click("Score and inspect")

    def _component(self, key):
        return next(one.proto for one in self.test._tree if one.type == "bidi_component" and one.key == key)

    def data(self, key):
        """What a component of `viewer/components.py` was given to draw."""
        return json.loads(self._component(key).json)

    def event(self, key, event):
        """Report an event as that component's JavaScript would, such as ``{"row": 0}`` for a list."""
        states = self.test._tree.get_widget_states()
        state = states.widgets.add(id=_make_trigger_id(self._component(key).id, "events"))
        state.json_trigger_value = json.dumps([{"event": "event", "value": event}])
        self.run(states)

    def chart(self, key):
        """Plotly's description of a chart."""
        return json.loads(self.data(key)["figure"])

    def rows(self, key):
        """The rows of a list of places, each as one line."""
        return [
            " ".join(filter(None, [row["title"], row["detail"], *(row["cells"] or ())]))
            for row in self.data(key)["rows"]
        ]

    def click_row(self, key, words=""):
        """On the first row of a list of places that has these words."""
        self.event(key, {"row": next(number for number, row in enumerate(self.rows(key)) if words in row)})


def _plain(label):
    """Without the backslashes that keep a user's words from being Markdown."""
    return re.sub(r"\\(.)", r"\1", label)


def _as_text(markup):
    markup = re.sub(r"(?s)<(style|script)\b.*?</\1>", "", markup)
    markup = re.sub(r"</(td|th)>\s*", "\t", markup)
    markup = re.sub(r"</(tr|li|p)>\s*", "\n", markup)
    return html.unescape(re.sub(r"<[^>]*>", "", markup)).strip()
