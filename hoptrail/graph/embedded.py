"""The embedded store: one Ladybug file in each generation's folder, written once and then only read."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hoptrail.errors import GraphError, QueryError
from hoptrail.graph.store import (
    DEFAULT_MAX_ROWS,
    DEFAULT_TIMEOUT,
    Request,
    Result,
    admit,
    link_tables,
    node_tables,
)

if TYPE_CHECKING:
    import ladybug
    import pyarrow as pa

    from hoptrail.graph.tables import Projection

FILE_NAME = "graph.lbug"
# Ladybug's defaults reserve most of the machine's memory and 8 TB of address space.
_SMALLEST_POOL = 256 << 20
_THREADS = 4  # each takes its own share of the pool
_COLUMN_TYPES = {"string": "STRING", "int64": "INT64", "double": "DOUBLE", "list<item: string>": "STRING[]"}
# A connection keeps the plan of every query that it has run, so it is replaced after this many different ones.
_MOST_PLANS = 256


class EmbeddedStore:
    def __init__(self) -> None:
        self._reader: _Reader | None = None

    def check(self) -> None:
        """There is no server to reach: the file goes wherever the record does."""

    def shows(self, folder: Path, revision: int) -> bool:
        return (Path(folder) / FILE_NAME).is_file()

    def publish(
        self,
        projection: Projection,
        folder: Path,
        revision: int,
        previous: Projection | None = None,
        previous_revision: int | None = None,
    ) -> None:
        import ladybug

        nodes, links = node_tables(projection), link_tables(projection)
        Path(folder).mkdir(parents=True, exist_ok=True)
        draft = Path(folder) / f"draft-{FILE_NAME}"
        for leftover in Path(folder).glob(f"{draft.name}*"):
            leftover.unlink()
        size = sum(table.nbytes for table in (*nodes.values(), *(each.rows for each in links)))
        try:
            with _database(draft, 8 * size, read_only=False) as database, ladybug.Connection(database) as connection:
                for label, rows in nodes.items():
                    _load(connection, "NODE", label, [*_columns(rows), "PRIMARY KEY (id)"], rows)
                for name, source, target, rows in links:
                    _load(connection, "REL", name, [f"FROM {source} TO {target}", *_columns(rows)[2:]], rows)
                connection.execute("CREATE MACRO type(relationship) AS label(relationship)")
                connection.execute("CHECKPOINT")
        except RuntimeError as error:
            raise GraphError(f"The graph could not be written in {folder}: {error}") from error
        draft.replace(Path(folder) / FILE_NAME)

    def open(self, folder: Path, revision: int) -> None:
        path = Path(folder) / FILE_NAME
        try:
            reader = _Reader(_database(path, 2 * path.stat().st_size, read_only=True))
        except (OSError, RuntimeError) as error:
            raise GraphError(
                f"The graph in {folder} cannot be opened ({error}). Ingest again to rebuild it."
            ) from error
        old, self._reader = self._reader, reader
        if old:
            old.retire()

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_rows: int = DEFAULT_MAX_ROWS,
    ) -> Result:
        request = admit(cypher, parameters, timeout, max_rows)
        while reader := self._reader:
            with reader.connection(cypher) as connection:
                if connection:  # None if another thread has just opened a newer generation
                    return _run(connection, request)
        raise GraphError("The graph is not open. Open the knowledge base again.")

    def close(self) -> None:
        old, self._reader = self._reader, None
        if old:
            old.retire()


class _Reader:
    """An open file and its connections, one for each query in progress. It closes when the last of them is over."""

    def __init__(self, database: ladybug.Database) -> None:
        self._database = database
        self._idle: list[tuple[ladybug.Connection, set[str]]] = []
        self._busy = 0
        self._retired = False
        self._lock = threading.Lock()

    @contextmanager
    def connection(self, cypher: str) -> Iterator[ladybug.Connection | None]:
        import ladybug

        with self._lock:
            lent = None
            if not self._retired:
                lent = self._idle.pop() if self._idle else (ladybug.Connection(self._database, num_threads=1), set())
                self._busy += 1
        if lent is None:
            yield None
            return
        connection, plans = lent
        plans.add(cypher)
        reusable = False
        try:
            yield connection
            reusable = len(plans) < _MOST_PLANS  # after a failure it may hold a failed plan
        finally:
            with self._lock:
                if reusable:
                    self._idle.append(lent)
                else:
                    connection.close()
                self._busy -= 1
                self._close_if_done()

    def retire(self) -> None:
        with self._lock:
            self._retired = True
            self._close_if_done()

    def _close_if_done(self) -> None:
        if self._retired and not self._busy:
            while self._idle:
                self._idle.pop()[0].close()
            self._database.close()


def _database(path: Path, pool: int, *, read_only: bool) -> ladybug.Database:
    import ladybug

    pool += _SMALLEST_POOL
    return ladybug.Database(
        path,
        read_only=read_only,
        buffer_pool_size=pool,
        max_db_size=1 << (4 * pool).bit_length(),  # must be a power of two
        max_num_threads=_THREADS,
        # Ladybug has been seen to read an edge's DOUBLE back as 0.0. Uncompressed, there is nothing to decode wrongly.
        compression=False,
    )


def _columns(rows: pa.Table) -> list[str]:
    return [f"`{field.name}` {_COLUMN_TYPES[str(field.type)]}" for field in rows.schema]


def _load(connection: ladybug.Connection, kind: str, name: str, definition: list[str], rows: pa.Table) -> None:
    connection.execute(f"CREATE {kind} TABLE `{name}` ({', '.join(definition)})")
    if rows.num_rows:
        connection.execute(f"COPY `{name}` FROM $rows", {"rows": rows})


def _run(connection: ladybug.Connection, request: Request) -> Result:
    connection.set_query_timeout(min(math.ceil(request.timeout * 1000), 2**31))
    try:
        result = connection.execute(request.query.cypher, request.parameters)
        assert not isinstance(result, list)  # the guard lets one statement through
        with result:
            if result.get_num_tuples() > request.max_rows:
                raise request.too_many_rows()
            rows = [[_plain(value) for value in row] for row in result.get_all()]
            return request.columns(result.get_column_names()), rows
    except (RuntimeError, ValueError, TypeError, IndexError, OverflowError, MemoryError) as error:
        if str(error).startswith("Interrupted"):
            raise request.timed_out() from None
        if "buffer pool is full" in str(error):
            raise QueryError("The query needs more memory than the graph may use. Narrow it, or add a LIMIT.") from None
        raise QueryError(f"The query failed: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):  # a sum of whole numbers is 128 bits wide
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if not isinstance(value, dict):
        return value
    if "_RELS" in value:
        nodes, relationships = _plain(value["_NODES"]), _plain(value["_RELS"])
        # A variable-length relationship comes with its inner nodes only, and a path with its ends too.
        return {"nodes": nodes, "relationships": relationships} if len(nodes) > len(relationships) else relationships
    if "_LABEL" in value:
        properties = {key: item for key, item in value.items() if item is not None and not key.startswith("_")}
        return {"_type" if "_SRC" in value else "_label": value["_LABEL"], **properties}
    return {key: _plain(item) for key, item in value.items()}
