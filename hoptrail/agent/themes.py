"""The graph's communities, each summed up by its names, its telling words and a few quotes. No model writes them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from hoptrail.agent.protocol import ChunkQuote
from hoptrail.core.documents import Chunk
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.core.values import digest
from hoptrail.extraction.text.sentences import sentence_spans
from hoptrail.graph.query.communities import Group
from hoptrail.graph.query.walks import describe_edge, edges_of
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.terms import terms

MAIN_THEMES = 8
_SAMPLED_CHUNKS = 80
_NAMES, _KEYWORDS, _FACTS = 3, 6, 2
_NOUN = re.compile(r"\b(?:[Tt]he|[Oo]ur|[Ii]ts|[Aa]n?|of) ([a-z]{4,})(?=[.,;]| (?:of|and|in|for|to|is|are|was|that)\b)")
_SENTENCE_LENGTHS = range(40, 260)


@dataclass(frozen=True)
class Theme:
    id: str
    names: list[str]
    keywords: list[str]
    entity_ids: list[str]
    passages: int
    statements: list[tuple[str, ChunkQuote]]

    @property
    def title(self) -> str:
        return " / ".join(self.names) + (f" ({', '.join(self.keywords)})" if self.keywords else "")


@dataclass(frozen=True)
class Themes:
    """The tool. Its result is the largest themes, and how many there are in all."""

    limit: int | None = MAIN_THEMES
    name = "themes"
    query = "the largest communities of the graph"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"limit": self.limit}

    def run(self, snapshot: Snapshot, timeout: float) -> tuple[list[Theme], int]:
        groups = snapshot.communities()
        return [_sum_up(snapshot, group) for group in groups[: self.limit]], len(groups)


def theme_rows(snapshot: Snapshot, limit: int | None) -> list[dict[str, Any]]:
    return [
        {
            "id": theme.id,
            "title": theme.title,
            "passages": theme.passages,
            "entities": [entity.name for entity in snapshot.catalog.get(theme.entity_ids)],
            "keywords": theme.keywords,
            "summary": " ".join(f"{text} [{number}]" for number, (text, _) in enumerate(theme.statements, 1)),
            "citations": [snapshot.cite(quote.chunk, quote.text) for _, quote in theme.statements],
        }
        for theme in Themes(limit).run(snapshot, 0)[0]
    ]


def _sum_up(snapshot: Snapshot, group: Group) -> Theme:
    # Chunk ids are digests, so the first of them are a fair sample.
    chunks = snapshot.searcher.record.chunks_with(group.chunk_ids[:_SAMPLED_CHUNKS])
    leaders = snapshot.catalog.get(group.entity_ids[: 2 * _NAMES])
    leaders = sorted(leaders, key=lambda entity: entity.type == "agreement")[:_NAMES]  # many share a title
    names = [entity.name for entity in leaders]
    keywords = _keywords(snapshot, chunks, terms(" ".join(names)))
    statements = [*_typical_sentence(chunks, terms(" ".join(keywords)), terms(names[0])), *_facts(snapshot, group)]
    return Theme(digest(leaders[0].id), names, keywords, group.entity_ids, len(group.chunk_ids), statements)


def _keywords(snapshot: Snapshot, chunks: list[Chunk], named: frozenset[str]) -> list[str]:
    """Nouns that are far commoner in these chunks than in the corpus."""
    counts: Counter[str] = Counter()
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for chunk in chunks:
        found = [(stem, word) for word in _NOUN.findall(chunk.text) for stem in terms(word) - named]
        counts.update(terms(chunk.text))
        for stem, word in found:
            spellings[stem][word] += 1
    merit = {
        stem: snapshot.rarity.lift(stem, count / len(chunks))
        for stem, count in counts.items()
        if count > 1 and stem in spellings
    }
    best = sorted((stem for stem in merit if merit[stem] > 0), key=lambda stem: (-merit[stem], stem))
    return [spellings[stem].most_common(1)[0][0] for stem in best[:_KEYWORDS]]


def _typical_sentence(
    chunks: list[Chunk], keywords: frozenset[str], name: frozenset[str]
) -> list[tuple[str, ChunkQuote]]:
    def merit(quote: ChunkQuote) -> tuple[bool, int, int]:
        is_prose = quote.chunk.kind == "prose" and len(quote.text) in _SENTENCE_LENGTHS and quote.text.endswith(".")
        return is_prose, len(keywords & terms(quote.text)) + bool(name & terms(quote.text)), -len(quote.text)

    quotes = [ChunkQuote(chunk, chunk.text[start:end]) for chunk in chunks for start, end in sentence_spans(chunk.text)]
    return [(f'"{best.text}"', best)] if (best := max(quotes, key=merit, default=None)) else []


def _facts(snapshot: Snapshot, group: Group) -> list[tuple[str, ChunkQuote]]:
    """Those between its most connected members, each of another relation."""
    rank = {entity: place for place, entity in enumerate(group.entity_ids)}
    edges = edges_of(snapshot.graph, group.entity_ids[:1], limit=500)
    edges = [edge for edge in edges if edge["subject_id"] in rank and edge["object_id"] in rank]
    edges = [edge for edge in edges if edge["relation"] != OPEN_RELATION] or edges
    edges.sort(key=lambda edge: rank[edge["subject_id"]] + rank[edge["object_id"]])
    facts: dict[str, tuple[str, ChunkQuote]] = {}
    for edge in edges:
        if edge["relation"] not in facts and len(facts) < _FACTS:
            for hit in snapshot.searcher.fetch(edge["chunk_ids"][:20])[:1]:
                quote = ChunkQuote(hit.chunk, edge["quotes"][edge["chunk_ids"].index(hit.chunk.id)])
                facts[edge["relation"]] = f"{describe_edge(edge).rstrip('.')}.", quote
    return list(facts.values())
