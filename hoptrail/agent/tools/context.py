"""What a tool works in, and how a name becomes an entity there."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from hoptrail.agent.protocol import Question, Reasoner
from hoptrail.agent.steering import which_entity
from hoptrail.core.entities import AmbiguousEntityError, Entity
from hoptrail.core.errors import HoptrailError
from hoptrail.graph.timeline import optional_date
from hoptrail.retrieval.snapshot import Snapshot

# Its values are plain, or `Passage`, `Citation` and `Link`, which each kind of caller shows in its own way.
Result = dict[str, Any]


@dataclass(frozen=True)
class ToolContext:
    snapshot: Snapshot
    seconds: float
    local: Reasoner
    question: Question = field(default_factory=lambda: Question(""))

    def as_of(self, given: str | None) -> str | None:
        return self.question.as_of or optional_date(given)

    def entity(self, name: str) -> Entity:
        """With only the aliases that the documents in scope use."""
        catalog = self.snapshot.catalog
        try:
            meant = catalog.entity(self.question.steering.meanings.get(name.casefold(), name))
            candidates = [meant] if meant else catalog.completions(name)
        except AmbiguousEntityError as error:
            candidates = error.candidates
        if self.snapshot.searcher.scope is not None:
            named = ((one, self._names_in_scope(one)) for one in candidates)
            candidates = [one.model_copy(update={"aliases": names}) for one, names in named if names]
        if not candidates:
            raise HoptrailError(f"No entity is called {name!r}. Try `search`.")
        if len(candidates) == 1:
            return candidates[0]
        # Only the person can say which they meant, if the name is theirs and they gave no more of it.
        asked = self.question.text.casefold()
        fuller = [one for one in candidates if len(one.name) > len(name) and one.name.casefold().rstrip(".") in asked]
        if name.casefold() in asked and not fuller:
            self.question.steering.allows(which_entity(name, candidates, self.snapshot.catalog))
        raise AmbiguousEntityError(name, candidates)

    def _names_in_scope(self, entity: Entity) -> list[str]:
        uses = self.snapshot.catalog.names_of(entity.id).select(["name", "document_id"]).to_pylist()
        return sorted({use["name"] for use in uses if self.snapshot.searcher.allows(use["document_id"])})
