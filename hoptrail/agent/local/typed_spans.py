"""The spans of a filing or a contract that might answer: whole names, figures and dates, as the reader scores them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hoptrail.agent.local.grader import Signals
from hoptrail.agent.local.nouns import focus_noun
from hoptrail.agent.local.quantities import figures_in, form_wanted
from hoptrail.agent.local.question_state import QuestionState
from hoptrail.agent.local.resolved_text import ResolvedText
from hoptrail.agent.local.spans import squash, trimmed
from hoptrail.agent.local.sub_question import SubQuestion
from hoptrail.extraction.text.dates import DATE
from hoptrail.extraction.text.names import is_generic, is_thing, name_runs, person_name, type_by_shape
from hoptrail.extraction.text.places import jurisdiction
from hoptrail.models.span_reader import ReaderOutput, Span
from hoptrail.retrieval.terms import terms

OFFERS = 3
REGIONS = {"city": False, "town": False, "state": True, "country": True}
JOINT = re.compile(r"(?: \([^()]*\))?(?:,? and |, )(?:the )?")


def typed_offers(
    state: QuestionState, sub_question: SubQuestion, view: ResolvedText, reading: ReaderOutput
) -> list[tuple[Span, Signals]]:
    places = [one for one in _of_kind(state, sub_question, view.text) if one[0] >= view.body_start]
    places = [one for one in places if not _is_asked(state, sub_question, view.text[slice(*one)])]
    spans = sorted(filter(None, (reading.span(*one) for one in places)), key=lambda span: -span.margin)
    own = [trimmed(span, view.text, sub_question.kind) for span in reading.spans[:1] if span.start >= view.body_start]
    if sub_question.kind == "any":  # a title, a ticker or a phrase has no shape to know it by
        spans = [one for one in own if one.end > one.start and one[:2] not in places] + spans
    best = squash(reading.spans[0].margin if reading.spans else -100)
    found = []
    for span in spans[:OFFERS]:
        first, last = _list_around(view.text, places, span) if sub_question.kind != "place" else span[:2]
        signals = {"best_margin": best, "typed": span[:2] in places, "listed": (first, last) != span[:2]}
        signals["top"] = any(one.start < span.end and span.start < one.end for one in own)
        signals["exact"] = any(abs(one.start - span.start) + abs(one.end - span.end) < 3 for one in own)
        is_list = signals["listed"] and sub_question.wants_several
        found.append((span._replace(start=first, end=last) if is_list else span, signals | {"list": is_list}))
    return found


def _is_asked(state: QuestionState, sub_question: SubQuestion, name: str) -> bool:
    """Whether it is a name that the question gives, in any of its forms."""
    is_same = any(one.id in sub_question.entity_ids for one in state.snapshot.catalog.lookup(name)[:1])
    return terms(name) <= sub_question.terms | state.terms or (
        is_same and not re.search("name|called|known", sub_question.template)
    )


def _of_kind(state: QuestionState, sub_question: SubQuestion, text: str) -> Iterator[tuple[int, int]]:
    kind = sub_question.kind
    if kind in ("number", "any"):
        wanted = form_wanted(sub_question.template) if kind == "number" else "money"
        yield from ((start, end) for start, end, form in figures_in(text) if wanted in (None, form))
    if kind in ("date", "year"):
        yield from (date.span() for date in re.finditer(r"\b(?:1[89]|20)\d\d\b" if kind == "year" else DATE, text))
    elif kind != "number":
        # A bare "who" may be a company too.
        is_anyone = kind == "any" or (kind == "person" and not sub_question.wants_a_person)
        for start, end in name_runs(text):
            found = _kind_of_name(state, text[start:end])
            if found == "place" and (is_region := REGIONS.get(focus_noun(sub_question.template))) is not None:
                found = (
                    found if is_region == bool(jurisdiction(text[start:end])) or text[start:end] == "New York" else None
                )
            if found == kind or (is_anyone and found in ("person", "organization")):
                region = re.compile(r", ([A-Z]\w+(?: [A-Z][a-z]+)?)").match(text, end) if found == "place" else None
                yield start, region.end() if region and (len(region[1]) == 2 or jurisdiction(region[1])) else end


def _kind_of_name(state: QuestionState, name: str) -> str | None:
    if is_generic(name) or is_thing(name):
        return None
    known = next((one.type for one in state.snapshot.catalog.lookup(name) if one.type != "other"), None)
    return "place" if jurisdiction(name) else type_by_shape(name) or known or (person_name(name) and "person")


def _list_around(text: str, places: list[tuple[int, int]], span: Span) -> tuple[int, int]:
    first, last = span[:2]
    outside = [one for one in places if text[one[0] - 1 : one[0]] not in ("(", "“")]
    for start, end in outside:
        last = end if start > last and JOINT.fullmatch(text, last, start) else last
    for start, end in reversed(outside):
        first = start if end < first and JOINT.fullmatch(text, end, first) else first
    return (first, last) if " and " in text[first:last] else span[:2]
