"""PostgreSQL: one statement, as a cursor, in a read-only transaction that is never committed.

The server parses the query, so no second parser can read it differently. A cursor takes nothing but a SELECT, and the
locks that declaring it takes show which tables it reads.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from hoptrail.agent.external.sql_engine import ONLY_SELECT, Rows, Words, no_such_table, not_listed, too_slow
from hoptrail.agent.external.tool import SourceDown
from hoptrail.core.errors import HoptrailError

Database = psycopg.Connection[tuple[Any, ...]]

_CONNECT_SECONDS = 10
_DOWN = ("08", "28", "57P", "58")  # classes of SQLSTATE: the connection, the login, a shutdown, the disk
_ROWS_A_FETCH = 25
_TABLES = """
SELECT c.oid, c.oid::regclass::text, c.relname, n.nspname
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
  AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT') ORDER BY 2"""
_COLUMNS = """
SELECT a.attrelid, string_agg(quote_ident(a.attname) || ' ' || format_type(a.atttypid, a.atttypmod) || coalesce(
    (SELECT ' REFERENCES ' || min(k.confrelid::regclass::text) FROM pg_constraint k
     WHERE k.conrelid = a.attrelid AND k.contype = 'f' AND a.attnum = ANY(k.conkey)), ''), ', ' ORDER BY a.attnum)
FROM pg_attribute a WHERE a.attrelid = ANY(%s::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
  AND has_column_privilege(a.attrelid, a.attnum, 'SELECT') GROUP BY 1"""
_LOCKED = "SELECT relation FROM pg_lock_status() WHERE pid = pg_backend_pid() AND relation IS NOT NULL"
_NAMES = """
SELECT c.relname, n.nspname, pg_table_is_visible(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid = ANY(%s::oid[]) AND c.relkind NOT IN ('i', 'I')"""
# Immutable functions read and change nothing, but only the labels of the server (oids under 16384) and of its
# extensions are trusted. Extensions add to common names: citext has a `max`, and pgvector a `sum`.
_DOUBTFUL_FUNCTIONS = """
SELECT proname, bool_and(oid < 16384), bool_or(pronargs >= 1 AND pronargs - pronargdefaults <= 1) FROM pg_proc
WHERE provolatile != 'i' OR oid >= 16384
  AND oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND deptype = 'e') GROUP BY 1"""
# Built-in ones that are not immutable only because they depend on the clock, the locale or chance.
_HARMLESS = re.compile(
    r"age|now|date(_add|_subtract|_part|_trunc)?|extract|overlaps|time(stamp)?(tz)?|timezone|make_timestamptz"
    r"|(clock|statement|transaction)_timestamp|to_(char|date|number|timestamp)|numeric|money|text|length|random"
    r"|concat(_ws)?|format|quote_(literal|nullable)|convert(_from|_to)?|array_to_string|generate_series"
    r"|jsonb?_\w+|(row_|array_)?to_jsonb?|to_tsvector|(plain|phrase|websearch_)?to_tsquery|ts_headline|pg_typeof"
)


class Postgres:
    dialect = "PostgreSQL"

    def __init__(self, url: str, tables: Sequence[str] | None) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            given = {}  # its message quotes the URL
        # A raw @ or / in a password puts a part of it in another field, which errors then show.
        if not given or any("@" in str(given.get(field)) for field in ("host", "port", "dbname")):
            raise HoptrailError(
                "The URL is not postgresql://user:password@host:port/database. Percent-encode any @, / or % in a part."
            )
        self._login: dict[str, Any] = {"connect_timeout": _CONNECT_SECONDS, **given, "client_encoding": "utf8"}
        self._tables = tables

    def schema(self) -> dict[str, str]:
        with self._connect(_CONNECT_SECONDS) as database:
            listed = self._listed(database)
            columns = dict(database.execute(_COLUMNS, [list(listed)]).fetchall())
            return {name: columns.get(table, "") for table, name in listed.items()}

    @contextmanager
    def select(self, query: str, seconds: float) -> Iterator[Rows]:
        if re.search(r'(?i)u&"', query):
            raise HoptrailError("Write names plainly, with no Unicode escapes.")
        deadline = time.monotonic() + seconds
        with self._connect(seconds) as database:
            listed = self._listed(database)
            _check_functions(database, query)
            database.rollback()  # so that the only locks are the query's
            _limit(database, deadline)
            with database.cursor("result", scrollable=False) as cursor:
                try:
                    cursor.execute(query.encode())  # by the extended protocol, which takes one statement
                except psycopg.errors.SyntaxError as error:
                    raise HoptrailError(f"PostgreSQL: {error.diag.message_primary}. {ONLY_SELECT}") from None
                _check_tables(database, query, listed)
                yield [column.name for column in cursor.description or ()], _fetch(database, deadline)

    def _listed(self, database: Database) -> dict[int, str]:
        known = database.execute(_TABLES).fetchall()
        if self._tables is None:
            return {table: written for table, written, _, _ in known}
        spellings = {f"{schema}.{name}": (table, written) for table, written, name, schema in known}
        spellings |= {name: (table, written) for table, written, name, _ in known if written == f'"{name}"'}
        spellings |= {written: (table, written) for table, written, _, _ in known}
        if missing := [name for name in self._tables if name not in spellings]:
            raise no_such_table(missing[0], [written for _, written, _, _ in known])
        return dict(spellings[name] for name in self._tables)

    @contextmanager
    def _connect(self, seconds: float) -> Iterator[Database]:
        deadline = time.monotonic() + seconds
        try:
            # Closing rolls back. The connection's own `with` would commit.
            with closing(psycopg.connect(**self._login, prepare_threshold=None)) as database:
                database.read_only = True
                _limit(database, deadline)
                yield database
            return
        except psycopg.errors.QueryCanceled:
            raise too_slow(seconds) from None
        except psycopg.Error as error:
            is_down = isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08").startswith(_DOWN)
            cause = error.diag.message_primary
            if not cause:
                cause, password = " ".join(str(error).split()), self._login.get("password")
                cause = cause.replace(password, "***") if password else cause
        # Raised out here, it does not carry the driver's error, which holds the login.
        raise (SourceDown if is_down else HoptrailError)(f"PostgreSQL: {cause}")


def _limit(database: Database, deadline: float) -> None:
    database.execute(f"SET LOCAL statement_timeout = {max(1, int((deadline - time.monotonic()) * 1000))}")


def _check_functions(database: Database, query: str) -> None:
    """A read-only transaction still lets functions read files, run SQL, take locks and signal other sessions."""
    words, has_comment = Words(query), "--" in query or "/*" in query
    for name, is_built_in, takes_one in database.execute(_DOUBTFUL_FUNCTIONS):
        if is_built_in and _HARMLESS.fullmatch(name):
            continue
        # `(x).f` is another way to write `f(x)`, and a comment can stand between the dot and the name.
        is_field = takes_one and words.has(name, before="" if has_comment else r"\.\s*")
        if is_field or words.has(name, after=r"\s*(\(|--|/\*)"):
            raise HoptrailError(
                f"The function {name} may not be used: only built-in functions that neither change nor read anything."
            )


def _check_tables(database: Database, query: str, listed: dict[int, str]) -> None:
    locked = [table for (table,) in database.execute(_LOCKED) if table not in listed]
    # A view often has the name of the table behind it, in another schema. Its full name is no mention of that table.
    for name in listed.values():
        if "." in name and name in query and '"' not in query:
            query = re.sub(rf"(?<![^\s,(]){re.escape(name)}(?![^\s,);])", " ", query, flags=re.ASCII)
    words = Words(query)
    for name, schema, is_visible in database.execute(_NAMES, [locked]):
        if words.has(name) and (is_visible or words.has(schema)):
            raise not_listed(name)


def _fetch(database: Database, deadline: float) -> Iterator[Sequence[str | None]]:
    """Values as the server writes them, so that none is rounded or out of Python's range."""
    while True:
        _limit(database, deadline)
        batch = database.execute(f"FETCH {_ROWS_A_FETCH} FROM result").pgresult
        assert batch is not None
        for row in range(batch.ntuples):
            values = (batch.get_value(row, column) for column in range(batch.nfields))
            yield [None if value is None else value.decode(errors="replace") for value in values]
        if batch.ntuples < _ROWS_A_FETCH:
            return
