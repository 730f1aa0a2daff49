"""Picks the reasoner that the user named."""

from __future__ import annotations

import os

from hoptrail.agent.local.reasoner import LocalReasoner
from hoptrail.agent.loop import Reasoner
from hoptrail.errors import HoptrailError
from hoptrail.models.span_reader import SpanReader


def choose_reasoner(choice: str | Reasoner | None, reader: SpanReader) -> Reasoner:
    choice = choice or os.environ.get("HOPTRAIL_REASONER") or "local"
    if not isinstance(choice, str):
        return choice
    if choice != "local":
        raise HoptrailError(f"Unknown reasoner {choice!r}. This release has 'local'.")
    return LocalReasoner(reader)
