"""Exact words, in any letter case and whatever the spaces or line breaks between them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

import pyarrow.compute as pc

from hoptrail.core.quoting import ALIKE, is_spaced
from hoptrail.retrieval.terms import terms
from hoptrail.storage.record import Record

_WORD = re.compile(r"[^\W\d_]{2,}")
_NAME = re.compile(r"\b[A-ZÀ-Þ][^\W\d_]+\b(?:[ -](?:& )?[A-ZÀ-Þ][^\W\d_]+\b)*")
_NOT_A_WORD = r"[^\pL\pN]"


def find_phrase(record: Record, phrase: str, document_ids: Collection[str] | None) -> dict[str, float]:
    """How often each chunk has it, by chunk id: the most first, and equals in the order of reading."""
    pattern = _pattern(phrase)
    found: list[tuple[int, str, int, str]] = []
    for rows in record.scan(["id", "document_id", "position", "text"], document_ids):
        rows = rows.filter(pc.match_substring_regex(rows["text"], pattern, ignore_case=True))
        counts = pc.negate(pc.count_substring_regex(rows["text"], pattern, ignore_case=True))
        columns = (counts, rows["document_id"], rows["position"], rows["id"])
        found += zip(*(column.to_pylist() for column in columns), strict=True)
    return {chunk_id: float(-count) for count, _, _, chunk_id in sorted(found)}


def absent_names(query: str, found: Collection[str], occurs: Callable[[str], bool]) -> list[str]:
    """The query's names of which some word is in no passage at all. `found` spares most of the lookups."""
    seen = terms(" ".join(found))
    names = dict.fromkeys(_NAME.findall(re.sub(r"^\w+", lambda first: first[0] * bool(terms(first[0])), query)))
    missing = {word for name in names for word in _WORD.findall(name) if not terms(word) <= seen and not occurs(word)}
    return [name for name in names if missing.intersection(_WORD.findall(name))]


def _pattern(phrase: str) -> str:
    """For RE2, whose own word boundary knows only ASCII."""
    phrase = phrase.strip()
    phrase = inner[1] if (inner := re.fullmatch(r'["“]\s*([^"“”]*[^"“”\s])\s*["”]', phrase)) else phrase
    words = ("".join(map(_letter, word)) for word in phrase.split())
    before, after = (letter.isdigit() or is_spaced(letter) for letter in (phrase[0], phrase[-1]))
    return f"(?:^|{_NOT_A_WORD})" * before + r"[\s\pZ]+".join(words) + f"(?:$|{_NOT_A_WORD})" * after


def _letter(letter: str) -> str:
    alike = next((group for group in ALIKE if letter in group), letter)
    return "[" + "".join(rf"\x{{{ord(one):x}}}" for one in alike) + "]"
