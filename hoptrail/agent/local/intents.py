"""Which relations of the graph a sub-question asks about."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from hoptrail.agent.local.plan import SLOT
from hoptrail.graph.timeline import role_keys
from hoptrail.types import Relation

Route = tuple[str, bool]  # a relation, and whether the name in the question is its subject


@dataclass(frozen=True)
class Intent:
    """Words of a question that lead from one of its names along a relation."""

    slot: int
    routes: tuple[Route, ...]
    cue: str
    offices: frozenset[str] = frozenset()
    plural: bool = False


def _routes(text: str) -> tuple[Route, ...]:
    """From "OWNS< SUBSIDIARY_OF>", where ">" follows the relation from the name and "<" comes back along it."""
    return tuple((route[:-1], route[-1] == ">") for route in text.split())


def _reversed(routes: tuple[Route, ...]) -> tuple[Route, ...]:
    return tuple((relation, not outward) for relation, outward in routes)


OWNER = "SUBSIDIARY_OF> OWNS< ACQUIRED<"
# "The NOUN of X".
NOUNS = {
    r"(?:parent|holding)(?: compan(?:y|ies)| entity| corporation)?|parents": OWNER,
    r"subsidiar(?:y|ies)": "SUBSIDIARY_OF<",
    r"owners?": OWNER,
    r"(?:share|stock)?holders?|investors?": "OWNS<",
    r"auditors?|(?:audit(?:ing)?|accounting) firms?": "AUDITED_BY>",
    r"(?:board )?directors?|board(?: members?| of directors)?": "DIRECTOR_OF<",
    r"officers|executives": "OFFICER_OF<",
    r"competitors?|rivals?": "COMPETES_WITH> COMPETES_WITH<",
    r"customers?|clients?": "CUSTOMER_OF< SUPPLIER_OF>",
    r"suppliers?|vendors?|foundr(?:y|ies)": "SUPPLIER_OF< CUSTOMER_OF>",
    r"general partners?": "GENERAL_PARTNER_OF<",
    r"lenders?": "LENDER_TO<",
    r"acquirer|buyer|purchaser|bidder": "ACQUIRED<",
    r"acquisitions|(?:acquisition |takeover )?targets?": "ACQUIRED>",
    r"employers?": "EMPLOYED_BY> OFFICER_OF>",
    r"headquarters|(?:executive|head|principal|main) offices?": "HEADQUARTERED_IN>",
    r"(?:state|country|jurisdiction|place) of (?:incorporation|organi[sz]ation)": "INCORPORATED_IN>",
    r"(?:former|previous|old|earlier|original|prior) names?": "FORMERLY_KNOWN_AS>",
    r"part(?:y|ies)|signatories": "PARTY_TO<",
}
# "X VERB whom?": the routes from the one who does it.
VERBS = {
    r"audit(?:s|ed)?": "AUDITED_BY<",
    r"own(?:s|ed)?|control(?:s|led)?": "SUBSIDIARY_OF< OWNS> ACQUIRED>",
    r"acquir(?:e|es|ed|ing)|buy(?:s|ing)?|bought|purchas(?:e|es|ed|ing)|(?:takes?|took|taken) over": "ACQUIRED>",
    r"(?:spins?|spun) (?:off|out)": "SPUN_OFF>",
    r"compet(?:e|es|ed) (?:with|against)": "COMPETES_WITH> COMPETES_WITH<",
    r"suppl(?:y|ies|ied)": "SUPPLIER_OF> CUSTOMER_OF<",
    r"(?:lends?|lent|loaned)(?: money)?(?: to)?": "LENDER_TO>",
    r"borrow(?:s|ed)?(?: money)?(?: from)?": "LENDER_TO<",
    r"amend(?:s|ed)?": "AMENDS>",
    r"work(?:s|ed)?(?: for| at)?": "EMPLOYED_BY> OFFICER_OF>",
    r"employ(?:s|ed)?": "EMPLOYED_BY< OFFICER_OF<",
    r"enter(?:s|ed)? into|(?:a )?party to": "PARTY_TO>",
}
# "X is STATE", or "... STATE in X".
STATES = {
    r"incorporated|organi[sz]ed|registered|domiciled": "INCORPORATED_IN>",
    r"headquartered|based": "HEADQUARTERED_IN>",
    r"(?:formerly|previously|originally|once) (?:known|called|named)(?: as)?": "FORMERLY_KNOWN_AS>",
}
_TITLE = (
    r"(?:(?:senior|executive|corporate|vice|lead|independent|non-executive) )*"
    r"(?:chief(?: \w+){1,3}? officer|chief executive|c[a-z]o|president|chair(?:man|woman|person)?(?: of the board)?"
    r"|general counsel|secretary|treasurer|controller)|lead(?: independent)? director"
)
OFFICE = rf"(?:{_TITLE})(?:(?:,| and|, and| &) (?:{_TITLE}))*"
_NAME = rf"(?:the )?(?P<name>{SLOT})"
_ADVERBS = r"(?:(?:\w+ly|still|now|also|later|ever|first) )*"
_AGREED = r"(?:(?:\w+ ){1,2}to |in the process of |in talks to |(?:finish|complete)\w* )?"
PLURAL = re.compile(
    r"(?:parent|holder|owner|investor|auditor|firm|director|member|officer|executive|competitor|rival|customer|client"
    r"|supplier|vendor|partner|lender|acquisition|target|employer|name|\bboard)s$|(?<!suppl)ies$|^board$|on the board"
)
_POSTS = "OFFICER_OF< DIRECTOR_OF<"


def _noun_patterns(noun: str) -> list[str]:
    return [
        rf"\b(?P<cue>{noun}) (?:of|for|at|to) {_NAME}(?!['’]s)",
        rf"(?P<name>{SLOT}) (?:name|list|identify|regard|consider)s? as (?:its|their) "
        rf"(?P<between>(?:\S+ ){{0,3}}?)(?P<cue>{noun})\b",
        rf"(?P<name>{SLOT})['’]s? (?P<between>(?:[$.\w{SLOT}-]+ ){{0,4}}?)(?P<cue>{noun})\b",
    ]


def _verb_patterns(verb: str, routes: tuple[Route, ...]) -> Iterator[tuple[str, tuple[Route, ...]]]:
    yield rf"\b(?P<cue>{verb}) (?P<between>(?:\w+ ){{0,4}}?)by {_NAME}", routes
    yield rf"\b(?:is|was|are|were) {_NAME} {_ADVERBS}(?P<cue>{verb})\b", _reversed(routes)
    yield rf"(?P<name>{SLOT}) (?:is|was|were|has been) {_ADVERBS}(?P<cue>{verb}) by\b", _reversed(routes)
    yield rf"(?P<name>{SLOT}) (?:has |had |have )?{_ADVERBS}{_AGREED}(?P<cue>{verb})\b", routes
    yield (
        rf"\b(?P<cue>{verb}) (?P<between>(?:[\w.% ]{{0,30}} (?:of|in) )?){_NAME}(?!['’]s (?!\w+ statements))",
        _reversed(routes),
    )


def _stem_pattern(phrase: str) -> str:
    """A user's phrase in any inflection, without the "is a" that a question moves away."""
    first, *rest = re.sub(r"^(?:is|are|was|were|has) (?:an? |the )?", "", phrase.lower()).split() or [phrase]
    stem = re.sub(r"(?:ies|es|ed|ing|s|e|y)$", "", first) if len(first) > 3 else first
    tail = rf"(?: {re.escape(' '.join(rest))})?" if rest else ""
    return rf"{re.escape(stem)}\w{{0,3}}{tail}"


def _cue(words: str) -> str:
    return f"(?P<cue>{words})"


_WHO = rf"(?P<name>{SLOT})"
_POST = f"(?P<office>{OFFICE})"
_GAP = "(?P<between>.*?)"
_SITS = "sits?|sat|serves?|served"
_CLOSES = r"(?= in \d| as of |\W*$)"
_HELD = "OFFICER_OF> DIRECTOR_OF>"
# Wordings that fit none of the three tables, in order of precedence.
IDIOMS = {
    rf"{_WHO} " + _cue(rf"(?:hire|appoint|name|elect)\w* (?:as |to be )?(?:its |the )?(?:new )?{_POST}"): _POSTS,
    r"\b" + _cue("(?P<office>chair)(?:s|ed)(?: the board of)?") + rf" {_NAME}(?:['’]s board|(?!['’]s))": _POSTS,
    r"\b" + _cue("(?P<office>chair(?:man|woman|person)?) of") + rf" {_NAME}['’]s board(?: of directors)?": _POSTS,
    rf"{_WHO} " + _cue(rf"bec[ao]me (?:\S+ ){{0,2}}?{_POST}"): _HELD,
    r"\b" + _cue(f"{_POST} (?:hired|named|appointed)") + rf" (?P<between>(?:\w+ ){{0,3}})(?:by|at) {_NAME}": _POSTS,
    r"\b" + _cue("(?P<leads>run|led|headed)") + f" by {_NAME}": "OFFICER_OF>",
    rf"{_WHO} " + _cue("(?P<leads>runs?|running|leads?|leading|heads?|heading)") + _CLOSES: "OFFICER_OF>",
    "^who " + _cue("(?P<leads>runs|ran|heads|headed|leads|led)") + f" {_NAME}(?!['’]s)": "OFFICER_OF<",
    rf"\b(?P<cue>signed) {_GAP}(?:for|on behalf of) {_NAME}": "OFFICER_OF<",
    r"\b" + _cue(f"(?:{_SITS}|is|was|are|were) on the board (?:of directors )?of ") + _NAME: "DIRECTOR_OF<",
    rf"\b(?P<cue>boards?)\b{_GAP}(?:does|did|is|was|has) {_WHO} {_ADVERBS}(?:{_SITS}|on|a director|a member)\w*": (
        "DIRECTOR_OF>"
    ),
    rf"(?:is|was) {_WHO} {_ADVERBS}(?P<cue>(?:a|an \w+) director)\b": "DIRECTOR_OF>",
    rf"(?:is|was) (?:{SLOT}(?:['’]s| \w+) )?{_WHO} {_ADVERBS}(?:the )?" + _cue(_POST): _HELD,
    rf"\b(?P<cue>position|title|role|office|post|job)s?\b{_GAP}(?:held by|does|did) {_WHO}(?: hold| have)?": _HELD,
    rf"{_WHO}['’]s (?P<cue>position|title|role|post|job)\b": _HELD,
    rf"\b(?P<cue>directors) (?:does|did) {_WHO} have": "DIRECTOR_OF<",
    rf"{_WHO} (?P<cue>(?:been |become )?an? (?P<between>{SLOT} )audit client)": "AUDITED_BY>",
    rf"\b(?P<cue>offer(?:ed)?|bid|pay|paid) (?P<between>[$€£].*?)for {_NAME}": "ACQUIRED<",
    rf"{_WHO} (?P<cue>(?:close|complete|finish)d? (?:its|the) (?:acquisition|purchase|takeover))": "ACQUIRED>",
    rf"{_WHO}['’]s (?P<cue>former parent)": "SPUN_OFF< SUBSIDIARY_OF>",
    rf"(?:is|was) {_WHO} (?P<cue>a subsidiary)\b": "SUBSIDIARY_OF>",
    rf"\b(?P<cue>subsidiar(?:y|ies)) (?:does|did) {_WHO} (?:have|list|own)": "SUBSIDIARY_OF<",
    rf"{_WHO}['’]s? (?P<between>(?:\w+ ){{0,2}})(?P<cue>stake|interest|holding|ownership)\b": "OWNS> SUBSIDIARY_OF<",
    rf"\b(?P<cue>customers?)\b{_GAP}(?:made up|accounted for|represented)(?P<share>.*?) of {_WHO}['’]s": "CUSTOMER_OF<",
    rf"\b(?P<cue>suppliers?|vendors?|foundr(?:y|ies)) (?:does|do|did) {_WHO} (?:use|rely on|buy from)": (
        "SUPPLIER_OF< CUSTOMER_OF>"
    ),
}


def _user_patterns(added: Sequence[Relation]) -> Iterator[tuple[str, tuple[Route, ...]]]:
    for relation in added:
        for phrases, outward in ((relation.phrases, True), (relation.inverse_phrases, False)):
            routes = ((relation.name, outward), (relation.name, not outward))[: 1 + relation.symmetric]
            for phrase in phrases:
                yield from _verb_patterns(_stem_pattern(phrase), routes)


@cache
def _patterns(added: tuple[Relation, ...]) -> list[tuple[re.Pattern[str], tuple[Route, ...]]]:
    """In order of precedence."""
    patterns = list(_user_patterns(added))
    patterns += [(pattern, _routes(_POSTS)) for pattern in _noun_patterns(_POST)]
    patterns += [(pattern, _routes(routes)) for pattern, routes in IDIOMS.items()]
    for noun, routes in NOUNS.items():
        patterns += [(pattern, _routes(routes)) for pattern in _noun_patterns(noun)]
    for state, routes in STATES.items():
        patterns.append((rf"{_WHO} (?:is |was )?{_ADVERBS}(?P<cue>{state})\b", _routes(routes)))
        patterns.append((rf"\b(?P<cue>{state}) (?:in |under the laws of )?{_NAME}", _reversed(_routes(routes))))
    for verb, routes in VERBS.items():
        patterns += _verb_patterns(verb, _routes(routes))
    return [(re.compile(pattern, re.IGNORECASE), routes) for pattern, routes in patterns]


def find_intents(template: str, added: Sequence[Relation]) -> list[Intent]:
    """At most one intent for each name and each cue. `added` is the user's part of the ontology."""
    return list(_intents(template, tuple(added)))


@lru_cache(maxsize=256)
def _intents(template: str, added: tuple[Relation, ...]) -> list[Intent]:
    intents: list[Intent] = []
    taken: set[int] = set()
    for pattern, routes in _patterns(added):
        for match in pattern.finditer(template):
            claimed = {match.start("name"), *range(*match.span("cue"))}
            if taken.isdisjoint(claimed):
                taken |= claimed
                groups = match.groupdict()
                offices = role_keys(groups.get("office") or ("ceo" if groups.get("leads") else ""))
                cue = match[0].replace(groups.get("between") or "\0", " ").replace(groups.get("share") or "\0", " ")
                plural = bool(PLURAL.search(match["cue"]))
                intents.append(Intent(template.count(SLOT, 0, match.start("name")), routes, cue, offices, plural))
    return intents
