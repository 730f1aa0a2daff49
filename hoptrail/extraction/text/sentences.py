"""Sentence boundaries by pattern: quick enough to run before spaCy, and aware of "Inc." and initials."""

from __future__ import annotations

import re

from hoptrail.extraction.text.legal_forms import COMMON_FORM
from hoptrail.extraction.text.lexicon import ABBREVIATIONS, FUNCTION_WORDS, HONORIFICS, UPPER

_END = re.compile(
    rf"\n\s*| (?=• )|(?<=[/)\d]) (?:--|—|–) (?=[{UPPER}])|[.!?][\"”’')\]]{{0,3}} +(?=[\"“‘(\[•]?[{UPPER}\d])|[。！？]"
)
_LAST_WORD = re.compile(r"[\w.]{1,12}$")
_NEXT_WORD = re.compile(r"[\"“]?(\w+)(\.?)")
_MAY_END = re.compile(r"(?i:inc|corp|co|ltd|etc|bhd|(?:\w{1,2}\.)+\w)|[^\W\d]")
# These forms may stand inside a name, so they end a sentence only before a new subject and its verb.
FORM_BEFORE_CLAUSE = re.compile(
    r"(?:(?<= Co\.)|(?<= (?:S\.A|N\.V|B\.V|L\.P|N\.A)\.)|(?<= S\.p\.A\.)) "
    r"(?!(?:\w+ )?(?:Holdings?|Group|Limited|Branch)\b|Ltd|Inc)"
    rf"(?=[{UPPER}][a-z]+ (?:[{UPPER}]\w+|(?:[{UPPER}]\w+ ){{0,3}}{COMMON_FORM})(?:, in turn,)?"
    r" (?:is|was|has|owns|holds|serves|sits) )"
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. A line break always ends one."""
    spans, start = [], 0
    for match in _END.finditer(text):
        if match.group().startswith(". ") and not _is_full_stop(text, match.start(), match.end()):
            continue
        end = start + len(text[start : match.end()].rstrip())
        if end > start:
            spans.append((start, end))
        start = match.end()
    if text[start:].strip():
        spans.append((start, len(text.rstrip())))
    return spans


def _is_full_stop(text: str, dot: int, following: int) -> bool:
    if text.startswith(("Pte", "Pty", "Ltd", "Inc"), following):
        return False
    if FORM_BEFORE_CLAUSE.match(text, dot + 1):
        return True
    word = _LAST_WORD.search(text, max(0, dot - 12), dot)
    if not word:
        return True
    if word.group().lower() in ABBREVIATIONS:
        return False
    if not _MAY_END.fullmatch(word.group()):
        return True
    after = _NEXT_WORD.match(text, following)
    if not after or (len(after[1]) == 1 and after[2]):
        return False
    if after[1].lower() in FUNCTION_WORDS or after[1].lower() in HONORIFICS:
        return True
    # "... of Globex Corp. Acme is audited by ...": only another legal form continues a name past its own.
    return word.group().lower() in ("inc", "corp", "ltd") and after[1].lower() not in ("ltd", "limited", "co", "llc")
