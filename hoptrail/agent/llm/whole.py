"""Small corpora: every document in scope as one prompt, which a provider caches between questions."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from hoptrail.agent.llm.evidence import passage
from hoptrail.core.documents import Chunk
from hoptrail.core.errors import HoptrailError
from hoptrail.models.chat.prompt import CHARACTERS_PER_TOKEN, UserTurn, as_data
from hoptrail.retrieval.search import Searcher
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.storage.record import Record

_LEAST_TOKENS_A_CHUNK = 20  # its label and its heading; so a large corpus is refused without being read
_SCOPES_KEPT = 64
_known: WeakKeyDictionary[Record, dict[object, bool]] = WeakKeyDictionary()  # a record is one revision


def fits_whole(snapshot: Snapshot, most_tokens: int) -> bool:
    """Worked out once for each revision and scope."""
    searcher = snapshot.searcher
    known, key = _known.setdefault(searcher.record, {}), (searcher.scope, searcher.struck, most_tokens)
    if (fits := known.get(key)) is None:
        if len(known) >= _SCOPES_KEPT:
            known.clear()
        fits = known[key] = read_whole(snapshot, most_tokens) is not None
    return fits


def read_whole(snapshot: Snapshot, most_tokens: int) -> tuple[list[Chunk], UserTurn] | None:
    """The chunks in scope and the prompt that holds them, or None if they do not fit."""
    searcher, room = snapshot.searcher, most_tokens * CHARACTERS_PER_TOKEN
    if searcher.record.count_chunks(searcher.scope) * _LEAST_TOKENS_A_CHUNK > most_tokens or _overflows(searcher, room):
        return None
    chunks = [chunk for chunk in searcher.record.chunks(searcher.scope) if chunk.id not in searcher.struck]
    prompt = as_data(sources=[passage(chunk) for chunk in chunks])
    return (chunks, prompt) if len(prompt.text) <= room else None


def _overflows(searcher: Searcher, room: int) -> bool:
    """Whether the bare text is already too long."""
    return not searcher.struck and searcher.record.count_characters(searcher.scope) > room


def too_large(most_tokens: int) -> HoptrailError:
    return HoptrailError(
        f"These documents do not fit one prompt of {most_tokens:,} tokens. Narrow them with `where`, raise "
        "ModelOptions.whole_tokens or the model's context, or ask without `whole`."
    )
