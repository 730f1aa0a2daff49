"""The embedded store: one Ladybug file in each generation's folder, which is only read once it is published."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hoptrail.core.errors import GraphError, QueryError
from hoptrail.graph.stores.base import DEFAULT_MAX_ROWS, DEFAULT_TIMEOUT, Patch, Request, Result, admit
from hoptrail.graph.stores.bounds import MARK, TOO_LONG, bounded
from hoptrail.graph.stores.embedded_file import FILE_NAME, open_database, write

if TYPE_CHECKING:
    import ladybug

    from hoptrail.graph.tables.schemas import Projection

# A connection keeps the plan of every query that it has run, so it is replaced after this many different ones.
_MOST_PLANS = 256


class EmbeddedStore:
    def __init__(self) -> None:
        self._reader: _OpenDatabase | None = None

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
        patch: Patch | None = None,
    ) -> None:
        write(projection, Path(folder), patch)

    def open(self, folder: Path, revision: int) -> None:
        path = Path(folder) / FILE_NAME
        try:
            reader = _OpenDatabase(open_database(path, 2 * path.stat().st_size, read_only=True))
        except (OSError, RuntimeError) as error:
            raise GraphError(
                f"The graph in {folder} cannot be opened ({error}). `hoptrail check --repair` rebuilds it."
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


class _OpenDatabase:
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


def _run(connection: ladybug.Connection, request: Request) -> Result:
    connection.set_query_timeout(min(math.ceil(request.timeout * 1000), 2**31))
    try:
        result = connection.execute(bounded(request.query.cypher), request.parameters)
        assert not isinstance(result, list)  # the guard lets one statement through
        with result:
            if result.get_num_tuples() > request.max_rows:
                raise request.too_many_rows()
            rows = [[_plain(value) for value in row] for row in result.get_all()]
            return request.columns(result.get_column_names()), rows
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
