"""A projection as Arrow tables, and how it is kept on disk."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pyarrow as pa

from hoptrail.errors import GraphError


def _schema(columns: str) -> pa.Schema:
    """Columns are text unless a type follows a colon."""
    types = {
        "": pa.string(),
        "int": pa.int64(),
        "float": pa.float64(),
        "bool": pa.bool_(),
        "list": pa.list_(pa.string()),
    }
    return pa.schema((name, types[kind]) for name, _, kind in (column.partition(":") for column in columns.split()))


_PERIOD = "percent:float role valid_from valid_to first_seen last_seen"
SCHEMAS = {
    "documents": _schema("id title date hash"),
    "chunks": _schema("id document_id"),
    "entities": _schema("id name type aliases:list mentions:int scope chunks:int about:int"),
    "mentions": _schema("chunk_id entity_id"),
    "about": _schema("chunk_id entity_id"),
    "relations": _schema("name"),
    "edges": _schema(
        "subject_id object_id id relation predicate quote chunk_ids:list quotes:list document_ids:list "
        f"confidence:float {_PERIOD} former_name"
    ),
    "facts": _schema(
        "id subject relation object predicate subject_id object_id quote document_id chunk_id page:int "
        f"confidence:float extractor modality {_PERIOD} ended_by key"
    ),
    "names": _schema("entity_id name rule joined_to document_id quote mentions:int scope identifier"),
    "lexicon": _schema("phrase key entity:int written:bool about:bool mentions:int"),
}


def table(name: str, rows: Iterable[Sequence[Any]]) -> pa.Table:
    schema = SCHEMAS[name]
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.table(
        [pa.array(values, field.type) for values, field in zip(columns, schema, strict=True)], schema=schema
    )


@dataclass(frozen=True)
class Projection:
    """All that the graph shows of one revision of the record. Equal records give equal projections."""

    documents: pa.Table
    chunks: pa.Table
    entities: pa.Table  # sorted by id
    mentions: pa.Table
    about: pa.Table
    relations: pa.Table  # the relationship types between entities
    edges: pa.Table  # one row for each asserted claim
    facts: pa.Table  # one row for each quote of each claim, asserted or not
    names: pa.Table  # one row for each written name in each document, sorted by entity
    lexicon: pa.Table  # the phrases by which entities are found, sorted

    def save(self, folder: str | Path) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for field in fields(self):
            with (
                pa.OSFile(_path(folder, field.name), "wb") as file,
                pa.ipc.new_file(file, SCHEMAS[field.name]) as writer,
            ):
                writer.write_table(getattr(self, field.name))

    @classmethod
    def load(cls, folder: str | Path) -> Projection:
        """Map the tables into memory, which reads next to nothing until they are used."""
        tables = {}
        for name in SCHEMAS:
            try:
                with pa.memory_map(_path(folder, name)) as file:
                    tables[name] = pa.ipc.open_file(file).read_all()
            except (OSError, pa.ArrowInvalid) as error:
                raise GraphError(
                    f"The graph in {folder} cannot be read ({error}). Ingest again to rebuild it."
                ) from error
        return cls(**tables)


def _path(folder: str | Path, name: str) -> str:
    return str(Path(folder) / f"{name}.arrow")
