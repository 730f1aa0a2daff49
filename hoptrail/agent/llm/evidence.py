"""How a tool's result is shown to a model, and which of a model's citations are real."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hoptrail.agent.llm.figure_check import whole_figures
from hoptrail.agent.llm.replies import Cited
from hoptrail.agent.protocol import ChunkQuote, ExternalPassage
from hoptrail.agent.tools import Result
from hoptrail.core.documents import Chunk
from hoptrail.core.links import Link, Owner
from hoptrail.core.passages import Citation, Passage
from hoptrail.core.quoting import find_quote
from hoptrail.graph.query.walks import describe_edge
from hoptrail.retrieval.snapshot import Snapshot

_LABEL = 10  # characters of a chunk's id


def label(chunk: Chunk) -> str:
    return chunk.id[:_LABEL]


def passage(chunk: Chunk) -> dict[str, Any]:
    if isinstance(chunk, ExternalPassage):
        return {"source": label(chunk), "from": chunk.context, "text": chunk.text}
    pages = "-".join(map(str, sorted({min(chunk.pages), max(chunk.pages)}))) if chunk.pages else None
    place = {"document": chunk.document_id, "page": pages, "from": chunk.context}
    return {"source": label(chunk)} | {name: value for name, value in place.items() if value} | {"text": chunk.text}


@dataclass(frozen=True)
class ToolResult:
    """A tool's result: what to show, and the chunks that its labels stand for."""

    shown: Result = field(default_factory=dict)
    chunks: Sequence[Chunk] = ()
    error: str = ""
    is_down: bool = False  # the error is the source's, not the call's


def present(result: Result, snapshot: Snapshot) -> ToolResult:
    """Each passage and quote gets the label by which it can be cited."""
    ids = list(dict.fromkeys(_chunk_ids(result)))
    chunks = {one.id: one for one in snapshot.searcher.record.chunks_with(ids)} if ids else {}

    def shown(value: Any) -> Any:
        match value:
            case Passage():
                return passage(chunks[value.chunk_id])
            case Citation():
                return {"source": value.chunk_id[:_LABEL], "from": value.location, "quote": value.quote}
            case Link():
                manner = "" if value.modality == "asserted" else f"{value.modality.upper()}: "
                return {"fact": manner + describe_edge(dict(value))} | shown(value.citations[0])
            case Owner():
                return value.model_dump(exclude={"owner_id"}, exclude_defaults=True)
            case dict():
                return {
                    name: item[:_LABEL] if name == "chunk_id" and item else shown(item) for name, item in value.items()
                }
            case list():
                return [shown(item) for item in value]
        return value

    return ToolResult(shown(result), [chunks[one] for one in ids])


def _chunk_ids(value: Any) -> Iterable[str]:
    if isinstance(value, Passage | Citation):
        yield value.chunk_id
    elif isinstance(value, Link):
        yield value.citations[0].chunk_id
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _chunk_ids(item)


@dataclass
class Evidence:
    """Every passage that was really shown to a model for one question."""

    chunks: dict[str, Chunk] = field(default_factory=dict)

    def add(self, chunks: Iterable[Chunk]) -> None:
        self.chunks.update({label(chunk): chunk for chunk in chunks})

    def verify(self, citations: Iterable[Cited]) -> tuple[list[ChunkQuote], list[str]]:
        """The citations that hold, in their sources' own words, and what is wrong with the others."""
        quotes, faults = [], []
        for cited in citations:
            if (chunk := self.chunks.get(cited.source.strip()[:_LABEL])) is None:
                faults.append("it cites a passage that was not retrieved")
                continue
            # Rows of a table that are not neighbours, or words on both sides of an ellipsis, are each a quote.
            whole = find_quote(cited.quote, chunk.text)
            pieces = [one for one in re.split(r"\n|\.\.\.|…", cited.quote) if one.strip()]
            texts = [whole] if whole else [find_quote(one, chunk.text) for one in pieces]
            if not texts or None in texts:
                faults.append("its quote is not in the passage that it cites")
            else:
                quotes += [whole_figures(ChunkQuote(chunk, text)) for text in texts if text]
        return list(dict.fromkeys(quotes)), faults
