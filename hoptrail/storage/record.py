"""The record: one LanceDB table of documents, chunks, decisions, unreadable files and unfinished documents.

One table, because LanceDB commits to one table at a time: a document's manifest and chunks then change together.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.core.documents import Chunk, Manifest, Notice
from hoptrail.core.entities import Decision
from hoptrail.core.facts import Analysis, CachedReply, Extraction
from hoptrail.core.unfinished import Stage
from hoptrail.core.values import Value
from hoptrail.models.network import Floats
from hoptrail.storage.folder import RemoteRecord
from hoptrail.storage.table import Cache, Table, sql_in

TABLE = "record"
REGISTER = "register"  # the recipe of a table that the user loaded as facts
CHUNK_COLUMNS = list(Chunk.model_fields)
ANALYSIS_COLUMNS = [*CHUNK_COLUMNS, "key", "body", "indexed_text", "vector"]
READING_ORDER = [("document_id", "ascending"), ("position", "ascending")]


class StoredDocument(Value):
    """A manifest, with what ingestion needs to tell whether its source has changed."""

    manifest: Manifest
    origin: str = ""  # the file's absolute path
    file_hash: str = ""  # empty when the file must be read again next time
    labels: dict[str, Any] = {}  # metadata given to `ingest`, which outlasts edits of the file
    recipe: str = ""  # the versions of the readers and the extractor
    read_by: str = ""  # the version of the model's extractor, if it has read every chunk; "part" if only some
    attachments: list[str] = []  # the ids of other documents whose bytes are in its original

    @property
    def is_register(self) -> bool:
        return self.recipe == REGISTER


@dataclass
class Entry:
    """One document, ready to commit."""

    document: StoredDocument
    chunks: list[Chunk]
    analyses: list[Analysis] = field(default_factory=list)


def _schema(width: int) -> pa.Schema:
    texts = ["id", "row", "document_id", "kind", "text", "context", "subject", "section", "indexed_text", "key", "body"]
    return pa.schema(
        [(name, pa.string()) for name in texts]
        + [(name, pa.int64()) for name in ("position", "start", "end", "page")]
        + [("page_breaks", pa.list_(pa.list_(pa.int64()))), ("vector", pa.list_(pa.float32(), width))]
    )


def vectors_of(rows: pa.Table) -> Floats:
    """Zeros for a chunk that has none yet."""
    column = rows["vector"].combine_chunks()
    vectors = np.zeros((len(rows), column.type.list_size), np.float32)
    is_stored = column.is_valid().to_numpy(zero_copy_only=False)
    vectors[is_stored] = column.flatten().to_numpy().reshape(-1, vectors.shape[1])
    return vectors


def chunks_of(rows: pa.Table) -> list[Chunk]:
    return [Chunk(**row) for row in rows.select(CHUNK_COLUMNS).to_pylist()]


def glossed(chunk: Chunk, gloss: str) -> str:
    """What is embedded and indexed."""
    return f"{gloss}\n{chunk.indexed_text}" if gloss else chunk.indexed_text


def _analysed(rows: pa.Table) -> Iterator[tuple[Chunk, Analysis]]:
    columns = (rows[name].to_pylist() for name in ("key", "body", "indexed_text"))
    for chunk, vector, key, body, indexed in zip(chunks_of(rows), vectors_of(rows), *columns, strict=True):
        yield (
            chunk,
            Analysis(key, body, vector if vector.any() else None, indexed.removesuffix(chunk.indexed_text).strip()),
        )


def _document_row(document: StoredDocument) -> dict[str, Any]:
    owner, source, body = document.manifest.id, document.manifest.source, document.model_dump_json()
    row = {"id": f"document:{owner}", "row": "document", "document_id": owner, "key": f"source:{source}", "body": body}
    return row | {"kind": document.manifest.kind}


def _chunks_in(document_ids: Collection[str] | None) -> str:
    return "row = 'chunk'" + ("" if document_ids is None else f" AND {sql_in('document_id', document_ids)}")


class Record:
    """The table at its latest version, for the writer, or at a published one, for readers."""

    def __init__(self, folder: Path | RemoteRecord, version: int | None = None, cache: Cache | None = None) -> None:
        self.table = Table(folder, TABLE, version, cache)

    @classmethod
    def create(cls, folder: Path | RemoteRecord, width: int) -> Record:
        Table.ensure(folder, TABLE, _schema(width))
        return cls(folder)

    def at(self, version: int) -> Record:
        """An earlier version, which shares what has been read of the indexes."""
        earlier = copy(self)
        earlier.table = self.table.at(version)
        return earlier

    @property
    def version(self) -> int:
        return int(self.table.dataset.version)

    @property
    def rows(self) -> int:
        return self.table.count(None)

    def select(self, condition: str, columns: list[str]) -> pa.Table:
        return self.table.select(condition, columns)

    def documents(self, ids: Collection[str] | None = None) -> dict[str, StoredDocument]:
        condition = "row = 'document'" if ids is None else sql_in("id", [f"document:{one}" for one in ids])
        return self._documents(condition)

    def business_documents(self) -> dict[str, StoredDocument]:
        """Those of a known kind. Formats 1 and 2 do not have it in a column."""
        stored = self._documents("row = 'document' AND (kind IS NULL OR kind != '')")
        return {name: one for name, one in stored.items() if one.manifest.kind}

    def with_attachments(self) -> list[StoredDocument]:
        return list(self._documents("""row = 'document' AND body LIKE '%"attachments":["%'""").values())

    def _documents(self, condition: str) -> dict[str, StoredDocument]:
        stored = map(StoredDocument.model_validate_json, self.select(condition, ["body"])["body"].to_pylist())
        return {item.manifest.id: item for item in stored}

    def documents_from(self, source: str) -> list[StoredDocument]:
        bodies = self.select(sql_in("key", [f"source:{source}"]), ["body"])["body"].to_pylist()
        return list(map(StoredDocument.model_validate_json, bodies))

    def count_documents(self) -> int:
        return self.table.count("row = 'document'")

    def rewrite_documents(self, documents: Iterable[StoredDocument]) -> None:
        if rows := list(map(_document_row, documents)):
            self.table.replace(sql_in("id", [row["id"] for row in rows]), rows)

    def extractions(self, document_ids: Collection[str] | None = None) -> Iterator[tuple[Chunk, Extraction]]:
        """Of some documents, in the order of reading; or of all, streamed in any order."""
        condition, columns = _chunks_in(document_ids), [*CHUNK_COLUMNS, "body"]
        for rows in (
            self.table.stream(condition, columns)
            if document_ids is None
            else self.select(condition, columns).sort_by(READING_ORDER).to_batches(1000)
        ):
            yield from zip(chunks_of(rows), map(Extraction.model_validate_json, rows["body"].to_pylist()), strict=True)

    def scan(self, columns: list[str], document_ids: Collection[str] | None = None) -> Iterator[pa.RecordBatch]:
        """Chunks, streamed in any order."""
        return self.table.stream(_chunks_in(document_ids), columns, 20_000)

    def count_chunks(self, document_ids: Collection[str] | None = None) -> int:
        return self.table.count(_chunks_in(document_ids))

    def count_characters(self, document_ids: Collection[str] | None = None) -> int:
        """Measured in Arrow, with no chunk made of the text."""
        return int(pc.sum(pc.utf8_length(self.select(_chunks_in(document_ids), ["text"])["text"])).as_py() or 0)

    def chunks(self, document_ids: Collection[str] | None = None) -> list[Chunk]:
        """In the order of reading."""
        return chunks_of(self.select(_chunks_in(document_ids), CHUNK_COLUMNS).sort_by(READING_ORDER))

    def has_tables(self) -> bool:
        return len(self.table.select("row = 'chunk' AND kind = 'table'", ["id"], limit=1)) > 0

    def tables(self, document_id: str) -> list[Chunk]:
        rows = self.select(f"{_chunks_in([document_id])} AND kind = 'table'", CHUNK_COLUMNS)
        return chunks_of(rows.sort_by(READING_ORDER))

    def following(self, chunks: Sequence[Chunk]) -> dict[str, Chunk]:
        """The next chunk of each one's document, by the id of the one before it."""
        places = {(one.document_id, one.position + 1): one.id for one in chunks}
        positions = ", ".join(str(position) for _, position in places) or "-1"
        condition = f"{_chunks_in({one.document_id for one in chunks})} AND position IN ({positions})"
        found = chunks_of(self.select(condition, CHUNK_COLUMNS))
        return {places[place]: one for one in found if (place := (one.document_id, one.position)) in places}

    def chunks_with(self, chunk_ids: Collection[str]) -> list[Chunk]:
        return chunks_of(self.select(sql_in("id", chunk_ids), CHUNK_COLUMNS).sort_by(READING_ORDER))

    def paid(self, chunk_ids: Collection[str]) -> dict[str, CachedReply]:
        rows = self.select(sql_in("id", chunk_ids), ["id", "body"]).to_pylist()
        return {row["id"]: paid for row in rows if (paid := Extraction.model_validate_json(row["body"]).paid)}

    def entries(self, documents: Sequence[StoredDocument]) -> list[Entry]:
        """Stored documents as they were committed."""
        entries = {document.manifest.id: Entry(document, []) for document in documents}
        rows = self.select(_chunks_in(entries), ANALYSIS_COLUMNS).sort_by(READING_ORDER)
        for chunk, analysis in _analysed(rows):
            entries[chunk.document_id].chunks.append(chunk)
            entries[chunk.document_id].analyses.append(analysis)
        return list(entries.values())

    def sample_texts(self, share: float, document_ids: Collection[str] | None = None) -> list[str]:
        """That share of the chunks, drawn by their content's hash so that the order of ingestion does not matter."""
        condition = _chunks_in(document_ids) + ("" if share >= 1 else f" AND key < '{int(share * 16**6):06x}'")
        return list(self.select(condition, ["indexed_text"])["indexed_text"].to_pylist())

    def chunks_between(self, document_id: str, start: int, stop: int) -> list[Chunk]:
        """Of a document, from one position up to another."""
        condition = f"{_chunks_in([document_id])} AND position >= {start:d} AND position < {stop:d}"
        return chunks_of(self.select(condition, CHUNK_COLUMNS).sort_by(READING_ORDER))

    def text_between(self, document_id: str, start: int, stop: int) -> str:
        return "\n".join(chunk.text for chunk in self.chunks_between(document_id, start, stop))

    def texts(self, document_ids: Collection[str]) -> dict[str, str]:
        rows = self.select(_chunks_in(document_ids), ["document_id", "position", "text"]).sort_by(READING_ORDER)
        pairs = zip(rows["document_id"].to_pylist(), rows["text"].to_pylist(), strict=True)
        return {name: "\n\n".join(text for _, text in group) for name, group in groupby(pairs, itemgetter(0))}

    def analyses(self, keys: Collection[str]) -> dict[str, Analysis]:
        """The finished ones."""
        found = _analysed(self.select(sql_in("key", keys), ANALYSIS_COLUMNS))
        return {analysis.key: analysis for _, analysis in found if not analysis.is_pending}

    def vectors(self, chunk_ids: Collection[str], by: str) -> dict[str, Floats]:
        """Those that are stored, by "id" or by the "indexed_text" that they embed."""
        rows = self.select(sql_in("id", chunk_ids), [by, "vector"]).drop_null()
        return dict(zip(rows[by].to_pylist(), vectors_of(rows), strict=True))

    def unfinished(self) -> dict[str, Stage]:
        """The first stage that each such document lacks."""
        rows = self.select("row = 'unfinished'", ["document_id", "body"])
        return dict(zip(rows["document_id"].to_pylist(), rows["body"].to_pylist(), strict=True))

    def decisions(self) -> list[Decision]:
        rows = self.select("row = 'decision'", ["position", "body"]).sort_by("position")
        return [Decision.model_validate_json(body) for body in rows["body"].to_pylist()]

    def add_decisions(self, decisions: Sequence[Decision]) -> None:
        rows = [
            {"id": f"decision:{position}", "row": "decision", "position": position, "body": decision.model_dump_json()}
            for position, decision in enumerate(decisions, self.table.count("row = 'decision'"))
        ]
        self.table.replace(None, rows)

    def failures(self) -> list[Notice]:
        """The files, or parts of files, that could not be read when they were last tried."""
        rows = self.select("row = 'failure'", ["id", "body"]).sort_by("id")
        return [Notice.model_validate_json(body) for body in rows["body"].to_pylist()]

    def set_failures(self, failures: Collection[Notice]) -> None:
        rows = [{"id": f"failure:{one.source}", "row": "failure", "body": one.model_dump_json()} for one in failures]
        self.table.replace("row = 'failure'", rows)

    def commit(self, entries: Sequence[Entry], lacks: Stage | None = None) -> None:
        """Add or replace these documents, all in one commit."""
        rows: list[dict[str, Any]] = []
        for entry in entries:
            rows.append(_document_row(entry.document))
            if lacks:
                owner = entry.document.manifest.id
                rows.append({"id": f"unfinished:{owner}", "row": "unfinished", "document_id": owner, "body": lacks})
            rows += (
                chunk.model_dump()
                | {"row": "chunk", "indexed_text": glossed(chunk, analysis.gloss)}
                | {"key": analysis.key, "body": analysis.extraction, "vector": analysis.vector}
                for chunk, analysis in zip(entry.chunks, entry.analyses, strict=True)
            )
        self.table.replace(sql_in("document_id", [entry.document.manifest.id for entry in entries]), rows)

    def remove(self, document_ids: Collection[str]) -> None:
        self.table.replace(sql_in("document_id", document_ids), [])
