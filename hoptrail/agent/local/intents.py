"""Which relations of the graph a sub-question asks about."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from hoptrail.agent.local.plan import SLOT
from hoptrail.graph.timeline import role_keys
from hoptrail.types import Relation

Route = tuple[str, bool]  # a relation, and whether the name in the question is its subject


@dataclass(frozen=True)
class Intent:
    """Words of a question that lead from one of its names along a relation."""

    slot: int
    routes: tuple[Route, ...]
    span: tuple[int, int]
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
        rf"(?P<name>{SLOT})['’]s? (?P<between>(?:[\w{SLOT}-]+ ){{0,4}}?)(?P<cue>{noun})\b",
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


@cache
def _patterns(added: tuple[Relation, ...]) -> list[tuple[re.Pattern[str], tuple[Route, ...]]]:
    """In order of precedence."""
    patterns: list[tuple[str, tuple[Route, ...]]] = []
    for relation in added:
        for phrases, outward in ((relation.phrases, True), (relation.inverse_phrases, False)):
            routes = ((relation.name, outward), (relation.name, not outward))[: 1 + relation.symmetric]
            for phrase in phrases:
                patterns += _verb_patterns(_stem_pattern(phrase), routes)
    patterns += [(pattern, _routes(_POSTS)) for pattern in _noun_patterns(f"(?P<office>{OFFICE})")]
    patterns += [
        (pattern, _routes(routes))
        for pattern, routes in (
            (rf"(?P<name>{SLOT}) (?P<cue>(?:hire|appoint|name|elect)\w* (?:as |to be )?(?:its |the )?(?:new )?(?P<office>{OFFICE}))", _POSTS),
            (rf"\b(?P<cue>(?P<office>chair)(?:s|ed)(?: the board of)?) {_NAME}(?:['’]s board|(?!['’]s))", _POSTS),
            (rf"\b(?P<cue>(?P<office>chair(?:man|woman|person)?) of) {_NAME}['’]s board(?: of directors)?", _POSTS),
            (rf"(?P<name>{SLOT}) (?P<cue>bec[ao]me (?:\S+ ){{0,2}}?(?P<office>{OFFICE}))", "OFFICER_OF> DIRECTOR_OF>"),
            (rf"\b(?P<cue>(?P<office>{OFFICE}) (?:hired|named|appointed)) (?P<between>(?:\w+ ){{0,3}})(?:by|at) {_NAME}", _POSTS),
            (rf"\b(?P<cue>(?P<leads>run|led|headed)) by {_NAME}", "OFFICER_OF>"),
            (rf"\b(?P<cue>customers?)\b(?P<between>.*?)(?:made up|accounted for|represented)(?P<share>.*?) of (?P<name>{SLOT})['’]s", "CUSTOMER_OF<"),
            (rf"^who (?P<cue>(?P<leads>runs|ran|heads|headed|leads|led)) {_NAME}(?!['’]s)", "OFFICER_OF<"),
            (rf"\b(?P<cue>signed) (?P<between>.*?)(?:for|on behalf of) {_NAME}", "OFFICER_OF<"),
            (rf"\b(?P<cue>(?:sits?|sat|serves?|served|is|was|are|were) on (?:the board (?:of directors )?of )){_NAME}", "DIRECTOR_OF<"),
            (rf"\b(?P<cue>boards?)\b(?P<between>.*?)(?:does|did|is|was|has) (?P<name>{SLOT}) {_ADVERBS}(?:sit|serve|sat|on|a director|a member)\w*", "DIRECTOR_OF>"),
            (rf"(?:is|was) (?P<name>{SLOT}) {_ADVERBS}(?P<cue>(?:a|an \w+) director)\b", "DIRECTOR_OF>"),
            (rf"(?:is|was) (?:{SLOT} \w+ )?(?P<name>{SLOT}) {_ADVERBS}(?:the )?(?P<cue>(?P<office>{OFFICE}))", "OFFICER_OF> DIRECTOR_OF>"),
            (rf"(?:is|was) (?P<name>{SLOT}) (?P<cue>a subsidiary)\b", "SUBSIDIARY_OF>"),
            (rf"\b(?P<cue>position|title|role|office|post|job)s?\b(?P<between>.*?)(?:held by|does|did) (?P<name>{SLOT})(?: hold| have)?", "OFFICER_OF> DIRECTOR_OF>"),
            (rf"(?P<name>{SLOT})['’]s (?P<cue>position|title|role|post|job)\b", "OFFICER_OF> DIRECTOR_OF>"),
            (rf"(?P<name>{SLOT})['’]s? (?P<between>(?:\w+ ){{0,2}})(?P<cue>stake|interest|holding|ownership)\b", "OWNS> SUBSIDIARY_OF<"),
            (rf"(?P<name>{SLOT}) (?P<cue>(?:close|complete|finish)d? (?:its|the) (?:acquisition|purchase|takeover))", "ACQUIRED>"),
            (rf"\b(?P<cue>suppliers?|vendors?|foundr(?:y|ies)) (?:does|do|did) (?P<name>{SLOT}) (?:use|rely on|buy from)", "SUPPLIER_OF< CUSTOMER_OF>"),
            (rf"\b(?P<cue>subsidiar(?:y|ies)) (?:does|did) (?P<name>{SLOT}) (?:have|list|own)", "SUBSIDIARY_OF<"),
            (rf"\b(?P<cue>directors) (?:does|did) (?P<name>{SLOT}) have", "DIRECTOR_OF<"),
        )
    ]  # fmt: skip
    for noun, routes in NOUNS.items():
        patterns += [(pattern, _routes(routes)) for pattern in _noun_patterns(noun)]
    for state, routes in STATES.items():
        patterns.append((rf"(?P<name>{SLOT}) (?:is |was )?{_ADVERBS}(?P<cue>{state})\b", _routes(routes)))
        patterns.append((rf"\b(?P<cue>{state}) (?:in |under the laws of )?{_NAME}", _reversed(_routes(routes))))
    for verb, routes in VERBS.items():
        patterns += _verb_patterns(verb, _routes(routes))
    return [(re.compile(pattern, re.IGNORECASE), routes) for pattern, routes in patterns]


def find_intents(template: str, added: Sequence[Relation]) -> list[Intent]:
    """At most one intent for each name and each cue. `added` is the user's part of the ontology."""
    intents: list[Intent] = []
    taken: set[int] = set()
    for pattern, routes in _patterns(tuple(added)):
        for match in pattern.finditer(template):
            claimed = {match.start("name"), *range(*match.span("cue"))}
            if taken.isdisjoint(claimed):
                taken |= claimed
                groups = match.groupdict()
                offices = role_keys(groups.get("office") or ("ceo" if groups.get("leads") else ""))
                cue = match[0].replace(groups.get("between") or "\0", " ").replace(groups.get("share") or "\0", " ")
                plural = bool(PLURAL.search(match["cue"]))
                intents.append(
                    Intent(template.count(SLOT, 0, match.start("name")), routes, match.span(), cue, offices, plural)
                )
    return intents
