"""What a graph store does, and what the two stores share: the graph's shape and the limits on a query."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from hoptrail.core.errors import GraphError, QueryError
from hoptrail.graph.stores.guard import CheckedQuery, check_query

if TYPE_CHECKING:
    import pyarrow as pa

    from hoptrail.graph.tables.schemas import Delta, Projection

DEFAULT_TIMEOUT = 30.0
DEFAULT_MAX_ROWS = 100_000
RESERVED_NAMES = frozenset(("DOCUMENT", "CHUNK", "ENTITY", "HAS_CHUNK", "MENTIONS", "ABOUT"))

Result = tuple[list[str], list[list[Any]]]


class StaleGraphError(GraphError):
    """The store shows another revision than the one that was opened, or is in the middle of an update."""


class Lookup(NamedTuple):
    """One step from known nodes, in two forms that give the same rows: as Cypher, and as a scan of the tables."""

    cypher: str  # empty if there is nothing to start from
    parameters: dict[str, Any]
    scan: Callable[[Projection], Iterable[dict[str, Any]]]


class GraphStore(Protocol):
    def check(self) -> None:
        """Raise `GraphError` now if the store could not be published to."""

    def shows(self, revision: int) -> bool:
        """Whether this revision is there to be read. If not, publishing again repairs the store."""

    def publish(
        self,
        projection: Projection,
        revision: int,
        previous: Projection | None = None,
        deltas: Sequence[Delta] | None = None,
    ) -> None:
        """Make the store show `projection`. `deltas` lead to it from `previous`, that of the revision before."""

    def open(self, projection: Projection, revision: int) -> None:
        """Answer queries from this published revision from now on."""

    def look_up(
        self, lookup: Lookup, *, timeout: float = DEFAULT_TIMEOUT, max_rows: int = DEFAULT_MAX_ROWS
    ) -> list[dict[str, Any]]:
        """Its rows, in any order."""

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_rows: int = DEFAULT_MAX_ROWS,
    ) -> Result:
        """The columns and rows of a read-only query, as plain values.

        A node is a dict of its properties and `_label`; a relationship, of its properties and `_type`; a path is
        `{"nodes": [...], "relationships": [...]}`. Properties with no value are left out.
        """

    def close(self) -> None: ...


class Links(NamedTuple):
    """The relationships of one type. The first two columns of `rows` are the ids of their ends."""

    type: str
    source: str
    target: str
    rows: pa.Table


def node_tables(projection: Projection) -> dict[str, pa.Table]:
    return {
        "Document": projection.documents.select(["id", "title", "date"]),
        "Chunk": projection.chunks,
        "Entity": projection.entities.select(["id", "name", "type", "aliases", "mentions"]),
    }


def link_tables(projection: Projection) -> list[Links]:
    import pyarrow.compute as pc

    links = [
        Links("HAS_CHUNK", "Document", "Chunk", projection.chunks.select(["document_id", "id"])),
        Links("MENTIONS", "Chunk", "Entity", projection.mentions),
        Links("ABOUT", "Chunk", "Entity", projection.about),
    ]
    for name in projection.relations["name"].to_pylist():
        links.append(Links(name, "Entity", "Entity", projection.edges.filter(pc.field("relation") == name)))
    return links


def missing_from(rows: pa.Table, other: pa.Table | None) -> Iterator[dict[str, Any]]:
    """The rows that `other` does not have."""
    if other is not None and rows.equals(other):
        return
    known = set() if other is None else {repr(row) for batch in other.to_batches(10_000) for row in batch.to_pylist()}
    for batch in rows.to_batches(10_000):
        yield from (row for row in batch.to_pylist() if not known or repr(row) not in known)


class Request(NamedTuple):
    """A query that has passed the guard, with its limits."""

    query: CheckedQuery
    parameters: dict[str, Any]
    timeout: float
    max_rows: int

    def columns(self, reported: Sequence[str]) -> list[str]:
        return list(self.query.columns if len(self.query.columns) == len(reported) else reported)

    def timed_out(self) -> QueryError:
        return QueryError(f"The query ran past its timeout of {self.timeout:g} s. Narrow it, or raise the timeout.")


def too_many_rows(max_rows: int) -> QueryError:
    return QueryError(f"The query returns more than {max_rows:,} rows. Add a LIMIT, or raise max_rows.")


def admit(cypher: str, parameters: Mapping[str, Any] | None, timeout: float, max_rows: int) -> Request:
    """Check a query and its limits, and turn its parameters into the plain values that both databases take."""
    query = check_query(cypher)
    if not isinstance(timeout, int | float) or not 0 < timeout < math.inf:
        raise QueryError(f"The timeout must be a positive number of seconds, not {timeout!r}.")
    if not isinstance(max_rows, int) or max_rows < 0:
        raise QueryError(f"max_rows must be a whole number, 0 or more, not {max_rows!r}.")
    if not isinstance(parameters, Mapping | None):
        raise QueryError(f"Parameters must be a dict of names and values, not {type(parameters).__name__}.")
    values = {str(name): _plain_parameter(name, value) for name, value in (parameters or {}).items()}
    if missing := query.parameters - values.keys():
        raise QueryError(f"The query needs a value for ${', $'.join(sorted(missing))}. Give it in the parameters.")
    return Request(query, {name: values[name] for name in sorted(query.parameters)}, timeout, max_rows)


def _plain_parameter(name: str, value: Any) -> Any:
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise QueryError(f"The parameter {name!r} holds a number too large for 64 bits.")
    if isinstance(value, str) and not value.isascii() and value.encode(errors="ignore").decode() != value:
        raise QueryError(f"The parameter {name!r} holds broken Unicode.")
    if value is None or isinstance(value, str | int | float) or type(value).__module__ == "datetime":
        return value
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain_parameter(name, item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _plain_parameter(name, item) for key, item in value.items()}
    if hasattr(value, "tolist"):  # a NumPy value, or a column of a DataFrame
        return _plain_parameter(name, value.tolist())
    raise QueryError(f"The parameter {name!r} holds a {type(value).__name__}. Use text, numbers, lists and dicts.")
