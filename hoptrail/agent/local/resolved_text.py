"""A passage as the reader sees it: under its context, with "we" and "the Company" spelled out."""

from __future__ import annotations

import re
from bisect import bisect_right

from hoptrail.extraction.text.sentences import sentence_spans
from hoptrail.retrieval.search import Hit

PRONOUNS = frozenset({"he", "she", "his", "her", "him", "it", "its", "they", "their"})
MAX_QUOTE = 600
SHORT_LINE = 70


class ResolvedText:
    def __init__(self, hit: Hit, preface: str = "") -> None:
        chunk = hit.chunk
        names = {
            mention.surface: mention.name.text
            for mention in hit.extraction.mentions
            if mention.via == "reference"
            and mention.surface.lower() not in PRONOUNS
            # A surname alone reads well enough, and the mention does not say which of its occurrences it means.
            and mention.surface not in mention.name.text
        }
        if chunk.subject:
            names |= dict.fromkeys(("we", "We", "us"), chunk.subject) | dict.fromkeys(
                ("our", "Our"), f"{chunk.subject}'s"
            )
        self._original = chunk.text
        self.context_start = len(preface) + bool(preface)
        self.text = f"{preface} " * bool(preface) + f"{chunk.context}: " * bool(chunk.context)
        self.body_start = len(self.text)
        self._marks = [(self.body_start, 0)]  # (offset here, offset in the chunk) wherever the two fall back in step
        done = 0
        surfaces = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        for match in re.finditer(rf"(?<![\w“\"])(?:{surfaces})(?![\w”\"])", chunk.text) if names else ():
            self.text += chunk.text[done : match.start()] + names[match[0]]
            done = match.end()
            self._marks.append((len(self.text), done))
        self.text += chunk.text[done:]

    def quote(self, start: int, end: int) -> str:
        """The chunk's own sentences around a span of `text`; its first one for a span in the context."""
        first, last = (self._in_chunk(offset) for offset in (start, end - 1))
        return sentences_around(self._original, first, max(last, first) + 1)

    def sentence(self, start: int, end: int) -> str:
        """The sentence around a span of `text`, with its names spelled out."""
        return sentences_around(self.text, start, end)

    def _in_chunk(self, offset: int) -> int:
        mark = bisect_right(self._marks, (offset, len(self._original))) - 1
        if mark < 0:
            return 0
        here, there = self._marks[mark]
        limit = self._marks[mark + 1][1] if mark + 1 < len(self._marks) else len(self._original)
        return min(there + offset - here, limit - 1)


def sentences_around(text: str, start: int, end: int) -> str:
    sentences = sentence_spans(text)
    touched = [span for span in sentences if span[0] < end and start < span[1]] or [(start, end)]
    first, last = touched[0][0], touched[-1][1]
    is_line = "\n" in text[max(first - 1, 0) : last + 1] and not re.search(r" \| |[a-z]{3} .*\.$", text[first:last])
    if last - first < SHORT_LINE and is_line:
        # A line of an address, a form or a signature block says little without its neighbours.
        near = [span for span in sentences if first - SHORT_LINE <= span[1] and span[0] <= last + SHORT_LINE]
        lines = [span for span in near if span[1] - span[0] < 2 * SHORT_LINE] or touched
        first, last = min(first, lines[0][0]), max(last, lines[-1][1])
    if last - first > MAX_QUOTE:  # cut at spaces
        first = max(first, text.rfind(" ", 0, max(start - MAX_QUOTE // 2, 0)) + 1)
        last = min(last, cut) if (cut := text.find(" ", end + MAX_QUOTE // 2)) > 0 else last
    return text[first:last]
