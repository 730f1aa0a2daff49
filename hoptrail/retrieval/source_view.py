"""The place in a document that a citation points to."""

from __future__ import annotations

from itertools import pairwise

from hoptrail.core.documents import Chunk
from hoptrail.core.errors import HoptrailError
from hoptrail.core.sources import SourceView
from hoptrail.extraction.readers.detection import binary_format
from hoptrail.extraction.readers.pdf.highlights import Sought, highlights, page_image
from hoptrail.retrieval.snapshot import Snapshot

CHUNKS_SHOWN, CHUNKS_BEFORE = 20, 3


def source_view(
    snapshot: Snapshot, document_id: str, chunk_id: str, quote: str, figure: str, page: int | None, start: int | None
) -> SourceView:
    manifest = snapshot.known_manifest(document_id)
    chunks = snapshot.record.chunks_with([chunk_id]) if chunk_id else []
    cited = next((one for one in chunks if one.document_id == manifest.id and quote in one.text), None)
    start = max(cited.position - CHUNKS_BEFORE if cited and start is None else start or 0, 0)
    original = snapshot.original(manifest.hash)
    view = SourceView(
        document=manifest,
        chunks=snapshot.record.chunks_between(manifest.id, start, start + CHUNKS_SHOWN),
        has_original=original is not None,
        is_quote_gone=bool(chunk_id) and cited is None,
    )
    if original is None or not _is_pdf(original):
        return view
    page = page or (cited and cited.page_of(quote)) or 1
    found, pages = highlights(original, page, _on_page(cited, quote, figure, page) if cited else Sought(""))
    return view.model_copy(update={"page": page, "pages": pages, "highlights": found})


def image_of(snapshot: Snapshot, document_id: str, page: int) -> bytes:
    original = snapshot.original(snapshot.known_manifest(document_id).hash)
    if original is None or not _is_pdf(original):
        raise HoptrailError(f"{document_id} has no page to draw: it is not a PDF, or its file is not kept.")
    return page_image(original, page)


def _is_pdf(original: bytes) -> bool:
    return binary_format(original) == "pdf"


def _on_page(chunk: Chunk, quote: str, figure: str, page: int) -> Sought:
    """A quote may run over a page's end."""
    text, start = chunk.text, chunk.text.find(quote)
    for (first, number), (last, _) in pairwise([(0, chunk.page), *chunk.page_breaks, (len(text), None)]):
        a, b = max(start, first), min(start + len(quote), last)
        if number == page and a < b:
            return Sought(text[a:b], text[first:a], text[b:last], figure)
    return Sought("")
