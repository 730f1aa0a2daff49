"""What a Cypher query can name, for whoever has to write one."""

from __future__ import annotations

from typing import Any

import pyarrow.compute as pc

from hoptrail.core.errors import QueryError
from hoptrail.graph.stores.base import node_tables
from hoptrail.graph.tables.schemas import Projection

_PATTERNS = [
    "(:Document)-[:HAS_CHUNK]->(:Chunk)",
    "(:Chunk)-[:MENTIONS|ABOUT]->(:Entity)",
    "(:Entity)-[:RELATION]->(:Entity), read as 'subject RELATION object'",
]
_NEO4J = "Neo4j. An unknown label or property matches nothing."
_EMBEDDED = "Ladybug (Kuzu's Cypher). It has no list comprehensions, so use UNWIND relationships(p)."


def describe_schema(projection: Projection, *, on_neo4j: bool) -> dict[str, Any]:
    return {
        "dialect": _NEO4J if on_neo4j else _EMBEDDED,
        "patterns": _PATTERNS,
        "nodes": _node_properties(projection),
        "entity_types": _counts(projection.entities["type"]),
        "relations": dict.fromkeys(projection.relations["name"].to_pylist(), 0) | relation_counts(projection),
        "relation_properties": projection.edges.column_names[2:],
    }


def relation_counts(projection: Projection) -> dict[str, int]:
    return _counts(projection.edges["relation"])


def valid_names(projection: Projection) -> str:
    nodes = "; ".join(f"{label} has {', '.join(names)}" for label, names in _node_properties(projection).items())
    return (
        f"The valid properties: {nodes}; a relation has {', '.join(projection.edges.column_names[2:])}. "
        f"The relations: {', '.join(projection.relations['name'].to_pylist())}."
    )


def with_valid_names(error: QueryError, projection: Projection) -> QueryError:
    """A refusal or a limit says enough by itself."""
    return QueryError(f"{error} {valid_names(projection)}") if str(error).startswith("The query failed") else error


def _node_properties(projection: Projection) -> dict[str, list[str]]:
    return {label: table.column_names for label, table in node_tables(projection).items()}


def _counts(column: Any) -> dict[str, int]:
    return dict(sorted((one["values"], one["counts"]) for one in pc.value_counts(column).to_pylist()))
