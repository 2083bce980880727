"""Who may reach the dashboard, and what they may see."""

import ipaddress
import secrets
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE = "segsight_visitor"
# The browser refuses to fetch from any other host, whatever a page holds.
_POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"


def _is_loopback(name: str | None) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name or "").is_loopback
    except ValueError:
        return False


def is_local() -> bool:
    """Whether only this computer is served. Otherwise the server's own files are not on offer."""
    return _is_loopback(st.get_option("server.address"))


def visitor() -> str:
    """Whose uploads these are. On this computer there is one visitor, in however many tabs."""
    if is_local():
        return "local"
    return st.context.cookies.get(_COOKIE) or st.session_state.setdefault("visitor", secrets.token_hex(16))


def _allowed(connection: HTTPConnection) -> bool:
    host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
    try:
        if origin and urlsplit(origin).netloc != host:
            return False
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        return False
    # A proxy or another ASGI server can expose a dashboard that believes it is local.
    relayed = any(header in connection.headers for header in ("forwarded", "x-forwarded-for", "x-real-ip"))
    nearby = connection.client is not None and _is_loopback(connection.client.host) and not relayed
    return not is_local() or (nearby and _is_loopback(name))


class Guard:
    """Refuses other sites' requests and, when local, other computers' and other host names'."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        if not _allowed(connection):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            return await PlainTextResponse("segsight does not answer this address.", 403)(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _POLICY
                if _COOKIE not in connection.cookies and headers.get("content-type", "").startswith("text/html"):
                    headers.append("Set-Cookie", f"{_COOKIE}={secrets.token_hex(16)}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        return await self.app(scope, receive, send_with_headers)
