"""The addresses from which the browser fetches the viewer's code and data.

Bulk data does not go through Streamlit's messages, so a rerun costs nothing for it and its size has no cap. Each
address answers only the browser for which it was made.
"""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote
from weakref import WeakValueDictionary

import streamlit as st
from cachetools import LRUCache
from plotly.offline import get_plotlyjs
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from segsight.errors import InputError
from segsight.viewer.sources import Producer, Source, digest

from ..server import access

Action = Callable[[Mapping[str, str]], None]
Endpoint = Callable[[Request], Response]
Item = TypeVar("Item")

_CHUNK = 4 << 20
_producers: LRUCache[tuple[str, str], Producer] = LRUCache(4096)
_lock = threading.Lock()


def offer(source: Source) -> str:
    with _lock:
        _producers[access.browser(), source.token] = source.produce
    return source.address


def publish(key: object, produce: Producer) -> str:
    """An address for data that is made when the browser asks, as a `Source` has it."""
    return offer(Source(digest(key), produce))


_actions: LRUCache[tuple[str, str], Action] = LRUCache(1024)


def accept(key: object, act: Action) -> str:
    """An address to which the browser posts something at once, without waiting for the page to run."""
    token = digest(key)
    with _lock:
        _actions[access.browser(), token] = act
    return f"segsight/act/{token}"


def _act(act: Action, request: Request) -> Response:
    act(request.query_params)
    return Response(status_code=204)


def _answering(offered: Mapping[tuple[str, str], Item], respond: Callable[[Item, Request], Response]) -> Endpoint:
    """For the addresses under which something was offered to the browser that asks."""

    def endpoint(request: Request) -> Response:
        with _lock:
            item = offered.get((request.headers[access.HEADER], request.path_params["token"]))
        if item is None:
            return PlainTextResponse("This view is out of date. Reload the page.", 404)
        try:
            return respond(item, request)
        except InputError as error:
            return PlainTextResponse(error.message.text, 400)

    return endpoint


def _data(produce: Producer, request: Request) -> Response:
    parts = produce(request.query_params)

    def chunks() -> Iterator[bytes | memoryview]:
        for part in parts:
            yield from (part[start : start + _CHUNK] for start in range(0, len(part), _CHUNK))

    # Compressing would take longer than sending, and scans do not belong in the browser's disk cache.
    headers = {"Content-Encoding": "identity", "Cache-Control": "no-store", "Content-Length": str(sum(map(len, parts)))}
    return StreamingResponse(chunks(), media_type="application/octet-stream", headers=headers)


@dataclass(frozen=True, eq=False)
class _File:
    name: str
    content: Callable[[], bytes]


_files: WeakValueDictionary[tuple[str, str], _File] = WeakValueDictionary()


def offer_file(place: str, name: str, content: Callable[[], bytes]) -> str:
    """The address of a file that is made when it is asked for. It lasts while this tab shows it at that place.

    Streamlit's own downloads answer anyone, and tell large files apart only by samples of their bytes.
    """
    token = digest((st.session_state.setdefault("tab", secrets.token_hex(16)), place))
    with _lock:
        st.session_state[f"file {place}"] = _files[access.browser(), token] = _File(name, content)
    return f"segsight/download/{token}"


def _download(file: _File, request: Request) -> Response:
    disposition = f"attachment; filename*=utf-8''{quote(file.name, safe='', errors='replace')}"
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return Response(file.content(), media_type="application/octet-stream", headers=headers)


def _plotly(request: Request) -> Response:
    """The address holds Plotly's version, so the browser may keep it."""
    headers = {"Content-Encoding": "identity", "Cache-Control": "max-age=31536000, immutable"}
    return Response(get_plotlyjs(), media_type="text/javascript", headers=headers)


def routes() -> list[BaseRoute]:
    base = "/".join(["", *filter(None, st.get_option("server.baseUrlPath").split("/")), "segsight"])
    return [
        Route(f"{base}/data/{{token}}", _answering(_producers, _data)),
        Route(f"{base}/act/{{token}}", _answering(_actions, _act), methods=["POST"]),
        Route(f"{base}/download/{{token}}", _answering(_files, _download)),
        Route(f"{base}/plotly.js", _plotly),
        Mount(f"{base}/static", StaticFiles(packages=[("segsight.viewer", "static")])),
    ]
