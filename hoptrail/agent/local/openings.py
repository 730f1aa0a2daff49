"""What the opening of a reference text states by convention: "Ann Roe (1901 – 1980) was a French painter"."""

from __future__ import annotations

import re

from hoptrail.agent.local.plan import SLOT
from hoptrail.agent.local.quantities import ANY_DATE
from hoptrail.agent.local.rewording import BORN_WHEN, DIED_WHEN, NATIONALITY

OPENING_LENGTH = 400
_SPAN_OF_LIFE = re.compile(rf"[(;,]\s*[^()]{{0,120}}?({ANY_DATE})[^()\d]{{0,60}}?[-–—−]+ ?[^()\d]{{0,30}}?({ANY_DATE})")
_BORN = re.compile(rf"\b(?:[Bb]orn|b\.)[^()\d]{{0,60}}?({ANY_DATE})")
_DIED = re.compile(rf"\b(?:[Dd]ied|d\.)[^()\d]{{0,40}}?({ANY_DATE})")
_DEFINED = re.compile(r"\b(?:is|was|are|were) (?:an?|the) ")
_MADE = re.compile(rf"{_DEFINED.pattern}(?:[a-z-]+ )?(\d{{4}})\b")
_NATIONAL = re.compile(
    rf"{_DEFINED.pattern}(?:\d{{4}} )?(?:[a-z-]+ ){{0,2}}"
    rf"((?:[A-Z][a-z]+[- ]{{1,2}}born )?[A-Z][a-z]+(?:[- ]{{1,2}}[A-Z][a-z]+)?)(?=[ ,-]+[a-z])(?! of\b)"
)


def definition(text: str) -> str:
    """What the subject is said to be: "French painter and poet"."""
    start = _DEFINED.search(text[:OPENING_LENGTH])
    return re.split(r"(?<![A-Z])\. ", text[start.end() :])[0] if start else ""


def stated_in_opening(template: str, text: str) -> tuple[int, int] | None:
    """Where the opening of a text about the subject answers this question, if it is one that openings answer."""
    opening = text[:OPENING_LENGTH]
    defined = _DEFINED.search(opening)
    aside = opening[: defined.start()] if defined else opening[: opening.find(")") + 1]
    if template in (BORN_WHEN, DIED_WHEN):
        if life := _SPAN_OF_LIFE.search(aside):
            return life.span(1 if template == BORN_WHEN else 2)
        found = (_BORN if template == BORN_WHEN else _DIED).search(aside)
    elif template == NATIONALITY:
        found = _NATIONAL.match(opening, defined.start()) if defined else None
    elif re.fullmatch(rf"When was {SLOT} (released|published|produced|made)\?", template):
        found = _MADE.search(opening)
    else:
        return None
    return found.span(1) if found else None
