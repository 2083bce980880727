"""Who is asking. One rule holds on every address: the browser that has brought the token is the owner's.

Anyone else is a visitor, who gets the samples, the lessons and their own uploads.
"""

import secrets
from urllib.parse import quote, urlencode, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

OWNER = "owner"
TOKEN = secrets.token_urlsafe(24)
HEADER = "x-segsight-user"  # The guard writes it into every request, in place of any that was sent.
_OWNER_COOKIE = "segsight_owner"
_VISITOR_COOKIE = "segsight_visitor"
# The browser refuses to fetch from any other host, whatever a page holds.
_POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"


def browser() -> str:
    """The owner, a visitor's name, or nothing for a browser that keeps no cookies."""
    return st.context.headers.get(HEADER, "")


def is_owner() -> bool:
    return browser() == OWNER


def user() -> str:
    """Whose studies and uploads these are, in however many tabs."""
    return browser() or st.session_state.setdefault("visitor", secrets.token_hex(16))


def _is_token(text: str) -> bool:
    return secrets.compare_digest(text.encode(errors="replace"), TOKEN.encode())


def _identify(connection: HTTPConnection) -> str:
    """What `browser` will answer."""
    cookies = connection.cookies
    if any(name.startswith(_OWNER_COOKIE) and _is_token(value) for name, value in cookies.items()):
        return OWNER
    if visitor := cookies.get(_VISITOR_COOKIE):
        return f"visitor-{quote(visitor)}"
    return ""


def _public_host(connection: HTTPConnection) -> str:
    """As the browser knows this server. A page cannot add a proxy's header to a request for another site."""
    return connection.headers.get("x-forwarded-host", connection.headers.get("host", "")).partition(",")[0].strip()


def _is_from_own_page(connection: HTTPConnection) -> bool:
    origin = connection.headers.get("origin")
    try:
        return not origin or urlsplit(origin).netloc == _public_host(connection)
    except ValueError:
        return False


def _let_in(connection: HTTPConnection) -> Response:
    """Move the token from the address into a cookie. Neither names a path, so both hold under a proxy's prefix."""
    rest = urlencode([pair for pair in connection.query_params.multi_items() if pair[0] != "token"])
    target = "./" + quote(connection.url.path.rpartition("/")[2])
    if rest:
        target += f"?{rest}"
    response = RedirectResponse(target, 303, {"Cache-Control": "no-store"})
    if _is_token(connection.query_params["token"]):
        # Browsers share cookies between ports, and each dashboard on a computer needs its own.
        port = "".join(filter(str.isdecimal, _public_host(connection).rpartition(":")[2]))
        is_secure = connection.headers.get("x-forwarded-proto", connection.url.scheme) == "https"
        response.set_cookie(f"{_OWNER_COOKIE}_{port}", TOKEN, path=None, secure=is_secure, httponly=True)
    return response


class Guard:
    """Refuses other sites' requests, and tells the pages and routes who is asking."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        if not _is_from_own_page(connection):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            return await PlainTextResponse("segsight does not answer other sites' pages.", 403)(scope, receive, send)
        if scope["type"] == "http" and "token" in connection.query_params:
            return await _let_in(connection)(scope, receive, send)
        asking = _identify(connection)
        MutableHeaders(scope=scope).update({HEADER: asking, "host": _public_host(connection)})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _POLICY
                if not asking and headers.get("content-type", "").startswith("text/html"):
                    cookie = f"{_VISITOR_COOKIE}={secrets.token_hex(16)}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        return await self.app(scope, receive, send_with_headers)
