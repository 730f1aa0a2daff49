"""Writes a generation's Ladybug file: whole, or as a patched copy of the last. Only a draft is ever written to."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hoptrail.core.errors import GraphError
from hoptrail.graph.stores.base import Patch, link_tables, missing_from, node_tables

if TYPE_CHECKING:
    import ladybug
    import pyarrow as pa

    from hoptrail.graph.tables.schemas import Delta, Projection

FILE_NAME = "graph.lbug"
PATCH_FROM = 1000  # chunks; a smaller graph is as quickly written whole
# Ladybug's defaults reserve most of the machine's memory and 8 TB of address space.
_SMALLEST_POOL = 256 << 20
_OPENING = threading.Lock()  # while one thread loads Ladybug's library, another is told that there is none
_THREADS = 4  # each takes its own share of the pool
_COLUMN_TYPES = {"string": "STRING", "int64": "INT64", "double": "DOUBLE", "list<item: string>": "STRING[]"}
_FEW_ROWS = 200  # these are quicker one by one, since each load into a large table has a cost of its own
_ROWS_A_STATEMENT = 200  # loading this many rows takes about as long as changing one


def write(projection: Projection, folder: Path, patch: Patch | None) -> None:
    import ladybug

    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"draft-{FILE_NAME}"
    for leftover in folder.glob(f"{draft.name}*"):
        leftover.unlink()
    base = patch.folder / FILE_NAME if patch and patch.folder and _pays(patch.deltas, projection) else None
    size = sum(getattr(projection, name).nbytes for name in ("chunks", "entities", "mentions", "about", "edges"))
    if base:
        shutil.copyfile(base, draft)
    try:
        with open_database(draft, 4 * size, read_only=False) as database, ladybug.Connection(database) as connection:
            if base and patch:
                for delta in patch.deltas:
                    _apply(connection, delta)
            else:
                _create(connection, projection)
            connection.execute("CHECKPOINT")
    except RuntimeError as error:
        # Ladybug may open with "Transaction committed successfully", which is of no use to a draft.
        cause = str(error).rpartition("recovered on restart: ")[2]
        raise GraphError(f"The graph could not be written in {folder}: {cause}") from error
    draft.replace(folder / FILE_NAME)


def open_database(path: Path, pool: int, *, read_only: bool) -> ladybug.Database:
    import ladybug

    pool += _SMALLEST_POOL
    with _OPENING:
        return ladybug.Database(
            path,
            read_only=read_only,
            buffer_pool_size=pool,
            max_db_size=1 << (8 * pool).bit_length(),  # must be a power of two
            max_num_threads=_THREADS,
            # Ladybug has been seen to read an edge's DOUBLE back as 0.0. Uncompressed, nothing is decoded wrongly.
            compression=False,
        )


def _pays(deltas: Sequence[Delta], whole: Projection) -> bool:
    changed = sum(len(rows) for one, _ in deltas for rows in (one.entities, one.edges, one.mentions, one.about))
    loaded = len(whole.entities) + len(whole.edges) + len(whole.mentions)
    return len(whole.chunks) >= PATCH_FROM and changed <= 300 + loaded // _ROWS_A_STATEMENT


def _create(connection: ladybug.Connection, projection: Projection) -> None:
    for label, rows in node_tables(projection).items():
        connection.execute(f"CREATE NODE TABLE `{label}` ({', '.join(_columns(rows))}, PRIMARY KEY (id))")
        _load(connection, label, rows)
    for name, source, target, rows in link_tables(projection):
        definition = ", ".join([f"FROM {source} TO {target}", *_columns(rows)[2:]])
        connection.execute(f"CREATE REL TABLE `{name}` ({definition})")
        _load(connection, name, rows)
    connection.execute("CREATE MACRO type(relationship) AS label(relationship)")


def _apply(connection: ladybug.Connection, delta: Delta) -> None:
    import pyarrow as pa

    old_nodes, new_nodes = map(node_tables, delta)
    links = list(zip(*map(link_tables, delta), strict=True))
    fresh: dict[str, list[dict[str, Any]]] = {}
    connection.execute("BEGIN TRANSACTION")
    for old, new in links:
        pattern = f"(a:{old.source} {{id: $a}})-[r:`{old.type}`]->(b:{old.target} {{id: $b}})"
        for row in missing_from(old.rows, new.rows):
            a, b, *_ = row.values()
            identity = {"id": row["id"]} if old.source == "Entity" else {}
            condition = "WHERE r.id = $id" if identity else ""
            connection.execute(f"MATCH {pattern} {condition} DELETE r", {"a": a, "b": b, **identity})
    for label, rows in new_nodes.items():
        had = set(old_nodes[label]["id"].to_pylist())
        for gone in had.difference(rows["id"].to_pylist()):
            connection.execute(f"MATCH (n:{label} {{id: $id}}) DELETE n", {"id": gone})
        was = {row["id"]: row for row in missing_from(old_nodes[label], rows)}
        for row in missing_from(rows, old_nodes[label]):
            if row["id"] not in had:
                fresh.setdefault(label, []).append(row)
                continue
            new_values = {name: value for name, value in row.items() if value != was[row["id"]][name]}
            settings = ", ".join(f"n.`{name}` = $new_{name}" for name in new_values)
            values = {f"new_{name}": value for name, value in new_values.items()}
            connection.execute(f"MATCH (n:{label} {{id: $id}}) SET {settings}", {"id": row["id"], **values})
    additions: list[tuple[str, list[str], list[dict[str, Any]], pa.Schema]]
    additions = [(label, [], rows, new_nodes[label].schema) for label, rows in fresh.items()]
    additions += [
        (new.type, [new.source, new.target], list(missing_from(new.rows, old.rows)), new.rows.schema)
        for old, new in links
    ]
    is_few = sum(len(rows) for _, _, rows, _ in additions) <= _FEW_ROWS
    for name, ends, rows, _ in additions if is_few else ():
        for row in rows:
            _insert(connection, name, ends, row)
    connection.execute("COMMIT")
    # A load goes outside any transaction of ours: one that is rolled back sends the file into runaway growth.
    for name, _, rows, schema in () if is_few else additions:
        _load(connection, name, pa.Table.from_pylist(rows, schema))


def _insert(connection: ladybug.Connection, name: str, ends: list[str], row: dict[str, Any]) -> None:
    values = {f"p{place}": value for place, value in enumerate(row.values()) if value is not None}
    given = [f"`{column}`: $p{place}" for place, column in enumerate(row) if f"p{place}" in values][len(ends) :]
    made = f":`{name}` {{{', '.join(given)}}}"
    if ends:
        query = f"MATCH (a:{ends[0]} {{id: $p0}}) MATCH (b:{ends[1]} {{id: $p1}}) CREATE (a)-[{made}]->(b)"
    connection.execute(query if ends else f"CREATE ({made})", values)


def _columns(rows: pa.Table) -> list[str]:
    return [f"`{field.name}` {_COLUMN_TYPES[str(field.type)]}" for field in rows.schema]


def _load(connection: ladybug.Connection, name: str, rows: pa.Table) -> None:
    import pyarrow as pa

    if not rows.num_rows:
        return
    # Ladybug takes an empty batch, such as a filter leaves, for the end of the table, and says nothing.
    batches = pa.Table.from_batches([batch for batch in rows.to_batches() if batch.num_rows])
    result = connection.execute(f"COPY `{name}` FROM $rows", {"rows": batches})
    assert not isinstance(result, list)
    if not (told := str(next(iter(result.get_all()[0])))).startswith(f"{rows.num_rows} tuples"):
        raise RuntimeError(f"{name} has {rows.num_rows} rows, but {told}")
