"""Opening a socket, and serving an application on it."""

import contextlib
import errno
import socket

import uvicorn
from fastapi import FastAPI

from contrafact.support.errors import RequestError

LOOPBACK = "127.0.0.1"

_SHUTDOWN_SECONDS = 3


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    """Open the server's socket; port 0 takes any free one. Clients may connect from now on."""
    if not 0 <= port <= 65535:
        raise RequestError(f"{port} is not a port. Choose one from 1024 to 65535 with --port.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            text = f"Port {port} is in use. Stop what uses it, or choose another with --port."
        elif code == errno.EACCES:
            text = f"Port {port} is not open to you. Choose one above 1023 with --port."
        else:
            text = f"Cannot listen on {host}. Give an address of this machine."
        raise RequestError(text) from error
    # Connections inherit this. asyncio does not set it on a socket that it is handed, and
    # each reply would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """The address at which a browser on this machine finds the server."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def build_server(app: FastAPI) -> uvicorn.Server:
    """A quiet server for the application, to run on a socket from `listen`."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Serve until the user presses Ctrl+C."""
    with listener, contextlib.suppress(KeyboardInterrupt):
        build_server(app).run([listener])
