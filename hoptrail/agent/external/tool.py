"""What an outside source gives the agent, and the list of those that the user chose."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from hoptrail.core.errors import HoptrailError

OWN_NAMES = frozenset(
    """answer calculate cypher documents define entity figures grade investigate neighbours outline owners paths read
    schema search split themes web_search""".split()  # noqa: SIM905
)
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class SourceDown(HoptrailError):
    """The source cannot be reached, so no other call would fare better."""


@dataclass(frozen=True)
class ExternalTool:
    """One tool. `run` takes arguments that fit `schema` and the seconds left, and gives the text that can be quoted.

    It may be called from any thread, and from several at once. A `HoptrailError` from it goes back to the model.
    """

    name: str
    description: str
    schema: dict[str, Any]  # JSON Schema, of an object
    run: Callable[[dict[str, Any], float], str]
    side_effects: bool = False
    source: str = ""  # as a gap names it

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise HoptrailError(f"A tool's name has up to 64 letters, digits, _ and -, which {self.name!r} has not.")


@runtime_checkable
class Source(Protocol):
    def offers(self) -> Iterable[ExternalTool]:
        """Asked at the start of each question, so a source connects on first use and not before."""

    def close(self) -> None:
        """Let go of connections and processes. It may be used again afterwards."""
