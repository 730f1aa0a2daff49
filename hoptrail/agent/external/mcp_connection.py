"""One connection to an MCP server. It has a thread and an event loop of its own, so any thread can use it."""

from __future__ import annotations

import asyncio
import os
import re
import tempfile
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any, TextIO, TypeVar
from urllib.parse import unquote, urlsplit

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CONNECTION_CLOSED, CallToolResult, Tool

from hoptrail.agent.external.tool import SourceDown
from hoptrail.core.errors import HoptrailError

Result = TypeVar("Result")
START_SECONDS = 60.0
_CLOSE_SECONDS = 10.0
_MOST_PAGES = 100
_SHORTEST_SECRET = 8  # shorter values are settings such as "1", which would be struck out of every figure
_SETTING = re.compile(r"(?:=|Bearer |://[^:/@\s]*:)([^&@\s]+)")  # a value in an option, a header or a URL
_LOGIN = re.compile(r"(?<=://)[^/@\s]+(?=@)")


@dataclass(frozen=True, repr=False)
class Address:
    label: str
    command: list[str]
    env: dict[str, str]
    url: str | None
    token: str | None

    def without_secrets(self, text: str) -> str:
        marks = ("KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH", "DSN")
        secrets = [value for name, value in self.env.items() if any(mark in name.upper() for mark in marks)]
        for secret in [*secrets, self.token or ""]:
            text = text.replace(secret, "***") if len(secret) >= _SHORTEST_SECRET else text
        return text

    def without_settings(self, failure: str) -> str:
        """A server that fails may repeat how it was started, and a key can be anywhere in that."""
        given = [*self.command[1:], *self.env.values(), unquote(self.url or ""), self.url or ""]
        parts = {part for one in given for part in (one, *_SETTING.findall(one)) if len(part) >= _SHORTEST_SECRET}
        for part in sorted(parts, key=len, reverse=True):
            failure = failure.replace(part, "***")
        return _LOGIN.sub("***", self.without_secrets(failure))


class McpConnection:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._started: Future[tuple[asyncio.AbstractEventLoop, anyio.CancelScope]] = Future()
        self._ready: Future[Client] = Future()
        self._ended: Future[str] = Future()  # why
        self._is_broken = False
        self._status = 200  # of the last HTTP reply, which the client does not pass on
        threading.Thread(target=self._live, name="hoptrail-mcp", daemon=True).start()
        try:
            self._wait(self._ready, START_SECONDS)
            if not self._ready.done():
                why = self._ended.result() if self._ended.done() else f"no reply in {START_SECONDS:g} s"
                raise SourceDown(f"Cannot connect to the MCP server {address.label}: {why}")
        except BaseException:
            self.close()
            raise

    @property
    def is_alive(self) -> bool:
        return not (self._is_broken or self._ended.done())

    def tools(self) -> list[Tool]:
        async def every_page(client: Client) -> list[Tool]:
            tools, cursor = [], None
            for _ in range(_MOST_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                if not (cursor := page.next_cursor):
                    return tools
            raise HoptrailError(f"its list of tools runs past {_MOST_PAGES} pages")

        return self._ask(every_page, START_SECONDS)

    def call(self, tool: str, arguments: dict[str, Any], seconds: float) -> CallToolResult:
        return self._ask(lambda client: client.call_tool(tool, arguments), seconds)

    def close(self) -> None:
        self._is_broken = True
        self._wait(self._started, _CLOSE_SECONDS)
        if self._started.done():
            loop, scope = self._started.result()
            with suppress(RuntimeError):  # the loop has ended already
                loop.call_soon_threadsafe(scope.cancel)
        wait([self._ended], _CLOSE_SECONDS)

    def _ask(self, request: Callable[[Client], Awaitable[Result]], seconds: float) -> Result:
        async def send() -> Result:
            return await request(self._ready.result())

        server, sending = f"The MCP server {self._address.label}", send()
        try:
            reply = asyncio.run_coroutine_threadsafe(sending, self._started.result()[0])
        except RuntimeError:
            sending.close()
            raise SourceDown(f"{server} has stopped.") from None
        self._wait(reply, seconds)
        if not reply.done() and not self._ended.done():
            reply.cancel()
            raise SourceDown(f"{server} did not reply in {seconds:.3g} s, and may still be at work.")
        if reply.done() and not reply.cancelled():
            if (failure := reply.exception()) is None:
                return reply.result()
            if not (isinstance(failure, MCPError) and failure.code == CONNECTION_CLOSED):
                is_down = isinstance(failure, httpx2.TransportError | OSError) or self._status > 400
                raise (SourceDown if is_down else HoptrailError)(f"{server} failed: {self._cause(failure)}")
        self._is_broken = True
        raise SourceDown(f"{server} stopped before it replied. The call may or may not have run.")

    def _wait(self, future: Future[Any], seconds: float) -> None:
        wait([future, self._ended], min(seconds, threading.TIMEOUT_MAX), FIRST_COMPLETED)

    def _live(self) -> None:
        why = "it was closed."
        # A notebook's stderr is no file that a child could write to.
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                asyncio.run(self._hold(log))
            except Exception as error:  # noqa: BLE001  (it is raised in the thread that waits)
                log.seek(max(0, os.fstat(log.fileno()).st_size - 2000))
                last = self._address.without_settings(log.read()).strip().rpartition("\n")[2]
                why = self._cause(error) + (f" Its last words were: {last:.300}" if last else "")
            finally:
                self._ended.set_result(why)

    async def _hold(self, log: TextIO) -> None:
        address = self._address
        with anyio.CancelScope() as scope:
            self._started.set_result((asyncio.get_running_loop(), scope))
            async with AsyncExitStack() as stack:
                if address.url:
                    http = httpx2.AsyncClient(
                        headers={"Authorization": f"Bearer {address.token}"} if address.token else {},
                        timeout=httpx2.Timeout(30, read=None),
                        trust_env=urlsplit(address.url).hostname not in ("localhost", "127.0.0.1", "::1"),  # no proxy
                        event_hooks={"response": [self._note_status]},
                    )
                    transport = streamable_http_client(address.url, http_client=await stack.enter_async_context(http))
                else:
                    # The SDK adds only such variables as PATH and HOME to `env`.
                    child = StdioServerParameters(command=address.command[0], args=address.command[1:], env=address.env)
                    transport = stdio_client(child, log)
                self._ready.set_result(await stack.enter_async_context(Client(transport, cache=None)))
                await anyio.sleep_forever()

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code

    def _cause(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, httpx2.TransportError):
            return f"it cannot be reached ({type(error).__name__}). Check that it is running, and `url`."
        if self._status in (401, 403):
            return f"it refused access (HTTP {self._status}). Check `token`."
        if self._status == 404:
            self._is_broken = True  # a server that restarts forgets its sessions
            return "HTTP 404. Check the path of `url`, which is often /mcp."
        # The message of an HTTP client's error can hold the whole URL.
        told = str(error) if isinstance(error, MCPError | OSError | HoptrailError) else type(error).__name__
        return f"{self._address.without_settings(told).rstrip('.'):.500}."
