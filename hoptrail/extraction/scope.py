"""What one chunk needs to know of the rest of its document."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from hoptrail.core.facts import Name
from hoptrail.core.values import digest

Via = Literal["name", "alias", "reference"]
FORMS = ("10-K", "10-Q", "8-K", "20-F", "40-F", "6-K", "S-1", "S-3", "S-4", "F-1")
# The kinds of document in which a company reports on itself.
REPORTS = (*FORMS, "annual report", "accounts", "proxy statement")
# Other papers of one company, which its name heads.
RECORDS = ("board minutes", "minutes", "resolution", "register")
MEMBER_TOPICS = ("customers", "suppliers", "subsidiaries", "shareholders", "directors", "present")
NOTE_MARK = re.compile(r"^(\(\w{1,2}\)|\*{1,3})", re.MULTILINE)
ITEM_MARK = re.compile(r"(?:[•*–-]|\d{1,3}[.)]|\(\w{1,3}\)|[a-z]\)) ")
_COUNT = r"two|three|four|five|six|seven|eight|nine|ten|several|\d{1,3}"
_NOT_CURRENT = re.compile(
    r"(?i)\b(?:sold|sell|dispos\w+|dissolved|liquidated|former|lost|no longer|will|not"
    r"|(?:acquired|bought)(?=.*subsidiaries of))\b"
)
_BELOW = re.compile(r" (?:as )?(?:listed|set out|shown|given) below[.:]$")
_LEAD_INS = (
    ("competitors", r"\bcompetitors\b(?: \w+){0,8}:$|\bcompete\b(?: \w+){0,4} (?:with|against)(?: \w+){0,3}:$"),
    ("past boards", r"^(?:other )?(?:former|prior|previous|past)[\w ]{0,30}(?:boards?|directorships?)[^.]{0,40}$"),
    ("boards", r"^(?:other|current|public)[\w .]{0,30}(?:boards?|directorships?)(?: service| memberships?)?:?$"),
    (
        "directors",
        r"^(?:the )?(?:current |following )?(?:directors"
        r"|members of the board)(?: of [^:]{1,80}?)?(?: who [^:]{1,120}?)?"
        r"(?: (?:are|were))?(?: as follows)?:$|^the following (?:directors"
        r"|(?:persons )?served as directors)[^:]{0,80}:$"
        r"|\bboard(?: of [^:]{1,80})? (?:comprises|consists of)[^:]{0,30}:$",
    ),
    ("present", r"^(?:directors )?present:?$"),
    (
        "shareholders",
        r"^(?:the )?(?:current |registered )?(?:share|stock)holders(?: (?:of"
        r"|in) [^:]{1,90}?)?(?: are)?(?: as follows)?:$"
        r"|'s (?:share|stock)holders are(?: as follows)?:$|\b(?:is|are) (?:owned|held) (?:as follows|by):$"
        rf"|\bhas (?:{_COUNT}|the following) (?:share|stock)holders:$",
    ),
    *(
        (
            noun,
            rf"\b{noun} (?:\w+ )?(?:are|include|as follows|the following)(?: \w+){{0,2}}:$|following "
            rf"(?:[\w-]+ ){{0,3}}{noun}(?: (?:as )?(?:of|at|on) [^:]{{1,80}})?:$"
            rf"|\b(?:has|have|owns|through) (?:{_COUNT}) (?:[\w-]+ ){{0,3}}{noun}:$"
            rf"|\b{noun} of [^:]{{1,90}} (?:are|were|include)(?: as follows)?:$",
        )
        for noun in ("customers", "suppliers", "subsidiaries")
    ),
)


def list_topic(line: str) -> str:
    """What the list below a line is of, where that is a relation: "competitors", "boards" and so on."""
    line = _BELOW.sub(" as follows:", line[-400:])
    if (len(line) > 90 and not line.endswith(":")) or line.endswith("."):
        return ""
    line = re.sub(
        r"\bsubsidiary (?:undertakings|companies)\b|\bsubsidiaries, all wholly[ -]owned", "subsidiaries", line
    )
    topic = next((topic for topic, sign in _LEAD_INS if re.search(sign, line[-200:], re.IGNORECASE)), "")
    return "" if topic in MEMBER_TOPICS and _NOT_CURRENT.search(line[-200:]) else topic


@dataclass(frozen=True)
class Term:
    """Words that the document uses for a name. With no name, they are a defined term that is no entity."""

    surface: str
    name: Name | None
    via: Via = "reference"


@dataclass(frozen=True)
class Scope:
    """Extraction sees a chunk's text and this, and nothing else, so that its result can be cached on the two."""

    kind: str = ""  # of the document, or of the exhibit that the chunk is in
    subject: Name | None = None
    speaker: Name | None = None  # who "we" is
    is_inferred: bool = False  # the document never names its subject
    about: tuple[Name, ...] = ()
    terms: tuple[Term, ...] = ()  # only those that the chunk uses
    common: tuple[str, ...] = ()  # capitalised words of the chunk that the document also writes in lower case
    person: Name | None = None  # who "he" or "she" is as the chunk opens
    holder: Name | None = None  # whose cover page of an ownership schedule runs on into the chunk
    agreement: Name | None = None  # the one that the chunk is part of
    preamble: str = ""  # "opens" or "runs on", where the chunk lists that agreement's parties
    borrower: Name | None = None  # as that agreement defines it
    direct_holders: tuple[Name, ...] = ()  # those whom an ownership form's notes give as holding the shares themselves
    topic: str = ""  # what a list or table is of: "subsidiaries", "customers"; or "audit", where "we" is the auditor
    captioned: Name | None = None  # the company that the line or heading above a table names
    lead_in: str = ""  # the `list_topic` of a bulleted list that runs on into the chunk
    notes: tuple[tuple[str, Name], ...] = ()  # a footnote's mark and the name of a row that carries it
    pending: tuple[str, ...] = ()  # first words of the companies whose purchase is announced and not completed

    @property
    def key(self) -> str:
        return digest(repr(self))

    @property
    def is_report(self) -> bool:
        return self.kind in REPORTS

    def meaning(self, surface: str) -> Name | None:
        return next((term.name for term in self.terms if term.surface == surface), None)

    def noted(self, text: str, offset: int) -> list[Name]:
        """The names whose mark opens the line that `offset` is in."""
        mark = NOTE_MARK.match(text, text.rfind("\n", 0, offset) + 1) if self.notes else None
        return [name for known, name in self.notes if mark and known == mark[1]]
