"""What readers produce: a document as a list of cleaned blocks, whatever its file format."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from hoptrail.core.documents import Notice

# The headings under which an e-mail has what others wrote start with these words.
EARLIER_MESSAGE = "Earlier message"
FORWARDED_MESSAGE = "Forwarded message"


@dataclass
class Block:
    """A heading, a paragraph or a table.

    A paragraph's wrapped lines are joined; a newline in `text` is one that the author meant (an address, a signature
    block). A list item is a paragraph that starts with "• ". A table has `rows` of equal length with no padding cells,
    of which the first `header_rows` are its header, and no `text`. A form's fields are a paragraph of "Label: value"
    lines, one paragraph for each party or record.
    """

    kind: Literal["heading", "paragraph", "table"]
    text: str = ""
    level: int = 1  # of a heading
    page: int | None = None
    page_breaks: list[tuple[int, int]] = field(default_factory=list)  # (offset in `text`, the page that starts there)
    rows: list[list[str]] = field(default_factory=list)
    header_rows: int = 0


@dataclass
class ParsedDocument:
    """One document of a file. A JSONL file, an archive or an e-mail with attachments holds several.

    `metadata` is the user's, and what the format itself states, under these keys where they apply: `date` (ISO),
    `form` ("10-K", "4"), `company` and `cik` (the registrant, issuer or subject company), `from`, `to`.
    """

    id: str
    hash: str  # of this document's own content
    blocks: list[Block]
    title: str = ""  # only one that the text states, or that the user gave
    metadata: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    file_title: str = ""  # from the file's properties; used only if the text does not say what it is
    original: bytes | None = field(default=None, repr=False)  # None for given text
    attachments: list[str] = field(default_factory=list)  # ids of the other documents that are in `original`


@dataclass
class Reading:
    """All that one file gave: its documents, and the parts of it that failed."""

    documents: list[ParsedDocument] = field(default_factory=list)
    failed: list[Notice] = field(default_factory=list)
