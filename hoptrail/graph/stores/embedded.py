"""The embedded store: the generation's own tables, which are loaded into Ladybug only when Cypher is to be run.

It writes no file, so a change has nothing to copy and an erasure nothing to rewrite.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any

from hoptrail.core.errors import GraphError, QueryError
from hoptrail.graph.stores.base import DEFAULT_MAX_ROWS, DEFAULT_TIMEOUT, Lookup, Request, Result, admit, too_many_rows
from hoptrail.graph.stores.bounds import MARK, TOO_LONG, bounded
from hoptrail.graph.stores.embedded_loading import load

if TYPE_CHECKING:
    import ladybug

    from hoptrail.graph.tables.schemas import Delta, Projection

# A connection keeps the plan of every query that it has run, so it is replaced after this many different ones.
_MOST_PLANS = 256


class EmbeddedStore:
    def __init__(self) -> None:
        self._projection: Projection | None = None
        self._reader: _OpenDatabase | None = None
        self._lock = threading.Lock()

    def check(self) -> None:
        """There is no server to reach."""

    def shows(self, revision: int) -> bool:
        return True

    def publish(
        self,
        projection: Projection,
        revision: int,
        previous: Projection | None = None,
        deltas: Sequence[Delta] | None = None,
    ) -> None:
        """The saved tables are all that it needs."""

    def open(self, projection: Projection, revision: int) -> None:
        self._show(projection)

    def look_up(
        self, lookup: Lookup, *, timeout: float = DEFAULT_TIMEOUT, max_rows: int = DEFAULT_MAX_ROWS
    ) -> list[dict[str, Any]]:
        if len(rows := list(islice(lookup.scan(self._shown()), max_rows + 1))) > max_rows:
            raise too_many_rows(max_rows)
        return rows

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_rows: int = DEFAULT_MAX_ROWS,
    ) -> Result:
        request = admit(cypher, parameters, timeout, max_rows)
        while True:
            with self._loaded().connection(cypher) as connection:
                if connection:  # None if another thread has just opened a newer generation
                    return _run(connection, request)

    def close(self) -> None:
        self._show(None)

    def _show(self, projection: Projection | None) -> None:
        with self._lock:
            old, self._reader, self._projection = self._reader, None, projection
        if old:
            old.retire()

    def _shown(self) -> Projection:
        if (projection := self._projection) is None:
            raise GraphError("The graph is not open. Open the knowledge base again.")
        return projection

    def _loaded(self) -> _OpenDatabase:
        with self._lock:
            self._reader = self._reader or _OpenDatabase(load(self._shown()))
            return self._reader


class _OpenDatabase:
    """A database and its connections, one for each query in progress. It closes when the last of them is over."""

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


def _run(connection: ladybug.Connection, request: Request) -> Result:
    try:
        # A database in memory cannot be opened read-only, so this is what stands behind the guard.
        connection.execute("BEGIN TRANSACTION READ ONLY")
        connection.set_query_timeout(min(math.ceil(request.timeout * 1000), 2**31))
        result = connection.execute(bounded(request.query.cypher), request.parameters)
        assert not isinstance(result, list)  # the guard lets one statement through
        with result:
            if result.get_num_tuples() > request.max_rows:
                raise too_many_rows(request.max_rows)
            rows = [[_plain(value) for value in row] for row in result.get_all()]
            columns = request.columns(result.get_column_names())
        connection.set_query_timeout(0)
        connection.execute("COMMIT")
        return columns, rows
    except (RuntimeError, ValueError, TypeError, IndexError, OverflowError, MemoryError) as error:
        if str(error).startswith("Interrupted"):
            raise request.timed_out() from None
        if MARK in str(error):
            raise QueryError(TOO_LONG) from None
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
