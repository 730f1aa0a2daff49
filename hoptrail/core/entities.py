"""An entity of the graph, and a user's ruling on one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from hoptrail.core.display import Displayed
from hoptrail.core.errors import HoptrailError
from hoptrail.core.values import Value


class Decision(Value):
    """A user's ruling. It is stored against names and quotes as written, so it outlives re-ingestion."""

    kind: Literal["merge", "split", "reject", "leave"]  # the last only notes that a pair has been looked at
    targets: list[str]  # keys made by the graph package
    reason: str = ""
    by: str = "a user"


class Entity(Value, Displayed):
    id: str
    name: str
    type: str
    aliases: list[str] = []
    mentions: int = 0


class AmbiguousEntityError(HoptrailError):
    """A name fits several entities; `candidates` lists them."""

    def __init__(self, name: str, candidates: Sequence[Entity]) -> None:
        self.candidates = list(candidates)
        listed = "; ".join(f"{entity.name} ({entity.id})" for entity in self.candidates[:10])
        super().__init__(f"{name!r} fits {len(self.candidates)} entities: {listed}. Give a full name or an id.")
