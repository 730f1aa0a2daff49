"""Extraction and embedding, as a plain function that a worker process can run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from hoptrail.core.documents import Chunk
from hoptrail.core.facts import Analysis, Relation
from hoptrail.core.values import digest
from hoptrail.extraction.local import LocalExtractor
from hoptrail.models.encoders import Embedder
from hoptrail.models.network import Floats


@dataclass(frozen=True)
class Task:
    """A chunk to analyse."""

    key: str
    chunk: Chunk
    scope: Any
    vector: Floats | None = None  # if its text has been embedded before


@cache
def extractor_for(ontology: tuple[Relation, ...]) -> LocalExtractor:
    return LocalExtractor(ontology)


def analysis_key(chunk: Chunk, scope: Any, extractor: LocalExtractor) -> str:
    return digest(chunk.text, chunk.context, chunk.kind, scope.key, extractor.version)


def analyse(ontology: tuple[Relation, ...], embedder: Embedder, tasks: Sequence[Task]) -> list[Analysis]:
    if not tasks:
        return []
    extractions = extractor_for(ontology).extract([task.chunk for task in tasks], [task.scope for task in tasks])
    return [
        Analysis(
            task.key,
            extraction.model_dump_json(exclude_defaults=True),
            embedder.embed(task.chunk.indexed_text) if task.vector is None else task.vector,
        )
        for task, extraction in zip(tasks, extractions, strict=True)
    ]
