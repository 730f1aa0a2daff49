"""Memories in the state database: a conversation's turns, the user's notes, and the summaries of old turns."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from hoptrail.core.errors import HoptrailError
from hoptrail.core.values import digest
from hoptrail.models.network import Floats
from hoptrail.storage.state_db import StateDB, StateEntry

COLUMNS = "id kind conversation time text"
RECENT_TURNS = 6
TURNS_A_SUMMARY = 10
_KIND = "memory"
_SUMMARY = "summary-"


@dataclass(frozen=True)
class Item:
    """A turn, a note or a summary. A turn's `found` is None once a source of its answer has changed."""

    id: str
    kind: str
    conversation: str | None
    time: float
    text: str
    vector: Floats
    found: dict[str, Any] | None = None
    turns: Sequence[Item] = ()  # of a summary

    def told(self) -> str:
        if self.kind != "turn":
            return self.text
        if self.found is None:
            return f"{self.text} (the answer's sources have changed)"
        return f"{self.found['question']} -> {self.found['short'] or 'no answer'}"


def add(
    state_db: StateDB,
    kind: str,
    conversation: str | None,
    text: str,
    vector: Floats,
    found: dict[str, Any] | None = None,
    documents: Collection[str] = (),
) -> str:
    key = _prefix(conversation) + uuid.uuid4().hex[:8]
    body = {"kind": kind, "conversation": conversation, "text": text, "vector": vector.astype(float).round(3).tolist()}
    state_db.put(_KIND, [StateEntry(key, body, found, documents)])
    return key


def load(state_db: StateDB, conversations: Iterable[str | None] | None = None) -> list[Item]:
    """Oldest first within each conversation. With no list, of them all."""
    prefixes = [""] if conversations is None else map(_prefix, dict.fromkeys(conversations))
    return [
        Item(
            **entry.body | {"vector": np.array(entry.body["vector"])}, id=entry.key, time=entry.time, found=entry.drawn
        )
        for prefix in prefixes
        for entry in state_db.all(_KIND, prefix)
    ]


def summaries(items: Sequence[Item]) -> list[Item]:
    """One for each ten turns but a conversation's latest. They are derived, so they hold nothing that was erased."""
    made = []
    for conversation in dict.fromkeys(item.conversation for item in items):
        old = [item for item in items if item.kind == "turn" and item.conversation == conversation][:-RECENT_TURNS]
        for start in range(0, len(old), TURNS_A_SUMMARY):
            turns = old[start : start + TURNS_A_SUMMARY]
            names = Counter(name for turn in turns for name, _ in (turn.found or {}).get("focus", ()))
            text = f"{len(turns)} questions, from {turns[0].text!r} to {turns[-1].text!r}"
            text += f", about {'; '.join(name for name, _ in names.most_common(8))}" if names else ""
            vector = np.mean([turn.vector for turn in turns], axis=0)
            vector /= np.linalg.norm(vector)
            made.append(
                Item(_SUMMARY + turns[0].id, "summary", conversation, turns[-1].time, text, vector, None, turns)
            )
    return made


def listing(state_db: StateDB, conversation: str | None) -> list[dict[str, Any]]:
    items = load(state_db, None if conversation is None else [conversation])
    rows = [(item, item.id, item.kind, item.told()) for item in (*items, *summaries(items))]
    rows += [
        (item, item.id, "method", " ".join(step["question"] for step in method))
        for item in items
        if (method := (item.found or {}).get("method"))
    ]
    return [
        {"id": key, "kind": kind, "conversation": item.conversation, "time": datetime.fromtimestamp(item.time, UTC)}
        | {"text": text}
        for item, key, kind, text in sorted(rows, key=lambda row: row[0].time)
    ]


def erase(state_db: StateDB, ids: Sequence[str], conversation: str | None, *, everything: bool) -> int:
    """Erasing a summary erases its turns, and erasing a turn its method."""
    if not (ids or conversation or everything):
        raise HoptrailError("Say what to forget: some ids, a conversation, or everything.")
    items = load(state_db)
    known = {item.id: [item] for item in items} | {one.id: list(one.turns) for one in summaries(items)}
    if unknown := [one for one in ids if one not in known]:
        raise HoptrailError(f"No memory has the id {unknown[0]!r}, so nothing was erased. `memories` lists them.")
    chosen = [item for one in ids for item in known[one]]
    chosen += [item for item in items if everything or (conversation and item.conversation == conversation)]
    return state_db.drop(_KIND, {item.id for item in chosen})


def _prefix(conversation: str | None) -> str:
    return digest(conversation or "")[:12]
