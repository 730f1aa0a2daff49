"""Whole answers, kept to be opened again. Each may draw on any document, so any edit or removal erases them all,
and leaves their questions."""

from __future__ import annotations

from hoptrail.core.answers import Answer, PastAnswer
from hoptrail.core.values import digest
from hoptrail.storage.state_db import ANY_DOCUMENT, StateDB, StateEntry

_KIND, _CONVERSATIONS, _MARK = "past answer", "past conversation", "erasure mark"


def erasure_mark(state_db: StateDB) -> int:
    entry = state_db.get(_MARK, "")
    if entry and entry.drawn:
        return int(entry.body)
    mark = int(entry.body) + 1 if entry else 1
    state_db.put(_MARK, [StateEntry("", mark, True, [ANY_DOCUMENT])])
    return mark


def keep(state_db: StateDB, answer: Answer, conversation: str, mark: int) -> None:
    key, drawn = digest(conversation) + answer.run_id, answer.model_dump(mode="json", exclude={"passages"})
    state_db.put(_KIND, [StateEntry(key, answer.question, drawn, [ANY_DOCUMENT])])
    if erasure_mark(state_db) != mark:  # after the put, so that no erasure can fall between the two
        state_db.blank(_KIND, [key])
    first = state_db.get(_CONVERSATIONS, conversation)
    state_db.put(_CONVERSATIONS, [StateEntry(conversation, first.body if first else answer.question)])


def conversations(state_db: StateDB, prefix: str) -> dict[str, str]:
    """The first question of each, the latest conversation first."""
    return {entry.key: entry.body for entry in reversed(state_db.all(_CONVERSATIONS, prefix))}


def of(state_db: StateDB, conversation: str) -> list[PastAnswer]:
    return [PastAnswer(question=one.body, answer=one.drawn) for one in state_db.all(_KIND, digest(conversation))]


def clear(state_db: StateDB, conversation: str | None = None) -> None:
    prefix = "" if conversation is None else digest(conversation)
    state_db.drop(_KIND, [entry.key for entry in state_db.all(_KIND, prefix)])
    state_db.drop(_CONVERSATIONS, conversations(state_db, "") if conversation is None else [conversation])
