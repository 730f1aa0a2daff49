"""A sentence's outline, parsed: who does what to whom, in any voice, and whether it is said to be so.

spaCy misparses long names, titles and figures, so each is put to it as one ordinary word.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hoptrail.core.facts import Modality
from hoptrail.extraction.parsing.grammar import event_date, modality
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.text.lexicon import AUDITOR, POST, word_set
from hoptrail.extraction.text.shares import FRACTION, PERCENT
from hoptrail.models.language import load_language

if TYPE_CHECKING:
    from spacy.tokens import Token

_MASKED = pattern(
    rf"(?P<name><X>)|(?P<date><D>)|(?P<size>{PERCENT}|{FRACTION})|(?P<auditor>\b(?i:{AUDITOR})\b)"
    rf"|(?P<post>{POST}(?:(?:,? and |, | & ){POST})*|(?<=as )directors)|(?P<capitals>\b[A-Z]{{2,}}\b)"
)
_STAND_INS = {"size": "10%", "auditor": "auditor", "post": "president"}
_UNREAL = word_set("may might could can should must if whether unless until once provided assuming")
_DENIALS = word_set("not n't never no neither nor none")
# What these govern is so: "announced that ...", "accepted the resignation of ...".
_VOUCHING = word_set(
    "announce confirm note report state say tell inform notify advise disclose show declare certify acknowledge record "
    "resolve write accept approve ratify tender submit give receive complete close finalise finalize follow please list"
)
_INTENDING = word_set("agree plan intend expect propose decide decision intention intent notice")
_WRAPPERS = word_set("notice letter completion announcement")
_BUSINESS = re.compile(
    r" (?:Holdings?|Group|Capital|Partners|Ventures|Investments|Industries|Technologies|Systems|Enterprises|Bank)$"
)
_APPOINTING = word_set("appoint name elect engage hire retain select choose")
_MOST_STEPS = 12


class ParseTree:
    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self._starts: list[int] = []  # of each piece of the parsed text
        self._pieces: list[tuple[str, int, int]] = []  # its sort, and its start and end in the outline
        text, position = "", 0
        for match in _MASKED.finditer(sentence.text):
            sort = match.lastgroup or ""
            self._starts += [len(text), len(text) + match.start() - position]
            self._pieces += [("", position, match.start()), (sort, *match.span())]
            text += sentence.text[position : match.start()]
            text += _STAND_INS.get(sort) or self._stand_in(sort, match.group(), text)
            position = match.end()
        self._starts.append(len(text))
        self._pieces.append(("", position, len(sentence.text)))
        self.tokens = load_language()(text + sentence.text[position:], disable=["ner"])

    def _stand_in(self, sort: str, masked: str, before: str) -> str:
        if sort == "name":
            kind = self.sentence.names_in(masked)[0].name.type
            return {"person": "Smith", "agreement": "Agreement"}.get(kind, "Sony")
        if sort == "date":
            return "Monday" if before.lower().endswith("on ") else "2019"
        return masked.lower()

    def sort(self, token: Token) -> str:
        """ "name", "date", "size", "auditor" or "post" for a word that stands for one."""
        return self._pieces[bisect_right(self._starts, token.idx) - 1][0]

    def span(self, token: Token) -> tuple[int, int]:
        """Where a word is in the outline."""
        index = bisect_right(self._starts, token.idx) - 1
        sort, start, end = self._pieces[index]
        at = start + token.idx - self._starts[index]
        return (start, end) if sort else (at, at + len(token))

    def written(self, token: Token) -> str:
        return self.sentence.written(self.sentence.text[slice(*self.span(token))])

    def name(self, token: Token) -> FoundName | None:
        return (
            self.sentence.names_in(self.sentence.text[self.span(token)[0]])[0] if self.sort(token) == "name" else None
        )

    def names(self, nouns: list[Token]) -> list[FoundName]:
        """The names that some nouns stand for: their own, or those set beside them ("its unit, Acme")."""
        found = []
        for noun in (
            one for first in nouns for one in (first, *(other for other in first.conjuncts if other.i > first.i))
        ):
            beside = [noun, *children(noun, "appos")]
            if noun.dep_ == "appos":
                beside.append(noun.head)
            elif noun.dep_ == "attr":
                beside += agents(noun.head)
            name = next(filter(None, map(self.name, beside)), None)
            if name and name not in found:
                found.append(name)
        return found

    def date(self, event: Token, last: Token | None = None) -> str | None:
        return event_date(self.sentence, self.span(event)[0], self.span(max(event, last or event))[1])

    def mood(self, predicate: Token) -> Modality | None:
        """How the sentence puts a verb or a noun of action. None unless each word above it is known to vouch for it."""
        start, end = self.span(predicate)
        if modality(self.sentence, start, end, event=True) is None:
            return None
        mode: Modality = "asserted"
        node, is_own = predicate, True
        for _ in range(_MOST_STEPS):
            helpers = _helpers(node) if is_own else {child.lower_ for child in children(node, "mark")}
            if helpers & _UNREAL or (helpers & _DENIALS and node != predicate):
                return None
            if helpers & {"longer", "formerly"}:
                mode = "terminated"
            elif helpers & _DENIALS:
                mode = "negated"
            elif mode == "asserted" and (
                helpers & {"will", "would", "shall"} or (node.tag_ == "VBG" and helpers & {"is", "are"})
            ):
                mode = "planned"
            head, link, is_own = node.head, node.dep_, True
            if link in ("ROOT", "relcl") or (link == "acl" and not helpers & {"to", "that"}):
                return mode
            if link == "conj":
                is_own = not children(node, "nsubj", "nsubjpass", "aux")
            elif link == "pcomp":
                if head.lower_ != "as" or (head := head.head).lemma_ not in _VOUCHING:
                    return None
            elif link == "pobj":
                if head.lower_ in ("following", "after", "since"):
                    return mode if not any(word.tag_ == "MD" for word in self.tokens) else None
                if (head := head.head).lemma_ not in _WRAPPERS | {"inform", "notify", "advise"}:
                    return None
            elif "to" in helpers:
                if head.lemma_ in _INTENDING or (head.tag_ == "VBZ" and head.lemma_ == "be"):
                    mode = "planned" if mode == "asserted" else mode
                    return mode if head.pos_ == "NOUN" or self.mood(head) == "asserted" else None
                if node.lemma_ not in _VOUCHING and head.lemma_ not in _APPOINTING | {"continue"}:
                    return None
            elif link not in ("advcl", "attr", "acomp") and head.lemma_.lower() not in _VOUCHING:
                is_run_on = link == "ccomp" and node.i < head.i and self.tokens[node.right_edge.i + 1].text == ";"
                return mode if is_run_on else None
            node = head
        return None


def _helpers(node: Token) -> set[str]:
    """The small words that deny, defer or condition a predicate."""
    own = children(node, "aux", "auxpass", "neg", "mark", "advmod", "det", "preconj")
    for child in children(node, "nsubj", "nsubjpass", "dobj"):
        own += [child, *children(child, "det", "preconj")]
    for clause in children(node, "advcl"):
        own += [mark for mark in children(clause, "mark") if mark.lower_ in _UNREAL]
    is_conditional = any(child.lower_ == "subject" for child in children(node, "advcl", "acomp", "advmod", "prep"))
    return {word.lower_ for word in own} | ({"will"} if is_conditional else set())


def firms(first: list[FoundName], second: list[FoundName]) -> tuple[list[FoundName], list[FoundName]]:
    """Those of two sides that can be in business. Parties control senates too, so one must be a firm by its name."""

    def is_firm(found: FoundName) -> bool:
        return (found.sure and found.name.type == "organization") or bool(_BUSINESS.search(found.name.text))

    def may_be(found: FoundName) -> bool:
        is_named = " " in found.name.text and not (found.common or found.is_quoted)
        return found.name.type not in ("place", "agreement", "work") and (found.sure or is_named)

    if not any(map(is_firm, (*first, *second))):
        return [], []
    return list(filter(may_be, first)), list(filter(may_be, second))


def children(token: Token, *links: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in links]


def after(token: Token, *prepositions: str) -> list[Token]:
    """The objects of a word's prepositions."""
    own = (child for child in children(token, "prep", "agent", "dative") if child.lower_ in prepositions)
    return [_antecedent(noun) for first in own for one in (first, *first.conjuncts) for noun in children(one, "pobj")]


def near(event: Token, *prepositions: str) -> list[Token]:
    """The same, or failing that of its object's, since a parse often hangs a phrase on the wrong word."""
    return next(filter(None, (after(word, *prepositions) for word in _below(event))), [])


def _below(token: Token) -> Iterator[Token]:
    yield token
    for child in children(token, "dobj", "prep", "pobj", "acl"):
        if not children(child, "aux"):
            yield from _below(child)


def _antecedent(noun: Token) -> Token:
    if noun.tag_ not in ("WDT", "WP"):
        return noun
    clause = next((head for head in noun.ancestors if head.dep_ == "relcl"), None)
    return noun if clause is None else clause.head


def is_passive(verb: Token) -> bool:
    if children(verb, "auxpass", "nsubjpass", "agent"):
        return True
    if verb.tag_ not in ("VBN", "VBD") or children(verb, "nsubj", "aux", "dobj"):
        return False
    return verb.dep_ == "acl" or (verb.dep_ == "conj" and is_passive(verb.head))


def _subjects(verb: Token) -> list[Token]:
    for _ in range(_MOST_STEPS):
        if own := children(verb, "nsubj", "nsubjpass", "poss"):
            return [_antecedent(own[-1])]
        if verb.head.lemma_ in _APPOINTING and any(one.lower_ == "to" for one in children(verb, "aux")):
            return patients(verb.head) if verb.head != verb else []  # "appointed Roe to replace Doe"
        if verb.dep_ == "pcomp" and verb.head.lower_ == "as":  # "shows A as holding"
            return children(verb.head.head, "dobj", "nsubjpass")
        if verb.dep_ == "acl" and not children(verb, "aux"):
            return (after(verb.head, "from") if verb.head.lemma_ in _WRAPPERS else []) or [verb.head]
        if verb.dep_ not in ("conj", "xcomp", "acl", "advcl") or (verb.dep_ == "xcomp" and children(verb.head, "dobj")):
            break
        verb = verb.head
    return []


def agents(event: Token) -> list[Token]:
    """Who does it: "A buys", "bought by A", "A's purchase"."""
    if event.pos_ == "NOUN":
        return near(event, "by") or children(event, "poss")
    return near(event, "by") if is_passive(event) else _subjects(event)


def patients(event: Token) -> list[Token]:
    """What it is done to: "buys B", "B is bought", "the purchase of B"."""
    if event.pos_ == "NOUN":
        return after(event, "of") or children(event, "poss")
    return _subjects(event) if is_passive(event) else [*map(_antecedent, children(event, "dobj")), *after(event, "of")]
