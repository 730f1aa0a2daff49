"""What is kept beside the record and is no part of it: paid replies, dismissals, past runs, memory.

It is SQLite, so that readers in several processes can write to it without the writer's lock.
"""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hoptrail.core.errors import StateDBError

_SCHEMA = """
PRAGMA secure_delete = ON;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS slips (id INTEGER PRIMARY KEY, kind TEXT, key TEXT, body TEXT, drawn TEXT, time REAL,
                                  UNIQUE (kind, key));
CREATE TABLE IF NOT EXISTS sources (slip INTEGER REFERENCES slips ON DELETE CASCADE, document_id TEXT);
CREATE INDEX IF NOT EXISTS by_document ON sources (document_id);
CREATE INDEX IF NOT EXISTS by_slip ON sources (slip);
"""
_OF_DOCUMENT = "id IN (SELECT slip FROM sources WHERE document_id = ?)"
_WAIT_SECONDS = 30
ANY_DOCUMENT = ""  # no document has this id


@dataclass(frozen=True)
class StateEntry:
    """`body` and `drawn` are JSON values. `drawn` holds whatever comes from the text of `documents`, and becomes None
    when one of them is removed or edited."""

    key: str
    body: Any = None
    drawn: Any = None
    documents: Collection[str] = ()
    time: float = 0.0  # when it was put, in seconds since the epoch


class StateDB:
    def __init__(self, path: Path) -> None:
        self._path = path

    @property
    def path(self) -> Path:
        return self._path

    def put(self, kind: str, entries: Iterable[StateEntry], *, replace_all: bool = False) -> None:
        """Add or replace entries by key, in one transaction. `replace_all` first drops every other of their kind."""
        with self._database() as database:
            if replace_all:
                database.execute("DELETE FROM slips WHERE kind = ?", (kind,))
            for entry in entries:
                database.execute("DELETE FROM slips WHERE kind = ? AND key = ?", (kind, entry.key))
                row = kind, entry.key, json.dumps(entry.body), json.dumps(entry.drawn), entry.time or time.time()
                added = database.execute("INSERT INTO slips VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
                database.executemany(
                    "INSERT INTO sources VALUES (?, ?)", [(added, one) for one in set(entry.documents)]
                )

    def get(self, kind: str, key: str) -> StateEntry | None:
        return next(iter(self._select("kind = ? AND key = ?", kind, key)), None)

    def all(self, kind: str, prefix: str = "") -> list[StateEntry]:
        """Those whose key starts so, oldest first. Their `documents` are not filled in."""
        return self._select("kind = ? AND key >= ? AND key < ?", kind, prefix, prefix + "\U0010ffff")

    def drop(self, kind: str, keys: Iterable[str]) -> int:
        """How many there were to drop. Of several processes that drop one entry, only one is told 1."""
        return self._change("DELETE FROM slips WHERE kind = ? AND key = ?", [(kind, key) for key in keys])

    def drop_for(self, kind: str, document_ids: Iterable[str]) -> None:
        self._change(f"DELETE FROM slips WHERE {_OF_DOCUMENT} AND kind = ?", [(one, kind) for one in document_ids])

    def erase(self, document_ids: Iterable[str]) -> None:
        if rows := [(one,) for one in document_ids]:
            self._change(f"UPDATE slips SET drawn = 'null' WHERE {_OF_DOCUMENT}", [*rows, (ANY_DOCUMENT,)])

    def blank(self, kind: str, keys: Iterable[str]) -> None:
        """Erase what these entries have drawn from documents."""
        self._change("UPDATE slips SET drawn = 'null' WHERE kind = ? AND key = ?", [(kind, key) for key in keys])

    def _select(self, condition: str, *values: str) -> list[StateEntry]:
        if not self._path.exists():
            return []
        with self._database() as database:
            rows = database.execute(f"SELECT key, body, drawn, time FROM slips WHERE {condition} ORDER BY id", values)
            return [StateEntry(key, json.loads(body), json.loads(drawn), (), made) for key, body, drawn, made in rows]

    def _change(self, statement: str, rows: list[Any]) -> int:
        if not rows or not self._path.exists():
            return 0
        with self._database() as database:
            return database.executemany(statement, rows).rowcount

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, _WAIT_SECONDS, isolation_level="IMMEDIATE")) as database, database:
                database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise StateDBError(f"Cannot use {self._path}: {error}.") from error
