"""SQLite, opened read-only and behind an authorizer."""

from __future__ import annotations

import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from hoptrail.agent.external.sql_engine import ONLY_SELECT, Rows, Words, no_such_table, not_listed, too_slow
from hoptrail.agent.external.tool import SourceDown
from hoptrail.core.errors import HoptrailError

_CONNECT_SECONDS = 10
_LARGEST_VALUE = 10_000_000
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_INTERNAL = ("sqlite_master", "sqlite_schema", "sqlite_dbpage", "sqlite_stmt", "dbstat", "bytecode", "tables_used")
_UNREADABLE = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_CORRUPT", "SQLITE_IOERR", "SQLITE_NOTADB")
_TABLES = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"


class Sqlite:
    dialect = "SQLite"

    def __init__(self, path: Path, tables: Sequence[str] | None) -> None:
        self._path, self._tables = path.expanduser().absolute(), tables

    def schema(self) -> dict[str, str]:
        with self._connect(_CONNECT_SECONDS) as database:
            return {_quoted(name): _columns(database, name) for name in self._listed(database)}

    @contextmanager
    def select(self, query: str, seconds: float) -> Iterator[Rows]:
        with self._connect(seconds) as database:
            words, listed = Words(query), set(self._listed(database))
            suspects = {name for (name,) in database.execute(_TABLES) if name not in listed and words.has(name)}
            pages = dict(database.execute("SELECT rootpage, tbl_name FROM sqlite_master"))
            virtual = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage = 0")
            # These are read by ways that leave no trace in the program, so to name one is enough.
            for name in [*_INTERNAL, *(name for (name,) in virtual)]:
                if name not in listed and words.has(name):
                    raise not_listed(name)
            authorizer = _Authorizer(suspects)
            database.set_authorizer(authorizer)
            try:
                # The authorizer is not asked about a table that only a USING or NATURAL join reads.
                for _, step, _, page, *_ in database.execute(f"EXPLAIN {query}").fetchall():
                    if step in ("OpenRead", "ReopenIdx") and pages.get(page) in suspects:
                        raise not_listed(pages[page])
                    if step == "Vacuum":
                        raise HoptrailError(ONLY_SELECT)
                cursor = database.execute(query)
                if not cursor.description:
                    raise HoptrailError(ONLY_SELECT)
                yield [column[0] for column in cursor.description], cursor
            except sqlite3.Error:
                if authorizer.refusal:
                    raise authorizer.refusal from None
                raise

    def _listed(self, database: sqlite3.Connection) -> list[str]:
        known = {name.lower(): name for (name,) in database.execute(_TABLES) if not name.startswith("sqlite_")}
        if self._tables is None:
            return list(known.values())
        if missing := [name for name in self._tables if name.lower() not in known]:
            raise no_such_table(missing[0], known.values())
        return [known[name.lower()] for name in self._tables]

    @contextmanager
    def _connect(self, seconds: float) -> Iterator[sqlite3.Connection]:
        if not self._path.is_file():
            raise SourceDown(f"There is no SQLite file at {self._path}. Give its path, or a postgresql:// URL.")
        deadline, address = time.monotonic() + seconds, f"{self._path.as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(address, seconds, isolation_level=None, uri=True)) as database:
                database.execute("PRAGMA query_only = ON")
                database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
                database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LARGEST_VALUE)
                database.set_progress_handler(lambda: time.monotonic() > deadline, 200)
                database.text_factory = lambda raw: raw.decode(errors="replace")
                yield database
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith(_UNREADABLE):
                raise SourceDown(f"SQLite: {error}") from None
            raise too_slow(seconds) if time.monotonic() > deadline else HoptrailError(f"SQLite: {error}") from None


class _Authorizer:
    def __init__(self, suspects: set[str]) -> None:
        self._suspects = {name.lower() for name in suspects}
        self.refusal: HoptrailError | None = None

    def __call__(self, action: int, first: str | None, second: str | None, _: str | None, view: str | None) -> int:
        is_allowed = (
            action in _READING
            or (action == sqlite3.SQLITE_FUNCTION and second not in _UNSAFE_FUNCTIONS)
            # SQLite asks for these two itself when it opens a virtual table, such as json_each. Neither writes.
            or (action, first) in ((sqlite3.SQLITE_UPDATE, "sqlite_master"), (sqlite3.SQLITE_PRAGMA, "data_version"))
        )
        if not is_allowed:
            self.refusal = HoptrailError(ONLY_SELECT)
        for name in (view, first if action == sqlite3.SQLITE_READ else None):
            if name and name.lower() in self._suspects:
                self.refusal = not_listed(name)
        return sqlite3.SQLITE_DENY if self.refusal else sqlite3.SQLITE_OK


def _columns(database: sqlite3.Connection, table: str) -> str:
    try:
        columns = database.execute("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1", [table]).fetchall()
    except sqlite3.OperationalError as error:
        return f"unusable: {error}"  # one broken view should not take the other tables away
    keys = dict(database.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [table]))
    return ", ".join(
        f"{_quoted(name)} {kind}".strip() + (f" REFERENCES {_quoted(keys[name])}" if name in keys else "")
        for name, kind in columns
    )


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name) else '"' + name.replace('"', '""') + '"'
