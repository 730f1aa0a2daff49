"""From a parsed document to its manifest, its chunks, and what each chunk needs to know of the rest."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.values import digest
from hoptrail.extraction.blocks import ParsedDocument
from hoptrail.extraction.context.cover import Cover, read_cover
from hoptrail.extraction.context.reading import DocumentContext
from hoptrail.extraction.scope import Scope
from hoptrail.extraction.structure.chunking import cut
from hoptrail.extraction.structure.sections import SEPARATOR

CONTEXT_HEADINGS = 2  # more would crowd the text out of the embedder


@dataclass
class Prepared:
    manifest: Manifest
    chunks: list[Chunk]
    scopes: list[Scope]  # one for each chunk
    original: bytes | None
    attachments: list[str]


def prepare(parsed: ParsedDocument) -> Prepared:
    """Cut a document into chunks and work out its context. No model runs here."""
    pieces = cut(parsed.blocks)
    context = DocumentContext(parsed, pieces)
    scopes = list(context.scopes())
    subject = context.subject.text if context.subject else ""
    cover = read_cover(context.text, context.kind, context.date, parsed.metadata)
    made = _made_title(context, subject, cover)
    title = parsed.title or (made if subject else "") or parsed.file_title or made
    chunks = []
    repeats: Counter[str] = Counter()
    for position, (piece, scope) in enumerate(zip(pieces, scopes, strict=True)):
        repeats[piece.text] += 1
        labels = [title or subject, made]
        labels += [scope.agreement.text if scope.agreement and piece.part else ""]
        labels += [SEPARATOR.join(piece.section.split(SEPARATOR)[-CONTEXT_HEADINGS:])]
        chunks.append(
            Chunk(
                id=digest(parsed.id, piece.text, str(repeats[piece.text])),
                document_id=parsed.id,
                position=position,
                text=piece.text,
                context=" | ".join(dict.fromkeys(filter(None, labels))),
                subject=scope.speaker.text if scope.speaker else subject,
                section=piece.section,
                kind=piece.kind,
                start=piece.start,
                end=piece.end,
                page=piece.page,
                page_breaks=piece.page_breaks,
            )
        )
    manifest = Manifest(
        id=parsed.id,
        title=title,
        hash=parsed.hash,
        subject=subject,
        kind=context.kind,
        date=context.date,
        period_end=cover.period_end,
        fiscal_year=cover.fiscal_year,
        quarter=cover.quarter,
        names=list(dict.fromkeys(filter(None, [subject, *(one.text for one in context.parties), *cover.tickers]))),
        metadata=parsed.metadata,
        warnings=parsed.warnings,
        chunks=len(chunks),
        section_breaks={
            chunk.id: piece.section_breaks for chunk, piece in zip(chunks, pieces, strict=True) if piece.section_breaks
        },
    )
    return Prepared(manifest, chunks, scopes, parsed.original, parsed.attachments)


def _made_title(context: DocumentContext, subject: str, cover: Cover) -> str:
    """What a business document is, such as "Acme Corp. 10-K 2021"; empty for general text."""
    if not context.kind:
        return ""
    year = str(cover.fiscal_year or (context.date or "")[:4])
    year = f"Q{cover.quarter} {year}" if cover.quarter else year
    if context.agreement:
        parties = "; ".join(party.text for party in context.parties[:3]) or subject
        return " ".join(filter(None, (context.agreement.text, year, parties and f"({parties})")))
    return " ".join(filter(None, (subject or context.caption, context.kind, year)))
