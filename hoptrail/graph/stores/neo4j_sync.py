"""The Cypher that takes a Neo4j database from one projection to the next, in batches.

The database may hold other people's data, even under the same labels. So each of our nodes also has a label of our own
("HoptrailEntity"), each of our relationships has the property `_hoptrail`, and writes match on nothing else.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from hoptrail.graph.stores.base import Links, link_tables, missing_from, node_tables

if TYPE_CHECKING:
    import pyarrow as pa

    from hoptrail.graph.tables.schemas import Projection

MARK = "Hoptrail"
BATCH = 5_000
_LABELS = {"Document": ("title", "date"), "Chunk": ("document_id",), "Entity": ("name", "type", "aliases", "mentions")}

SCHEMA = [
    f"CREATE CONSTRAINT hoptrail_owner IF NOT EXISTS FOR (n:{MARK}Owner) REQUIRE n.slot IS UNIQUE",
    *(
        f"CREATE CONSTRAINT hoptrail_{label.lower()} IF NOT EXISTS FOR (n:{MARK}{label}) REQUIRE n.id IS UNIQUE"
        for label in _LABELS
    ),
    # Users' queries name the public labels. These are indexes only: a constraint would bind foreign nodes too.
    *(
        f"CREATE INDEX hoptrail_{label.lower()}_{key} IF NOT EXISTS FOR (n:{label}) ON (n.{key})"
        for label, key in (*((label, "id") for label in _LABELS), ("Entity", "name"))
    ),
]

# Runs one statement in a transaction of its own, and returns its rows.
Write = Callable[[str, dict[str, Any]], list[Any]]


def synchronise(write: Write, projection: Projection | None, previous: Projection | None) -> None:
    """Write the difference from `previous`. Without that, trust nothing that is there; with no projection, clear it."""
    nodes, links = (node_tables(projection), link_tables(projection)) if projection else ({}, [])
    old_nodes, old_links = (node_tables(previous), link_tables(previous)) if previous else ({}, [])
    old_rows, new_rows = ({each.type: each.rows for each in side} for side in (old_links, links))

    def in_batches(cypher: str, rows: Iterable[Any]) -> None:
        left = iter(rows)
        while batch := list(islice(left, BATCH)):
            write(f"UNWIND $rows AS row {cypher}", {"rows": batch})

    held = {}
    for label in _LABELS:
        if previous:
            held[label] = old_nodes[label]["id"].to_pylist()
        else:
            held[label] = [row[0] for row in write(f"MATCH (n:{MARK}{label}) RETURN n.id", {})]
            in_batches(f"MATCH (:{MARK}{label} {{id: row}})-[r {{_hoptrail: true}}]->() DELETE r", held[label])
    for each in old_links:
        in_batches(_unlink(each), _link_rows(each.rows, new_rows.get(each.type)))
    for label, ids in held.items():
        kept = set(nodes[label]["id"].to_pylist() if projection else ())
        in_batches(_remove(label), [each for each in ids if each not in kept])

    for label, rows in nodes.items():
        upsert = f"MERGE (n:{MARK}{label} {{id: row.id}}) SET n:{label}, n += row"
        in_batches(upsert, missing_from(rows, old_nodes.get(label)))
    for each in links:
        in_batches(_link(each), _link_rows(each.rows, old_rows.get(each.type)))


def _link_rows(rows: pa.Table, other: pa.Table | None) -> Iterator[list[Any]]:
    source, target = rows.column_names[:2]
    for row in missing_from(rows, other):
        yield [row.pop(source), row.pop(target), row]


def _ends(links: Links) -> str:
    return f"MATCH (a:{MARK}{links.source} {{id: row[0]}}) MATCH (b:{MARK}{links.target} {{id: row[1]}})"


def _link(links: Links) -> str:
    return f"{_ends(links)} CREATE {_pattern(links)} SET r += row[2]"


def _unlink(links: Links) -> str:
    return f"{_ends(links)} MATCH {_pattern(links)} DELETE r"


def _pattern(links: Links) -> str:
    identity = ", id: row[2].id" if links.source == "Entity" else ""
    return f"(a)-[r:`{links.type}` {{_hoptrail: true{identity}}}]->(b)"


def _remove(label: str) -> str:
    """A node that someone else's relationship holds on to is emptied instead of deleted."""
    properties = ", ".join(f"n.{name}" for name in _LABELS[label])
    return (
        f"MATCH (n:{MARK}{label} {{id: row}}) REMOVE n:{label}, {properties} "
        "WITH n WHERE NOT EXISTS { (n)--() } DELETE n"
    )
