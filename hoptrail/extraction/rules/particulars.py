"""A company's particulars, in lines that do not name it: "Auditors: Ash LLP", "The ultimate parent is Acme plc"."""

from __future__ import annotations

import re

from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import INFERRED_CONFIDENCE, PROSE_CONFIDENCE, Claims, standing
from hoptrail.extraction.scope import RECORDS
from hoptrail.extraction.text.lexicon import AUDITOR, POST
from hoptrail.extraction.text.roles import relations_of
from hoptrail.extraction.text.shares import stated_share

_RANK = r"(?:(?:immediate|ultimate|direct|and) ){0,3}"
_LABEL = (
    rf"(?i:(?P<SUBSIDIARY_OF>{_RANK}(?:parent(?: company| undertaking| entity)?|holding company))"
    rf"|(?P<OWNS>{_RANK}(?:controlling party|beneficial owner|sole (?:shareholder|member)))"
    rf"|(?P<AUDITED_BY>(?=.*auditor){AUDITOR})"
    r"|(?P<INCORPORATED_IN>(?:country|place|state|jurisdiction|^<X>) of (?:incorporation|registration|formation)))"
)
_FIELD = pattern(rf"(?:• )?(?:{_LABEL}|(?P<post>{POST}))(?::| \|) (?P<value><X>)(?:, (?:an? )?[^;:]{{1,60}})?\.?")
_STATEMENT = pattern(rf"The {_LABEL}(?: and (?:ultimate )?controlling party)? (?:is|are) (?P<value><X>)(?=[,.]|$)")
_REGARDED = pattern(
    rf"The directors (?:regard|consider) (?P<value><N>)(?:, [^;]{{1,90}},)? (?:as|to be) (?:the|<N>'s) {_LABEL}"
)
_FORM = r"(?:[\w -]|<X>){0,40}(?:declaration|form|questionnaire|profile|particulars|details)"
_HEADING = pattern(
    rf"(?:\d[\d.]* )?(?:(?i:(?:company|entity|registered|legal)(?: name)?|name|{_FORM})(?::| [|–—-]) )?(<N>)"
)
_OWN_PAPERS = ("", "accounts", "annual report", *RECORDS)


def read_particulars(sentence: Sentence, claims: Claims) -> None:
    """They are of the company that last had a line to itself, else of the document's."""
    if claims.scope.kind not in _OWN_PAPERS:
        return
    if heading := _HEADING.fullmatch(sentence.text):
        found = sentence.names_in(heading[1])[0]
        if found.sure and found.name.type == "organization" and not claims.lead_in[0]:
            claims.headed = [found]
        return
    match = _FIELD.fullmatch(sentence.text)
    if not match and claims.scope.kind:
        match = _STATEMENT.match(sentence.text) or _REGARDED.match(sentence.text)
    if not match:
        return
    company, value = claims.headed or standing(claims.scope.speaker), sentence.names_in(match["value"])
    confidence = PROSE_CONFIDENCE if claims.headed else INFERRED_CONFIDENCE
    if (
        re.search(
            r"(?i)\b(?:resigned|until|former|proposed|to be|ceased)", sentence.source[value[0].end : sentence.end]
        )
        and match.re is _FIELD
    ):
        return
    relation, label = next((key, words) for key, words in match.groupdict().items() if words and key != "value")
    if relation == "post":
        # Whoever chairs a meeting or takes its minutes need hold no such office in the company.
        for post in relations_of(label) if not claims.scope.kind.endswith("minutes") else ():
            claims.say(sentence, value, post, company, label, confidence, role=label)
    elif relation == "OWNS":
        claims.say(sentence, value, relation, company, label.lower(), confidence, percent=stated_share(label.lower()))
    else:
        claims.say(sentence, company, relation, value, label.lower(), confidence)
