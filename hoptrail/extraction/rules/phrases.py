"""Relations by the phrases that the ontology gives them, in any tense, voice or apposition."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hoptrail.core.facts import Relation
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.extraction.parsing.grammar import event_date, holders, modality, objects, state_period
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import Claims, Details
from hoptrail.extraction.text.lexicon import word_set
from hoptrail.extraction.text.shares import stated_share

_IRREGULAR = [
    forms.split("/")
    for forms in [
        "buy/buys/buying/bought",
        "sell/sells/selling/sold",
        "lend/lends/lending/lent",
        "take/takes/taking/took/taken",
        "spin/spins/spinning/spun",
        "hold/holds/holding/held",
        "lead/leads/leading/led",
        "make/makes/making/made",
        "pay/pays/paying/paid",
        "build/builds/building/built",
        "run/runs/running/ran",
        "sit/sits/sitting/sat",
        "have/has/having/had",
        "write/writes/writing/wrote/written",
        "give/gives/giving/gave/given",
        "win/wins/winning/won",
        "underwrite/underwrites/underwriting/underwrote/underwritten",
        "send/sends/sending/sent",
        "bring/brings/brought",
        "oversee/oversees/overseeing/oversaw/overseen",
        "teach/teaches/teaching/taught",
        "leave/leaves/leaving/left",
    ]
]
_BE = word_set("is are was were be been")
_ARTICLES = word_set("a an the")
_PREPOSITIONS = word_set("of to for with in on at from by against into under over off")
_ADVERB = r"(?: \w+ly)?"
_WHEN = r"(?: (?:in|on) <D>)?"
_DESCRIBED = (
    r"(?:both |(?:an? |the )?(?:<P>-based |[a-z-]+ ){0,2}?(?:company|firm|rival|maker|startup|group|competitor) )?"
)
_QUALITIES = r"(?:(?!(?:and|or|of|to|in|with|that|for|from)\b)[a-z\d.%-]+,? ){0,4}?"
_EVENTS = word_set("ACQUIRED SPUN_OFF")
_POSTS = word_set("OFFICER_OF DIRECTOR_OF EMPLOYED_BY")
# These have rules of their own, which know about addresses and about what is not a company.
_READ_ELSEWHERE = {
    (relation.name, phrase)
    for relation in DEFAULT_ONTOLOGY
    if relation.name in ("HEADQUARTERED_IN", "INCORPORATED_IN", "FORMERLY_KNOWN_AS")
    for phrase in relation.phrases
}


@dataclass(frozen=True)
class _Wording:
    relation: str
    cues: tuple[str, ...]  # a sentence that holds none of these is not searched
    pattern: re.Pattern[str]
    reverse: bool  # the holder of the wording is the relation's object
    verb: bool


class PhraseRules:
    def __init__(self, ontology: Iterable[Relation]) -> None:
        self._wordings: dict[str, list[_Wording]] = {}
        for relation in ontology:
            for phrases, reverse in ((relation.phrases, False), (relation.inverse_phrases, True)):
                phrases = tuple(phrase for phrase in phrases if (relation.name, phrase) not in _READ_ELSEWHERE)
                for wording in (wording for phrase in phrases for wording in _wordings(relation.name, phrase, reverse)):
                    for cue in wording.cues:
                        self._wordings.setdefault(cue, []).append(wording)

    def __call__(self, sentence: Sentence, claims: Claims) -> None:
        for cue, wordings in self._wordings.items():
            if cue in sentence.lower:
                for wording in wordings:
                    for match in wording.pattern.finditer(sentence.text):
                        _read(sentence, claims, wording, match)


def _read(sentence: Sentence, claims: Claims, wording: _Wording, match: re.Match[str]) -> None:
    groups = match.groupdict()
    start, relation = match.start(), wording.relation
    subjects: list[FoundName]
    if "holder" in groups:
        subjects = objects(sentence, match, "holder")
    else:
        held = holders(sentence, start, verb=wording.verb)
        subjects, start = held.names, held.start
    targets = sentence.names_in(match["owner"]) if "owner" in groups else objects(sentence, match)
    mode = modality(sentence, start, match.end(), event=relation in _EVENTS or relation == "PARTY_TO")
    if not subjects or not targets or mode is None:
        return
    if "owner" in groups and "holder" not in groups and match["words"].endswith("s") and len(subjects) == 1:
        return  # "Acme, its subsidiaries and ..." is a list, not an apposition
    details = Details(modality=mode)
    wording_text = sentence.lower[start : match.end()]
    if relation in _EVENTS:
        details["valid_from"] = event_date(sentence, start, match.end()) if mode == "asserted" else None
    else:
        details["valid_from"], details["valid_to"] = state_period(sentence, start, match.end())
        if (
            not details["valid_from"]
            and not re.search(r"\b(?:is|are|owns?|owned|ha[sd])\b", wording_text)
            and wording.verb
        ):
            details["valid_from"] = event_date(sentence, start, match.end())
        is_past = (
            re.search(r"\b(?:was|were|sat|worked|chaired(?! by)|served)\b", wording_text)
            and "ha" not in wording_text[:3]
        )
        if mode == "terminated" and details["valid_to"]:
            details["modality"] = "asserted"
        elif relation in _POSTS and mode == "asserted" and is_past and not details["valid_to"]:
            details["modality"] = "terminated"
    if wording.reverse:
        subjects, targets = targets, subjects
    if relation in ("SUBSIDIARY_OF", "OWNS"):
        details["percent"] = stated_share(wording_text)
    if relation in ("OWNS", "DIRECTOR_OF"):
        targets = [target for target in targets if target.name.type != "work"]
    claims.say(sentence, subjects, relation, targets, match["words"], **details)


def _wordings(relation: str, phrase: str, reverse: bool) -> Iterator[_Wording]:
    parts = phrase.lower().split()
    is_copular = len(parts) > 1 and parts[0] in _BE
    parts = parts[is_copular:]
    if not parts:
        return
    target = rf"{_DESCRIBED}(?P<object><Xs>)"
    is_participle = parts[0].endswith(("ed", "ly")) or any(parts[0] in forms for forms in _IRREGULAR)
    if is_copular and not is_participle and len(parts) > 1:
        yield from _noun_wordings(relation, [part for part in parts if part not in _ARTICLES], reverse, target)
        return
    forms, cues = _inflections(parts[0])
    rest = parts[1:]
    middle = "".join(
        f"(?: (?:an?|the|its|their|<X>'s))?(?: [a-z-]+)?? {_either_number(part)}"
        if part not in _PREPOSITIONS
        else f"{_ADVERB}{_WHEN} {part}"
        for part in rest
        if part not in _ARTICLES
    )

    def wording(source: str, *, flipped: bool = False, verb: bool = True) -> _Wording:
        return _Wording(relation, cues, pattern(source), reverse != flipped, verb)

    if is_copular:
        first = f"[{parts[0][0]}{parts[0][0].upper()}]{re.escape(parts[0][1:])}"
        yield wording(rf"\b(?P<words>{first}{middle}) {target}", verb=False)
        if rest == ["by"]:
            yield wording(rf"\b(?P<words>{forms}) {target}", flipped=True)
        return
    yield wording(rf"\b(?P<words>{forms}{middle}) {target}")
    if not rest or rest[-1] in ("off", "over") or rest[-1] not in _PREPOSITIONS:
        yield wording(rf"\b(?P<words>{forms}{middle}{_ADVERB}{_WHEN} by) {target}", flipped=True, verb=False)
    else:
        # "Technology was licensed to B by A", and "... by A to B".
        to, by = rf" {rest[-1]} (?P<object><Xs>)", r" by (?P<holder><Xs>)"
        thing = rf"(?i:{_either_number(rest[-2])})<w>{{1,30}}?" if len(rest) > 1 else ""
        yield wording(rf"\b{thing}(?P<words>{forms}){to}{by}")
        yield wording(rf"\b{thing}(?P<words>{forms}){by}{to}")
        if len(rest) > 1 and rest[-2] not in _PREPOSITIONS:
            yield wording(rf"\b(?P<words>{forms} {_either_number(rest[-2])} by) {target}", flipped=True, verb=False)


def _noun_wordings(relation: str, parts: list[str], reverse: bool, target: str) -> Iterator[_Wording]:
    *head, preposition = parts
    if not head or preposition not in _PREPOSITIONS:
        head, preposition = parts, ""
    noun = " ".join([*map(re.escape, head[:-1]), _either_number(head[-1])])
    joint = f" {preposition}" if preposition else ""
    listed = (
        r"(?:(?: (?:in|for) <w>{1,70}?)?,? (?:is|are|was|were|includes?|included|including|such as|namely):?|[,:])? "
    )
    for source in (
        rf"\b(?P<words>(?i:{noun}){joint}) {target}",
        rf"(?P<owner><N>)'s {_QUALITIES}(?P<words>{noun}){listed}(?:<w>{{0,30}}? such as )?(?P<holder><Ns>)",
        rf"(?P<owner><N>)'s {_QUALITIES}(?P<words>{noun})(?=[,.;]|$| (?:and|in|for|since|from|until|that|which)\b)",
        rf"\b[Tt]he {_QUALITIES}(?P<words>{noun}{joint}) (?P<owner><N>)(?: (?:is|are|was|were)) (?P<holder><Ns>)",
    ):
        yield _Wording(relation, (head[-1][: max(3, len(head[-1]) - 1)],), pattern(source), reverse, verb=False)


def _either_number(noun: str) -> str:
    return f"{re.escape(noun[:-1])}(?:y|ies)" if noun.endswith("y") else f"{re.escape(noun.removesuffix('s'))}(?:e?s)?"


def _inflections(verb: str) -> tuple[str, tuple[str, ...]]:
    """A pattern for every form of a verb given in any form, and the strings that those forms start with."""
    for forms in _IRREGULAR:
        if verb in forms:
            return f"(?:{'|'.join(forms)})", tuple(forms)
    stem = (
        re.sub(r"(?:ie[sd]|(?<![aeou])y|ing|e[sd]|e|(?<!s)s)$", "", verb) if len(verb) > 3 else verb.removesuffix("e")
    )
    stem = re.sub(r"([bdgmnprt])\1$", r"\1", stem) or verb
    return rf"{re.escape(stem)}{re.escape(stem[-1])}?(?:e|e?s|e?d|ing|y|ie[sd]|ying)?", (stem,)
