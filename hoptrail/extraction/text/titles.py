"""Titles of agreements, with the date that tells one from another of the same title."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hoptrail.core.facts import DOCUMENT_SCOPE, Name
from hoptrail.extraction.text.dates import FULL_DATE, to_iso
from hoptrail.extraction.text.lexicon import FUNCTION_WORDS, word_set

_HEAD = re.compile(
    r"\b(?:Agreement|AGREEMENT|Indenture|INDENTURE|Contract|CONTRACT|Offer Letter|Memorandum of Understanding)\b"
    r"(?P<tail>(?i: and plan of (?:merger|reorgani[sz]ation|conversion|arrangement)"
    r"(?: and (?:merger|reorgani[sz]ation))?"
    r"| of (?:merger|limited partnership|sale|lease)\b))?(?P<amendment> Amendment(?: No\. ?\d+)?)?"
)
_QUALIFIER = re.compile(r"(?:(?:[A-Z][A-Za-z]+(?:-[A-Za-z]+)*(?:(?<=s)['’])?|364-Day)(?:,? (?:and|AND|&))? ){1,8}$")
_AMENDMENT = re.compile(
    r"(?=[A-Z])(?i:(?:[a-z]+(?:st|nd|rd|th) )?(?:amendment|supplement)(?: no\. ?\d+)? to (?:the )?)$"
)
_NOT_IN_TITLE = word_set(
    "inc corp llc ltd corporation exhibit form page signature between among witnesseth recitals annex "
    "execution version copy"
)
_DATED = re.compile(
    r"[^;\n]{0,340}?\b(?i:dated|made|entered into|effective)(?i: effective)?(?i: as of| on| this"
    rf"| the)* ({FULL_DATE})"
)
# Words which show that the date is of something else: a filing, a later amendment, the next sentence.
_OTHER_DATE = re.compile(
    r"\b(?:filed as|Report|Statement|amended|letter|will|shall|was|were)\b|[a-z]{4}\. [A-Z][a-z]+ [a-z]"
)
_SIGNED_ON = re.compile(
    rf"\bOn ({FULL_DATE}),[^\n]{{0,160}}?\b(?:entered into|signed|executed) (?:an?|the) (?:definitive )?$"
)
_SMALL_WORDS = re.compile(r" (And|Of|To|The|For)\b")


@dataclass(frozen=True)
class Title:
    start: int
    end: int
    text: str
    date: str | None
    amends: str  # the title of the agreement that this one amends, if its own title says so

    @property
    def name(self) -> Name:
        return agreement_name(self.text, self.date)


def agreement_name(title: str, date: str | None) -> Name:
    return Name(text=title, type="agreement", scope=date or DOCUMENT_SCOPE)


def find_titles(text: str) -> Iterator[Title]:
    heads = list(_HEAD.finditer(text))
    for index, head in enumerate(heads):
        floor = max(heads[index - 1].end() if index else 0, head.start() - 120)
        start = _title_start(text, floor, head.start())
        if (
            start == head.start()
            and not head["tail"]
            and " " not in head.group()
            and head.group().lower() != "indenture"
        ):
            continue
        base = text[start : head.start("amendment")] if head["amendment"] else ""
        if amendment := _AMENDMENT.search(text, max(floor, start - 50), start):
            start, base = amendment.start(), text[start : head.end()]
        limit = heads[index + 1].start() if index + 1 < len(heads) else len(text)
        if index + 1 < len(heads) and re.search(r"(?i)this [\"“]$", text[max(0, limit - 6) : limit]):
            limit = heads[index + 2].start() if index + 2 < len(heads) else len(text)
        dated = _DATED.match(text, head.end(), min(limit, head.end() + 400))
        # In "Amendment to the Credit Agreement, dated ...", the date may be either's.
        if not dated or _OTHER_DATE.search(dated.group()) or (amendment and amendment.group().endswith("the ")):
            dated = _SIGNED_ON.search(text, max(0, start - 220), start)
        yield Title(
            start, head.end(), _cased(text[start : head.end()]), to_iso(dated[1]) if dated else None, _cased(base)
        )


def _title_start(text: str, floor: int, head: int) -> int:
    if not (match := _QUALIFIER.search(text, floor, head)):
        return head
    start = match.start()
    for word in re.finditer(r"\S+ ", match.group()):
        lower = word.group().lower().strip(" ,")
        is_joint = lower in ("and", "&") and match.start() + word.start() > start
        if not is_joint and (lower in FUNCTION_WORDS or lower in _NOT_IN_TITLE or lower == "&"):
            start = match.start() + word.end()
    return start


def _cased(title: str) -> str:
    is_capitals = title.replace(" Agreement", "").isupper() and (title.isupper() or title.count(" ") > 1)
    return _SMALL_WORDS.sub(lambda word: word.group().lower(), title.title()) if is_capitals else title
