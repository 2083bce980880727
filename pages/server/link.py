"""Handing the owner their link."""

import getpass
import html
import os
import shlex
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
import streamlit as st

from .access import TOKEN

_LOOPBACK = "127.0.0.1"
_EVERY_ADDRESS = {None: _LOOPBACK, "": _LOOPBACK, "0.0.0.0": _LOOPBACK, "::": "::1"}


def _bracketed(host: str) -> str:
    """An IPv6 address needs brackets before a port."""
    return f"[{host}]" if ":" in host else host


def _address(host: str) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    path = "".join(f"{part}/" for part in st.get_option("server.baseUrlPath").split("/") if part)
    return f"{scheme}://{_bracketed(host)}:{st.get_option('server.port')}/{path}"


def _is_this_computer(host: str) -> bool:
    own = {one.address.partition("%")[0] for addresses in psutil.net_if_addrs().values() for one in addresses}
    return host.partition("%")[0] in own


def tunnel(port: int) -> str:
    """Over SSH, what to run at home. A cluster's job has the login node's connection, and is reached through it."""
    connection = os.environ.get("SSH_CONNECTION", "").split()
    if len(connection) != 4:
        return ""
    _, _, host, ssh_port = connection
    user = getpass.getuser()
    if not _is_this_computer(host):
        route = ["-J", f"{user}@{_bracketed(host)}:{ssh_port}", f"{user}@{socket.gethostname()}"]
    elif ssh_port != "22":
        route = ["-p", ssh_port, f"{user}@{host}"]
    else:
        route = [f"{user}@{host}"]
    command = shlex.join(["ssh", "-N", "-L", f"{port}:{_LOOPBACK}:{port}", *route])
    return f"You are connected by SSH. First run this on your own computer, and leave it running:\n\n    {command}\n\n"


@contextmanager
def offered() -> Iterator[None]:
    """Print the link, and open it. Any account can read a browser's command line, so that names only a private file."""
    bound = st.get_option("server.address")
    link = f"{_address(_EVERY_ADDRESS.get(bound, bound))}?token={TOKEN}"
    if bound == _LOOPBACK:
        print(tunnel(st.get_option("server.port")), end="")
    print(f"Open this link, and keep it to yourself: it gives access to your files.\n\n    {link}\n", flush=True)
    if bound in _EVERY_ADDRESS:
        print(
            f"Others get the samples, the lessons and their own uploads at {_address(socket.gethostname())}", flush=True
        )
    if st.get_option("server.headless"):
        yield
        return
    with tempfile.TemporaryDirectory(prefix="segsight_link_") as folder:
        page = Path(folder) / "open.html"
        target = html.escape(link)
        page.touch(0o600)
        page.write_text(f'<meta http-equiv="refresh" content="0; url={target}"><a href="{target}">Open segsight</a>')
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
