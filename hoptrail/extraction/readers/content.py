"""What a format's reader returns, before the document has an id."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from hoptrail.extraction.blocks import Block

NO_TEXT = "The document has no text."
STRUCK = "The file has struck-through text, which was left out."

# The spellings that EDGAR prescribes, where a date with slashes has the month first.
_DATE_FORMATS = ("%Y-%m-%d", "%Y%m%d", "%m/%d/%Y", "%m-%d-%Y", "%B %d %Y", "%b %d %Y", "%d %B %Y")


Member = tuple[str, Callable[[], bytes]]  # of an archive or a message: its name, and what loads it


@dataclass
class Content:
    blocks: list[Block]
    title: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    file_title: str = ""  # from the file's properties, which often have a template's or a printer's


def iso_date(text: str) -> str | None:
    plain = " ".join(text.replace(",", " ").replace(".", " ").split())
    for spelling in _DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(plain, spelling).date().isoformat()
    return None
