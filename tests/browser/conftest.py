import pytest
from driver import Tab, chromium, chromium_path, dashboard

# A test's tab is closed before optimising its scripts, or collecting its garbage, would pay.
SHORT_LIVED = "--js-flags=--no-opt --no-maglev --min-semi-space-size=64 --initial-old-space-size=256"


@pytest.fixture(scope="session")
def browser():
    if not chromium_path():
        pytest.skip("Chromium is not on the PATH, and SEGSIGHT_CHROMIUM does not name it")
    with chromium(SHORT_LIVED) as running:
        yield running


@pytest.fixture(scope="session")
def server():
    with dashboard() as process:
        yield process


@pytest.fixture
def open_tab(browser):
    """Opens tabs. None may raise a script error, or ask any other host for anything."""
    tabs = []

    def open_one(url, **settings):
        tabs.append(Tab(browser, url, **settings))
        return tabs[-1]

    yield open_one
    for tab in tabs:
        tab.close()
        assert (tab.errors, tab.outside_requests) == ([], [])


@pytest.fixture
def open_files(server, open_tab):
    """Gives paths on the Open page, and goes on to the page that shows them."""

    def open_paths(reference, predictions, image=""):
        tab = open_tab(f"{server.url}/open")
        for label, path in (("Image (optional)", image), ("Reference", reference)):
            tab.type(f"{label}: path", path)
        tab.write("Predictions: path", predictions)
        tab.click_at_once("Score and inspect")
        tab.page.locator(".st-key-open").wait_for(state="detached")
        tab.settle()
        return tab

    return open_paths
