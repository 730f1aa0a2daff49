"""Offices in the wording of a role, so that "CFO" and "Chief Financial Officer" are one post."""

from __future__ import annotations

import re
from functools import lru_cache

from hoptrail.extraction.text.lexicon import word_set
from hoptrail.graph.names import words

# Offices that one person holds at a time, the weightiest first.
_CHIEFS = ("ceo", "cfo", "finance director", "coo")
ONE_HOLDER = (*_CHIEFS, "chair", "president", "general counsel", "cto", "cao", "treasurer", "secretary")
_RANKS = word_set("evp svp vp cvp director officer")

_SEPARATOR = re.compile(r"[,;/&()\n–—]|\s-\s|\band\b", re.IGNORECASE)
_WORDINGS = [
    (re.compile(rf"\b(?:{pattern})\b"), key)
    for pattern, key in {
        r"(?:the|our|its|a|an|acting|interim|current|former|new|then|non executive|independent|co s)": "",
        r"(?:group )?(?:(?:chief|principal) executive(?: officer)?|ceo)": "ceo",
        r"(?:group )?(?:(?:chief|principal) financ(?:ial|e)(?: officer)?|cfo|finance chief)": "cfo",
        r"(?:group )?financ(?:ial|e) director": "finance director",  # not "cfo": in the US it is a post below that
        r"chief operati(?:ng|ons)(?: officer)?": "coo",
        r"chief techn(?:ology|ical)(?: officer)?": "cto",
        r"(?:(?:chief|principal) )?accounting officer": "cao",
        r"chief legal officer|gc": "general counsel",
        r"vice president": "vp",
        r"exec(?:utive)? vp": "evp",
        r"(?:senior|sr) vp": "svp",
        r"corporate vp": "cvp",
        r"(?:executive )?chair(?:man|woman|person)?": "chair",
        r"board of directors": "board",
        r"chair of +board|board chair": "chair",
        r"member of +board|board member|directors": "director",
        r"(?:corporate|^co) secretary": "secretary",
        r"executive officer": "officer",
        r"(?:of|for) +co$|of|for": "",
    }.items()
]
_TITLE_WORDS = (
    word_set("chief head counsel manager partner controller founder member trustee lead advisor adviser chairs")
    | _RANKS
    | set(ONE_HOLDER)
)


@lru_cache(maxsize=1 << 12)
def offices(role: str) -> tuple[tuple[str, str], ...]:
    """Each office in a role as (key, wording). Words that name a division stay with the title before them."""
    found: list[tuple[str, str]] = []
    for wording in map(str.strip, _SEPARATOR.split(role)):
        key = " ".join(words(wording))
        for pattern, replacement in _WORDINGS:
            key = " ".join(pattern.sub(replacement, key).split())
        if not key:
            continue
        if not found or not _TITLE_WORDS.isdisjoint(key.split()):
            found.append((key, wording))
            continue
        # In "President and CEO, Marine Division" both titles are the division's.
        shared = len(found) > 1 and {found[-2][0], found[-1][0]} <= {"president", "chair", "ceo", "coo"}
        for at in (-2, -1) if shared else (-1,):
            found[at] = (f"{found[at][0]} {key}", f"{found[at][1]}, {wording}")
    return tuple(found)


def role_keys(role: str) -> frozenset[str]:
    """The offices in a role: {"evp", "cfo", "treasurer"} for "EVP, Chief Financial Officer and Treasurer".

    A divisional or shared title has a key of its own ("president marine division", "co ceo").
    """
    return frozenset(key for key, _ in offices(role))


def posts(role: str | None, relation: str) -> frozenset[str]:
    """The offices that tell claims of one relation apart.

    Ranks that go with a post ("Senior Vice President") count only where there is nothing else. Of "Chair and CEO", only
    the chair says anything about a seat on the board.
    """
    keys = role_keys(role or "")
    if relation == "DIRECTOR_OF":
        return frozenset(key for key in keys if "chair" in key or key.startswith("lead"))
    return keys - _RANKS or keys - {"director", "officer"}


def principal(keys: frozenset[str]) -> str | None:
    return next((office for office in ONE_HOLDER if office in keys), None)
