"""Loads a user's own table of entities or relations."""

from __future__ import annotations

import os
from pathlib import Path

from hoptrail.errors import HoptrailError
from hoptrail.extraction.readers import read_tables
from hoptrail.extraction.registers import read_register
from hoptrail.ingestion.ledger import Ledger
from hoptrail.ingestion.writer import Writer
from hoptrail.retrieval.record import REGISTER, Entry, StoredDocument
from hoptrail.types import Analysis, IngestReport, digest


def load_register(writer: Writer, given: str | os.PathLike[str]) -> IngestReport:
    path = Path(given).expanduser().resolve()
    # Its own kind of id, so that ingesting the same file as a plain table does not replace it.
    manifest, chunks, extractions = read_register(read_tables(path), f"register:{path.name}", writer.ontology)
    manifest = manifest.model_copy(update={"source": manifest.id})
    document = StoredDocument(manifest=manifest, origin=str(path), recipe=REGISTER)
    ledger = Ledger(writer.documents, REGISTER)
    if clash := ledger.clash(document):
        raise HoptrailError(f"{clash.source}: {clash.reason}")
    if ledger.admit(document):
        analyses = [
            Analysis(
                digest(REGISTER, chunk.id), extraction.model_dump_json(), writer.embedder.embed(chunk.indexed_text)
            )
            for chunk, extraction in zip(chunks, extractions, strict=True)
        ]
        writer.commit([Entry(document, chunks, analyses)])
    return ledger.report
