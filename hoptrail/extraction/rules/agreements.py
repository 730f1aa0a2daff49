"""Who is party to an agreement, and which agreement amends which."""

from __future__ import annotations

import re

from hoptrail.core.facts import DOCUMENT_SCOPE
from hoptrail.extraction.parsing.grammar import event_date, holders, modality
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import Claims, Details
from hoptrail.extraction.text.names import has_legal_form

_BETWEEN = pattern(
    r"(?P<agreement><G>)<w>{0,130}?\b(?P<words>(?i:(?:by and )?(?:between|among(?:st)?)"
    r"|entered into by|made by)):? (?P<parties>.{1,900})"
)
_WITH = pattern(
    r"(?:\b(?P<words>(?:enter(?:ed|s)? into|signed|executed|(?:an? )?part(?:y|ies) to|ha(?:ve|s)))|(?P<owner><N>)'s) "
    r"(?:an? |that certain |new |definitive |[\w$.-]+[ -](?:year|[bm]illion) ){0,3}"
    r"(?P<agreement><G>)(?:(?:,? (?:dated|effective|as amended)<w>{0,30}?)?,? with (?P<parties>.{1,300}))?"
)
_AMENDS = pattern(
    r"(?P<new><G>)(?:,? dated<w>{0,20}?,?)? (?P<words>to|amends|amends and restates) (?:that certain )?(?P<old><G>)"
)
_NAME = pattern("<N>")
_OPENS_ITEM = pattern(r"(?:^|[,;] |\band |\bAND )$")
_LIST_END = re.compile(
    r"\b(?:pursuant to|under which|whereby|relating to|providing|provides|to (?:acquire|purchase)|which|shall"
    r"|will|for the)\b"
)


def read_agreements(sentence: Sentence, claims: Claims) -> None:
    if not any(found.name.type == "agreement" for found in sentence.names):
        return
    text = sentence.text
    for match in _AMENDS.finditer(text):
        new, old = sentence.names_in(match["new"]), sentence.names_in(match["old"])
        if match["words"] != "to" or re.search("(?i)amendment|supplement", new[0].name.text):
            claims.say(sentence, new, "AMENDS", old, match["words"])
    for found in sentence.names:
        if found.name.type == "agreement" and found.amends:
            claims.say(
                sentence,
                [found],
                "AMENDS",
                [FoundName(found.start, found.end, found.amends, sure=True)],
                "amendment to",
            )
    for match in _BETWEEN.finditer(text):
        if re.search(
            r"\b(?:shall|will|may|any|and|or|means)\b",
            text[match.start() : match.start("words")].replace("made and", ""),
        ):
            continue
        agreement = sentence.names_in(match["agreement"])
        if not re.search(r"(?i)\bform of $", text[: match.start()]):
            claims.say(
                sentence,
                _parties(sentence, match["parties"]),
                "PARTY_TO",
                agreement,
                match["words"].lower(),
                **_dated(agreement[0]),
            )
    for match in _WITH.finditer(text):
        agreement = sentence.names_in(match["agreement"])
        held = holders(sentence, match.start(), verb=True)
        if (match["owner"] or match["words"].startswith("ha")) and not match["parties"]:
            continue
        if not (mode := modality(sentence, held.start, match.end("agreement"), event=True)):
            continue
        details = _dated(agreement[0])
        details["modality"] = mode
        if match["words"] and match["words"].endswith(("into", "ed")) and not details["valid_from"]:
            details["valid_from"] = event_date(sentence, held.start, match.end("agreement"))
        first = sentence.names_in(match["owner"]) or held.names
        others = _parties(sentence, match["parties"]) if _NAME.match(match["parties"] or "") else []
        claims.say(sentence, [*first, *others], "PARTY_TO", agreement, match["words"] or "with", **details)


def _dated(agreement: FoundName) -> Details:
    scope = agreement.name.scope
    return Details(valid_from=scope if scope != DOCUMENT_SCOPE and scope[:4].isdigit() else None)


def _parties(sentence: Sentence, outline: str) -> list[FoundName]:
    """The names that open the items of a list, leaving out those inside each item's description."""
    end = _LIST_END.search(outline)
    parties: list[FoundName] = []
    for mask in _NAME.finditer(outline, 0, end.start() if end else len(outline)):
        found = sentence.names_in(mask.group())[0]
        opens = _OPENS_ITEM.search(outline[max(0, mask.start() - 5) : mask.start()])
        is_known = found.sure or has_legal_form(found.name.text) or mask.start() == 0
        is_listed = not parties or len(outline[: mask.start()].split()) <= 2 * len(parties) + 1
        if (
            opens
            and not outline.startswith("'s", mask.end())
            and (is_known or (is_listed and found.name.type != "place"))
        ):
            parties.append(found)
    return parties
