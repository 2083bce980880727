"""Starting the dashboard and driving it in Chromium. The benchmarks and the screenshots use this too."""

import base64
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager

import numpy as np
import plotly.graph_objects as go
from PIL import Image, ImageColor
from playwright.sync_api import sync_playwright

TIMEOUT = int(os.environ.get("SEGSIGHT_BROWSER_TIMEOUT", 90_000))
LINKS = {}
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--disable-software-rasterizer",  # So there is no WebGL either.
]
# Streamlit says that it is running only once the server has answered, which a busy machine may take long to do.
WATCH_THE_SOCKET = """(() => {
  const send = WebSocket.prototype.send;
  const answered = () => Object.assign(window, { isAwaited: false, idleSince: null });
  WebSocket.prototype.send = function (message) {
    window.isAwaited = true;
    for (const event of ['message', 'close']) this.addEventListener(event, answered);
    send.call(this, message);
  };
})()"""
IDLE = """() => {
  const app = document.querySelector('[data-testid=stApp]');
  const drawn = document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]');
  // Streamlit fetches the code of each kind of element on first use, and shows a skeleton until then.
  const loading = document.querySelector(`[data-testid=stSkeleton],
    [data-testid=stBidiComponentRegular]:not(:has(.ss-chart[aria-busy=false]))`);
  const idle = app?.dataset.testScriptState === 'notRunning' && drawn && !loading && !window.isAwaited;
  if (!idle || !window.idleSince) window.idleSince = idle ? performance.now() : null;
  return idle && performance.now() - window.idleSince > 250;
}"""
CHARTS = """() => [...document.querySelectorAll('.ss-chart')]
  .map((box) => box.parentElement.chart.data.figure)
  .filter((figure) => !(window.checked ??= new Set()).has(figure) && checked.add(figure))"""


def chromium_path():
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
    return os.environ.get("SEGSIGHT_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, studies=None, **settings):
    """A server process, once it has printed the owner's ``link``. Its bare address is ``url``.

    It starts with no recent studies, unless ``studies`` is a folder of them.
    """
    scratch = tempfile.TemporaryDirectory()
    env = settings.pop("env", os.environ) | {"SEGSIGHT_STUDIES": str(studies or scratch.name)}
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE, text=True, env=env, **settings)
    try:
        process.link = next((line.strip() for line in process.stdout if "?token=" in line), None)
        assert process.link, "the dashboard ended"
        threading.Thread(target=process.stdout.read, daemon=True).start()
        process.url = process.link.partition("/?")[0]
        LINKS[process.url] = process.link
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
        scratch.cleanup()


def dashboard(*arguments, port=None, **settings):
    port = port or free_port()
    return running([sys.executable, "-m", "segsight", "view", *arguments, "--port", port, "--no-browser"], **settings)


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=[*FLAGS, *flags])
        yield browser
        browser.close()


class Tab:
    """One browser's tab, at a laptop's size. It records errors, and requests to any other host."""

    def __init__(self, browser, url, theme="light", owner=True):
        self.context = browser.new_context(viewport={"width": 1366, "height": 768}, color_scheme=theme)
        self.context.add_init_script(WATCH_THE_SOCKET)
        self.page = self.context.new_page()
        self.page.set_default_timeout(TIMEOUT)
        self.base = "/".join(url.split("/")[:3])
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        if owner and self.base in LINKS:
            self.context.request.get(LINKS[self.base], max_redirects=0)
        self.page.goto(url)
        self.settle()

    @property
    def outside_requests(self):
        return [url for url in self.requests if not url.startswith((self.base, "blob:", "data:"))]

    def settle(self):
        self.page.evaluate("window.idleSince = null")
        self.page.wait_for_function(IDLE, polling=20)
        assert not self.page.locator("[data-testid=stException]").count(), self.text()
        for chart in self.page.evaluate(CHARTS):  # A browser ignores what Plotly's classes refuse.
            go.Figure(json.loads(chart))
        for name in ("shape", "gallery"):
            if self.page.locator(f".st-key-fill-{name}").count():
                self.page.locator(f".{name}[aria-busy=false]").wait_for()
        if self.page.locator("[data-testid=stMain] [class*='-viewer']").count():
            self.page.locator(".viewer:not([data-ready=''])[data-ready]").first.wait_for()

    def go(self, path):
        self.page.goto(f"{self.base}/{path}")
        self.settle()

    def text(self):
        return self.page.locator("[data-testid=stMain]").inner_text()

    def click(self, name, role="button", exact=True):
        self.page.get_by_role(role, name=name, exact=exact).first.click()
        self.settle()

    def visit(self, title):
        self.page.locator("[data-testid=stTopNavLink]", has_text=title).click()
        self.settle()

    def compare(self):
        """On the cohort page, ask who is better, or how good the one method is."""
        self.page.get_by_role("radio", name=re.compile("Who is better|How good")).click()
        self.settle()

    def pick(self, label, option, exact=False):
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=exact).first.click()
        self.settle()

    def type(self, label, value):
        """Type, press Enter, and wait for the page."""
        field = self.page.locator(f'input[aria-label="{label}"]').first
        field.fill(str(value))
        field.press("Enter")
        self.settle()

    def write(self, label, value):
        """Type as people do: over what is there, with no Enter, and without waiting for the page."""
        self.page.locator(f'input[aria-label="{label}"]').first.fill(str(value))

    def click_at_once(self, target):
        """Press and release together, as on a touchpad, and do not wait for the page. A text names a button."""
        if isinstance(target, str):
            target = self.page.get_by_role("button", name=target).first
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def drop(self, role, *paths):
        uploader = self.page.locator(f"[class*='st-key-upload-{role}-']")
        key = re.search(r"st-key-upload-\S+", uploader.get_attribute("class"))[0]
        uploader.locator("input[type=file]").set_input_files(list(paths))
        self.page.locator(f".{key}").wait_for(state="detached")  # The page has taken them, and shows a new uploader.
        self.settle()

    def viewer(self, expression, argument=None):
        """Evaluate an expression in which ``v`` is the viewer and ``a`` the argument."""
        return self.page.locator(".viewer").first.evaluate(
            f"(box, a) => {{ const v = box.viewer; return {expression}; }}", argument
        )

    def chart(self, key):
        return self.page.locator(f".st-key-{key} .js-plotly-plot").first

    def close(self):
        self.context.close()

    def tool(self, name):
        """Click on something in the viewer's toolbar, also if it is in a menu."""
        button = self.page.locator(f'.toolbar button[data-name="{name}"]')
        if not button.count() and (
            group := self.viewer(f"v.scene.overlays.find((one) => one.name === '{name}')?.group")
        ):
            self.tool(group[0])
        button.evaluate("button => button.closest('details')?.setAttribute('open', '')")
        button.click()
        self.settle()

    def more(self, label, value):
        """Set one of the folded controls."""
        self.click("More")
        self.type(label, value)
        self.click("More")

    def complete(self):
        """Wait also for what the viewer fetches after its first picture."""
        self.page.wait_for_function("box => box.viewer.isComplete", arg=self.page.locator(".viewer").element_handle())

    def on_screen(self, voxel, view=0):
        """Where a view draws a voxel's centre."""
        return self.viewer(f"(({{ x, y }}) => [x, y])(v.slices[{view}].toScreen(a))", voxel)

    def pixels(self, view=0, among=".view:not(.solid)"):
        """What one slice has drawn, as rows of red, green and blue."""
        picture = self.page.locator(f"{among} canvas").nth(view).evaluate("canvas => canvas.toDataURL()")
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(picture.partition(",")[2]))).convert("RGB")).astype(
            int
        )

    def readout(self):
        return " ".join(self.page.locator(".readout").first.inner_text().split())

    def click_point(self, key, trace, point):
        """Click on a bar or a marker of a Plotly chart."""
        chart = self.chart(key)
        chart.scroll_into_view_if_needed()
        box = chart.locator(".trace.scatter, .trace.bars").nth(trace).locator(".point").all()[point].bounding_box()
        self.click_at(box["x"] + box["width"] / 2, box["y"] + min(box["height"] / 2, 6))

    def click_at(self, x, y):
        self.page.mouse.move(x, y, steps=3)
        self.page.wait_for_timeout(150)
        self.page.mouse.down()
        self.page.mouse.up()
        self.page.wait_for_timeout(200)
        self.settle()

    def drag(self, locator, start, end, button="left"):
        """Between two places, each given as shares of the element's width and height."""
        box = locator.bounding_box()
        for number, (x, y) in enumerate((start, end)):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=5)
            (self.page.mouse.up if number else self.page.mouse.down)(button=button)
        self.page.wait_for_timeout(200)
        self.settle()


def coloured(pixels, colour, slack=12):
    """Where a picture has a colour."""
    return np.abs(pixels - ImageColor.getrgb(colour)).max(axis=2) <= slack
