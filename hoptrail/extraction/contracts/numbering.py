"""The tree of a contract's articles, clauses and schedules, from their numbers."""

from __future__ import annotations

import re
from dataclasses import dataclass

_ROMAN = [
    f"{'x' * tens}{ones}" for tens in range(4) for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
_START = r"(?:^|(?<=[.:;”\")] )|(?<=; and )|(?<=; or )|(?<=[A-Z]{3} ))"
_NUMBER = re.compile(
    rf"(?m)^(?P<annex>(?i:schedule|exhibit|annex|appendix) [A-Z\d]{{1,3}}(?:\.\d+)?)(?=$|[ .:–—-]+[A-Z])"
    rf"|{_START}(?:(?:ARTICLE|Article) (?P<article>[IVX]+|\d\d?)\b\.?(?=$|[ :–—-]+[A-Z])"
    r"|(?:(?i:section|clause) )?(?P<digits>\d\d?(?:\.\d\d?){0,3})(?P<stop>[.)]?)(?= +[A-Z“\"(\[]|$)"
    r"|\((?P<letter>[a-z]|[ivx]{2,5})\)(?= ))"
)
_TITLE = re.compile(
    r"[\s.:–—-]*([A-Z][\w’'&/-]*(?:[,;]? (?:[A-Z\d][\w’'&/-]*|[a-z&]{1,5}\b)){0,9})(?:[.:](?=\s|$)|\n|$)"
)
_SHORT_TITLE = re.compile(r"[\s.:–—-]*([A-Z][^\n.;:]{2,60})(?:\n\n|$)")
_REFERS = re.compile(r"(?i)\b(?:sections?|clauses?|articles?|paragraphs?|no|and|or|to|of) $")
MOST_SKIPPED = 2
_ENTRY = 90  # characters; a clause is longer


@dataclass
class Clause:
    number: str  # "7", "7.9", "7.9(b)", "Schedule 2" or "Schedule 2, 1.3"
    title: str
    level: int
    start: int
    end: int  # takes in its subclauses


def clauses_of(text: str) -> list[Clause]:
    """A number opens a clause only if it comes next, so that one which is cited or is a figure does not."""
    clauses: list[Clause] = []
    open_: list[Clause] = []
    annex = ""
    digits: tuple[int, ...] = ()
    letters: list[str] = []
    for found in _NUMBER.finditer(text):
        opens_line = text[found.start() - 1 : found.start()] in ("", "\n")
        if found["annex"]:
            if (not clauses and 2 * found.start() < len(text)) or found["annex"].casefold() == annex.casefold():
                continue  # it labels the whole file, is in a list of the annexes, or is a running head
            annex, digits, letters = (
                found["annex"][0].upper() + re.sub(r"^\S*", lambda word: word[0].lower(), found["annex"][1:]),
                (),
                [],
            )
        elif found["letter"]:
            if not digits or (following := _next_letters(letters, found["letter"])) is None:
                continue
            letters = following
        else:
            written = found["article"] or found["digits"]
            new = tuple(map(int, written.split("."))) if written[0].isdigit() else (_place(written.lower()),)
            new = new[:-1] if len(new) > 1 and not new[-1] else new
            is_bare = bool(found["digits"]) and "." not in written and not found["stop"] and not opens_line
            if is_bare or _REFERS.search(text, max(found.start() - 12, 0), found.start()):
                continue
            if (
                clauses
                and set(new) == {1}
                and new < digits
                and clauses[-1].start - clauses[0].start < _ENTRY * len(clauses) - _ENTRY
                and 3 * found.start() < len(text)
            ):
                clauses, open_, annex, digits = [], [], "", ()  # so far it was a table of contents
            if not _comes_next(digits, new, MOST_SKIPPED * (opens_line or len(new) > 1)):
                continue
            digits, letters = new, []
        own = (found["article"] or found["digits"] or "").removesuffix(".0")
        number = open_[-1].number.partition("(")[0] if found["letter"] else ", ".join(filter(None, (annex, own)))
        level = bool(annex) + len(digits) + len(letters)
        while open_ and (open_[-1].level >= level or found["annex"]):
            open_.pop().end = found.start()
        title = _TITLE.match(text, found.end(), found.end() + 120) or _SHORT_TITLE.match(
            text, found.end(), found.end() + 70
        )
        number += "".join(f"({one})" for one in letters)
        clauses.append(Clause(number, title[1] if title else "", level, found.start(), len(text)))
        open_.append(clauses[-1])
    return clauses


def _place(roman: str) -> int:
    return _ROMAN.index(roman) if roman in _ROMAN else 0


def _comes_next(last: tuple[int, ...], new: tuple[int, ...], skipped: int) -> bool:
    for at, part in enumerate(new):
        before = last[at] if at < len(last) else 0
        if part != before:
            return before < part <= before + 1 + skipped and all(one <= 1 + skipped for one in new[at + 1 :])
    return False


def _next_letters(open_: list[str], new: str) -> list[str] | None:
    """Letters, with roman numerals under them. An "(i)" after "(h)" is a letter."""
    if len(open_) == 2 and _place(new) == _place(open_[1]) + 1:
        return [open_[0], new]
    if len(new) == 1 and ord(new) == (ord(open_[0]) + 1 if open_ else ord("a")):
        return [new]
    return [open_[0], new] if len(open_) == 1 and new == "i" else None
