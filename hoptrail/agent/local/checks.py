"""Tests that an answer which was read must pass, whatever its score. One that fails is at most a lead."""

from __future__ import annotations

import re

from hoptrail.agent.local.intents import OFFICE, find_intents, offices_named
from hoptrail.agent.local.quantities import QUARTER, dates_in, figures_missing, form_wanted
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.sub_question import SubQuestion, document_terms, is_about, presence
from hoptrail.agent.local.vocabulary import HEDGED, meanings
from hoptrail.core.documents import table_of
from hoptrail.extraction.blocks import EARLIER_MESSAGE
from hoptrail.extraction.text.dates import DATE
from hoptrail.extraction.text.names import is_placeholder, person_name
from hoptrail.graph.timeline import is_before, role_keys
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

NAME_PRESENT = 0.75
NAME_TRACE = 0.4
OFFICE_REACH = 90  # characters between a person and their title
DONE = re.compile(r"\b(?:acquir(?!ing)|bought|own|complet|clos|sold)\w*(?! agreement)\b")
CHANGE = r"increas\w+|decreas\w+|declin\w+|grew|growth|rose|fell|change|up|down"


def is_strict(state: QuestionState, sub_question: SubQuestion, hit: Hit) -> bool:
    """Whether a passage is read as a business document: it is one, or the question is about a company's affairs.

    These repeat the same names and phrases on every page, so a reader finds something plausible for any question.
    """
    if state.snapshot.manifest(hit.chunk.document_id).kind or hit.chunk.kind == "table":
        return True
    of_company = any(entity.type == "organization" for anchor in sub_question.anchors for entity in anchor.entities[:1])
    is_money = sub_question.kind == "number" and form_wanted(sub_question.template) == "money"
    intents = find_intents(sub_question.template, sub_question.anchors, state.snapshot.published.settings.ontology)
    return (sub_question.is_plain or of_company) and (
        not hit.extraction.about or (sub_question.is_plain and of_company and (is_money or bool(intents)))
    )


def own_years(state: QuestionState, hit: Hit) -> set[str]:
    """The years that a document speaks for: its own, and the one that it reports on."""
    manifest = state.snapshot.manifest(hit.chunk.document_id)
    written = manifest.date or ""
    years = {written[:4], str(int(written[:4]) - (written[5:7] <= "04"))} if written else set()
    return years | ({str(manifest.fiscal_year)} if manifest.fiscal_year else set())


def objection(
    state: QuestionState, sub_question: SubQuestion, hit: Hit, passage: str, sentence: str, found: CandidateAnswer
) -> str | None:
    """Why these words of a passage cannot be the answer, if they cannot."""
    manifest = state.snapshot.manifest(hit.chunk.document_id)
    if (as_of := state.question.as_of) and is_before(as_of, min(dates_in(sentence), default=manifest.date)):
        return f"the passage is about a time after {as_of}"
    if hit.chunk.section.startswith(EARLIER_MESSAGE):
        return "it is quoted from an earlier message, which the reply may correct"
    is_business = found.signals["business"]
    if not is_business and not (sub_question.is_plain and sub_question.anchors):
        return None
    whole = f"{passage} {state.snapshot.opening(manifest.id) if manifest.chunks > 1 else ''}"
    present = [presence(state, anchor, terms(whole) | document_terms(state, hit)) for anchor in sub_question.anchors]
    if max(present, default=1.0) < NAME_TRACE:
        return f"the passage is not about {sub_question.anchors[0].text}"
    asked = (
        re.sub(rf"{QUARTER}|{DATE}|\b\d+-[A-Z]\b", " ", sub_question.template) if is_business else sub_question.template
    )
    if figures_missing(asked, f"{whole} {' '.join(own_years(state, hit))}"):
        return "the passage lacks a year or a figure that the question gives"
    if reason := _of_another(state, sub_question, hit, sentence, found.text):
        return reason
    if not is_business:
        return None
    if hit.chunk.kind == "table" and found.text not in table_of(hit.chunk.text):
        # A caption speaks only of its own table, so every name that is asked about must be there.
        known = terms(hit.chunk.indexed_text)
        if absent := [one.text for one in sub_question.anchors if presence(state, one, known) < NAME_TRACE]:
            return f"it stands above a table that is not about {absent[0]}"
    return _wrong_kind(sub_question, sentence, found) or _wrong_post_or_time(
        state, sub_question, hit, sentence, found.text
    )


def _of_another(state: QuestionState, sub_question: SubQuestion, hit: Hit, sentence: str, answer: str) -> str | None:
    catalog = state.snapshot.catalog
    for anchor in (one for one in sub_question.anchors if len(one.entities) == 1):
        namesakes = [one for one in catalog.lookup(anchor.text) if one.name == anchor.entities[0].name]
        if len(namesakes) > 1 and hit.chunk.document_id not in catalog.documents_of(anchor.entities[0].id):
            return f"the passage is about another {anchor.text}"
    opener = next((spot for spot in catalog.spot(sentence[:120]) if not spot.start), None)
    if (
        opener
        and opener.entities[0].type in ("person", "organization")
        and not (hit.chunk.subject and "\n" in sentence)
    ):
        name = terms(sentence[: opener.end])
        is_asked = any(
            presence(state, one, terms(sentence)) >= NAME_TRACE or name & terms(one.text)
            for one in sub_question.anchors
        )
        if sub_question.anchors and not (
            is_asked or name & terms(answer) or sub_question.premises or sub_question.is_bridge
        ):
            return f"its sentence is about {sentence[: opener.end]}"
    is_general = not state.snapshot.manifest(hit.chunk.document_id).kind
    for intent in find_intents(sub_question.template, sub_question.anchors, state.snapshot.published.settings.ontology)[
        :1
    ]:
        anchor = sub_question.anchors[intent.slot]
        if is_general and not is_about(state, hit, anchor) and presence(state, anchor, terms(sentence)) < NAME_PRESENT:
            return f"its sentence is not about {anchor.text}"
        # Had such a fact fitted in its direction, its time and its details, the graph would have given it.
        stating = [
            fact
            for fact in (hit.extraction.facts if sub_question.kind != "number" else ())
            if fact.relation in dict(intent.routes)
            and (
                any(terms(answer) <= terms(name.text) for name in (fact.subject, fact.object))
                or (sub_question.kind in ("date", "year") and answer in fact.quote and fact.modality != "asserted")
            )
        ]
        is_own = any(
            presence(state, anchor, terms(f"{one.subject.text} {one.object.text}")) >= NAME_PRESENT for one in stating
        )
        if stating and (is_general or not is_own):
            return "the graph has that statement, and it does not fit the question"
    return None


def _wrong_kind(sub_question: SubQuestion, sentence: str, found: CandidateAnswer) -> str | None:
    answer = found.text
    if any(map(is_placeholder, [answer, *(entity.name for entity in found.entities[:1])])):
        return "it is a placeholder, not a name"
    if "\n" in answer or terms(answer) <= sub_question.terms:
        return "it is not the kind of answer wanted"
    if sub_question.wants_several or found.signals["listed"]:
        return "one passage cannot show that a list is complete"
    if sub_question.kind == "number" and " | " in sentence and dates_in(sub_question.template):
        return "it stands in a table, whose row and column were not matched"
    before = sentence.partition(answer)[0][-120:]
    is_change = re.search(rf"\b(?:{CHANGE})(?: by| of)?(?: approximately)? $", before)
    if sub_question.kind == "number" and is_change and not re.search(CHANGE, sub_question.text):
        return "it is the change in that figure"
    if HEDGED.search(before) and DONE.search(sub_question.template) and not HEDGED.search(sub_question.template):
        return "its sentence denies it, or says only that it may happen"
    superlatives = re.findall(r"\b(?:largest|biggest|smallest|highest|lowest|oldest|newest)\b", sub_question.template)
    return next(
        (f"its sentence does not say '{one}'" for one in superlatives if not terms(one) <= meanings(sentence)), None
    )


def _wrong_post_or_time(
    state: QuestionState, sub_question: SubQuestion, hit: Hit, sentence: str, answer: str
) -> str | None:
    if re.search(rf"\b(?:before|prior to|after) {DATE}", sub_question.template):
        return "a passage cannot show what held before or after a date"
    stated = {date[:4] for date in dates_in(sentence)}
    if len(stated) > 1 and re.search(r"\b(?:from|between)\b", sentence, re.I):
        stated = set(map(str, range(int(min(stated)), int(max(stated)) + 1)))
    years = stated if stated and sub_question.kind == "number" else stated | own_years(state, hit)
    years = years or {date[:4] for date in dates_in(state.snapshot.opening(hit.chunk.document_id))}
    if missed := [date for date in dates_in(sub_question.template) if date[:4] not in years]:
        return f"the passage is not about {missed[0]}"
    office = re.search(rf"\b{OFFICE}", sub_question.template, re.I)
    if not office or not (sub_question.kind == "person" or person_name(answer)):
        return None
    at = max(sentence.find(answer), 0)
    nearby = sentence[max(at - OFFICE_REACH, 0) : at + len(answer) + OFFICE_REACH]
    held = frozenset().union(*(role_keys(title[0]) for title in re.finditer(rf"\b{OFFICE}", nearby, re.I)))
    return None if offices_named(office[0]) <= held else f"it does not stand beside the title {office[0]}"
