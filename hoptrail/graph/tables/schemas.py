"""A projection as Arrow tables, and how it is kept on disk."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import pyarrow as pa

from hoptrail.core.errors import GraphError
from hoptrail.graph.tables import files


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
    "uses": _schema(
        "id:int document_id text scope identifier stands_for:int defined:bool votes mentions:int about:bool "
        "filer:bool quote traits words:int type key circle:int entity_id family:int twin:int"
    ),
    "blocks": _schema("key:int family:int"),
    "links": _schema("chunk_id use:int about:bool"),
    "statements": _schema(
        "document_id position:int chunk_id place:int page:int subject:int object:int relation asserted:bool key fact "
        "cell:int claims:list"
    ),
}


def table(name: str, rows: Iterable[Sequence[Any]]) -> pa.Table:
    schema = SCHEMAS[name]
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.table(
        [pa.array(values, field.type) for values, field in zip(columns, schema, strict=True)], schema=schema
    )


@dataclass(frozen=True)
class _Tables:
    LISTING: ClassVar[str]  # the file that counts each table's parts

    @classmethod
    def empty(cls) -> Self:
        return cls(**{field.name: SCHEMAS[field.name].empty_table() for field in fields(cls)})

    def save(self, folder: str | Path, earlier: tuple[Self, Path] | None = None) -> None:
        """`earlier` are the tables that these were made from, as they were loaded, and their folder."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        counts = {
            name: files.save(rows, Path(folder), name, earlier and (getattr(earlier[0], name), earlier[1]))
            for name, rows in vars(self).items()
        }
        self._listing(folder).write_text(json.dumps(counts))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        try:
            # Format 1 has one file for each table, and no list of them.
            counts = json.loads(cls._listing(folder).read_bytes()) if cls._listing(folder).exists() else {}
            return cls(**{one.name: files.load(Path(folder), one.name, counts.get(one.name, 1)) for one in fields(cls)})
        except (OSError, ValueError) as error:
            raise GraphError(
                f"The graph in {folder} cannot be read ({error}). `hoptrail check --repair` rebuilds it."
            ) from error

    @classmethod
    def _listing(cls, folder: str | Path) -> Path:
        return Path(folder) / cls.LISTING

    def differences(self, other: Self) -> list[str]:
        """The names of the tables that differ. In some, the order of the rows is only that of ingestion."""
        return [one.name for one in fields(self) if not _settled(self, one.name).equals(_settled(other, one.name))]


def _settled(tables: _Tables, name: str) -> pa.Table:
    rows = getattr(tables, name)
    order = [(field.name, "ascending") for field in rows.schema if not pa.types.is_list(field.type)]
    return rows if name in ("documents", "entities", "edges", "facts", "names", "lexicon") else rows.sort_by(order)


@dataclass(frozen=True)
class Projection(_Tables):
    """All that the graph shows of one revision of the record. Equal records give projections with no `differences`."""

    LISTING = "projection.json"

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


@dataclass(frozen=True)
class IncrementalState(_Tables):
    """What the next update needs beside the projection. Readers never look at it."""

    LISTING = "workings.json"

    uses: pa.Table
    blocks: pa.Table  # the keys that each family holds
    links: pa.Table  # from chunks to uses
    statements: pa.Table


class Delta(NamedTuple):
    """The nodes and relationships that an update took out, and those that it put in. Many are in both."""

    before: Projection
    after: Projection
