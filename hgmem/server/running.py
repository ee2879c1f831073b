"""Listening, and stopping cleanly."""

from __future__ import annotations

import signal
import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from hgmem.errors import InputError

_PATIENCE = 30  # seconds for a client that is still sending or reading. A write that has begun is finished regardless.


def listen(host: str, port: int) -> socket.socket:
    """Before the models load, so that a port in use is reported at once. Early requests wait in its queue."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. See --host and --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an acknowledgement
    return listener


def url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: ASGIApp, listener: socket.socket) -> None:
    # Uvicorn finishes its requests and then raises the signal again, which would kill us with the store open.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    config = uvicorn.Config(
        app, log_level="warning", ws="none", lifespan="on", server_header=False, timeout_graceful_shutdown=_PATIENCE
    )
    uvicorn.Server(config).run([listener])
