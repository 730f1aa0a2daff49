"""Whom a predicate is said of, and whether it is stated, denied, planned or over."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hoptrail.core.facts import Modality
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern

if TYPE_CHECKING:
    from spacy.tokens import Token

_REACH = 240  # characters of outline to look back
# The words that may stand between a subject and its predicate without changing whom it is said of.
_LINK = (
    r"(?:is|are|was|were|be|been|being|am|has|have|had|having|do|does|did|will|would|shall|may|might|could|can|should"
    r"|must|not|never|no longer|also|now|still|then|already|since|later|today|each|both|all|together|\w+ly|becomes?"
    r"|became|remains?|remained|continues? to|continued to|ceased? to|used to|yet|first|to|in turn|at the time|itself"
    r"|(?<=, )as"
    r"|(?:agree|plan|intend|expect|propose|offer|seek|aim|hope|want|decide|decline|refuse|fail|attempt|trie|set"
    r"|due|deem)\w* to"
    r"|(?:serv|act|operat)(?:es?|ed|ing|s)? (?:since [^,;]{1,25}? )?as|n't|cannot|(?:does|did|do|is|was|are|has"
    r"|have|wo)n't)"
)
_MODIFIER = (
    r"(?:an?|the|one of(?: the)?|direct|indirect|and indirect|or indirect|wholly|majority|minority|partially|owned"
    r"|controlled|consolidated"
    r"|former|previous|current|new|sole|main|major|key|primary|principal|significant|largest|leading|large|ultimate"
    r"|immediate"
    r"|independent|external|statutory|exclusive|long-?time|operating|newly|formed|important|strategic|controlling"
    r"|dormant|(?:non-)?trading|intermediate|foreign|overseas|inactive|founding|substantial|biggest|only|long-?standing"
    r"|[\d.]+ ?(?:%|percent|per cent))"
)
_TAIL = pattern(
    rf"(?<=[ ,])(?:(?:(?:is|are|was|were) not,? (?:and|nor) (?:{_LINK} ){{1,3}}{_LINK},?|{_LINK}"
    rf"|(?:since|in|on|as of|until) <D>,?) ){{0,8}}(?:{_MODIFIER}[ ,-]{{1,2}}){{0,7}}$"
)
_OPENING_TAIL = pattern(rf"(?i)(?:• )?(?:(?:{_LINK}|{_MODIFIER})[ -]){{0,6}}")
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|will|shall|would|becomes?|became|remains?|\w+ as)\b")
_NAMES_BEFORE = pattern(r"(?P<names><Xs>)(?P<joint>,? (?:which|who|that)|,| [-–—]|:)? $")
_APPOSITION_BEFORE = pattern(
    r"(?P<names><X>), (?:an?|the|formerly|age|\d\d|<X>'s|which|who|based|headquartered|through)\b[^;:]{0,160}?"
    r"(?P<joint>,|,? and|, which|, who) $"
)
_NOT_SUBJECT = pattern(r"\b(?:of|by|with|to|for|in|from|at|on|between|against|than|under|into) $|'s $")
_MAIN_SUBJECT = pattern(r"(?:• )?(?:[A-Z][^;:]{0,160}?, ){0,2}?(?P<name><X>)(?=,| [a-z])")
_NAME_AFTER_COMMA = pattern(r", (?P<name><N>) (?=[a-z])")
_MODAL = re.compile(r"\b(?:will|shall|would|may|might|could)\b")
_CONDITION = re.compile(
    r"\b(?:if|whether|unless|in the event|assuming|suppose|to the extent|as though|provided that|so long as|rumou?r\w*"
    r"|alleg\w+|reportedly)\b(?![^;]{0,80}\bbut\b)"
)
_UNREAL = re.compile(r"\b(?:may|might|could|can|should|must|deemed)\b")
_NEGATED = re.compile(r"\b(?:not(?! only)|never|neither|nor|cannot|(?:declin|refus|fail)\w+ to|den(?:y|ies|ied))\b|n't")
_ENDED = re.compile(r"\b(?:no longer|former|formerly|previous(?:ly)?|predecessor|ceased|used to|ex-)\b")
_PLANNED = re.compile(
    r"\b(?:will|would|shall|to be(?:come)?|(?:agree|plan|intend|intent|expect|propos|offer|seek|aim|hope|want|decid|set"
    r"|due|attempt|tri|talk|bid|option|right)\w* to|proposed|pending|planned|prospective|incoming)\b"
)
_AFTER_CLOSING = re.compile(
    r"^(?:upon|following|after|at|on) (?:the )?(?:completion|closing|consummation|effective time)"
)
_PERIOD = pattern(
    r"(?i)(?:(?:from|between) (?:\w+ ){0,2}?)?(?P<start><D>)(?: ?[-–—] ?| (?:to|until|through|till|and) )"
    r"(?:(?:[\w']+ |<N>'s ){0,5}?(?P<end><D>)|(?:the )?present|date|now)"
    r"|\b(?:since|from|effective(?: as of| on)?|beginning(?: in| on)?|starting(?: in| on)?) (?:[\w']+ |<N>'s ){0,4}?"
    r"(?P<since><D>)"
    r"|\b(?:until|through|till) (?:[\w']+ |<N>'s ){0,5}?(?P<until><D>)"
)
_MOMENT = pattern(
    r"(?i)\b(?:on|in|effective(?: as of| on)?|as of|during|from) (?:early |late |mid-|fiscal (?:year )?)?(?P<date><D>)"
)
_JUST_BEFORE = pattern(r"\b(?:[Oo]n|[Ii]n) (?P<date><D>),? (?:<X> )?$")
_FRONTED = pattern(
    r"(?:• )?(?:(?:Previously|Prior to th\w+|Before that|Most recently|Earlier), )?[A-Za-z]<w>{0,60}?<D>"
    r"(?:<w>{0,40}?<D>)?,? "
)


@dataclass
class PredicateHolders:
    """The names that a predicate is said of, and the words that join them to it."""

    names: list[FoundName]
    link: str
    start: int  # of the link, in the outline


def holders(sentence: Sentence, position: int, *, verb: bool = False) -> PredicateHolders:
    """Whom the predicate that starts at `position` of the outline is said of.

    The words just before it settle most cases, and more reliably than a parse of legal prose; the parse does the rest.
    """
    text = sentence.text
    tail = _TAIL.search(text, max(0, position - 120), position)
    start = tail.start() if tail else position
    link = text[start:position]
    window = max(0, start - _REACH)
    finite = verb or bool(_VERB.search(link))
    if before := _NAMES_BEFORE.search(text, window, start):
        names, joint = sentence.names_in(before["names"]), before["joint"] or ""
        governed = _NOT_SUBJECT.search(text, max(0, before.start() - 10), before.start())
        if link.startswith("as ") and governed:
            return PredicateHolders([], link, start)  # "hired Roe, a former VP at Acme, as an officer"
        if joint.endswith(("which", "who", "that")) or (joint and not finite):
            plural = re.search(r"\b(?:are|were|each|both|all)\b", link)
            return PredicateHolders(names if plural else names[-1:], link, start)
        if not joint and (finite or link):
            is_list = re.search(r" (?:and|or|nor|as well as) .$", before["names"]) and not re.match("is|was|has", link)
            if len(names) > 1 and not is_list:
                return PredicateHolders(names[-1:], link, start)
            if not governed or re.search(r"(?i)(?:each|both) of $", text[: before.start()]):
                return PredicateHolders(names, link, start)
    apposition = _last_apposition(text, window, start)
    if apposition:
        governed = _NOT_SUBJECT.search(text, max(0, apposition.start() - 10), apposition.start())
        describes = apposition["joint"] != "," or re.match(r"an? ", link)
        if not governed if finite else describes:
            return PredicateHolders(sentence.names_in(apposition["names"]), link, start)
    if _OPENING_TAIL.fullmatch(text, 0, position):
        return PredicateHolders([] if text.startswith("• ") else _subject_after(sentence, position), link, start)
    if (finite or text.endswith((", ", " and "), 0, start)) and (token := sentence.token(position)) is not None:
        names = subjects_of(sentence, token)
        if not names and finite and text.endswith(" and ", 0, start) and (main := main_subject(sentence)):
            # A second verb after "and" shares the sentence's subject, unless another clause has come between.
            names = [] if re.search(r"\b(?:that|which|who|whose|where|when|if)\b", text[:start]) else [main]
        # The words from that subject on say whether the claim is made: "Acme shall survive and be a subsidiary of".
        subject = sentence.position_of(names[0]) if names else -1
        modal = _MODAL.search(text, subject, start) if 0 <= subject < start else None
        return PredicateHolders(names, link, modal.start() if modal else start)
    return PredicateHolders([], link, start)


def _subject_after(sentence: Sentence, position: int) -> list[FoundName]:
    """The subject that follows an opening description: "Based in Leeds, Acme makes ..."."""
    for match in _NAME_AFTER_COMMA.finditer(sentence.text, position):
        following = sentence.token(match.end())
        if following is not None and (following.pos_ in ("VERB", "AUX", "ADV") or following.tag_ == "NNS"):
            return sentence.names_in(match["name"])
    return []


def _last_apposition(text: str, start: int, end: int) -> re.Match[str] | None:
    found = None
    while match := _APPOSITION_BEFORE.search(text, start, end):
        found, start = match, match.start() + 1
    return found


def main_subject(sentence: Sentence) -> FoundName | None:
    match = _MAIN_SUBJECT.match(sentence.text)
    return sentence.names_in(match["name"])[0] if match else None


def subjects_of(sentence: Sentence, token: Token) -> list[FoundName]:
    """The names that the parse makes the subject of the clause that `token` is the predicate of."""
    for _ in range(8):
        subject = next((child for child in token.children if child.dep_ in ("nsubj", "nsubjpass")), None)
        if subject is not None and subject.tag_ not in ("WDT", "WP"):
            return named_by(sentence, subject)
        if token.dep_ in ("relcl", "acl", "appos"):
            head = token.head
            if head.dep_ == "attr" and not sentence.name_at(head):
                token = head.head
                continue
            return named_by(sentence, head)[:1]
        if token.dep_ not in ("conj", "xcomp", "attr", "acomp", "advcl", "amod", "compound", "advmod", "oprd", "nmod"):
            break
        if token.dep_ == "xcomp" and any(child.dep_ == "dobj" for child in token.head.children):
            break
        token = token.head
    return []


def named_by(sentence: Sentence, token: Token) -> list[FoundName]:
    """The names that a noun and those joined to it by "and" stand for."""
    names = []
    for noun in (token, *(other for other in token.conjuncts if other.i > token.i)):
        found = sentence.name_at(noun) or next(
            (sentence.name_at(child) for child in noun.rights if child.dep_ == "appos"), None
        )
        if found and found not in names:
            names.append(found)
    return names


def objects(sentence: Sentence, match: re.Match[str], group: str = "object") -> list[FoundName]:
    """The names in a matched list, less a last one that only qualifies a noun or opens the next clause."""
    names, end = sentence.names_in(match[group]), match.end(group)
    # "X, Y" is a name and its address or apposition; "X, and Y" and "X; Y" go on to the next item of an outer list.
    if ";" in match[group] or (len(names) == 2 and match[group][1] == ","):
        return sentence.names_in(match[group].split(";")[0]) if len(names) > 2 else names[:1]
    if sentence.text.startswith(("'", "-"), end):
        return names[:-1]
    following = sentence.token(end + 1) if sentence.text.startswith(" ", end) else None
    if following is not None and following.is_lower:
        if following.tag_ in ("NN", "NNS") and following.text not in ("today", "yesterday", "effective"):
            return names[:-1]
        if following.tag_ in ("VBZ", "VBD", "VBP", "MD") and len(names) > 1:
            return names[:-1]
    return names


def modality(sentence: Sentence, start: int, end: int, *, event: bool = False) -> Modality | None:
    """How the outline from `start` to `end` puts a claim. None if it is only supposed.

    An event, unlike a state, is not over because it happened "previously".
    """
    words = re.sub(r"(?:may be )?deemed to (?=(?:be the )?beneficial)", "", sentence.lower[start:end])
    clause = sentence.lower[max(0, start - 100) : start].rsplit(";", 1)[-1]
    near = clause.rsplit(", ", 1)[-1]
    is_apposition = clause.endswith(", ") and not _VERB.search(words)
    if _UNREAL.search(words) or sentence.text.endswith("?") or (not is_apposition and _CONDITION.search(near)):
        return None
    if "would have" in words or (not event and _ENDED.search(words)):
        return "terminated"
    if _NEGATED.search(words) or re.search(r"\b(?:neither|none of|not true that|den(?:y|ies|ied) that)\b", near):
        return "negated"
    if (
        _PLANNED.search(words)
        or words.startswith("to ")
        or (not is_apposition and _AFTER_CLOSING.match(sentence.lower) and " will " in sentence.lower)
    ):
        return "planned"
    return "asserted"


def period(sentence: Sentence, start: int, end: int) -> tuple[str | None, str | None]:
    """The period that the outline states between two positions."""
    if not (match := _PERIOD.search(sentence.text, start, end)):
        return None, None
    return sentence.date(match["start"] or match["since"]), sentence.date(match["end"] or match["until"])


def moment(sentence: Sentence, start: int, end: int) -> str | None:
    """The date of an event that the outline states between two positions."""
    match = _MOMENT.search(sentence.text, start, end)
    return sentence.date(match["date"]) if match else None


def fronted_end(sentence: Sentence) -> int:
    """Where an opening phrase of time ("From 2010 to 2015,") ends; 0 if there is none."""
    match = _FRONTED.match(sentence.text)
    return match.end() if match else 0


_CLAUSE_END = pattern(
    r";|,? (?:and|but|while|where|when|which|who|before|after|prior to)\b(?! <D>)|, an? (?![^,]{0,90}, \w+ <D>)"
)


def clause_end(sentence: Sentence, position: int) -> int:
    match = _CLAUSE_END.search(sentence.text, position)
    return match.start() if match else len(sentence.text)


def event_date(sentence: Sentence, start: int, end: int) -> str | None:
    """The date of the event worded from `start` to `end`: one in or after those words, else one before them."""
    if own := moment(sentence, start, clause_end(sentence, end)):
        return own
    just_before = _JUST_BEFORE.search(sentence.text, max(0, start - 20), start)
    return sentence.date(just_before["date"]) if just_before else moment(sentence, 0, min(start, fronted_end(sentence)))


def state_period(sentence: Sentence, start: int, end: int) -> tuple[str | None, str | None]:
    """The same for a state, which has a period."""
    found = period(sentence, start, clause_end(sentence, end))
    return found if any(found) else period(sentence, 0, min(start, fronted_end(sentence)))
