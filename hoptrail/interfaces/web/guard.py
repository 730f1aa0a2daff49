"""What every request must pass before its body is read: its host, its origin, its token and its size."""

from __future__ import annotations

import ipaddress
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hoptrail.core.errors import HoptrailError
from hoptrail.extraction.readers.limits import MEGABYTE
from hoptrail.interfaces.listening import bears, is_loopback

Access = Literal["full", "read"]
UPLOAD_PATH = "/api/uploads"
MAX_UPLOAD_BYTES, MAX_BODY_BYTES = 500 * MEGABYTE, MEGABYTE
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True, repr=False)
class Tokens:
    """A browser trades its token for a session key that ends with the server, and so never stores the token.

    The key is no cookie, since a browser sends those to every port of a host.
    """

    full: str = field(default_factory=new_token)
    read: str = field(default_factory=new_token)
    sessions: dict[Access, str] = field(default_factory=lambda: {"full": new_token(), "read": new_token()})

    def __post_init__(self) -> None:
        if self.full == self.read:
            raise HoptrailError("The read-only token must differ from the other one.")

    def access_of(self, authorization: bytes) -> Access | None:
        known: list[tuple[Access, str]] = [("full", self.full), ("read", self.read), *self.sessions.items()]
        return next((access for access, token in known if bears(authorization, token)), None)


@dataclass(frozen=True)
class Guard:
    """`names` are the hosts that it answers to beside loopback. With `is_shared`, any IP address is one too."""

    app: ASGIApp
    tokens: Tokens
    names: Collection[str] = ()
    is_shared: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] != "lifespan" and (refusal := self._refusal(scope)):
            status, reason = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
            return await JSONResponse({"detail": reason}, status, challenge)(scope, receive, with_headers)
        return await self.app(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._answers_to(re.sub(r":\d+$", "", host).strip("[]")):
            return 403, "The server does not answer to this host name. Start it with --allow-host NAME."
        if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
            return 403, "Pages of other sites may not call this server."
        if not scope["path"].startswith("/api"):
            return None
        if not (access := self.tokens.access_of(headers.get("authorization", "").encode("latin-1"))):
            return 401, "The token is missing or wrong. Open the link that `hoptrail serve` printed."
        scope["access"] = access
        if "transfer-encoding" in headers:
            return 411, "Send the request with a Content-Length."
        most = MAX_UPLOAD_BYTES if scope["path"] == UPLOAD_PATH and access == "full" else MAX_BODY_BYTES
        if int(headers.get("content-length", 0)) > most:
            return 413, f"This request may have at most {most // MEGABYTE} MB."
        return None

    def _answers_to(self, name: str) -> bool:
        """A web page can reach this machine under a name of its own, but not under an address."""
        try:
            return ipaddress.ip_address(name).is_loopback or self.is_shared
        except ValueError:
            return is_loopback(name) or name in self.names
