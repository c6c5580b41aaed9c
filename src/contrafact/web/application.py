"""The application under the studio and listening studies, which other web pages cannot use.

Every refusal and failure reaches the client as `{"error": "a plain sentence"}`. Clients'
addresses are neither logged nor passed to the routes.
"""

import ipaddress
import mimetypes
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from contrafact import __version__
from contrafact.support.errors import ContrafactError, WriteError

_SECURITY_HEADERS = {
    # Engraved scores carry their own styles and fonts. Scripts come from files alone.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        "font-src 'self' data:; media-src 'self' blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def create_app(
    title: str, *, max_body_bytes: int, names: Collection[str] = (), public: bool = False
) -> FastAPI:
    """An application that other web pages cannot drive.

    It answers to loopback names and to the host names in `names`; if `public`, also to any
    numeric address. A route may raise `ContrafactError` or `HTTPException` with a message.
    """
    app = FastAPI(
        title=title,
        version=__version__,
        docs_url=None,  # These pages load their scripts from the internet.
        redoc_url=None,
        openapi_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    known = frozenset(name.lower() for name in names)
    app.add_middleware(_Guard, max_body_bytes=max_body_bytes, names=known, public=public)
    for kind in (ContrafactError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    return app


def mount_pages(app: FastAPI, folder: Path) -> None:
    """Serve a folder's files, with `index.html` at the root. Call this after adding the routes."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may have another type on record.
    app.mount("/", StaticFiles(directory=folder, html=True))


async def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return _refusal(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return _refusal(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    if isinstance(error, ContrafactError):
        return _refusal(503 if isinstance(error, WriteError) else 400, str(error))
    return _refusal(500, "Something went wrong in the server. Its terminal has the details.")


def _refusal(status: int, text: str) -> JSONResponse:
    printable = text.encode(errors="replace").decode()
    return JSONResponse({"error": printable}, status, _SECURITY_HEADERS)


class _Guard:
    """Checks Host, Origin and size on the way in, and adds security headers on the way out."""

    def __init__(
        self, app: ASGIApp, max_body_bytes: int, names: frozenset[str], public: bool
    ) -> None:
        self.app, self.limit, self.names, self.public = app, max_body_bytes, names, public
        size = f"{self.limit >> 20} MB" if self.limit >> 20 else f"{self.limit >> 10} kB"
        self.too_large = f"That is over the limit of {size}. Send less at a time."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if refusal := self._check(scope["method"], Headers(scope=scope)):
            return await refusal(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self.limit:
                raise HTTPException(413, self.too_large)
            return message

        async def secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app({**scope, "client": None}, counted, secured)

    def _check(self, method: str, headers: Headers) -> JSONResponse | None:
        host = headers.get("host", "").lower()
        name = _host_name(f"//{host}")
        # A page that points its own name at this machine cannot pass for a numeric address.
        if not (is_loopback(name) or name in self.names or (self.public and _address(name))):
            return _refusal(403, "This server does not answer to that name. Use its own address.")
        origin = headers.get("origin", f"http://{host}").lower()
        own = origin.partition("://")[2] == host or _host_name(origin) in self.names
        followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if not own or (foreign and not followed_link):
            return _refusal(403, "Other web pages may not use this server.")
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > self.limit:
            return _refusal(413, self.too_large)
        return None


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    """Whether a host name or address can only be reached from this machine."""
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
