"""Who gets in, however the dashboard is started and reached."""

import asyncio
import http.client
import os
import re
import stat
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest
from driver import dashboard, free_port, running
from phantoms import organs, save
from platformdirs import user_cache_path

ROOT = Path(__file__).parents[2]
VISITOR = "The owner gets in by the link"


@pytest.fixture
def cohort(tmp_path):
    for case in ("secret_1", "secret_2"):
        save(tmp_path / f"truth/{case}.nii", organs()), save(tmp_path / f"model/{case}.nii", organs(shift=1))
    return tmp_path / "truth", tmp_path / "model", "--image", tmp_path / "truth"


def answer(url, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", urlsplit(url).path or "/", headers=headers)
    return connection.getresponse().status


@pytest.mark.long
def test_without_the_link_nothing_of_the_owner_s_is_seen_or_fetched(cohort, open_tab):
    with dashboard(*cohort) as server:
        owner = open_tab(server.link, owner=False)
        assert ("token" in owner.page.url, "/cohort" in owner.page.url, VISITOR in owner.text()) == (False, True, False)
        owner.compare()
        owner.page.locator(".place").first.click()
        owner.settle()
        data = [url for url in owner.requests if "/segsight/data/" in url]
        data += owner.page.locator("a[download]").evaluate_all("all => all.map((one) => one.href)")
        assert (len(data) > 5, {owner.context.request.get(url).status for url in data}) == (True, {200})

        visitor = open_tab(f"{server.url}/?token=wrong", owner=False)
        visitor.context.add_cookies([{"name": "segsight_visitor", "value": "owner", "url": server.url}])
        visitor.context.set_extra_http_headers({"x-segsight-user": "owner"})
        for address in (owner.page.url, f"{server.url}/cohort", f"{server.url}/open"):
            visitor.page.goto(address)
            visitor.settle()
            assert (VISITOR in visitor.text(), "secret" in visitor.text()) == (True, False)
        assert not any(words in visitor.page.content() for words in (": path", "Browse", "Saved results", "truth"))
        assert {visitor.context.request.get(url).status for url in data} == {answer(url) for url in data} == {404}

        visitor.drop("reference", save(cohort[0].parent / "mine.nii", organs()))
        visitor.drop("prediction", cohort[0].parent / "mine.nii")
        visitor.click("Score and inspect")
        assert "Dice1.000" in visitor.text()
        another = open_tab(visitor.page.url, owner=False)
        assert ("not open here" in another.text(), "Dice" in another.text()) == (True, False)
        assert answer(next(url for url in visitor.requests[::-1] if "/segsight/data/" in url)) == 404


@pytest.mark.parametrize("start", [["segsight", "view"], ["streamlit", "run", ROOT / "app.py"]])
@pytest.mark.long
def test_however_it_is_started_it_opens_the_link_in_private(tmp_path, open_tab, start):
    """From another folder, by a user whose own Streamlit settings are open to all."""
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text(
        "[server]\naddress = '127.0.0.2'\n[browser]\ngatherUsageStats = true\n"
    )
    (opener := tmp_path / "browser").write_text(
        '#!/bin/sh\necho "$@" > "$HOME/draft"; mv "$HOME/draft" "$HOME/opened"\n'
    )
    opener.chmod(0o700)
    settings = {"HOME": str(tmp_path), "BROWSER": str(opener), "STREAMLIT_SERVER_PORT": str(free_port())}
    settings["STREAMLIT_SERVER_HEADLESS"] = "false"
    settings["XDG_CACHE_HOME"] = str(user_cache_path())  # Or the engine would be compiled again.
    with (
        (tmp_path / "no answer").open("w+") as nothing,
        running([sys.executable, "-m", *start], cwd=tmp_path, env=os.environ | settings, stdin=nothing) as server,
    ):
        assert [answer(server.url), answer(server.url, Origin="http://site.example")] == [200, 403]
        process, token = psutil.Process(server.pid), server.link.partition("token=")[2]
        assert [one.laddr.ip for one in process.net_connections() if one.status == "LISTEN"] == ["127.0.0.1"]
        for _ in range(600):
            time.sleep(0 if (tmp_path / "opened").exists() else 0.1)
        opened = (tmp_path / "opened").read_text().strip()
        assert token not in f"{opened} {process.cmdline()} {process.environ()}"
        page = Path(url2pathname(urlsplit(opened).path))
        assert [stat.S_IMODE(path.stat().st_mode) for path in (page, page.parent)] == [0o600, 0o700]
        tab = open_tab(f"{server.url}/open", owner=False)
        assert VISITOR in tab.text()
        tab.page.goto(opened)
        tab.page.wait_for_url(f"{server.url}/**")
        tab.requests.remove(opened)
        tab.go("open")
        assert (VISITOR in tab.text(), "Browse" in tab.text()) == (False, True)
    assert not page.exists()


def test_the_two_streamlit_settings_are_the_same():
    assert (ROOT / ".streamlit/config.toml").read_text() == (ROOT / "pages/.streamlit/config.toml").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has more than one loopback address")
def test_the_printed_link_works_on_another_address(cohort, open_tab):
    with dashboard(*cohort, "--address", "127.0.0.2") as server:
        assert server.link.startswith("http://127.0.0.2:")
        (tab := open_tab(server.link, owner=False)).compare()
        assert "secret_1" in tab.page.locator(".places").inner_text()


@contextmanager
def proxy(target, prefix, *, strips):
    """On another port, as JupyterHub's or nginx: it names the server as the host, and may strip a prefix."""

    def relayed(chunk):
        if not re.match(rb"[A-Z]+ /\S* HTTP/1.1\r\n", chunk):
            return chunk
        assert chunk.split()[1].startswith(prefix)
        chunk = chunk.replace(prefix, b"", 1) if strips else chunk
        forwarded = b"Host: %s\r\nX-Forwarded-For: ::2\r\nX-Forwarded-Host:" % urlsplit(target).netloc.encode()
        return chunk.replace(b"Host:", forwarded, 1)

    async def pipe(reader, writer, change):
        with suppress(OSError, AssertionError):
            while chunk := await reader.read(1 << 16):
                writer.write(change(chunk))
                await writer.drain()
        writer.close()

    async def connect(reader, writer):
        theirs = await asyncio.open_connection("127.0.0.1", urlsplit(target).port)
        await asyncio.gather(pipe(reader, theirs[1], relayed), pipe(theirs[0], writer, bytes))

    async def serve():
        async with await asyncio.start_server(connect, "127.0.0.1", port):
            started.set()
            await asyncio.to_thread(stopped.wait)

    port, started, stopped = free_port(), threading.Event(), threading.Event()
    threading.Thread(target=asyncio.run, args=(serve(),), daemon=True).start()
    started.wait()
    try:
        yield f"http://127.0.0.1:{port}{prefix.decode()}"
    finally:
        stopped.set()


@pytest.mark.parametrize("strips", [True, False])
@pytest.mark.long
def test_the_owner_works_through_a_proxy_under_a_prefix(cohort, open_tab, strips):
    prefix = "/user/me/proxy/8501"
    settings = {} if strips else {"STREAMLIT_SERVER_BASE_URL_PATH": prefix}
    with (
        dashboard(*cohort, env=os.environ | settings) as server,
        proxy(server.url, prefix.encode(), strips=strips) as url,
    ):
        assert VISITOR in open_tab(f"{url}/", owner=False).text()
        tab = open_tab(f"{url}/?{server.link.partition('?')[2]}", owner=False)
        tab.compare()
        tab.page.locator(".place").first.click()
        tab.settle()
        tab.page.reload()
        tab.settle()
        assert (tab.page.url.startswith(url), "token" in tab.page.url, "Value" in tab.readout()) == (True, False, True)
        with tab.page.expect_download() as download:
            tab.click("CSV")
        assert "secret_1" in download.value.path().read_text()
        tab.visit("Open")
        for role in ("reference", "prediction"):
            tab.drop(role, cohort[0] / "secret_1.nii")
        assert "What was understood" in tab.text()
        tab.page.goto("about:blank")
