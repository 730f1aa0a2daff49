"""What a model was paid for in a review or a batch, kept on the desk for as long as its documents stand."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from hoptrail.agent.runs import Run
from hoptrail.desk import Desk, Slip
from hoptrail.errors import DeskError

_KIND = "receipt"


@dataclass
class Receipt:
    replies: dict[str, Any] = field(default_factory=dict)  # by request, so a changed model or passage finds none
    cell: dict[str, Any] | None = None  # once it is finished
    setting: str = ""  # all else that the cell depends on


@contextmanager
def receipt_of(desk: Desk, key: str, run: Run, *, fresh: bool = False) -> Iterator[Receipt]:
    """Gives the run the replies that an earlier try bought, and keeps those that it buys, however it ends."""
    slip = None
    with _or_warn():
        slip = None if fresh else desk.get(_KIND, key)
    receipt = Receipt(**slip.drawn) if slip and slip.drawn else Receipt()
    run.journal.replies = dict(receipt.replies)
    run.journal.read |= set(slip.body) if slip and slip.drawn else set()
    try:
        yield receipt
    finally:
        # They cost the next try nothing. One that was cut short may have had less room than that try can give it.
        receipt.replies = {
            request: reply | {"usage": {}}
            for request, reply in run.journal.replies.items()
            if reply["message"].get("stop_reason") != "max_tokens"
        }
        if receipt.replies and not (slip and slip.drawn == vars(receipt)):
            with _or_warn():
                desk.put(_KIND, [Slip(key, sorted(run.journal.read), vars(receipt), run.journal.read)])


def discard(desk: Desk, key: str) -> None:
    with _or_warn():
        desk.drop(_KIND, [key])


@contextmanager
def _or_warn() -> Iterator[None]:
    try:
        yield
    except DeskError as error:
        warnings.warn(f"The model's replies are not kept, so a rerun would be paid for again. {error}", stacklevel=1)
