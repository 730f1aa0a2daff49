"""Pronouns, surnames and phrases such as "the company", resolved within a chunk."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from hoptrail.extraction.parsing.annotation import Annotation, Stretch
from hoptrail.extraction.parsing.grammar import main_subject
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence
from hoptrail.extraction.scope import Scope
from hoptrail.extraction.text.names import person_name, surname
from hoptrail.extraction.text.sentences import sentence_spans

_REFERENCE = re.compile(
    r"\b(?:(?P<we>[Ww]e|[Oo]ur|us)|(?P<person>[Hh]e|[Ss]he|[Hh]is|[Hh]er|him)|(?P<thing>[Ii]ts?)"
    r"|[Tt]he (?:(?P<firm>[Cc]ompany(?! [A-Z])|firm|[Gg]roup(?! [A-Z])|corporation|bank|registrant)"
    r"|(?P<topic>film|album|song|novel|book|series|band))"
    r"(?![ -](?:of|that|which|industry)\b))\b"
)
_JOINT = re.compile(
    r"(?: \([^()]*\))?,? (?:and|or|together with|including"
    r"|(?P<means>(?:\w+ly,? (?:(?:and|or) \w+ly )?)?(?:through|via)))"
    r"(?: (?:certain|all|each|any|one) of)? "
)
_PARENT = re.compile(r"\bsubsidiary of (?:the )?$")
_OBJECT = re.compile(
    r"\b(?:of|in|to|with|from|owns?|owned|holds?|held|controls?|controlled|acquire[sd]?|bought|purchased|supplies)"
    r" (?:the )?$"
)
_EMPTY_IT = re.compile(r" (?:was|is) (?:\w+ )?\w+ed (?:that|to)\b")
_OWN_PREDICATE = re.compile(r" (?:is|was|remains) (?:by far |now |still |one of )?")
_OWN_CLAUSE = re.compile(r"its (?:[a-z]+ ){1,3}(?:is|was) ")
_SERVED_AS = re.compile(r",? and (?:has |had )?(?:served|serves|acted|acts) as ")
_TICKER = re.compile(r" \((?!C[A-Z]O\))[A-Z]{3,5}\)")  # the tagger takes some companies for people
_TITLED = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|Messrs|Sir|Prof)\.? $")


def read_sentences(
    text: str, names: list[FoundName], annotation: Annotation | None, scope: Scope
) -> Iterator[Sentence]:
    """The sentences of a chunk, each with its names and resolved references."""
    names = _with_surnames(text, names)
    starts = [found.start for found in names]
    person = FoundName(0, 0, scope.person, sure=True) if scope.person else None
    is_biography = scope.subject is not None and scope.subject == scope.person
    topic = scope.speaker or (scope.subject if scope.subject and scope.subject.type != "person" else None)
    thing = FoundName(0, 0, topic, sure=topic.type != "other") if topic else None
    for start, end in sentences_of(text, names):
        own = names[bisect_left(starts, start) : bisect_left(starts, end)]
        resolved = list(own)
        for match in _REFERENCE.finditer(text, start, end):
            if any(found.start < match.end() and match.start() < found.end for found in own):
                continue
            if match["thing"] and _EMPTY_IT.match(text, match.end()):
                continue
            before = [found for found in resolved if found.end <= match.start()]
            before.sort(key=lambda found: found.start)
            meant: FoundName | None
            if match["we"] and (scope.topic == "audit" or scope.kind.startswith(("schedule", "form "))):
                continue
            if match["we"] or (match["firm"] and scope.speaker):
                meant = FoundName(0, 0, scope.speaker, sure=True) if scope.speaker else None
            elif match["person"]:
                near = None if is_biography else next((found for found in before if found.name.type == "person"), None)
                shaped = (found for found in before[:1] if not found.sure and person_name(found.name.text))
                meant = near or person or next(map(_as_person, shaped), None)
            elif match["topic"]:
                meant = FoundName(0, 0, scope.subject) if scope.subject and scope.subject.type != "person" else None
            else:
                things = [
                    found
                    for found in before
                    if _is_thing(found) and text.rfind("(", start, found.start) <= text.rfind(")", start, found.start)
                ]
                if things and _OWN_PREDICATE.fullmatch(text, things[-1].end, match.start()):
                    things.pop()  # in "B is its largest customer", "its" is not B's
                is_its = things and match["thing"]
                meant = _antecedent(text, match.start(), things, annotation, (start, end)) if is_its else thing
            if meant:
                sure = meant.sure or bool(match["person"])
                resolved.append(replace(meant, start=match.start(), end=match.end(), via="reference", sure=sure))
        sentence = Sentence(text, start, end, sorted(resolved, key=lambda found: found.start), annotation)
        subject = main_subject(sentence) or (
            own[0]
            if own and own[0].start <= start + 4 and (end - start < 60 or text.startswith(" |", own[0].end))
            else None
        )
        people = [
            found
            for found in own
            if found.name.type == "person"
            and (found.sure or not _TICKER.match(text, found.end))
            and (
                found.sure
                or not scope.kind
                or (found is subject and not found.doubtful and text[start] != "•" and end - start > 30)
            )
        ]
        if subject in people and not is_biography:
            person = subject
        elif people and (person is None or not (subject or is_biography or scope.kind)):
            person = people[0]
        sentence.person = person.name if person else None
        yield sentence
        if sentence.person and (person is None or sentence.person != person.name):
            person = FoundName(0, 0, sentence.person)
        if subject and _is_thing(subject) and (subject.name.type == "organization" or not topic):
            thing = subject
        elif subject and not subject.sure and not topic and " " not in subject.name.text:
            thing = subject  # an invented name that the tagger took for a person or a town


def _antecedent(
    text: str, position: int, things: list[FoundName], annotation: Annotation | None, sentence: Stretch
) -> FoundName:
    """What "it" or "its" means: the name just before ("Acme and its unit"), else the nearest subject."""
    last = things[-1]
    is_new_clause = text.startswith(",", last.end) and _OWN_CLAUSE.match(text, position)
    if not is_new_clause and (joint := _JOINT.fullmatch(text, last.end, position)):
        before = max(0, last.start - 30), last.start
        is_object = len(things) > 1 and _OBJECT.search(text, *before) and not _PARENT.search(text, *before)
        if not (joint["means"] and is_object):
            return last
        things = things[:-1]  # in "A owns 60% of B through its unit", the unit is A's
    if _SERVED_AS.fullmatch(text, last.end, position):
        return last  # "a founder of B, and served as its CEO"
    for found in reversed(things[1:]):
        span = annotation.span(sentence, found.start, found.end) if annotation else None
        if span and span.root.dep_ in ("nsubj", "nsubjpass"):
            return found
    return things[0]


def _as_person(found: FoundName) -> FoundName:
    """A name that the tagger took for something else, as "he" or "she" shows it to be."""
    return replace(found, name=found.name.model_copy(update={"type": "person"}))


def _is_thing(found: FoundName) -> bool:
    return found.name.type in ("organization", "work") or (
        found.name.type == "other" and not found.name.text.endswith(("an", "ish", "ese"))
    )


def sentences_of(text: str, names: list[FoundName]) -> Iterator[Stretch]:
    """Sentence spans, joined where a full stop inside a name has cut one."""
    inside = {offset for found in names if "." in found.name.text for offset in range(found.start + 1, found.end)}
    opened = None
    for start, end in sentence_spans(text):
        opened = start if opened is None else opened
        if end not in inside:
            yield opened, end
            opened = None


def _with_surnames(text: str, names: list[FoundName]) -> list[FoundName]:
    """Names, with a lone surname taken as the person of that name who was last mentioned in full."""
    people: dict[str, FoundName] = {}
    resolved = []
    for found in names:
        if found.name.type == "person" and " " in found.name.text:
            people[surname(found.name.text)] = found
        elif not found.sure and (full := people.get(found.name.text)):
            found = replace(found, name=full.name, via="reference", sure=full.sure)
        elif not found.sure and _TITLED.search(text, max(0, found.start - 8), found.start):
            found = replace(found, name=found.name.model_copy(update={"type": "person"}), sure=True)
        resolved.append(found)
    return resolved
