"""Embedding and extraction, as a plain function that a worker process can run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from pydantic import TypeAdapter

from hoptrail.core.documents import Chunk
from hoptrail.core.facts import Analysis, Extraction, Relation
from hoptrail.core.values import digest
from hoptrail.extraction.local import LocalExtractor
from hoptrail.extraction.scope import Scope
from hoptrail.models.encoders import Embedder
from hoptrail.models.network import Floats
from hoptrail.retrieval.terms import telling_words

_SCOPE = TypeAdapter(Scope)


@dataclass(frozen=True)
class Task:
    """A chunk and its analysis so far. It gets a vector if it has none and, if `extracts`, its extraction."""

    chunk: Chunk
    analysis: Analysis
    extracts: bool

    @property
    def is_done(self) -> bool:
        return self.analysis.vector is not None and not (self.extracts and self.analysis.is_pending)


@cache
def extractor_for(ontology: tuple[Relation, ...]) -> LocalExtractor:
    return LocalExtractor(ontology)


def analysis_key(chunk: Chunk, scope: Scope, extractor: LocalExtractor) -> str:
    return digest(chunk.text, chunk.context, chunk.kind, scope.key, extractor.version)


def pending_analysis(key: str, scope: Scope, vector: Floats | None) -> Analysis:
    """It holds the chunk's scope, so that the rest can be done later without reading the file again."""
    extraction = Extraction(pending=_SCOPE.dump_json(scope, exclude_defaults=True).decode(), about=list(scope.about))
    return Analysis(key, extraction.model_dump_json(exclude_defaults=True), vector)


def analyse(ontology: tuple[Relation, ...], embedder: Embedder, tasks: Sequence[Task]) -> list[Analysis]:
    if not tasks:
        return []
    scopes = {
        place: _SCOPE.validate_json(Extraction.model_validate_json(task.analysis.extraction).pending)
        for place, task in enumerate(tasks)
        if task.analysis.is_pending
    }
    extractor, wanted = extractor_for(ontology), [place for place in scopes if tasks[place].extracts]
    extractions = extractor.extract([tasks[place].chunk for place in wanted], [scopes[place] for place in wanted])
    found, analyses = dict(zip(wanted, extractions, strict=True)), []
    for place, task in enumerate(tasks):
        key, extraction, vector = task.analysis.key, task.analysis.extraction, task.analysis.vector
        if place in found:
            key = analysis_key(task.chunk, scopes[place], extractor)  # the ontology may have changed since it was read
            extraction = found[place].model_dump_json(exclude_defaults=True)
        if vector is None:
            # Half of a report's tokens are figures and small words, which take time and do not help to find it.
            text = task.chunk.indexed_text
            vector = embedder.embed(telling_words(text) if scopes[place].is_report else text)
        analyses.append(Analysis(key, extraction, vector))
    return analyses
