"""What kind of thing a noun, or a question, refers to."""

from __future__ import annotations

import re
from typing import Literal

from hoptrail.extraction.text.lexicon import word_set

Kind = Literal["person", "organization", "place", "work", "date", "year", "number", "nationality", "any"]
NAMED_KINDS = ("person", "organization", "place", "work")


ANYONE = word_set("person man woman individual one guy lady figure")
KIN = word_set(
    """father mother parent son daughter child wife husband spouse brother sister sibling uncle aunt nephew niece cousin
    grandfather grandmother grandparent grandson granddaughter grandchild stepfather stepmother stepson stepdaughter
    stepchild widow girlfriend boyfriend father-in-law mother-in-law son-in-law daughter-in-law child-in-law
    brother-in-law sister-in-law sibling-in-law"""
)
PEOPLE = (ANYONE | KIN | word_set(
    """actor actress architect artist athlete author ceo cfo cto coo chair chairman chairwoman chief coach commander
    composer counsel creator designer director discoverer editor emperor executive explorer founder general governor
    guitarist head host inventor journalist judge king leader lyricist manager mayor member minister monarch
    musician narrator novelist officer painter philosopher player playwright poet politician pope presenter
    president priest prince princess producer professor queen rapper ruler saint scientist screenwriter secretary
    senator signatory singer songwriter star treasurer controller vocalist writer character driver footballer
    drummer comedian lawyer gc"""
)) - {"parent"}  # fmt: skip
ORGANIZATIONS = word_set(
    """acquirer affiliate agency airline army association auditor band bank brand business buyer church club college
    company competitor conglomerate corporation customer developer distributor division employer entity firm
    fund group holder institution issuer label league lender maker manufacturer network operator organisation
    organization party publisher rival school shareholder stockholder studio subsidiary supplier target team unit
    university vendor channel newspaper bidder partnership depositary adviser advisor underwriter
    banker broker court exchange regulator trustee"""
)
PLACES = word_set(
    """area birthplace borough capital capitol city continent country county district headquarters hometown island
    jurisdiction kingdom lake location mountain municipality nation neighborhood ocean place province region river sea
    seat state territory town village stadium airport park empire"""
)
WORKS = word_set(
    """agreement album book contract documentary episode film franchise game magazine miniseries movie musical novel
    opera play series show single sitcom song sequel"""
)
# These name one entity, but of no fixed kind.
THINGS = word_set(
    """parent owner performer winner partner successor predecessor counterparty religion denomination language war
    project program programme plant
    battle branch body people award event competition tournament source mouth tributary ship"""
)
# "The city of Paris" is Paris, not something to look up.
NAMED_BY_OF = word_set("city state town village province county island kingdom borough municipality district people")
DEMONYM_COUNTRIES = {
    "america": "american usa us u.s. states",
    "britain": "british english england scottish scotland welsh wales uk u.k. kingdom",
    "france": "french",
    "netherlands": "dutch holland",
    "spain": "spanish",
    "denmark": "danish",
    "poland": "polish",
    "finland": "finnish",
    "ireland": "irish",
    "switzerland": "swiss",
    "norway": "norwegian",
    "philippines": "filipino philippine",
    "russia": "soviet ussr",
    "australia": "australian",
    "austria": "austrian",
    "indonesia": "indonesian",
    "slovenia": "slovene slovenian",
    "nigeria": "nigerian",
}
_COUNTRY_OF = {word: country for country, words in DEMONYM_COUNTRIES.items() for word in (country, *words.split())}

MONEY = (
    r"consideration|pay|paid|spend|spent|cost|price|fees?|revenues?|sales|income|profit|salary|bonus|worth|owed?"
    r"|write off|charge"
)
_ASKS_FOR: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("year", re.compile(r"\b(what|which) year\b|^what (is|was) the year\b")),
    ("date", re.compile(r"^(since )?when\b|\bwhen\W*$|\b(what|which) (date|day|month|decade|century)\b")),
    ("date", re.compile(r"^what (is|was) (the|\S+'s) (\w+ )?(date|birthdate|birthday)\b")),
    ("number", re.compile(r"\bhow (many|much|long|old|tall|high|far|large|big|deep|wide)\b")),
    ("number", re.compile(
        r"\bwhat (?:(?:is|was|are|were) )?(?:the |\S+'s )?(?:(?!(?:is|was|did|does|of|has)\b)\S+ ){0,3}?"
        r"(population|percent|percentage|stake|amount|price|fee|number|revenues?|income|salary|cost|value|sales"
        r"|profit|bonus|rate|margin|dividend|expenses?|compensation|headcount|charge|ratio|consideration|coupon)\b"
        r"|^what (?:did|does|will|would) \S+ (?:\w+ ){0,2}(?:pay|spend|earn|write off|charge|owe)\b|\bas a percentage\b"
    )),
    ("nationality", re.compile(r"\b(what|which) ((is|was) (the|\S+'s) )?nationality\b")),
    ("organization", re.compile(r"^where\b.*\b(study|work|graduate|teach|educated|employed)\b")),
    ("place", re.compile(r"^where\b|\bwhere\W*$")),
    ("person", re.compile(r"^(who|whom)\b|\b(who|whom)\W*$|^(by|to|with|for) whom\b")),
)  # fmt: skip
_FOCUS = re.compile(
    r"\b(?:what|which)(?: (?:is|was|are|were)(?: the name of)? (?:the|a|an|\S+'s)| of (?:the|\S+'s))? ((?:\S+ ?){1,6})"
)
_ENDS_FOCUS = word_set("is was are were did does do has have had of that which who in for by to from at with on where")


def singular(noun: str) -> str:
    noun = noun.lower()
    if noun in PLACES | WORKS or noun.endswith("ss"):
        return noun
    return re.sub(r"ies$", "y", noun) if noun.endswith("ies") else noun.removesuffix("s")


def kind_of_noun(noun: str) -> Kind | None:
    """None for a noun that does not stand for a named thing."""
    noun = singular(noun.rpartition(" ")[2]).removeprefix("co-")
    kinds: tuple[tuple[Kind, frozenset[str]], ...] = (
        ("person", PEOPLE), ("organization", ORGANIZATIONS), ("place", PLACES), ("work", WORKS), ("any", THINGS)
    )  # fmt: skip
    return next((kind for kind, nouns in kinds if noun in nouns), None)


def focus_noun(question: str) -> str:
    """The noun that says what is wanted: "band" in "Which British rock band released it?"."""
    phrases = list(_FOCUS.finditer(question.lower()))
    asks_first = re.match(r"(\w+ )?(what|which|who|when|where|how)\b", question.lower())
    if not phrases or (asks_first and phrases[0].start() > asks_first.end()):
        return ""
    words: list[str] = []
    for word in phrases[0 if asks_first else -1][1].split():
        if len(words) > 1 and word in ("the", "a", "an") and not kind_of_noun(words[-1]):
            return words[-2]  # the last was a verb: "which law governs the ..."
        if word in _ENDS_FOCUS or (words and kind_of_noun(words[-1]) and not kind_of_noun(word.strip("?,."))):
            break
        words.append(word.strip("?,."))
    return words[-1] if words else ""


def kind_wanted(question: str) -> Kind:
    lowered = re.sub(r"^(?:in|on|at|as of|during|besides) .*?, (?=wh|how)", "", question.lower())
    kind = next((kind for kind, pattern in _ASKS_FOR if pattern.search(lowered)), None)
    if kind == "person" and (
        role := re.match(r"who (?:is|was|are|were) (?:the |\S+'s )(?:\w+ )??(\w+)(?: of\b|\W*$)", lowered)
    ):
        # "Who is the auditor of X?" wants a firm.
        return kind_of_noun(role[1]) or kind
    return kind or kind_of_noun(focus_noun(question)) or "any"


def countries(text: str) -> frozenset[str]:
    """Keys under which a country and its adjective meet: "Italy" and "Italian" both give "ital"."""
    words = re.findall(r"[A-Z][\w.]*\w", text)
    ignored = ("united", "the", "republic", "south", "north", "new")
    return frozenset(_COUNTRY_OF.get(word.lower(), word.lower()[:4]) for word in words if word.lower() not in ignored)
