"""What a search finds, and how a part of it is cited."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from hoptrail.core.values import Value

SearchMode = Literal["hybrid", "vector", "text", "phrase"]


def describe_place(document_id: str, page: int | None, section: str, clause: str | None = None) -> str:
    if clause and not re.search(rf"(?<![\w.]){re.escape(clause)}(?![.\d(]?\w)", section):
        section = ", ".join(filter(None, (section, f"clause {clause}" if " " not in clause else clause)))
    return ", ".join(part for part in (document_id, f"page {page}" if page else "", section) if part)


class Passage(Value):
    document_id: str
    chunk_id: str
    text: str
    score: float
    title: str = ""
    section: str = ""
    page: int | None = None


class Passages(list[Passage]):
    """What a search found. A phrase has the `total` of passages that hold it; `absent` are names that none holds."""

    total: int | None = None
    absent: Sequence[str] = ()


class Citation(Value):
    document_id: str
    document_hash: str
    chunk_id: str
    quote: str
    page: int | None = None
    location: str
    clause: str | None = None  # in a contract, such as "7.9(b)"
    tool: str | None = None  # set, with the query that produced it, when the source is not a document
    query: str | None = None
