"""Keeps other sites, and other people on a network, away from the pictures."""

import secrets
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1")
MAX_JSON = 4 << 20  # bytes, enough for the ids of 200,000 pictures
UPLOAD_PATH = "/api/uploads"

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Without a `key`, only requests addressed to this machine pass. With one, only those that show it."""

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _answer(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":") if host.rfind(":") > host.rfind("]") else (host, "", "")
        opens_page = (
            request.method == "GET" and path == "/" and headers.get("sec-fetch-dest") in (None, "document")
        )
        if not self._key and name.strip("[]") not in LOOPBACK:
            return _refusal("this server answers only to localhost")
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            return _refusal("requests from other sites are refused")
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not opens_page:
            return _refusal("requests from other sites are refused")
        cookie = f"panokit-{port if port.isdecimal() else ''}"  # browsers share cookies between ports
        if self._key and opens_page and self._is_key(request.query_params.get("key")):
            response = RedirectResponse("/")
            response.set_cookie(cookie, self._key, httponly=True, samesite="lax")
            return response
        if self._key and not self._is_key(request.cookies.get(cookie)):
            return _refusal("open the address that `panokit serve` printed, with its key")
        length = headers.get("content-length", "0")
        if path != UPLOAD_PATH and (
            "transfer-encoding" in headers or not length.isdecimal() or int(length) > MAX_JSON
        ):
            return _refusal("a request needs a length, of at most 4 MB", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        return None

    def _is_key(self, given: str | None) -> bool:
        return secrets.compare_digest(ascii(given), ascii(self._key))


def _refusal(detail: str, status: int = HTTPStatus.FORBIDDEN) -> Response:
    return JSONResponse({"detail": detail}, status)
