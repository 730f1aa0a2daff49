"""The MCP server over streamable HTTP: on loopback, or behind a token."""

from __future__ import annotations

import sys
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from hoptrail.core.errors import HoptrailError
from hoptrail.interfaces.listening import bears, in_a_url, is_loopback, listen, server_for

TOKEN_VARIABLE = "HOPTRAIL_MCP_TOKEN"


def check_exposure(host: str, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise HoptrailError(f"Other machines could reach --host {host!r}. Set {TOKEN_VARIABLE} to a long random text.")


def serve(server: MCPServer[Any], host: str, port: int, token: str | None) -> None:
    check_exposure(host, token)
    written, listener = in_a_url(host), listen(host, port)
    # A web page can reach loopback under a name of its own. Elsewhere the names are unknown, and the token guards.
    hosts = [name + end for name in {written, "localhost", "127.0.0.1", "[::1]"} for end in ("", ":*")]
    security = TransportSecuritySettings(
        allowed_hosts=hosts, allowed_origins=[f"http://{one}" for one in hosts], validate_host=is_loopback(host)
    )
    app: ASGIApp = server.streamable_http_app(stateless_http=True, transport_security=security, host=host)
    with listener:
        print(f"Serving MCP at http://{written}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
        server_for(_behind(token, app) if token else app).run([listener])


def _behind(token: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and not bears(dict(scope["headers"]).get(b"authorization", b""), token):
            refusal = PlainTextResponse("The bearer token is missing or wrong.", 401, {"WWW-Authenticate": "Bearer"})
            return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded
