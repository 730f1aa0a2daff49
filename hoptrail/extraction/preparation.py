"""From a parsed document to its manifest, its chunks, and what each chunk needs to know of the rest."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from hoptrail.extraction.blocks import ParsedDocument
from hoptrail.extraction.chunking import cut
from hoptrail.extraction.scope import Scope
from hoptrail.extraction.topic import find_topic
from hoptrail.types import Chunk, Manifest, digest


@dataclass
class Prepared:
    manifest: Manifest
    chunks: list[Chunk]
    scopes: list[Scope]


def prepare(parsed: ParsedDocument) -> Prepared:
    pieces = cut(parsed.blocks)
    subject, terms = find_topic(parsed.title, "\n".join(piece.text for piece in pieces[:6]))
    chunks, scopes = [], []
    repeats: Counter[str] = Counter()
    for position, piece in enumerate(pieces):
        repeats[piece.text] += 1
        title = parsed.title or (subject.text if subject else "")
        chunks.append(
            Chunk(
                id=digest(parsed.id, piece.text, str(repeats[piece.text])),
                document_id=parsed.id,
                position=position,
                text=piece.text,
                context=" | ".join(dict.fromkeys(filter(None, (title, piece.section)))),
                subject=subject.text if subject else "",
                section=piece.section,
                kind=piece.kind,
                start=piece.start,
                end=piece.end,
                page=piece.page,
                page_breaks=piece.page_breaks,
            )
        )
        used = tuple(term for term in terms if term.surface in piece.text)
        person = subject if subject and subject.type == "person" else None
        scopes.append(Scope(subject=subject, about=(subject,) if subject else (), terms=used, person=person))
    date = re.match(r"\d{4}(?:-\d\d){0,2}", str(parsed.metadata.get("date", "")))
    manifest = Manifest(
        id=parsed.id,
        title=parsed.title,
        hash=parsed.hash,
        subject=subject.text if subject else "",
        date=date.group() if date else None,
        metadata=parsed.metadata,
        warnings=parsed.warnings,
        chunks=len(chunks),
    )
    return Prepared(manifest, chunks, scopes)
