"""The user's `tools=`, checked."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any

from hoptrail.agent.external.functions import Function
from hoptrail.agent.external.tool import ExternalTool, Source
from hoptrail.agent.external.web import WebSearch
from hoptrail.core.errors import HoptrailError

Given = Source | WebSearch | Callable[..., Any]
Outage = tuple[str, str]  # a source's name, and why it cannot be used


class ToolRegistry:
    def __init__(self, tools: Iterable[Given] = ()) -> None:
        self.web: WebSearch | None = None
        self._sources: list[Source] = []
        self._asked: dict[int, Future[list[ExternalTool]]] = {}
        for tool in tools if isinstance(tools, list | tuple) else [tools]:
            if isinstance(tool, WebSearch):
                self.web = tool
            elif isinstance(tool, type) or not (isinstance(tool, Source) or callable(tool)):
                raise HoptrailError(
                    "`tools` lists functions and instances of Function, SqlDatabase, McpServer, WebSearch."
                )
            else:
                self._sources.append(tool if isinstance(tool, Source) else Function(tool))

    def __bool__(self) -> bool:
        return bool(self._sources or self.web)

    def offers(self, seconds: float) -> tuple[list[ExternalTool], list[Outage]]:
        """The tools of the sources that reply in time, and what is wrong with the others."""
        asked = [self._ask(source) for source in self._sources]
        wait(asked, min(seconds, threading.TIMEOUT_MAX))
        offers, outages = [], []
        for source, reply in zip(self._sources, asked, strict=True):
            name = getattr(source, "name", type(source).__name__)
            try:
                offers += [replace(offer, source=name) for offer in reply.result(0)]
            except TimeoutError:
                outages.append((name, f"It did not reply in {seconds:.3g} s."))
            except HoptrailError as error:
                outages.append((name, f"{error!s:.1000}"))
        return offers, outages

    def close(self) -> None:
        for source in self._sources:
            source.close()

    def _ask(self, source: Source) -> Future[list[ExternalTool]]:
        """A source that is still connecting for an earlier question is not asked again."""
        if (earlier := self._asked.get(id(source))) and not earlier.done():
            return earlier
        reply = self._asked[id(source)] = Future[list[ExternalTool]]()

        def ask() -> None:
            try:
                reply.set_result(list(source.offers()))
            except BaseException as error:  # noqa: BLE001  (it is raised again in the thread that waits)
                reply.set_exception(error)

        if isinstance(source, Function):  # it has nothing to connect to, so it is never late
            ask()
        else:
            threading.Thread(target=ask, daemon=True).start()
        return reply
