"""Items that lean on the line above them: bulleted lists, and the labelled lines of a director's profile."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hoptrail.core.facts import Modality
from hoptrail.extraction.parsing.grammar import period
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import (
    INFERRED_CONFIDENCE,
    MAJORITY,
    PROSE_CONFIDENCE,
    Claims,
    companies,
    standing,
)
from hoptrail.extraction.rules.rosters import list_director
from hoptrail.extraction.scope import ITEM_MARK, MEMBER_TOPICS, list_topic
from hoptrail.extraction.text.lexicon import POST
from hoptrail.extraction.text.shares import PERCENT, stated_share

_EXAMPLES = pattern(r"(?:^• |\b(?:such as|including|includes?|like|namely),? |: )(?P<object><Ns>)(?!')")
_MEMBERS = {"customers": "CUSTOMER_OF", "suppliers": "SUPPLIER_OF", "subsidiaries": "SUBSIDIARY_OF"}
_LIST_OPENS = re.compile(r": |(?<=subsidiaries), (?:namely,? )?")
_WHOLLY = re.compile(r"wholly[ -]owned subsidiaries(?: of .)?(?: are)?(?: as follows)?:?$|all wholly[ -]owned:?$")
_ITEM = pattern(r"(?:[•*–-] |\w{1,3}\) | )?(?:M[rs]s?\.? |Dr\.? )?(?P<object><Ns>)(?!')")
_BARE_ITEM = pattern(rf"(?:M[rs]s?\.? |Dr\.? )?<N>(?:(?:,| [-–—]|:) (?:{POST}|{PERCENT}))?")
_INLINE_ITEM = pattern(
    rf"(?:,? and |, | )?(?:M[rs]s?\.? |Dr\.? )?(?P<object><N>)(?:, <L>|, {POST}|,? {PERCENT}|"
    r", an? <P> (?:[a-z]+ ){0,2}(?:corporation|company))?(?=[,.]|$| and )"
)
_OWNER = pattern(
    r"(?:subsidiaries|customers|suppliers|holders|directors) of (<N>)|(<N>),? (?:\w+ly )?(?:has|have|owns|operates)\b"
)
_STAKE = re.compile(
    rf"(?: \(|[,:]? | [-–—] )(?:[\d,]+ (?:\w+ )?shares[ ,(]+|[A-Z][\w ]{{1,30}}[,;] )?({PERCENT}"
    r"|wholly)(?:[ -]owned)?(?:[),;.\n]| and |$)"
)
_DIRECTOR_SINCE = pattern(r"(?i)(?:^|\| |• |\d,? )(?:independent )?director since:? (?P<date><D>)")
_OTHER_BOARDS = pattern(
    r"(?i)^(?:• )?(?P<label>(?:(?:other|current|former|prior|previous|past|public|company|u\.s\.|outside) ){1,5}"
    r"(?:boards?|directorships?)(?: service| memberships?)?[^:]{0,40}):"
)
_BOARD = pattern(r"(?:^• |^ |[,;] | and )(?P<object><N>)(?!')")
_PAST = re.compile(r"(?i)former|prior|previous|past")


def read_lists(sentence: Sentence, claims: Claims) -> None:
    text = sentence.text
    source = sentence.source
    marker = ITEM_MARK.match(source, source.rfind("\n", 0, sentence.start) + 1)
    is_bare = claims.lead_in[0] in ("directors", "present", "shareholders") and _BARE_ITEM.fullmatch(text)
    if text.startswith("• ") or is_bare or (marker and claims.lead_in[0] in MEMBER_TOPICS and not text.endswith(":")):
        if claims.lead_in[0] == "competitors":
            _read_competitors(sentence, claims)
        elif claims.lead_in[0] in MEMBER_TOPICS and (not marker or sentence.start <= marker.end() or text[0] == "•"):
            _read_members(sentence, claims, _ITEM.match(text))
    else:
        head, *rest = _LIST_OPENS.split(text, maxsplit=1)
        is_inline = bool(rest) and list_topic(sentence.written(head) + ":") in MEMBER_TOPICS
        lead = head + ":" if is_inline else text
        named = sentence.names_in(lead) if is_inline else sentence.names
        stated = _OWNER.search(lead) if lead.endswith(":") else None
        owners = sentence.names_in(stated and stated.group()) or [
            found for found in named if found.name.type == "organization"
        ]
        claims.lead_in = (
            list_topic(sentence.written(lead)),
            owners[:1] or claims.headed or standing(claims.scope.speaker),
        )
        claims.is_wholly_owned = bool(_WHOLLY.search(lead))
        if is_inline:
            for item in _inline_items(rest[0]):
                _read_members(sentence, claims, item)
            claims.lead_in = ("", [])
    if sentence.person and claims.scope.is_report:
        _read_profile(sentence, claims)


def _inline_items(outline: str) -> Iterator[re.Match[str]]:
    """The items of a list within a sentence, up to the first words that are not one."""
    for part in outline.split(";"):
        position = 0
        while item := _INLINE_ITEM.match(part, position):
            yield item
            position = item.end()
        if not position:
            return


def _read_competitors(sentence: Sentence, claims: Claims) -> None:
    for match in _EXAMPLES.finditer(sentence.text):
        names = companies(sentence.names_in(match["object"]))
        claims.say(sentence, claims.lead_in[1], "COMPETES_WITH", names, "competitors include", INFERRED_CONFIDENCE)


def _read_members(sentence: Sentence, claims: Claims, item: re.Match[str] | None) -> None:
    topic, owners = claims.lead_in
    names = sentence.names_in(item["object"]) if item else []
    is_named = all(owner.start >= 0 for owner in owners)
    confidence, words = PROSE_CONFIDENCE if is_named else INFERRED_CONFIDENCE, f"listed among the {topic} of"
    for found in companies(names) if topic in _MEMBERS else names:
        stake = _STAKE.match(sentence.source, found.end) if topic in ("subsidiaries", "shareholders") else None
        share = stated_share(stake[1]) if stake else 100.0 if claims.is_wholly_owned else None
        if topic in ("directors", "present"):
            if topic == "directors" or claims.scope.kind == "board minutes":
                list_director(sentence, claims, found, owners, confidence)
        elif topic == "shareholders":
            claims.say(sentence, [found], "OWNS", owners, words, confidence, percent=share)
        elif share is not None and share <= MAJORITY:
            claims.say(sentence, owners, "OWNS", [found], "lists a stake in", confidence, percent=share)
        else:
            claims.say(sentence, [found], _MEMBERS[topic], owners, words, confidence, percent=share)


def _read_profile(sentence: Sentence, claims: Claims) -> None:
    person = standing(sentence.person)
    if (since := _DIRECTOR_SINCE.search(sentence.text)) and (
        sum(found.name.type in ("person", "organization") and found.name != sentence.person for found in sentence.names)
        == 0
    ):
        company = standing(claims.scope.speaker)
        claims.say(
            sentence,
            person,
            "DIRECTOR_OF",
            company,
            "director since",
            INFERRED_CONFIDENCE,
            valid_from=sentence.date(since["date"]),
        )
    if labelled := _OTHER_BOARDS.match(sentence.written(sentence.text)) if ":" in sentence.text else None:
        is_past, position = bool(_PAST.search(labelled["label"])), sentence.text.index(":") + 1
    elif sentence.text.startswith("• ") and claims.lead_in[0] in ("boards", "past boards"):
        is_past, position = claims.lead_in[0] == "past boards", 0
    else:
        return
    seats = list(_BOARD.finditer(sentence.text[position:]))
    for index, seat in enumerate(seats if labelled else seats[:1]):
        limit = position + seats[index + 1].start() + 1 if index + 1 < len(seats) else len(sentence.text)
        start, end = period(sentence, position + seat.end(), limit)
        boards = [found for found in sentence.names_in(seat["object"]) if found.name.type == "organization"]
        mode: Modality = "terminated" if is_past and not end else "asserted"
        claims.say(
            sentence,
            person,
            "DIRECTOR_OF",
            boards,
            "on the board of",
            INFERRED_CONFIDENCE,
            modality=mode,
            valid_from=start,
            valid_to=end,
        )
