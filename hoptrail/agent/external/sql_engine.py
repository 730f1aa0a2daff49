"""What the SQL tool needs of a database, and what the two engines share."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from hoptrail.core.errors import HoptrailError

Rows = tuple[Sequence[str], Iterator[Sequence[object]]]  # the columns' names, and the rows

ONLY_SELECT = "The database is read-only: only one SELECT statement can run."
_QUOTES = re.compile(r"[\"'`]+")
_MAY_BE_CUT = 60  # PostgreSQL reads only the first 63 bytes of a name


class Engine(Protocol):
    dialect: str

    def schema(self) -> dict[str, str]:
        """The columns of each table that can be read, in words."""

    def select(self, query: str, seconds: float) -> AbstractContextManager[Rows]: ...


class Words:
    """A query's text, searched for names with no regard to its grammar, so that no spelling can hide one.

    A database tells which tables a query reads, but not whether by name or through a view. One that is read and not
    named is behind a view.
    """

    def __init__(self, query: str) -> None:
        self._text = _plain(query)

    def has(self, name: str, *, before: str = "", after: str = "") -> bool:
        """`before` and `after` are patterns for what must stand next to it."""
        plain = _plain(name).strip()
        if plain not in self._text:
            return False
        if len(name.encode()) >= _MAY_BE_CUT or not re.fullmatch(r"\w(.*\w)?", plain):
            return True
        return bool(re.search(rf"{before}(?<![a-z_]){re.escape(plain)}(?![a-z0-9_]){after}", self._text))


def _plain(text: str) -> str:
    return _QUOTES.sub(" ", text).casefold()


def not_listed(table: str) -> HoptrailError:
    return HoptrailError(f"The table {table} may not be read. Use those in the tool's description.")


def no_such_table(table: str, known: Collection[str]) -> HoptrailError:
    return HoptrailError(f"`tables` lists {table!r}, which the database lacks. It has: {', '.join(known):.500}.")


def too_slow(seconds: float) -> HoptrailError:
    return HoptrailError(f"The query was stopped at its limit of {seconds:.3g} s. Ask for less.")
