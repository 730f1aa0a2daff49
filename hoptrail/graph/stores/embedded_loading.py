"""Loads a projection into a Ladybug database in memory."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

import pyarrow as pa

from hoptrail.core.errors import GraphError
from hoptrail.graph.stores.base import link_tables, node_tables
from hoptrail.graph.tables.schemas import Projection

if TYPE_CHECKING:
    import ladybug

# Ladybug's defaults reserve most of the machine's memory and 8 TB of address space.
_SMALLEST_POOL = 512 << 20
_OPENING = threading.Lock()  # while one thread loads Ladybug's library, another is told that there is none
_THREADS = 4  # each takes its own share of the pool
_COLUMN_TYPES = {"string": "STRING", "int64": "INT64", "double": "DOUBLE", "list<item: string>": "STRING[]"}


def load(projection: Projection) -> ladybug.Database:
    import ladybug

    size = sum(getattr(projection, name).nbytes for name in ("chunks", "entities", "mentions", "about", "edges"))
    pool = _SMALLEST_POOL + 8 * size
    try:
        with _OPENING:
            database = ladybug.Database(
                ":memory:",
                buffer_pool_size=pool,
                max_db_size=1 << (2 * pool).bit_length(),  # must be a power of two
                max_num_threads=_THREADS,
                # Ladybug has been seen to read an edge's DOUBLE back as 0.0. Uncompressed, nothing is decoded wrongly.
                compression=False,
            )
        with ladybug.Connection(database) as connection:
            _create(connection, projection)
    except RuntimeError as error:
        raise GraphError(f"The graph cannot be loaded ({error}). `hoptrail check --repair` rebuilds it.") from error
    return database


def _create(connection: ladybug.Connection, projection: Projection) -> None:
    for label, rows in node_tables(projection).items():
        connection.execute(f"CREATE NODE TABLE `{label}` ({', '.join(_columns(rows))}, PRIMARY KEY (id))")
        _load(connection, label, rows)
    for name, source, target, rows in link_tables(projection):
        definition = ", ".join([f"FROM {source} TO {target}", *_columns(rows)[2:]])
        connection.execute(f"CREATE REL TABLE `{name}` ({definition})")
        _load(connection, name, rows)
    connection.execute("CREATE MACRO type(relationship) AS label(relationship)")


def _columns(rows: pa.Table) -> list[str]:
    return [f"`{field.name}` {_COLUMN_TYPES[str(field.type)]}" for field in rows.schema]


def _load(connection: ladybug.Connection, name: str, rows: pa.Table) -> None:
    if not rows.num_rows:
        return
    # Ladybug takes an empty batch, such as a filter leaves, for the end of the table, and says nothing.
    batches = pa.Table.from_batches([batch for batch in rows.to_batches() if batch.num_rows])
    result = connection.execute(f"COPY `{name}` FROM $rows", {"rows": batches})
    assert not isinstance(result, list)
    if not (told := str(next(iter(result.get_all()[0])))).startswith(f"{rows.num_rows} tuples"):
        raise RuntimeError(f"{name} has {rows.num_rows} rows, but {told}")
