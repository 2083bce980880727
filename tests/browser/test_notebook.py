"""The viewer in a notebook's cell and in a report, and the dashboard from Python."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from driver import TIMEOUT, free_port
from phantoms import affine, ball, folders, image, organs

import segsight
from segsight.pages.server.link import tunnel
from segsight.report.choices import Report
from segsight.report.documents import report_file

READY = ".viewer[data-ready]:not([data-ready=''])"
CELLS = [
    """import numpy as np, segsight
x, y, z = np.ogrid[:60, :70, :40]
liver = (x - 25) ** 2 + (y - 30) ** 2 + (z - 20) ** 2 < 150
prediction = np.roll(liver, 3, axis=0)
prediction[50:54, 60:64, 30:34] = True
result = segsight.evaluate(liver, prediction, image=100 * liver + z, spacing=1, names={1: "$a$ </script><b>"})
result""",
    "result.show()",
]


def wait_until_it_listens(port):
    for _ in range(TIMEOUT // 50):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    pytest.fail(f"nothing listens on port {port}")


@contextmanager
def jupyter(folder, cells):
    """It asks no other host for news or extensions."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "cells": [blank | {"source": one} for one in cells],
        "metadata": kernel,
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    (folder / "n.ipynb").write_text(json.dumps(notebook))
    port, private = free_port(), ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    flags = ["--ip=127.0.0.1", f"--port={port}", "--no-browser", "--allow-root", "--IdentityProvider.token=t"]
    flags += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    env = os.environ | {name: str(folder / f".{name}") for name in private}
    process = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *flags], cwd=folder, env=env, stderr=subprocess.PIPE, text=True
    )
    try:
        assert any("is running at" in line for line in process.stderr)
        wait_until_it_listens(port)  # Jupyter says so before it binds its port.
        yield f"http://127.0.0.1:{port}/lab/tree/n.ipynb?token=t"
    finally:
        process.terminate()
        process.communicate(timeout=30)


def run_all(page, url):
    page.goto(url)
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


@pytest.fixture
def page(browser):
    """It may ask no other host for anything."""
    context = browser.new_context(viewport={"width": 1366, "height": 1400})
    opened, requests = context.new_page(), []
    opened.set_default_timeout(TIMEOUT)
    opened.on("request", lambda request: requests.append(request.url))
    yield opened
    context.close()
    assert [url for url in requests if not url.startswith(("http://127.0.0.1", "data:", "blob:", "file:"))] == []


def state(where, expression):
    return where.locator(READY).first.evaluate(f"({{ viewer: v }}) => {expression}")


def until(where, expression):
    for _ in range(TIMEOUT // 50):
        if state(where, expression):
            return
        time.sleep(0.05)
    pytest.fail(expression)


VOXEL = "v.cursor.map((place, axis) => place + v.scene.numbering[axis])"


@pytest.mark.long
def test_in_jupyterlab_a_result_is_a_table_and_shows_the_viewer_which_needs_no_kernel(page, tmp_path):
    with jupyter(tmp_path, CELLS) as url:
        run_all(page, url)
        cell = page.frame_locator("iframe[title*=segsight]")
        cell.locator(".ss-chart[aria-busy=false]").wait_for()
        table = page.locator(".jp-RenderedHTML").first.inner_text()
        assert all(words in table for words in ("HD95 (mm)", "$a$ </script><b>", "Convention monai"))
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        explore(page, cell)


def explore(page, cell):
    assert "$a$ </script><b>: " in cell.locator(".lead").inner_text()

    cell.get_by_role("button", name=re.compile("island", re.IGNORECASE)).click()
    until(cell, f"{VOXEL}.join() === '53,63,33' && v.isComplete")
    assert re.search(r"Value\s+33\b", cell.locator(".readout").inner_text())
    cell.locator(".enlarged canvas").hover()
    page.mouse.wheel(0, 100)
    until(cell, f"Math.abs({VOXEL}[2] - 33) === 1")
    page.keyboard.press("f")
    until(cell, f"{VOXEL}[1] < 50")

    cell.locator(".toolbar button[data-name='3D']").click()
    until(cell, "v.isComplete && v.large[0].name === '3D' && v.large[0].meshes.length === 2")
    cell.locator(".ss-chart").scroll_into_view_if_needed()
    bar = cell.locator(".trace.bars .point").nth(6).bounding_box()
    page.mouse.move(bar["x"] + bar["width"] / 2, bar["y"] + 10, steps=3)  # On a log axis, a bar has no foot.
    cell.locator(".hovertext").first.wait_for()
    page.mouse.down()
    page.mouse.up()
    is_lit = "(layer) => layer.key?.includes(' to ') && v.sources.get(layer.source).runs.length"
    until(cell, f"v.isComplete && v.shown[0].some({is_lit})")


def test_a_report_s_worst_cases_scroll_offline_and_hold_only_the_failure_s_surroundings(page, tmp_path):
    shape = (200, 180, 60)
    organ = ball(shape, (90, 90, 30), (60, 60, 20))
    for name, array in (
        ("truth", organ),
        ("model", organ | ball(shape, (90, 152, 30), 7)),
        ("scans", np.indices(shape)[2] * 1.5),
    ):
        for case in "ab":
            (tmp_path / name).mkdir(exist_ok=True)
            image(array, affine((1, 1, 1))).to_filename(tmp_path / name / f"{case}.nii.gz")
    cohort = segsight.evaluate_cohort(tmp_path / "truth", tmp_path / "model", image=tmp_path / "scans")
    (tmp_path / "r.html").write_bytes(report_file(Report(cohort)))
    page.goto((tmp_path / "r.html").as_uri())
    page.locator(READY).nth(1).wait_for()
    assert (state(page, f"{VOXEL}[1]") > 150, np.prod(state(page, "v.scene.grid.shape")) < organ.size / 8) == (
        True,
        True,
    )
    before = state(page, f"{VOXEL}[2]")
    page.locator(".enlarged canvas").first.hover()
    page.mouse.wheel(0, 100)
    until(page, f"Math.abs({VOXEL}[2] - {before}) === 1")
    value = state(page, "v.sources.get(v.shown[0][0].source).at(v.cursor)[0]")
    assert value == 1.5 * state(page, f"{VOXEL}[2]")


@pytest.mark.parametrize("kind", ["2D, two methods", "missed", "empty", "identical", "registration"])
def test_the_viewer_of_any_result_draws(page, tmp_path, kind):
    labels = organs()
    result = {
        "2D, two methods": lambda: segsight.evaluate(labels[..., 5], [organs(shift=2)[..., 5], labels[..., 6]]),
        "missed": lambda: segsight.evaluate(labels, 0 * labels),
        "empty": lambda: segsight.evaluate(0 * labels, 0 * labels),
        "identical": lambda: segsight.evaluate(labels, labels),
        "registration": lambda: segsight.evaluate_registration(
            image(labels), image(organs(shift=2)), transform=np.eye(4), matrix_format="ras"
        ),
    }[kind]()
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    (tmp_path / "v.html").write_text(result.show().page, "utf-8")
    page.goto((tmp_path / "v.html").as_uri())
    page.locator(".ss-chart[aria-busy=false]").wait_for()
    until(page, "v.isComplete")
    page.keyboard.press("f")
    assert (state(page, "v.scene.panes.length"), errors) == (1 + (kind in ("2D, two methods", "registration")), [])
    assert "<table>" in result._repr_html_()


def passing_folders():
    return set(Path(tempfile.gettempdir()).glob("segsight_view_*"))


def test_view_opens_arrays_without_blocking_and_leaves_nothing_behind(open_tab, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    scores = np.random.default_rng(0).uniform(0, 0.2, organs().shape) + 0.4 * (organs(shift=2) > 0)
    given = {"image": 50.0 * organs(), "spacing": (1, 2, 3), "by_method": {"soft": {"threshold": 0.3}}}
    result = segsight.evaluate(organs() > 0, {"soft": scores, "hard": organs(shift=1) > 0}, **given)
    scores[:] = 0
    with segsight.view(result, port=free_port(), browser=False) as dashboard:
        assert [oct(folder.stat().st_mode)[-3:] for folder in passing_folders()] == ["700"]
        tab = open_tab(dashboard.link)
        assert (f"{result.score('dice', method='soft'):.3f}" in tab.text(), tab.viewer("v.hasImage")) == (True, True)
        tab.page.goto("about:blank")
    assert (passing_folders(), repr(dashboard)) == (set(), "<Dashboard, stopped>")


def test_view_opens_an_evaluator_s_cohort(open_tab):
    evaluator = segsight.Evaluator()
    evaluator.update(
        [organs()] * 6,
        {name: [organs(shift=1 + number % 2 + worse) for number in range(6)] for worse, name in enumerate("ab")},
    )
    with segsight.view(evaluator.compute(), port=free_port(), browser=False) as dashboard:
        tab = open_tab(dashboard.link)
        assert "a minus b is" in tab.text()
        for question in ("For whom?", "What goes into the paper?"):
            tab.click(question, "radio")
        tab.visit("Case")
        assert "keeps only scores" in tab.text()
        tab.page.goto("about:blank")


@pytest.mark.long
def test_the_dashboard_of_a_cohort_ends_with_a_python_that_is_killed(open_tab, tmp_path):
    truth, method = folders(tmp_path, 3, ["a"])
    script = "import sys, segsight; cohort = segsight.evaluate_cohort(*sys.argv[2:]);"
    script += "segsight.view(cohort, port=int(sys.argv[1]), browser=False); input()"
    env = os.environ | {"TMPDIR": str(tmp_path), "SEGSIGHT_STUDIES": str(tmp_path / "studies")}
    command = [sys.executable, "-u", "-c", script, str(free_port()), truth, method]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env) as python:
        try:
            tab = open_tab(next(line.strip() for line in python.stdout if "?token=" in line))
            assert "3 cases" in tab.text()
            tab.page.goto("about:blank")
            assert list(tmp_path.glob("segsight_view_*"))
        finally:
            python.kill()
    for _ in range(TIMEOUT // 100):
        if not list(tmp_path.glob("segsight_view_*")):
            return
        time.sleep(0.1)
    pytest.fail("The dashboard outlived its Python.")


@pytest.mark.parametrize(
    ("connection", "route"),
    [
        ("10.0.0.9 5000 127.0.0.1 22", "u@127.0.0.1"),
        ("10.0.0.9 5000 127.0.0.1 2222", "-p 2222 u@127.0.0.1"),
        ("10.0.0.9 5000 192.0.2.1 22", "-J u@192.0.2.1:22 u@node7"),
    ],
)
def test_over_ssh_the_tunnel_s_command_is_given(connection, route, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: "u")
    monkeypatch.setattr("socket.gethostname", lambda: "node7")
    monkeypatch.setenv("SSH_CONNECTION", connection)
    assert f"ssh -N -L 8502:127.0.0.1:8502 {route}\n" in tunnel(8502)
    monkeypatch.delenv("SSH_CONNECTION")
    assert tunnel(8502) == ""
