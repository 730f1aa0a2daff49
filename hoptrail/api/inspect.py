"""Looking inside a knowledge base."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import pandas as pd

from hoptrail.agent.tools import TOOLS, ToolContext
from hoptrail.api.base import Base
from hoptrail.audit import links
from hoptrail.core.arithmetic import calculate
from hoptrail.core.entities import Entity
from hoptrail.core.errors import HoptrailError
from hoptrail.core.frames import frame
from hoptrail.core.passages import Passage
from hoptrail.core.usage import Budget
from hoptrail.graph.timeline import optional_date
from hoptrail.retrieval.snapshot import Snapshot

DOCUMENT_COLUMNS = [
    "id",
    "title",
    "source",
    "chunks",
    "subject",
    "kind",
    "date",
    "period_end",
    "fiscal_year",
    "quarter",
    "hash",
    "metadata",
    "warnings",
]
NEIGHBOUR_COLUMNS = "subject relation object predicate percent role valid_from valid_to modality quote location"


class InspectMethods(Base):
    def documents(self) -> pd.DataFrame:
        manifests = self._connection.read(lambda snapshot: sorted(snapshot.manifests().items()))
        table = pd.DataFrame([manifest.model_dump() for _, manifest in manifests], columns=DOCUMENT_COLUMNS)
        return table.astype({"fiscal_year": "Int64", "quarter": "Int64"})

    def outline(self, document_id: str, *, section: str | None = None) -> pd.DataFrame:
        """Where each section of a document starts, or each part of one `section`."""
        headings = self._connection.read(lambda snapshot: snapshot.outline(document_id, section))
        return frame(headings, "section page chunk_id").astype({"page": "Int64"})

    def read(
        self,
        document_id: str,
        *,
        page: int | None = None,
        section: str | None = None,
        around: str | None = None,
        clause: str | None = None,
    ) -> list[Passage]:
        """A document's passages in order: all, or those of a page, a section, a clause, or around a chunk's id."""
        if clause is not None:
            return self._connection.read(lambda snapshot: snapshot.read_clause(document_id, clause))
        return self._connection.read(lambda snapshot: snapshot.read(document_id, page, section, around))

    def original(self, document_id: str) -> bytes:
        """The bytes of the file that a document was read from."""
        return self._connection.read(lambda snapshot: self._original(snapshot, document_id))

    def _original(self, snapshot: Snapshot, document_id: str) -> bytes:
        manifest = snapshot.known_manifest(document_id)
        if (content := snapshot.original(manifest.hash)) is None:
            raise HoptrailError(
                f"The file of {manifest.id} is not kept. It was given as text, or stored by an earlier release, or it "
                "held an attachment that has been removed. Ingest the file again to keep it."
            )
        return content

    def entities(self) -> pd.DataFrame:
        return self._connection.survey(lambda snapshot: snapshot.catalog.entities())

    def facts(self, *, as_of: str | date | None = None) -> pd.DataFrame:
        """One row for each quote; rows of one claim share its id. With `as_of`, only what is known to hold then."""
        return self._connection.survey(lambda snapshot: snapshot.catalog.facts(optional_date(as_of)))

    def entity(self, name: str) -> Entity | None:
        """The entity with this name, alias or id. If several fit, an `AmbiguousEntityError` lists them."""
        return self._connection.survey(lambda snapshot: snapshot.catalog.entity(name))

    def neighbours(
        self, name: str | Entity, *, relations: Sequence[str] = (), as_of: str | date | None = None
    ) -> pd.DataFrame:
        """The facts that have an entity on either side, by relation, each with its best quote."""
        when = optional_date(as_of)
        found, _ = self._connection.survey(
            lambda snapshot: links.neighbours(snapshot, links.known_entity(snapshot, name).id, relations, when)
        )
        return frame([dict(link) | dict(link.citations[0]) for link in found], NEIGHBOUR_COLUMNS)

    def schema(self) -> dict[str, Any]:
        """What Cypher can name: the nodes and their properties, and the relations with how many edges each has."""
        return self._connection.read(Snapshot.schema)

    def calculate(self, expression: str) -> float:
        """Arithmetic in decimals, as the agent's model has it done."""
        return calculate(expression)

    def call_tool(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Run one of the agent's own tools, as a model or an MCP host would."""
        if name not in TOOLS:
            raise HoptrailError(f"There is no tool {name!r:.80}. The tools are: {', '.join(TOOLS)}.")
        seconds = Budget().seconds
        return self._connection.read(lambda shown: TOOLS[name].run(ToolContext(shown, seconds, self._local), arguments))

    def explain(self, name: str) -> pd.DataFrame:
        """Each name that was merged into an entity, with the rule and the evidence behind it."""
        entity = self.entity(name)
        if entity is None:
            raise HoptrailError(f"No entity is called {name!r}. `entities()` lists them.")
        return self._connection.read(lambda snapshot: snapshot.catalog.explain(entity.id))
