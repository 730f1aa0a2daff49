"""Loads a user's own table of entities or relations."""

from __future__ import annotations

import os
from pathlib import Path

from hoptrail.core.documents import IngestReport
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Analysis
from hoptrail.core.values import digest
from hoptrail.extraction.readers.files import read_tables
from hoptrail.extraction.registers.rows import read_register
from hoptrail.ingestion.sources.change_detection import ChangeDetector
from hoptrail.ingestion.writer import Writer
from hoptrail.storage.record import REGISTER, Entry, StoredDocument


def load_register(writer: Writer, given: str | os.PathLike[str]) -> IngestReport:
    path = Path(given).expanduser().resolve()
    # Its own kind of id, so that ingesting the same file as a plain table does not replace it.
    manifest, chunks, extractions = read_register(read_tables(path), f"register:{path.name}", writer.ontology)
    manifest = manifest.model_copy(update={"source": manifest.id})
    document = StoredDocument(manifest=manifest, origin=str(path), recipe=REGISTER)
    changes = ChangeDetector(writer.documents, REGISTER)
    if clash := changes.clash(document):
        raise HoptrailError(f"{clash.source}: {clash.reason}")
    if changes.admit(document):
        analyses = [
            Analysis(
                digest(REGISTER, chunk.id),
                extraction.model_dump_json(exclude_defaults=True),
                writer.embedder.embed(chunk.indexed_text),
            )
            for chunk, extraction in zip(chunks, extractions, strict=True)
        ]
        writer.commit([Entry(document, chunks, analyses)])
    return changes.report
