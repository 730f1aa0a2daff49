"""Chooses the outline for a result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hoptrail.core.answers import Answer
from hoptrail.core.entities import Entity
from hoptrail.core.errors import HoptrailError
from hoptrail.core.figures import SpreadChart
from hoptrail.core.findings import Audit, Finding
from hoptrail.core.links import Ownership, Paths, Profile
from hoptrail.core.reviews import Review
from hoptrail.core.spreads import Spread
from hoptrail.core.verification import Verification
from hoptrail.reporting.rendering import answers, audits, entities, spreads
from hoptrail.reporting.rendering.outline import Card

OUTLINES: dict[type, Callable[[Any], Card]] = {
    Answer: answers.answer_card,
    Review: answers.review_card,
    Verification: answers.verification_card,
    Audit: audits.audit_card,
    Finding: audits.finding_card,
    Entity: entities.entity_card,
    Ownership: entities.ownership_card,
    Paths: entities.paths_card,
    Profile: entities.profile_card,
    Spread: spreads.spread_card,
    SpreadChart: spreads.chart_card,
}


def card_of(result: object) -> Card:
    for kind, outline in OUTLINES.items():
        if isinstance(result, kind):
            return outline(result)
    raise HoptrailError(f"A {type(result).__name__} cannot be shown. Give an answer, an audit or another result.")
