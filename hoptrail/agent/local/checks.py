"""Tests that an answer read from a filing or contract must pass, whatever its score.

Such documents repeat the same names and phrases on every page, so a reader finds something plausible for nearly any
question: another company's officer, or last year's figure. An encyclopaedia passage is left to the graders.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.agent.local.casefile import Casefile
from hoptrail.agent.local.inquest import Inquest, presence
from hoptrail.agent.local.intents import OFFICE
from hoptrail.agent.local.nouns import NAMED_KINDS, focus_noun, kind_of_noun
from hoptrail.agent.local.quantities import MONTH, amounts_in, dates_in, figures_missing, form_of, form_wanted
from hoptrail.agent.local.vocabulary import FILLER, meanings
from hoptrail.extraction.dates import DATE
from hoptrail.graph.timeline import is_before, role_keys
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms
from hoptrail.types import Entity

NAME_PRESENT = 0.75
IN_PASSAGE = 0.7  # the share of the question's other words that the passage must have
IN_SENTENCE = 0.45
OFFICE_REACH = 90  # characters between a person and their title


def is_business_document(case: Casefile, hit: Hit) -> bool:
    return bool(case.snapshot.manifest(hit.chunk.document_id).kind)


def conditions(inquest: Inquest) -> frozenset[str]:
    """The words of a question that its evidence has to bear out, names and dates aside."""
    focus = focus_noun(inquest.template)
    words = terms(re.sub(rf"{DATE}|\b(?:{MONTH})\b|[\d,.]+", " ", inquest.template)) - FILLER
    return words - terms(focus) if kind_of_noun(focus) else words


def objection(
    case: Casefile, inquest: Inquest, hit: Hit, passage: str, sentence: str, answer: str, entities: Sequence[Entity]
) -> str | None:
    """Why these words of a passage cannot be the answer, if they cannot."""
    if reason := _wrong_kind(inquest, answer, entities):
        return reason
    asked = {entity.id for anchor in [*inquest.anchors, *case.anchors] for entity in anchor.entities[:1]}
    if terms(answer) <= inquest.terms | case.terms or any(entity.id in asked for entity in entities[:1]):
        return "it only repeats a name from the question"
    wanted = conditions(inquest)
    if reason := _off_subject(case, inquest, hit, passage) or _wrong_time(case, inquest, hit, sentence):
        return reason
    if wanted and case.coverage(wanted, meanings(f"{hit.chunk.section} {sentence}")) < IN_SENTENCE:
        return "its sentence is about something else"
    return _wrong_office(case, inquest, sentence, answer)


def could_answer(case: Casefile, inquest: Inquest, hit: Hit) -> bool:
    """Whether it is a business passage with the names, figures, words and year asked for."""
    if not is_business_document(case, hit):
        return False
    text = hit.chunk.indexed_text
    years = {date[:4] for date in dates_in(text)} | _own_years(case, hit)
    in_time = all(date[:4] in years for date in dates_in(inquest.template))
    names = " ".join(mention.name.text for mention in hit.extraction.mentions)
    return in_time and _off_subject(case, inquest, hit, f"{text} {names}") is None


def _off_subject(case: Casefile, inquest: Inquest, hit: Hit, passage: str) -> str | None:
    found = meanings(passage) | document_terms(case, hit)
    for anchor in inquest.anchors:
        if presence(case, anchor, found) < NAME_PRESENT:
            return f"the passage is not about {anchor.text}"
    if figures_missing(re.sub(DATE, " ", inquest.template), passage):
        return "the passage lacks a figure that the question gives"
    if (wanted := conditions(inquest)) and case.coverage(wanted, found) < IN_PASSAGE:
        return "the passage lacks too much of what was asked"
    return None


def _own_years(case: Casefile, hit: Hit) -> set[str]:
    """The year of a document, and the one before if it was written early enough to report on that."""
    written = case.snapshot.manifest(hit.chunk.document_id).date
    return {written[:4], str(int(written[:4]) - (written[5:7] <= "04"))} if written else set()


def document_terms(case: Casefile, hit: Hit) -> frozenset[str]:
    manifest = case.snapshot.manifest(hit.chunk.document_id)
    return terms(f"{manifest.title} {manifest.subject} {manifest.kind}")


def _wrong_kind(inquest: Inquest, answer: str, entities: Sequence[Entity]) -> str | None:
    kind = inquest.kind
    if kind == "number":
        form, wanted = form_of(answer), form_wanted(inquest.template)
        fits = form is not None and wanted in (None, form)
    elif kind in ("date", "year"):
        fits = bool(dates_in(answer))
    elif kind in NAMED_KINDS:
        # A bare "who" or "where" may be a company too.
        also = (
            "organization"
            if re.match(r"(?i)where|who\b", inquest.template) and not re.search(OFFICE, inquest.template, re.I)
            else kind
        )
        named = [
            entity for entity in entities[:2] if entity.type in (kind, also, "agreement" if kind == "work" else kind)
        ]
        forms = [terms(name) for entity in named for name in (entity.name, *entity.aliases)]
        fits = "\n" not in answer and any(
            terms(answer) <= form or (kind == "place" and form <= terms(answer)) for form in forms
        )
    else:
        fits = bool(amounts_in(answer)) or not answer.islower() or len(answer.split()) > 2
    return None if fits else "it is not the kind of answer wanted"


def _wrong_time(case: Casefile, inquest: Inquest, hit: Hit, sentence: str) -> str | None:
    """A year in the question must be in the sentence, or be the document's own when the sentence names none."""
    written = case.snapshot.manifest(hit.chunk.document_id).date
    stated = {date[:4] for date in dates_in(sentence)}
    span = [*(stated or _own_years(case, hit))]
    if len(stated) > 1 and re.search(r"\b(?:from|between)\b", sentence, re.I):
        span = list(map(str, range(int(min(stated)), int(max(stated)) + 1)))
    for date in dates_in(inquest.template):
        if date[:4] not in span:
            return f"the passage is not about {date}"
    as_of = case.question.as_of
    if as_of and (is_before(as_of, min(span, default=None)) or (not stated and is_before(as_of, written))):
        return f"the passage is about a time after {as_of}"
    return None


def _wrong_office(case: Casefile, inquest: Inquest, sentence: str, answer: str) -> str | None:
    """One who is given as an officer must stand beside that title, in words about that very organisation."""
    office = re.search(rf"^who (?:is|was) .*?\b({OFFICE})\b", inquest.template, re.I)
    if not office or inquest.kind != "person":
        return None
    at = max(sentence.find(answer), 0)
    nearby = sentence[max(at - OFFICE_REACH, 0) : at + len(answer) + OFFICE_REACH]
    held = frozenset().union(*(role_keys(title[0]) for title in re.finditer(rf"\b(?:{OFFICE})\b", nearby, re.I)))
    return None if role_keys(office[1]) <= held else f"it does not stand beside the title {office[1]}"
