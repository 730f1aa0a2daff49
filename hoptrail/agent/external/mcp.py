"""Another MCP server's tools."""

from __future__ import annotations

import json
import os
import re
import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from hoptrail.agent.external.tool import OWN_NAMES, ExternalTool
from hoptrail.core.errors import HoptrailError
from hoptrail.core.values import digest

if TYPE_CHECKING:
    from mcp.types import CallToolResult, Tool

    from hoptrail.agent.external.mcp_connection import McpConnection

NEEDS_EXTRA = 'MCP needs the mcp extra: run `pip install ".[mcp]"` in a clone.'
_LONGEST_DESCRIPTION = 2000


class McpServer:
    """A server that `command` starts, or that answers at `url` (with `token` as its bearer token).

    With `tools`, only those are offered. A tool waits for approval unless the server marks it as read-only or
    `read_only` lists it. The process gets `env` and little else. `prefix` goes before each tool's name.
    """

    def __init__(
        self,
        command: Sequence[str | os.PathLike[str]] | None = None,
        *,
        url: str | None = None,
        tools: Iterable[str] | None = None,
        read_only: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
        token: str | None = None,
        prefix: str = "",
    ) -> None:
        if (command is None) == (url is None) or (env and url) or (token and command):
            raise HoptrailError("Give an McpServer either `command` (and `env`) or `url` (and `token`).")
        if command is not None and (not isinstance(command, list | tuple) or not command):
            raise HoptrailError("`command` is a list of the program and its arguments, such as ['python', 'crm.py'].")
        if not all(isinstance(part, str) for pair in (env or {}).items() for part in pair):
            raise HoptrailError("The names and values of `env` must be text.")
        if token is not None and not re.fullmatch(r"[!-~]+", token):
            raise HoptrailError("A token is ASCII, with no spaces or line ends.")
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,32}", prefix):
            raise HoptrailError("`prefix` has up to 32 letters, digits, _ and -.")
        try:
            from hoptrail.agent.external.mcp_connection import Address
        except ImportError as error:
            raise HoptrailError(NEEDS_EXTRA) from error
        # Arguments and the rest of a URL may hold keys, so only this much is ever shown.
        label = Path(command[0]).name if command else _host(str(url))
        self.name = prefix.strip("_-") or label
        self._address = Address(label, [str(part) for part in command or ()], dict(env or {}), url, token)
        self._tools, self._read_only, self._prefix = None if tools is None else _set(tools), _set(read_only), prefix
        self._link: McpConnection | None = None
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<McpServer {self._address.label}>"

    def offers(self) -> Iterable[ExternalTool]:
        link = self._connected()
        try:
            found = link.tools()
        except HoptrailError:
            if link.is_alive:
                raise
            found = self._connected().tools()  # it had died since the last question
        known = {tool.name: tool for tool in found}
        if missing := ((self._tools or set()) | self._read_only) - known.keys():
            raise HoptrailError(
                f"The MCP server {self._address.label} has no tool {min(missing)!r}. It has: {', '.join(known):.500}."
            )
        names = _api_names([name for name in known if self._tools is None or name in self._tools], self._prefix)
        return [self._offer(known[name], offered) for name, offered in names.items()]

    def close(self) -> None:
        with self._lock:
            if self._link:
                self._closer()
            self._link = None

    def _connected(self) -> McpConnection:
        from hoptrail.agent.external.mcp_connection import McpConnection

        with self._lock:
            if self._link and not self._link.is_alive:
                self._closer()
                self._link = None
            if self._link is None:
                self._link = McpConnection(self._address)
                self._closer: weakref.finalize[[], McpServer] = weakref.finalize(self, self._link.close)
            return self._link

    def _offer(self, tool: Tool, name: str) -> ExternalTool:
        is_safe = tool.name in self._read_only or bool(tool.annotations and tool.annotations.read_only_hint)
        description = (tool.description or tool.title or tool.name)[:_LONGEST_DESCRIPTION]
        return ExternalTool(
            name, description, tool.input_schema, partial(self._run, tool.name), side_effects=not is_safe
        )

    def _run(self, tool: str, arguments: dict[str, Any], seconds: float) -> str:
        result = self._connected().call(tool, arguments, seconds)
        text = _text(result)
        if result.is_error:
            raise HoptrailError(f"The tool failed: {self._address.without_settings(text)}")
        return self._address.without_secrets(text)


def _set(names: Iterable[str]) -> set[str]:
    return {names} if isinstance(names, str) else set(names)


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.hostname + (f":{parts.port}" if parts.port else "")
    except ValueError:
        raise HoptrailError("The host or the port of `url` is not valid.") from None
    raise HoptrailError("`url` starts with http:// or https://, and a host.")


def _api_names(names: Sequence[str], prefix: str) -> dict[str, str]:
    """Names that every provider takes and that are not hoptrail's own. One that is fine already is never changed."""
    plain = {name: prefix + re.sub(r"[^A-Za-z0-9_-]", "_", name) for name in names}
    chosen = {name: one for name, one in plain.items() if one == prefix + name and 0 < len(one) <= 64}
    chosen = {name: one for name, one in chosen.items() if one not in OWN_NAMES}
    taken = set(chosen.values())
    for name in sorted(plain.keys() - chosen.keys()):
        one = f"mcp_{plain[name]}" if plain[name] in OWN_NAMES else plain[name]
        chosen[name] = one if 0 < len(one) <= 64 and one not in taken else f"{one:.55}_{digest(name):.8}"
        taken.add(chosen[name])
    return {name: chosen[name] for name in names}


def _text(result: CallToolResult) -> str:
    parts = []
    for block in result.content:
        words = getattr(getattr(block, "resource", block), "text", None)
        parts.append(f"(content of the kind {block.type} is left out)" if words is None else words)
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts)
