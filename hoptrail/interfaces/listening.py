"""The socket that a server listens on, and its token."""

from __future__ import annotations

import hashlib
import hmac
import ipaddress
import os
import re
import socket

import uvicorn
from starlette.types import ASGIApp

from hoptrail.core.errors import HoptrailError


def token_in(variable: str) -> str | None:
    if (token := os.environ.get(variable)) and not re.fullmatch(r"[!-~]+", token):
        raise HoptrailError(f"{variable} must be ASCII, with no spaces or line ends.")
    return token or None


def bears(authorization: bytes, token: str) -> bool:
    """Whether an Authorization header has this token. Digests have one length, so the token's own does not show."""
    scheme, _, given = authorization.partition(b" ")
    is_same = hmac.compare_digest(hashlib.sha256(given).digest(), hashlib.sha256(token.encode()).digest())
    return is_same and scheme.lower() == b"bearer"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def in_a_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        place = f"{in_a_url(host)}:{port}"
        raise HoptrailError(f"Cannot listen on {place}: {error.strerror}. Try another --port.") from error
    # asyncio sets this only on sockets of its own making. Without it, each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(app: ASGIApp) -> uvicorn.Server:
    # No access log, since a URL may hold a quote, or a token that a client has put there.
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=5))
