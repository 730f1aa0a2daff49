"""CSV, TSV and their like."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.drafts import ends_sentence
from hoptrail.extraction.readers.limits import MAX_CELLS, check_count
from hoptrail.extraction.readers.spreadsheets.sheets import SAMPLE_ROWS, Sheet

_DELIMITERS = "\t;|,"  # the rarer in prose, the earlier: it wins a tie
_SEPARATOR_LINE = re.compile(r'\A"?sep=(.)"?\n')


def _csv_rows(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fit(sample: str, delimiter: str) -> tuple[float, int]:
    """The share of rows that have the usual number of cells, and that number."""
    widths = Counter(len(row) for row in islice(_csv_rows(sample, delimiter), SAMPLE_ROWS) if any(row))
    count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
    return count / max(widths.total(), 1), width


def _delimiter(sample: str) -> str:
    def merit(delimiter: str) -> tuple[float, bool]:
        share, width = _fit(sample, delimiter)
        return share, width > 2

    return max(_DELIMITERS, key=merit)


def looks_delimited(sample: str, *, sure: bool) -> bool:
    """Whether text is a table. With `sure`, only if it cannot well be prose that happens to have commas."""
    if _SEPARATOR_LINE.match(sample):
        return True
    delimiter = _delimiter(sample)
    share, width = _fit(sample, delimiter)
    rows = [row for row in islice(_csv_rows(sample, delimiter), SAMPLE_ROWS) if len(row) == width]
    if not width or (ends_sentence(rows[0][-1]) and max(len(cell.split()) for cell in rows[0]) > 5):
        return False
    if not sure:
        return share >= 0.3
    if len(rows) < 4 and any(ends_sentence(row[-1]) and row[0].count(". ") for row in rows):
        return False
    spaced = sample.count(f"{delimiter} ") > sample.count(delimiter) / 2 and delimiter in ",;"
    return (
        share >= 0.7 and len(rows) > 1 and not spaced and all(len(cell) < 60 for cell in rows[0]) and any(rows[0][:-1])
    )


def read_delimited(text: str) -> Sheet:
    if text.startswith("```"):  # pasted from a chat
        text = text.partition("\n")[2].rstrip().removesuffix("```")
    stated = _SEPARATOR_LINE.match(text)
    text = text[stated.end() :] if stated else text
    delimiter = stated[1] if stated else _delimiter(text[:50_000])
    check_count(text.count(delimiter) + text.count("\n"), 2 * MAX_CELLS, "cells and separators")
    try:
        rows = list(_csv_rows(text, delimiter, strict=True))
    except csv.Error as error:
        if "expected after" not in str(error):
            raise ReadError(
                f"The table is truncated, or a cell opens a quotation mark and never closes it ({error}). Correct it."
            ) from None
        rows = list(_csv_rows(text, delimiter))  # text after a closing quote loses nothing
    return Sheet("", rows)
