"""A place in a document as a reader is shown it, and what there is to browse."""

from __future__ import annotations

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.entities import Entity
from hoptrail.core.links import Link
from hoptrail.core.values import Value


class Highlight(Value):
    """A rectangle on a page's image, in shares of its width and height from the top left."""

    left: float
    top: float
    width: float
    height: float
    is_figure: bool = False  # it is the one cell that is meant, inside a quoted row


class SourceView(Value):
    document: Manifest
    chunks: list[Chunk]  # the cited one and its neighbours, in order
    has_original: bool
    page: int | None = None  # these three only for a PDF whose file is kept
    pages: int | None = None
    highlights: list[Highlight] = []
    is_quote_gone: bool = False  # the document has been edited, and no longer has it there


class DocumentList(Value):
    total: int  # of those that match
    documents: list[Manifest]


class Neighbourhood(Value):
    entity: Entity
    links: list[Link]
    counts: dict[str, int]  # of all its facts, by relation
