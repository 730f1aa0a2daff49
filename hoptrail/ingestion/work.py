"""The two costly steps of ingestion, as plain functions that a worker process can run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from hoptrail.errors import ReadError
from hoptrail.extraction.blocks import Reading
from hoptrail.extraction.local import LocalExtractor
from hoptrail.extraction.preparation import Prepared, prepare
from hoptrail.extraction.readers import parse_document, read_file
from hoptrail.ingestion.sources import File
from hoptrail.models.encoders import Embedder
from hoptrail.models.network import Floats
from hoptrail.types import Analysis, Chunk, Document, Notice, Relation, digest


@dataclass
class Harvest:
    """What one source gave."""

    documents: list[Prepared] = field(default_factory=list)
    failed: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class Task:
    """A chunk to analyse."""

    key: str
    chunk: Chunk
    scope: Any
    vector: Floats | None = None  # if its text has been embedded before


def read_sources(sources: Sequence[File | Document]) -> list[Harvest]:
    results = []
    for source in sources:
        try:
            if isinstance(source, File):
                reading = read_file(source.path, source.id)
            else:
                reading = Reading([parse_document(source)])
        except ReadError as error:
            reading = Reading(failed=[Notice(source=source.id, reason=str(error))])
        results.append(Harvest([prepare(document) for document in reading.documents], reading.failed))
    return results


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
