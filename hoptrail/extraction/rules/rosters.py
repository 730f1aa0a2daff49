"""Who is on a board: the directors listed in a report, those present at its meeting, and "both companies"."""

from __future__ import annotations

import re

from hoptrail.core.facts import Modality
from hoptrail.extraction.parsing.grammar import holders, modality
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import INFERRED_CONFIDENCE, PROSE_CONFIDENCE, Claims, Details, standing
from hoptrail.extraction.text.dates import DATE, to_iso
from hoptrail.extraction.text.lexicon import POST
from hoptrail.extraction.text.roles import relations_of

_REMARK = re.compile(r" ?\(([^()\n]{1,120})\)|(?:,| [-–—]) ([^\n;]{1,120})")
_CHANGE = re.compile(rf"(?i:(appointed)|resigned|retired|removed|ceased|deceased|died|until)\b(?:\D{{0,25}}?({DATE}))?")
_POST = re.compile(POST)
_MEMBERS = pattern(
    r"(?:(?:(?P<owner><N>)(?:'s|,? whose)|[Tt]he) (?:current )?(?:[Bb]oard(?: of [Dd]irectors)?|directors))"
    r"(?: of (?P<of><N>))? (?:currently |now )?(?P<words>comprises|consists of|includes?|is (?:composed|made up) of) "
    r"(?P<people><Ns>)(?!')"
)
_OF_BOTH = pattern(
    rf"(?:(?P<post>{POST})s? of|(?:sits?|serves?) on the boards? of) (?:both|each)(?: of the(?:se)?)? (?:compan(?:y"
    r"|ies)|parties|entities)"
)


_OF_WHICH = pattern(
    r"(?P<company><N>),? (?:an? <w>{0,60})?(?:of|in|at) which (?P<people><Ns>)(?:, [^,;]{1,60},)? "
    rf"(?P<link>is|are|was|were|serves as)(?: also)? (?:an? |the )?(?:sole )?(?:(?P<post>{POST}"
    r"|directors)(?: and (?:an? )?)?)?"
    r"(?P<holder>(?:(?:majority|controlling|significant|minority) )?(?:shareholder|owner))?"
)


def _read_of_which(sentence: Sentence, claims: Claims) -> None:
    """ "Acme Ltd, a company of which Jane Roe is a director and shareholder"."""
    for match in _OF_WHICH.finditer(sentence.text):
        people, company = sentence.names_in(match["people"]), sentence.names_in(match["company"])
        role = match["post"] and match["post"].removesuffix("s")
        mode: Modality = "terminated" if match["link"].startswith("w") else "asserted"
        if re.match(r" (?:of|at|for) ", sentence.text[match.end() :]):
            continue
        for relation in relations_of(role or ""):
            claims.say(sentence, people, relation, company, role, modality=mode, role=role)
        if match["holder"]:
            claims.say(sentence, people, "OWNS", company, match["holder"], modality=mode)


def list_director(
    sentence: Sentence, claims: Claims, person: FoundName, company: list[FoundName], confidence: float
) -> None:
    """One name of a list of directors, with what follows it: "(Chair)", "(resigned 3 May 2023)"."""
    after = _REMARK.match(sentence.source, person.end)
    remark = (after[1] or after[2]) if after else ""
    if after and after[2] and not (_POST.match(remark) or _CHANGE.match(remark)):
        remark = ""  # the next name
    if re.search(r"(?i)secretary|observer|counsel|invit|attendance|guest|minute", remark) and "irector" not in remark:
        return
    details = Details()
    for change in _CHANGE.finditer(remark):
        if change[1]:
            details["valid_from"] = to_iso(change[2] or "")
        else:
            details |= Details(modality="terminated", valid_to=to_iso(change[2] or ""))
    claims.say(sentence, [person], "DIRECTOR_OF", company, "listed among the directors of", confidence, **details)
    if (post := _POST.match(remark)) and "OFFICER_OF" in relations_of(post.group()):
        claims.say(
            sentence, [person], "OFFICER_OF", company, post.group(), confidence, **details | {"role": post.group()}
        )


def read_rosters(sentence: Sentence, claims: Claims) -> None:
    if " which " in sentence.text:
        _read_of_which(sentence, claims)
    if "board" not in sentence.lower and "director" not in sentence.lower:
        return
    for match in _MEMBERS.finditer(sentence.text):
        company = sentence.names_in(match["owner"] or match["of"])
        if modality(sentence, match.start(), match.end()) == "asserted":
            for person in sentence.names_in(match["people"]):
                confidence = PROSE_CONFIDENCE if company else INFERRED_CONFIDENCE
                list_director(sentence, claims, person, company or standing(claims.scope.speaker), confidence)
    if both := _OF_BOTH.search(sentence.text):
        named = [found.name for found in sentence.names if found.name.type == "organization"] or [
            name
            for fact in claims.just_before(sentence)
            for name in (fact.subject, fact.object)
            if name.type == "organization"
        ]
        held = holders(sentence, both.start(), verb=not both["post"])
        is_past = re.search(r"\b(?:was|were|sat|served)\b", sentence.lower[held.start : both.start()])
        if len(set(named)) == 2 and not is_past and (mode := modality(sentence, held.start, both.end())):
            companies = [found for name in dict.fromkeys(named) for found in standing(name)]
            for relation in relations_of(both["post"] or "director"):
                claims.say(
                    sentence,
                    held.names,
                    relation,
                    companies,
                    both["post"] or "on the board of",
                    modality=mode,
                    role=both["post"],
                )
