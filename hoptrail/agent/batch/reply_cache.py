"""What a model was paid for in a review or a batch, kept in the state database while its documents are unchanged."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from hoptrail.agent.runs import Run
from hoptrail.core.errors import StateDBError
from hoptrail.storage.state_db import StateDB, StateEntry

_KIND = "receipt"


@dataclass
class ReplyCache:
    replies: dict[str, Any] = field(default_factory=dict)  # by request, so a changed model or passage finds none
    cell: dict[str, Any] | None = None  # once it is finished
    setting: str = ""  # all else that the cell depends on


@contextmanager
def reply_cache_of(state_db: StateDB, key: str, run: Run, *, fresh: bool = False) -> Iterator[ReplyCache]:
    """Gives the run the replies that an earlier try paid for, and keeps its new ones, however it ends."""
    entry = None
    with _or_warn():
        entry = None if fresh else state_db.get(_KIND, key)
    cached = ReplyCache(**entry.drawn) if entry and entry.drawn else ReplyCache()
    run.journal.replies = dict(cached.replies)
    run.journal.read |= set(entry.body) if entry and entry.drawn else set()
    try:
        yield cached
    finally:
        # They cost the next try nothing. One that was cut short may have had less room than that try can give it.
        cached.replies = {
            request: reply | {"usage": {}}
            for request, reply in run.journal.replies.items()
            if reply["message"].get("stop_reason") != "max_tokens"
        }
        if cached.replies and not (entry and entry.drawn == vars(cached)):
            with _or_warn():
                state_db.put(_KIND, [StateEntry(key, sorted(run.journal.read), vars(cached), run.journal.read)])


def discard(state_db: StateDB, key: str) -> None:
    with _or_warn():
        state_db.drop(_KIND, [key])


@contextmanager
def _or_warn() -> Iterator[None]:
    try:
        yield
    except StateDBError as error:
        warnings.warn(f"The model's replies are not kept, so a rerun would be paid for again. {error}", stacklevel=1)
