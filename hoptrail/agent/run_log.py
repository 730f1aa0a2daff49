"""The log of every question and hop. Figures stay for good; words drawn from a document go when the document does."""

from __future__ import annotations

from collections.abc import Set
from datetime import UTC, datetime
from typing import Any

from hoptrail.core.answers import Answer
from hoptrail.storage.state_db import StateDB, StateEntry

_KIND = "run"
_SPENT = {"calls", "input_tokens", "output_tokens", "dollars"}
RUN_COLUMNS = (
    "run_id time question status short confidence gaps hops seconds calls input_tokens output_tokens dollars "
    "reasoner conversation revision"
)
HOP_COLUMNS = (
    "run_id time question hop goal tool query verdict score reason finding parents seconds calls input_tokens "
    "output_tokens dollars"
)


def record(state_db: StateDB, answer: Answer, conversation: str | None, read: Set[str], *, has_failed: bool) -> None:
    """A run that is resumed replaces its own entry, with what it has spent in all."""
    body = answer.model_dump(include={"run_id", "question", "status", "confidence", "reasoner", "revision"})
    body |= answer.usage.model_dump(include={"seconds", *_SPENT}) | {"conversation": conversation}
    body |= {"status": "failed"} if has_failed else {}
    body["has_answer"] = answer.short is not None
    body["trail"] = [
        hop.model_dump(include={"tool", "verdict", "score", "parents", "seconds"})
        | hop.usage.model_dump(include=_SPENT)
        for hop in answer.trail
    ]
    drawn = {"short": answer.short, "gaps": [] if has_failed else answer.gaps}
    drawn_hops = [hop.model_dump(include={"goal", "query", "reason", "finding"}) for hop in answer.trail]
    documents = {one.document_id for hop in answer.trail for one in hop.evidence}
    documents |= {one.document_id for one in answer.passages} | read
    state_db.put(_KIND, [StateEntry(answer.run_id, body, drawn | {"trail": drawn_hops}, documents)])


def runs(state_db: StateDB, *, unanswered: bool) -> list[dict[str, Any]]:
    return [
        dict.fromkeys(("short", "gaps")) | (entry.drawn or {}) | _stamped(entry) | {"hops": len(entry.body["trail"])}
        for entry in _entries(state_db, unanswered)
    ]


def hops(state_db: StateDB, *, unanswered: bool) -> list[dict[str, Any]]:
    erased = dict.fromkeys(("goal", "query", "reason", "finding"))
    return [
        _stamped(entry) | hop | (entry.drawn["trail"][place] if entry.drawn else erased) | {"hop": place}
        for entry in _entries(state_db, unanswered)
        for place, hop in enumerate(entry.body["trail"])
    ]


def clear(state_db: StateDB) -> int:
    return state_db.drop(_KIND, [entry.key for entry in state_db.all(_KIND)])


def _entries(state_db: StateDB, unanswered: bool) -> list[StateEntry]:
    return [entry for entry in state_db.all(_KIND) if not (unanswered and entry.body["has_answer"])]


def _stamped(entry: StateEntry) -> dict[str, Any]:
    return {**entry.body, "time": datetime.fromtimestamp(int(entry.time), UTC)}
