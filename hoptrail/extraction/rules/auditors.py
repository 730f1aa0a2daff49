"""Auditors in prose: who they are, and when one takes another's place."""

from __future__ import annotations

import re

from hoptrail.extraction.parsing.grammar import event_date, holders, main_subject, modality, objects, state_period
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import INFERRED_CONFIDENCE, Claims, standing
from hoptrail.extraction.text.lexicon import AUDITOR

_AS_AUDITOR = pattern(
    r"(?P<object><N>),? (?P<link>(?:(?:has|have|had|will|to|was|been|be|serve[sd]?|act(?:s|ed)?|appointed|engaged"
    r"|selected|retained|resigned|dismissed) ){0,4})"
    rf"(?:as|is|be|been) (?:(?P<owner><N>)'s |the )?(?P<words>(?i:{AUDITOR}))(?: (?:of|for|to) (?P<of><N>))?"
)
_AS = rf" as (?:<N>'s |the )?(?i:{AUDITOR})"
_OFFICE = pattern(rf"(?:(?P<owner><N>)'s )?(?P<words>(?i:{AUDITOR}))(?: (?:of|for|to) (?P<of><N>))?")
_REPLACED_WITH = pattern(
    rf"\breplac(?:e[sd]?|ing) (?P<before><N>'s (?i:{AUDITOR}),? )?(?P<old><N>),?(?P<between>{_AS})? "
    rf"(?:with|by) (?P<new><N>)(?(before)|(?(between)|(?={_AS})))"
)
_REPLACED_BY = pattern(
    rf"(?P<old><N>) (?:was|has been) (?:replaced|succeeded)(?P<between>{_AS}(?: of <N>)?)? by (?P<new><N>)"
    rf"(?(between)|(?={_AS}))"
)
_CHANGED_FROM = pattern(
    rf"\b(?:chang|switch)(?:e[sd]?|ing)? (?:<N>'s |the )?(?i:{AUDITOR})(?: (?:in|on) <D>)? from (?P<old><N>) "
    r"to (?P<new><N>)"
)
_IN_PLACE_OF = pattern(
    rf"\b(?:appoint|engag)(?:e?[sd]|ed|e)? (?P<new><N>) as (?:<N>'s |the )?(?i:{AUDITOR})(?: (?:of|for|to) <N>)?"
    r"(?: (?:in|on) <D>)?,? (?:in place of|replacing|succeeding|to replace|to succeed) (?P<old><N>)"
)
_REPLACEMENTS = (_REPLACED_WITH, _REPLACED_BY, _CHANGED_FROM, _IN_PLACE_OF)
_AUDITS = pattern(
    r"\b(?P<words>audit(?:s|ed)) (?:(?P<owner><N>)'s |the )(?:[a-z]+ ){0,2}(?:accounts|statements)"
    r"(?: of (?P<of><N>))?"
)
_APPOSED_AUDITOR = pattern(
    rf"(?P<object><N>), (?:an? |the |(?P<owner><N>)'s )?(?P<words>(?i:{AUDITOR}))|(?P<owner2><N>)'s "
    rf"(?P<words2>(?i:{AUDITOR}))(?:,| is) (?P<firm><N>)"
)
_DECLINED = pattern(
    r"\b(?P<words>(?:declined to|(?:will|would|did) not|not to) (?:stand for|seek|offer \w+ for) re-?(?:election"
    r"|appointment))"
    rf" as (?:(?P<owner><N>)'s |the )?(?i:{AUDITOR})(?: (?:of|for|to) (?P<of><N>))?"
)
_UNTIL = pattern(r"\b[Uu]ntil (<D>)")
_AUDITOR_FIELD = pattern(r"Auditor Name:? (?:\| )?(?P<object><N>)")
_AUDITED = pattern(
    r"\b(?:statements|accounts)\b(?:[^;]{0,200}? (?:been|were|are))? (?P<words>audited by) (?P<object><N>)"
)


def _read_replacement(sentence: Sentence, claims: Claims) -> bool:
    """Read a sentence in which a company puts one auditor in another's place; False if this is not one."""
    match = next(filter(None, (rule.search(sentence.text) for rule in _REPLACEMENTS)), None)
    if not match or not (office := _OFFICE.search(sentence.text, match.start(), match.end() + 70)):
        return False
    held = holders(sentence, match.start(), verb=True)
    client = sentence.names_in(office["of"] or office["owner"]) or held.names or standing(claims.scope.speaker)
    old, new = sentence.names_in(match["old"]), sentence.names_in(match["new"])
    mode = modality(sentence, held.start, match.end(), event=True)
    when = event_date(sentence, held.start, match.end())
    if mode == "asserted":
        claims.say(sentence, client, "AUDITED_BY", old, office["words"], modality="terminated", valid_to=when)
    if mode in ("asserted", "planned"):
        claims.say(sentence, client, "AUDITED_BY", new, office["words"], modality=mode, valid_from=when)
    return True


def read_auditors(sentence: Sentence, claims: Claims) -> None:
    if "audit" not in sentence.lower and "account" not in sentence.lower:
        return
    filer = standing(claims.scope.speaker)
    main = main_subject(sentence)
    if _read_replacement(sentence, claims):
        return
    if declined := _DECLINED.search(sentence.text):
        held = holders(sentence, declined.start(), verb=True)
        client = sentence.names_in(declined["owner"] or declined["of"]) or filer
        if modality(sentence, held.start, declined.start()):
            claims.say(sentence, client, "AUDITED_BY", held.names, declined["words"], modality="terminated")
    for match in _AS_AUDITOR.finditer(sentence.text):
        firm = sentence.names_in(match["object"])
        client = sentence.names_in(match["owner"] or match["of"]) or (
            [main] if main and main.sure and main not in firm else filer
        )
        before = sentence.lower[max(0, match.start() - 50) : match.start("words")]
        ended = re.search(
            r"\b(?:dismiss|resign|replac|remov)(?:ed|al|ation)\b(?!.* (?:with |appoint|engag|retain|select))", before
        )
        if mode := modality(sentence, match.start(), match.end()):
            when = event_date(sentence, match.start(), match.end())
            since = re.match(r" since ([\ue600-\ue7ff])", sentence.text[match.end() :])
            if successor := re.search(
                r"([\ue000-\ue1ff]) (?:\w+ )?(?:replaced|succeeded|to replace) $", sentence.text[: match.start()]
            ):
                claims.say(
                    sentence, client, "AUDITED_BY", sentence.names_in(successor[1]), match["words"], valid_from=when
                )
            if ended or successor:
                claims.say(sentence, client, "AUDITED_BY", firm, match["words"], modality="terminated", valid_to=when)
            else:
                start = sentence.date(since[1]) if since else when if re.search("appointed|engaged", before) else None
                claims.say(sentence, client, "AUDITED_BY", firm, match["words"], modality=mode, valid_from=start)
    for match in _APPOSED_AUDITOR.finditer(sentence.text):
        owner = sentence.names_in(match["owner"] or match["owner2"])
        firm = sentence.names_in(match["object"] or match["firm"])
        if owner:
            claims.say(sentence, owner, "AUDITED_BY", firm, match["words"] or match["words2"])
        elif re.search(r"\b(?:to audit|audited|report of|consent of)\b", sentence.lower):
            claims.say(sentence, filer, "AUDITED_BY", firm, match["words"], INFERRED_CONFIDENCE)
    if labelled := _AUDITOR_FIELD.search(sentence.text):
        claims.say(sentence, filer, "AUDITED_BY", sentence.names_in(labelled["object"]), "auditor name")
    for match in _AUDITED.finditer(sentence.text):
        whose = re.search(r"([\ue000-\ue1ff])'s (?:\w+ ){0,3}$", sentence.text[: match.start()]) or re.match(
            r"\w+ of ([\ue000-\ue1ff])", match.group()
        )
        client = sentence.names_in(whose[1]) if whose else filer
        bound = _UNTIL.search(sentence.text)
        last = sentence.date(bound[1]) if bound else None
        claims.say(sentence, client, "AUDITED_BY", objects(sentence, match), match["words"], valid_to=last)
    for match in _AUDITS.finditer(sentence.text):
        held = holders(sentence, match.start(), verb=True)
        firms = [found for found in held.names if found.sure and found.via != "reference"]
        # A bare "audited" may be of any one past year.
        is_current = match["words"] == "audits" or held.link.startswith(("has ", "have "))
        if is_current and (mode := modality(sentence, held.start, match.end())):
            began, until = state_period(sentence, held.start, match.end())
            client = sentence.names_in(match["owner"] or match["of"])
            claims.say(
                sentence, client, "AUDITED_BY", firms, match["words"], modality=mode, valid_from=began, valid_to=until
            )
