"""A SQL database as a read-only tool."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hoptrail.agent.external.sql_engine import Engine, Rows
from hoptrail.agent.external.sql_sqlite import Sqlite
from hoptrail.agent.external.tool import ExternalTool
from hoptrail.core.errors import HoptrailError

SECONDS = 30.0
MAX_ROWS = 200
MAX_QUERY_CHARACTERS = 10_000
RESULT_CHARACTERS = 7500  # under the cap on any tool's result, so that the cut falls between rows
SCHEMA_CHARACTERS = 8000
_ARGUMENTS = {
    "type": "object",
    "properties": {"query": {"type": "string"}},
    "required": ["query"],
    "additionalProperties": False,
}


class SqlDatabase:
    """A SQLite file or a postgresql:// URL that a model may query and cannot change.

    `description` tells it what the data is. With `tables`, only those tables and views are shown and can be read.
    """

    def __init__(
        self,
        url_or_sqlite_path: str | os.PathLike[str],
        *,
        name: str = "sql",
        description: str = "",
        tables: Iterable[str] | None = None,
    ) -> None:
        listed = None if tables is None else [tables] if isinstance(tables, str) else list(tables)
        if listed is not None and not (listed and all(isinstance(one, str) for one in listed)):
            raise HoptrailError("`tables` lists the names of one or more tables. Leave it out to allow them all.")
        self._engine = _engine(url_or_sqlite_path, listed)
        self.name = name
        self._offer = ExternalTool(name, description, _ARGUMENTS, self._run)

    def __repr__(self) -> str:
        return f"<SqlDatabase {self._offer.name!r}: {self._engine.dialect}>"

    def offers(self) -> Iterable[ExternalTool]:
        told = (
            f"{self._offer.description}\nRun one SELECT on a read-only {self._engine.dialect} database. At most "
            f"{MAX_ROWS} rows come back, so filter, count and add up in SQL. Select the columns that say whom and "
            f"when a figure is for, since rows are quoted as evidence. Tables:\n{_described(self._engine.schema())}"
        )
        return [replace(self._offer, description=told.strip())]

    def close(self) -> None:
        """Each query has a connection of its own, so nothing is held."""

    def _run(self, arguments: dict[str, Any], seconds: float) -> str:
        query = arguments["query"]
        if len(query) > MAX_QUERY_CHARACTERS:
            raise HoptrailError(f"A query may have {MAX_QUERY_CHARACTERS} characters; this has {len(query)}.")
        if re.search(r"[\x00\ud800-\udfff]", query):
            raise HoptrailError("The query has a NUL or a broken character in it.")
        with self._engine.select(query, min(seconds, SECONDS)) as rows:
            return _lines(rows)


def _engine(place: str | os.PathLike[str], tables: Sequence[str] | None) -> Engine:
    if isinstance(place, os.PathLike):
        return Sqlite(Path(place), tables)
    if isinstance(place, str) and (url := re.fullmatch(r"(?s)\s*(\w+)(?:\+\w+)?://(.*)", place)):
        scheme, rest = url[1].lower(), url[2].strip()
        if scheme == "sqlite":
            return Sqlite(Path(rest.removeprefix("/")), tables)
        if scheme not in ("postgresql", "postgres"):
            raise HoptrailError(
                f"Only SQLite and PostgreSQL can be kept read-only, not {scheme}. Wrap your queries in a function."
            )
        try:
            from hoptrail.agent.external.sql_postgres import Postgres
        except ImportError as error:
            raise HoptrailError('PostgreSQL needs the sql extra: run `pip install ".[sql]"` in a clone.') from error
        return Postgres(f"postgresql://{rest}", tables)
    # A connection string in some other form must not be shown back as a missing file.
    if not isinstance(place, str) or re.search(r"(?i)://|(password|pwd)\s*=|:[^\\/]*@", place):
        raise HoptrailError("Give the path of a SQLite file, or a URL that starts with postgresql://.")
    return Sqlite(Path(place), tables)


def _described(schema: dict[str, str]) -> str:
    lines, rest, room = [], [], SCHEMA_CHARACTERS * 3 // 4
    for table, columns in schema.items():
        if len(line := f"{table}({columns})") < room:
            lines.append(line)
            room -= len(line) + 1
        else:
            rest.append(table)
    if rest:
        names, room = ", ".join(rest), SCHEMA_CHARACTERS // 4
        names = names if len(names) <= room else names[:room].rpartition(", ")[0] + ", ..."
        lines.append(f"{len(rest)} more, whose columns SELECT * with LIMIT 1 shows: {names}")
    return "\n".join(lines)


def _lines(result: Rows) -> str:
    """Each row names its columns, so that a quote of one line can be understood alone."""
    columns, rows = result
    lines: list[str] = []
    room = RESULT_CHARACTERS
    for row in rows:
        line = " | ".join(f"{column}: {_cell(value)}" for column, value in zip(columns, row, strict=True))
        room -= len(line) + 1
        if room < 0 and not lines:
            return f"{line[:RESULT_CHARACTERS]}\nCUT SHORT: this is only the start of the first row. Select less."
        if room < 0 or len(lines) == MAX_ROWS:
            return "\n".join([*lines, f"CUT SHORT: there are more rows than these {len(lines)}. Filter or aggregate."])
        lines.append(line)
    return "\n".join(lines)


def _cell(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bytes):
        return f"({len(value)} bytes)"
    text = str(value)[: RESULT_CHARACTERS + 1]
    # In quotes, a value cannot pass for another column, another row or NULL.
    is_plain = text not in ("", "NULL") and "|" not in text and text.isprintable()
    return text if is_plain else json.dumps(text, ensure_ascii=False)
