"""Opening files, and who may."""

import http.client
import os
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import writers
from driver import dashboard, free_port, running
from phantoms import affine, organs, save

import segsight

ROOT = Path(__file__).parents[2]
NAME = "![x](http://127.0.0.1:9/x.png) <img src=http://127.0.0.1:9/y> $a_b$ **c**"


def test_a_refusal_offers_its_way_out_as_a_button(tmp_path, server, open_tab):
    tab = open_tab(f"{server.url}/open")
    tab.type("Reference: path", save(tmp_path / "truth.nii", organs()))
    tab.type("Predictions: path", f'"{save(tmp_path / "bare.nii", organs(), np.eye(4))}"')
    assert "identity affine" in tab.text()
    assert not tab.page.get_by_role("button", name="Score and inspect").count()
    tab.click("Take the reference's geometry")
    assert all(words in tab.text() for words in ("20×24×12 at 0.8×1.1×2.5 mm", "2: 1, 2", "took the geometry"))
    tab.click("Score and inspect")
    assert "Dice1.000" in tab.text()


def test_browsing_and_giving_a_spacing(tmp_path, server, open_tab):
    (tmp_path / "inner").mkdir()
    np.save(tmp_path / "inner/a.npy", organs())
    np.save(tmp_path / "b.npy", organs(shift=1))
    tab = open_tab(f"{server.url}/open")
    tab.click("Browse")
    tab.type("Folder", tmp_path)
    tab.click("inner", exact=False)
    tab.click("a.npy", exact=False)
    tab.type("Predictions: path", tmp_path / "b.npy")
    tab.page.locator(".st-key-remedy-spacing input").fill("2,2,2")
    tab.click("Use this spacing")
    tab.click("Score and inspect")
    assert f"HD{segsight.evaluate(organs(), organs(shift=1), spacing=2).score('hd', 2):.2f} mm" in tab.text()


def test_dropped_sets_of_files_open_and_are_removed_again(tmp_path, open_tab):
    (temporary := tmp_path / "temporary").mkdir()
    header = writers.write(tmp_path / "truth.mhd", organs(), affine())
    series = writers.dicom_series(tmp_path / "ct", writers.slices(organs() * 50, affine()))
    with dashboard(env=os.environ | {"TMPDIR": str(temporary)}) as server:
        tab = open_tab(f"{server.url}/open")
        tab.drop("prediction", writers.dicom_seg(tmp_path / "model.dcm", organs(), affine()))
        tab.drop("reference", header)
        assert "needs its data file truth.zraw" in tab.text()
        tab.drop("reference", tmp_path / "truth.zraw")
        tab.drop("image", *series.iterdir())
        tab.click("Score and inspect")
        tab.page.reload()
        tab.settle()
        assert ("Dice1.000" in tab.text(), "Value 50" in tab.readout()) == (True, True)
        assert len(list(temporary.glob("segsight-*"))) == 3
        tab.visit("Open")
        tab.click("Close")
        assert not list(temporary.glob("segsight-*"))
        tab.drop("reference", header)
        assert list(temporary.glob("segsight-*"))
    assert not list(temporary.glob("segsight-*"))


def test_an_upload_goes_once_no_tab_has_used_it_for_a_while(monkeypatch):
    from segsight.pages.parts import uploads

    folder = uploads.store([], "reference")
    uploads.remove_unused()
    assert folder.exists()
    later = time.monotonic() + uploads.GRACE + 1
    monkeypatch.setattr(uploads.time, "monotonic", lambda: later)
    uploads.remove_unused()
    assert not folder.parent.exists()


def test_names_stay_text(tmp_path, open_files):
    path = writers.slicer(tmp_path / "_a_ *b*.seg.nrrd", [organs()], affine(), [(NAME, 0, 1)])
    tab = open_files(path, save(tmp_path / "<b>$x$.nii", np.roll(organs() == 1, 5, axis=0)))
    assert NAME in tab.page.locator(".ss-lead").inner_text()
    assert NAME in tab.readout() or NAME in tab.page.locator(".places").inner_text()
    tab.click("Tolerance", "tab")
    assert "<b>$x$" in tab.chart("tolerance").text_content()


def answer(port, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/", headers=headers)
    return connection.getresponse().status


@pytest.mark.parametrize("start", [["segsight", "view"], ["streamlit", "run", ROOT / "app.py"]])
def test_however_it_is_started_it_is_private(tmp_path, open_tab, start):
    """From another folder, by a user whose own Streamlit settings are open to all, and with a deep link."""
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text(
        "[server]\naddress = '127.0.0.2'\n[browser]\ngatherUsageStats = true\n"
    )
    port = free_port()
    settings = {
        "HOME": str(tmp_path),
        "BROWSER": "true",
        "STREAMLIT_SERVER_PORT": str(port),
        "STREAMLIT_SERVER_HEADLESS": "false",
    }
    with (
        (tmp_path / "no answer").open("w+") as nothing,
        running([sys.executable, "-m", *start], port, cwd=tmp_path, env=os.environ | settings, stdin=nothing) as server,
    ):
        listening = [one.laddr.ip for one in psutil.Process(server.pid).net_connections() if one.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        hosts = [
            {"Host": "localhost"},
            {"Host": "rebound.example"},
            {"Origin": "http://site.example"},
            {"X-Forwarded-For": "::2"},
        ]
        assert [answer(port, **headers) for headers in hosts] == [200, 403, 403, 403]
        assert "Give a reference" in open_tab(f"{server.url}/open").text()


def test_the_two_streamlit_settings_are_the_same():
    assert (ROOT / ".streamlit/config.toml").read_text() == (ROOT / "pages/.streamlit/config.toml").read_text()


def test_a_class_gets_the_samples_and_their_own_uploads_only(tmp_path, open_tab):
    """The server believes that it is on every interface, but really listens on this computer alone."""
    secret, port = save(tmp_path / "servers_own.nii", organs()), free_port()
    script = f"""
import uvicorn
from pathlib import Path
from segsight.cli import parser, view
from streamlit import config
view.open_files(parser.build_parser().parse_args(["view", {str(secret)!r}, {str(secret)!r}]))
from segsight.pages import serve
config.set_option("server.address", "0.0.0.0")
config.set_option("browser.gatherUsageStats", False)
config.set_option("browser.serverAddress", "127.0.0.1")
uvicorn.run(serve.app, host="127.0.0.1", port={port}, log_level="error")
"""
    with running([sys.executable, "-c", script], port) as server:
        assert answer(port, Host="classroom.example") == 200
        ours = open_tab(f"{server.url}/open")
        assert not any(words in ours.page.content() for words in (": path", "Browse", "servers_own"))
        ours.drop("reference", save(tmp_path / "mine.nii", organs()))
        ours.drop("prediction", tmp_path / "mine.nii")
        ours.click("Score and inspect")
        assert "Dice1.000" in ours.text()
        theirs = open_tab(ours.page.url)
        assert theirs.page.get_by_role("combobox", name="Case").input_value() == "Sample: brain"
        theirs.visit("Open")
        assert "mine" not in theirs.text()
