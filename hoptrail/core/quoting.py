"""Finds a model's quote in its source."""

from __future__ import annotations

import re

# A model copies words faithfully, but not always line breaks or the shape of a quotation mark or a dash.
ALIKE = ("'‘’", '"“”', "-‐‑‒–—−")
_ALIKE = str.maketrans({letter: group[0] for group in ALIKE for letter in group})
LONGEST_QUOTE = 4000


def find_quote(quote: str, text: str) -> str | None:
    """The text's own span for a quote, or None if its words are not there, whole and in order."""
    words = quote.translate(_ALIKE).split()
    if len(quote) > LONGEST_QUOTE or not any(letter.isalnum() for letter in quote):
        return None
    # "5%" is not in "75%" or "7.5%", nor "$3" in "$310".
    before = r"(?<!\w)(?<!\d[.,])" if words[0][0].isdigit() else r"(?<!\w)" if is_spaced(words[0][0]) else ""
    after = r"(?!\w|[.,]\d)" if words[-1][-1].isdigit() else r"(?!\w)" if is_spaced(words[-1][-1]) else ""
    found = re.search(before + r"\s+".join(map(re.escape, words)) + after, text.translate(_ALIKE))
    return text[found.start() : found.end()] if found else None


def is_spaced(letter: str) -> bool:
    """Whether it is a letter of a script that puts spaces between words."""
    return letter.isalpha() and letter.lower() != letter.upper()
