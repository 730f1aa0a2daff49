"""What a preamble says of each party, read party by party. Sentence rules would give one's address to the next."""

from __future__ import annotations

import re

from hoptrail.core.facts import DOCUMENT_SCOPE, Name
from hoptrail.extraction.rules.collector import Claims
from hoptrail.extraction.text.names import has_legal_form, tidy
from hoptrail.extraction.text.places import JURISDICTION, NATIONALITIES, jurisdiction, town_of
from hoptrail.extraction.text.preamble import preamble_parties

_FORMED = re.compile(
    rf"\b(?:an? )?(?P<state>{JURISDICTION}|{'|'.join(NATIONALITIES)}) (?i:(?:[a-z-]+ ){{0,3}}?"
    r"(?:corporation|company|partnership|trust|association|llc))\b"
    r"|(?:\b(?i:laws?) of|\b(?:incorporated|organi[sz]ed|registered|formed) in) (?:the )?"
    rf"(?:(?i:state|commonwealth|province|republic|kingdom) of (?:the )?)?(?P<law>{JURISDICTION})"
)
_BASED = re.compile(r"(?i)\b(?:principal (?:\w+ ){0,4}?(?:offices?|place of business)|headquarter\w+|head office)")
_PARENT = re.compile(r"(?i)\b(?:an? |and )(?P<how>(?:[\w-]+,? ){0,4}?)subsidiary of (?:the )?")


def read_parties(claims: Claims) -> None:
    text, scope = claims.text, claims.scope
    if not scope.preamble or not scope.agreement:
        return
    parties = preamble_parties(text, runs_on=scope.preamble == "runs on")
    if not parties:
        return
    written = [text[party.start : party.end] for party in parties]
    names = [scope.meaning(one) or Name(text=tidy(one), type="organization") for one in written]
    claims.retract(
        [
            fact
            for fact in claims.facts
            if (fact.relation == "PARTY_TO" and (fact.subject in names or not has_legal_form(fact.subject.text)))
            or (fact.relation in ("HEADQUARTERED_IN", "INCORPORATED_IN") and fact.subject in names)
        ]
    )
    since = scope.agreement.scope if scope.agreement.scope != DOCUMENT_SCOPE else None
    named = {term: name for party, name in zip(parties, names, strict=True) for term in party.terms}
    if "merger" in scope.agreement.text.lower() and {"Parent", "Company"} <= named.keys():
        listed = text[parties[0].start : parties[-1].last].strip()
        claims.add(named["Parent"], "ACQUIRED", named["Company"], "agreed to acquire", listed, modality="planned")
    for party, name, surface in zip(parties, names, written, strict=True):
        quote = re.sub(r"(?i)[\s,;]*(?:\band)?\s*(?:\(\w\) )?(?:the )?$", "", text[party.start : party.last])[:600]
        claims.add(claims.mention(name, surface), "PARTY_TO", scope.agreement, "between", quote, valid_from=since)
        if name.type == "person":
            continue
        said = quote[len(surface) :]
        parent = _PARENT.search(said)
        owners = [term for term in scope.terms if parent and term.name and said.startswith(term.surface, parent.end())]
        if parent and (owner := max(owners, key=lambda term: len(term.surface), default=None)) and owner.name:
            percent = 100.0 if "wholly" in parent["how"].lower() else None
            claims.add(name, "SUBSIDIARY_OF", owner.name, f"a {parent['how']}subsidiary of", quote, percent=percent)
        if formed := _FORMED.search(said[: parent.end()] if parent else said):
            state = formed["state"] or formed["law"]
            place = Name(text=jurisdiction(state) or NATIONALITIES[state], type="place")
            claims.add(name, "INCORPORATED_IN", claims.mention(place, state), "organized in", quote)
        if (based := _BASED.search(said)) and (town := town_of(said[based.end() :])):
            claims.add(name, "HEADQUARTERED_IN", claims.mention(Name(text=town, type="place")), based[0].lower(), quote)
