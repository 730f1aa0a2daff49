"""Items that lean on the line above them: bulleted lists, and the labelled lines of a director's profile."""

from __future__ import annotations

import re

from hoptrail.extraction.claims import INFERRED_CONFIDENCE, Claims, companies, standing
from hoptrail.extraction.grammar import period
from hoptrail.extraction.scope import list_topic
from hoptrail.extraction.sentence import Sentence, pattern
from hoptrail.types import Modality

_EXAMPLES = pattern(r"(?:^• |\b(?:such as|including|includes?|like|namely),? |: )(?P<object><Ns>)(?!')")
_DIRECTOR_SINCE = pattern(r"(?i)(?:^|\| |• |\d,? )(?:independent )?director since:? (?P<date><D>)")
_OTHER_BOARDS = pattern(
    r"(?i)^(?:• )?(?P<label>(?:(?:other|current|former|prior|previous|past|public|company|u\.s\.|outside) ){1,5}"
    r"(?:boards?|directorships?)(?: service| memberships?)?[^:]{0,40}):"
)
_BOARD = pattern(r"(?:^• |^ |[,;] | and )(?P<object><N>)(?!')")
_PAST = re.compile(r"(?i)former|prior|previous|past")


def read_lists(sentence: Sentence, claims: Claims) -> None:
    text = sentence.text
    if not text.startswith("• "):
        topic = list_topic(sentence.written(text))
        owners = [found for found in sentence.names if found.name.type == "organization"]
        claims.lead_in = (topic, owners[:1] or standing(claims.scope.speaker))
    elif claims.lead_in[0] in ("competitors", "customers", "suppliers", "subsidiaries"):
        _read_item(sentence, claims)
    if sentence.person and claims.scope.is_report:
        _read_profile(sentence, claims)


def _read_item(sentence: Sentence, claims: Claims) -> None:
    topic, owners = claims.lead_in
    for match in _EXAMPLES.finditer(sentence.text):
        names = companies(sentence.names_in(match["object"]))
        if topic == "competitors":
            claims.say(sentence, owners, "COMPETES_WITH", names, "competitors include", INFERRED_CONFIDENCE)
        elif match.start() == 0:
            relation = {"customers": "CUSTOMER_OF", "suppliers": "SUPPLIER_OF", "subsidiaries": "SUBSIDIARY_OF"}[topic]
            claims.say(sentence, names, relation, owners, f"listed among the {topic} of", INFERRED_CONFIDENCE)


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
