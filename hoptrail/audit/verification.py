"""Whether the sources of an earlier answer still stand."""

from __future__ import annotations

import os
from pathlib import Path

from pydantic import ValidationError

from hoptrail.core.answers import Answer
from hoptrail.core.errors import HoptrailError
from hoptrail.core.passages import Citation
from hoptrail.core.quoting import LONGEST_QUOTE, find_quote
from hoptrail.core.verification import Standing, Verification
from hoptrail.extraction.readers.characters import decode
from hoptrail.retrieval.snapshot import Snapshot

Saved = Answer | str | os.PathLike[str] | dict[str, object]


def load_answer(saved: Saved) -> Answer:
    """An answer, its JSON, or a file of that."""
    try:
        if isinstance(saved, Answer | dict):
            return Answer.model_validate(saved)
        is_json = isinstance(saved, str) and saved.lstrip().startswith("{")
        return Answer.model_validate_json(str(saved) if is_json else decode(Path(saved).expanduser().read_bytes()))
    except OSError as error:
        raise HoptrailError(f"Cannot read the answer {saved}: {error.strerror}.") from error
    except (ValidationError, TypeError) as error:
        raise HoptrailError("That is not a saved answer. Save one with answer.save('answer.json').") from error


def verify(snapshot: Snapshot, answer: Answer) -> Verification:
    sources = [_standing(snapshot, citation) for citation in answer.citations]
    has_changed = snapshot.published.revision != answer.revision
    return Verification(question=answer.question, sources=sources, has_changed=has_changed)


def _standing(snapshot: Snapshot, citation: Citation) -> Standing:
    """The quote is looked for even in an unchanged document, since the saved answer may have been edited."""
    if citation.tool:
        return Standing(citation=citation, state="external")
    manifests = snapshot.manifests()
    holders = [one for one, manifest in manifests.items() if manifest.hash == citation.document_hash]
    for document_id in [citation.document_id, *holders]:
        chunks = snapshot.searcher.record.chunks([document_id])
        for chunk in sorted(chunks, key=lambda chunk: chunk.id != citation.chunk_id):
            # After an edit the quote must stand whole: "$3" does not live on in "$30".
            is_verbatim = citation.quote in chunk.text and (
                document_id in holders or len(citation.quote) > LONGEST_QUOTE
            )
            if quote := citation.quote if is_verbatim else find_quote(citation.quote, chunk.text):
                is_same = "unchanged" if document_id == citation.document_id else "moved"
                state = is_same if document_id in holders else "edited"
                return Standing.model_validate(
                    {"citation": citation, "state": state, "now": snapshot.cite(chunk, quote)}
                )
    return Standing(citation=citation, state="gone")
