"""The Neo4j store: one knowledge base to a database, named by an owner node that also says which revision is shown."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from hoptrail.core.errors import GraphError, QueryError
from hoptrail.graph.stores.base import (
    DEFAULT_MAX_ROWS,
    DEFAULT_TIMEOUT,
    Lookup,
    Result,
    StaleGraphError,
    admit,
    too_many_rows,
)
from hoptrail.graph.stores.neo4j_sync import MARK, SCHEMA, synchronise

if TYPE_CHECKING:
    import neo4j

    from hoptrail.graph.tables.schemas import Delta, Projection

_URI = re.compile(r"(?:neo4j|bolt)(?:\+s|\+ssc)?://(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::\d{1,5})?/?(?:\?policy=\w+)?")
_OWNER = f"(owner:{MARK}Owner {{slot: 0}})"
_STATE = "RETURN owner.kb_id AS kb_id, owner.revision AS revision, owner.dirty AS dirty"
_PATIENCE_SECONDS = 10.0


class Neo4jStore:
    def __init__(
        self,
        uri: str,
        *,
        kb_id: str,
        username: str | None = None,
        password: str | None = None,
        database: str | None = None,
    ) -> None:
        # A URI that is refused is never repeated: it may hold a password.
        if not _URI.fullmatch(uri):
            raise GraphError(
                "The Neo4j URI must look like neo4j://host:7687 or bolt://host:7687, with no credentials in it. "
                "Give those in NEO4J_USERNAME and NEO4J_PASSWORD, or as arguments."
            )
        self.uri = uri
        self._kb_id = kb_id
        self._username = username or os.environ.get("NEO4J_USERNAME") or "neo4j"
        self._password = password or os.environ.get("NEO4J_PASSWORD")
        self._database = database or os.environ.get("NEO4J_DATABASE") or None
        self._revision: int | None = None
        self._driver: neo4j.Driver | None = None
        self._lock = threading.Lock()

    def check(self) -> None:
        with self._session("READ") as session:
            self._own_state(session)

    def shows(self, revision: int) -> bool:
        with self._session("READ") as session:
            return _is_at(self._own_state(session), revision)

    def publish(
        self,
        projection: Projection,
        revision: int,
        previous: Projection | None = None,
        deltas: Sequence[Delta] | None = None,
    ) -> None:
        with self._session("WRITE") as session:
            in_step = _is_at(self._own_state(session), revision - 1) and previous is not None
            if not in_step:
                for statement in SCHEMA:
                    _write(session, statement)
            steps = deltas if deltas is not None and in_step else [(previous if in_step else None, projection)]
            self._rewrite(session, steps)
            _write(session, f"MATCH {_OWNER} SET owner.revision = $at, owner.dirty = false", {"at": revision})

    def release(self) -> None:
        """Delete this knowledge base's graph from the database, so that another may use it."""
        with self._session("WRITE") as session:
            if self._own_state(session):
                self._rewrite(session, [(None, None)])
                _write(session, f"MATCH {_OWNER} DELETE owner")

    def open(self, projection: Projection, revision: int) -> None:
        """Each query checks the revision, so opening needs no server."""
        self._revision = revision

    def look_up(
        self, lookup: Lookup, *, timeout: float = DEFAULT_TIMEOUT, max_rows: int = DEFAULT_MAX_ROWS
    ) -> list[dict[str, Any]]:
        if not lookup.cypher:
            return []
        columns, rows = self.query(lookup.cypher, lookup.parameters, timeout=timeout, max_rows=max_rows)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_rows: int = DEFAULT_MAX_ROWS,
    ) -> Result:
        from neo4j import unit_of_work
        from neo4j.exceptions import AuthError, ClientError, Neo4jError

        request = admit(cypher, parameters, timeout, max_rows)
        if (revision := self._revision) is None:
            raise GraphError("The graph is not open. Open the knowledge base again.")

        @unit_of_work(timeout=max(timeout, 0.001))
        def fetch(transaction: neo4j.ManagedTransaction) -> Result:
            deadline = time.monotonic() + timeout
            try:
                result = transaction.run(request.query.cypher, request.parameters)
                columns, rows = request.columns(result.keys()), []
                for record in result:
                    rows.append([_plain(value) for value in record])
                    if len(rows) > max_rows:
                        raise too_many_rows(max_rows)
                    if time.monotonic() > deadline:  # the server looks at its clock only every few seconds
                        raise request.timed_out()
            except Neo4jError as error:  # the driver would try these again, to no purpose
                code = error.code or ""
                if "TimedOut" in code or (".Transaction." in code and time.monotonic() > deadline):
                    raise request.timed_out() from None
                if "Memory" in code:
                    raise QueryError(f"The query failed: {error.message}") from None
                raise
            return columns, rows

        with self._session("READ") as session:
            try:
                found = session.execute_read(fetch)
            except Neo4jError as error:
                code = error.code or ""
                if ".Statement." in code:
                    self._require(session, revision)  # a node may have been deleted under the query
                elif isinstance(error, AuthError) or not isinstance(error, ClientError) or ".Database." in code:
                    raise
                raise QueryError(f"The query failed: {error.message}") from None
            # Neo4j has no snapshots. But an update marks the owner first, so if it is unmarked now, none had begun.
            self._require(session, revision)
        return found

    def close(self) -> None:
        with self._lock:
            driver, self._driver, self._revision = self._driver, None, None
        if driver:
            driver.close()

    def _rewrite(self, session: neo4j.Session, steps: Sequence[tuple[Projection | None, Projection | None]]) -> None:
        claim = (
            f"MERGE {_OWNER} ON CREATE SET owner.kb_id = $kb, owner.dirty = true "
            "SET owner.dirty = owner.dirty OR owner.kb_id = $kb RETURN owner.kb_id"
        )
        self._refuse_other(_write(session, claim, {"kb": self._kb_id})[0][0])
        for before, after in steps:
            synchronise(lambda cypher, values: _write(session, cypher, values), after, before)

    def _own_state(self, session: neo4j.Session) -> neo4j.Record | None:
        state = session.execute_read(lambda transaction: transaction.run(f"MATCH {_OWNER} {_STATE}").single())
        if state:
            self._refuse_other(state["kb_id"])
        return state

    def _refuse_other(self, owner: str) -> None:
        if owner != self._kb_id:
            raise GraphError(
                f"The Neo4j database at {self.uri} holds another knowledge base ({owner}). Use another database "
                "(NEO4J_DATABASE), or delete that one's graph with "
                f"hoptrail.graph.neo4j_store.Neo4jStore({self.uri!r}, kb_id={owner!r}).release()."
            )

    def _require(self, session: neo4j.Session, revision: int) -> None:
        state = self._own_state(session)
        if state is None:
            found = "is missing"
        elif state["dirty"]:
            found = "is being updated, or an update was interrupted"
        elif state["revision"] != revision:
            found = f"shows revision {state['revision']}, not {revision}"
        else:
            return
        raise StaleGraphError(
            f"The graph at {self.uri} {found}. Try again; if no ingest is running, run one to bring it up to date."
        )

    @contextmanager
    def _session(self, access: str) -> Iterator[neo4j.Session]:
        from neo4j.exceptions import AuthError, DriverError, Neo4jError

        try:
            driver = self._connect()
            bookmarks = driver.execute_query_bookmark_manager  # in a cluster, read no older than our own writes
            with driver.session(database=self._database, default_access_mode=access, bookmark_manager=bookmarks) as one:
                yield one
        except AuthError:
            raise GraphError(
                f"Neo4j at {self.uri} refused the login of {self._username!r}. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except Neo4jError as error:
            remedy = " Check NEO4J_DATABASE." if "DatabaseNotFound" in (error.code or "") else ""
            raise GraphError(f"Neo4j at {self.uri} reported an error: {error.message}{remedy}") from error
        except (DriverError, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise GraphError(
                f"Neo4j at {self.uri} cannot be reached ({cause}). Check the URI and the server, and run again."
            ) from error

    def _connect(self) -> neo4j.Driver:
        from neo4j import GraphDatabase

        with self._lock:
            if self._driver is None:
                try:
                    self._driver = GraphDatabase.driver(
                        self.uri,
                        auth=(self._username, self._password) if self._password else None,
                        telemetry_disabled=True,
                        notifications_min_severity="OFF",
                        connection_timeout=_PATIENCE_SECONDS,
                        max_transaction_retry_time=_PATIENCE_SECONDS,
                    )
                except ValueError as error:
                    raise GraphError(f"The Neo4j URI {self.uri} is not valid: {error}.") from error
            return self._driver


def _is_at(state: neo4j.Record | None, revision: int) -> bool:
    return state is not None and not state["dirty"] and state["revision"] == revision


def _write(session: neo4j.Session, cypher: str, values: dict[str, Any] | None = None) -> list[Any]:
    return session.execute_write(lambda transaction: transaction.run(cypher, values).values())


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if key != "_hoptrail"}

    from neo4j.graph import Node, Relationship
    from neo4j.graph import Path as GraphPath

    if isinstance(value, Node):
        label = min(value.labels, key=lambda label: (f"{MARK}{label}" not in value.labels, label), default=None)
        return {"_label": label, **_plain(dict(value))}
    if isinstance(value, Relationship):
        return {"_type": value.type, **_plain(dict(value))}
    if isinstance(value, GraphPath):
        return {"nodes": _plain(list(value.nodes)), "relationships": _plain(list(value.relationships))}
    return value.to_native() if hasattr(value, "to_native") else value
