"""The MCP server over streamable HTTP: on loopback, or behind a token."""

from __future__ import annotations

import hashlib
import hmac
import ipaddress
import re
import socket
import sys
from typing import Any

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from hoptrail.core.errors import HoptrailError

TOKEN_VARIABLE = "HOPTRAIL_MCP_TOKEN"


def check_exposure(host: str, token: str | None) -> None:
    if token and not re.fullmatch(r"[!-~]+", token):
        raise HoptrailError(f"{TOKEN_VARIABLE} must be ASCII, with no spaces or line ends.")
    if not token and not _is_loopback(host):
        raise HoptrailError(f"Other machines could reach --host {host!r}. Set {TOKEN_VARIABLE} to a long random text.")


def serve(server: MCPServer[Any], host: str, port: int, token: str | None) -> None:
    check_exposure(host, token)
    written = f"[{host}]" if ":" in host else host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise HoptrailError(f"Cannot listen on {written}:{port}: {error.strerror}. Try another --port.") from error
    # A web page can reach loopback under a name of its own. Elsewhere the names are unknown, and the token guards.
    hosts = [name + end for name in {written, "localhost", "127.0.0.1", "[::1]"} for end in ("", ":*")]
    security = TransportSecuritySettings(
        allowed_hosts=hosts, allowed_origins=[f"http://{one}" for one in hosts], validate_host=_is_loopback(host)
    )
    app: ASGIApp = server.streamable_http_app(stateless_http=True, transport_security=security, host=host)
    # No access log, since a client may put its token in the URL.
    config = uvicorn.Config(
        _behind(token, app) if token else app, log_level="warning", access_log=False, timeout_graceful_shutdown=5
    )
    with listener:
        print(f"Serving MCP at http://{written}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
        uvicorn.Server(config).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _behind(token: str, app: ASGIApp) -> ASGIApp:
    wanted = hashlib.sha256(token.encode()).digest()  # digests have one length, so the token's own does not show

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
            if not hmac.compare_digest(hashlib.sha256(given).digest(), wanted) or scheme.lower() != b"bearer":
                refusal = PlainTextResponse(
                    "The bearer token is missing or wrong.", 401, {"WWW-Authenticate": "Bearer"}
                )
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded
