"""A user's list of questions or names: given as it is, or in a file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from hoptrail.core.errors import HoptrailError, ReadError
from hoptrail.extraction.readers.characters import unify_newlines

Listed = str | os.PathLike[str] | Iterable[str]
_SUFFIXES = (".txt", ".md", ".csv", ".tsv", ".xlsx", ".jsonl")
_CELL_END = re.compile(r"\t\S|[,;][^\s\d,;]")  # in a name or a sentence, a space follows, or more of a number


def read_list(given: Listed, field: str) -> list[str]:
    """A text is a path if it ends as a list's file does, and else a list of one."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and given.lower().endswith(_SUFFIXES)):
        try:
            items = _from_file(Path(given).expanduser(), field)
        except ReadError as error:
            raise HoptrailError(f"Cannot read {given}: {error}") from error
    else:
        items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if wrong := [item for item in items if not isinstance(item, str)]:
        raise HoptrailError(f"Each {field} must be text, not {wrong[0]!r:.80}.")
    return [item.strip() for item in items if item.strip()]


def _from_file(path: Path, field: str) -> list[str]:
    # Imported only now, since every knowledge base imports this file and few are given a list.
    from hoptrail.extraction.readers.files import read_sheets
    from hoptrail.extraction.readers.spreadsheets.sheets import tables_of

    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        rows = next((table.rows for sheet in read_sheets(path) for table in tables_of(sheet) if table.rows), [])
        header = [cell.strip().casefold().removesuffix("s") for cell in rows[0]] if rows else []
        fitting = [place for place, cell in enumerate(header) if cell.split()[-1:] == [field]]
        column = header.index(field) if field in header else fitting[0] if len(fitting) == 1 else None
        is_text = path.suffix.lower() != ".xlsx"
        if column is None and len(header) > 1 and (fitting or (is_text and _CELL_END.search(_lines(path)[0]))):
            raise ReadError(f"It has several columns. Head the one to use {field!r}.")
        if column is None and is_text:
            # With no header, a comma is more likely part of a name than the end of a cell.
            return [line.strip().removeprefix('"').removesuffix('"') for line in _lines(path)]
        return [row[column or 0] for row in rows[column is not None :] if len(row) > (column or 0)]
    if path.suffix.lower() != ".jsonl":
        return _lines(path)
    try:
        return [json.loads(line)[field] for line in _lines(path) if line.strip()]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ReadError(f"Each line must be a JSON object with a {field!r}.") from error


def _lines(path: Path) -> list[str]:
    from hoptrail.extraction.readers.files import load_text

    return unify_newlines(load_text(path)).split("\n")
