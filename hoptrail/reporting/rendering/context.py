"""Shows a quote among the words around it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.core.passages import Citation, Passage
from hoptrail.core.quoting import find_quote

BLANK_LINES = re.compile(r"\n{2,}")


def in_context(citation: Citation, passages: Sequence[Passage], reach: int | None) -> tuple[str, str, str]:
    """The text before the quote, the quote, and the text after it: about `reach` characters a side, or all."""
    text = next((passage.text for passage in passages if passage.chunk_id == citation.chunk_id), "")
    quote = find_quote(citation.quote, text) or citation.quote
    if not quote or quote not in text:
        return "", citation.quote, ""
    before, _, after = (BLANK_LINES.sub("\n", part) for part in text.partition(quote))
    if reach:
        before, after = _near(before[::-1], reach)[::-1], _near(after, reach)
    return before.lstrip(), quote, after.rstrip()


def _near(text: str, reach: int) -> str:
    """The start of a text: whole words, and no further than the next line."""
    kept = "\n".join(text.split("\n")[:2])
    if len(kept) > reach:
        kept = kept[:reach].rsplit(" ", 1)[0]
    return text if kept == text else f"{kept} …"
