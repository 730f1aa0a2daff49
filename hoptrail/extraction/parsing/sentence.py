"""A sentence in outline, for rules to match: each name and date is one character, and asides are gone.

"On May 1, 2020, Acme, Inc. (the “Buyer”) bought our unit" becomes "On <date>, <name> bought <name>'s unit". Patterns
over that stay short and cannot be misled by the commas and full stops inside names.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import TYPE_CHECKING

from hoptrail.core.facts import Name
from hoptrail.extraction.parsing.annotation import Annotation, offset_of
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.text.dates import DATE, to_iso

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

# Characters of Unicode's private use area, in one block for each sort of thing.
_BLOCK = 0x200
_FIRST = {"name": 0xE000, "agreement": 0xE200, "place": 0xE400, "date": 0xE600}
_PLACEHOLDERS = {
    "<N>": "[\ue000-\ue1ff]",  # a name that is not known to be a place or an agreement
    "<G>": "[\ue200-\ue3ff]",  # an agreement
    "<L>": "[\ue400-\ue5ff]",  # a state or country
    "<D>": "[\ue600-\ue7ff]",  # a date
    "<X>": "[\ue000-\ue5ff]",  # any name
    "<P>": "[\ue000-\ue1ff\ue400-\ue5ff]",  # any name that could be a place
    "<w>": "[^\ue000-\ue5ff;:]",  # a character of the clause that is not a name
}
_AND = r"(?:,? (?:and|or|and/or|as well as|nor) |[,;] (?:and )?)"
_PRIVATE = re.compile("[\ue000-\ue7ff]")
_DATE = re.compile(DATE)
_YEAR = re.compile(r"\d{4}")
_ASIDE = re.compile(r" ?\((?:[^()]|\([^()]{0,80}\)){0,400}\)")
_APPOSITION = re.compile(
    r" ?\((?:an? |our |formerly|previously|now |currently|f/k/a|fka |registered in |incorporated in |n/k/a|since "
    r"|from |until |\d{4}(?!:)|[A-Z][a-z]+ \d{4})"
)
_POSSESSIVES = frozenset(("our", "its", "his", "her"))
QUOTE_CHARACTERS = 600


def pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern over outlines. `<Ns>` is a list of names; see `_PLACEHOLDERS` for the rest."""
    source = source.replace("<Ns>", f"<N>(?:{_AND}<N>){{0,40}}").replace("<Xs>", f"<X>(?:{_AND}<X>){{0,40}}")
    for placeholder, characters in _PLACEHOLDERS.items():
        source = source.replace(placeholder, characters)
    return re.compile(source)


class Sentence:
    def __init__(
        self, source: str, start: int, end: int, names: list[FoundName], annotation: Annotation | None
    ) -> None:
        self.source, self.start, self.end, self.annotation = source, start, end, annotation
        self.person: Name | None = None  # the one whom the text is speaking of here
        self.names = names[:_BLOCK]
        self._masked: dict[str, tuple[int, int]] = {}
        self._found: dict[str, FoundName] = {}
        self._outline_starts: list[int] = []
        self._source_starts: list[int] = []
        self.text = self._outline()
        self.lower = self.text.lower()

    def _outline(self) -> str:
        source = self.source
        edits: list[tuple[int, int, str]] = []
        for index, found in enumerate(self.names):
            sort = (
                found.name.type
                if found.name.type == "agreement" or (found.sure and found.name.type == "place")
                else "name"
            )
            mask = chr(_FIRST[sort] + index)
            self._found[mask], self._masked[mask] = found, (found.start, found.end)
            start = (
                found.start - 4 if source[max(0, found.start - 4) : found.start] in ("the ", "The ") else found.start
            )
            possessive = source[found.start : found.end].lower() in _POSSESSIVES
            edits.append((max(start, self.start), found.end, mask + "'s" if possessive else mask))
        if _YEAR.search(source, self.start, self.end):
            for index, date in zip(range(_BLOCK), _DATE.finditer(source, self.start, self.end), strict=False):
                mask = chr(_FIRST["date"] + index)
                self._masked[mask] = date.span()
                edits.append((*date.span(), mask))
        for aside in _ASIDE.finditer(source, self.start, self.end):
            if _APPOSITION.match(aside.group()):
                edits += [
                    (aside.start(), source.index("(", aside.start()) + 1, ", "),
                    (aside.end() - 1, aside.end(), ","),
                ]
            else:
                edits.append((*aside.span(), ""))
        parts: list[str] = []
        length, position = 0, self.start
        for start, end, replacement in [*sorted(edits, key=lambda edit: (edit[0], -edit[1])), (self.end, self.end, "")]:
            if start < position:
                continue
            if replacement == "," and source[end : end + 1] in ",.;":
                replacement = ""
            for part, origin in ((_PRIVATE.sub(" ", source[position:start]), position), (replacement, start)):
                self._outline_starts.append(length)
                self._source_starts.append(origin)
                parts.append(part)
                length += len(part)
            position = end
        return "".join(parts).replace("’", "'")

    def names_in(self, outline: str | None) -> list[FoundName]:
        return [self._found[character] for character in outline or "" if character in self._found]

    def position_of(self, found: FoundName) -> int:
        """Where a name is in the outline; -1 if it is in an aside."""
        return next((self.text.find(mask) for mask, other in self._found.items() if other is found), -1)

    def date(self, mask: str | None) -> str | None:
        return to_iso(self.source[slice(*self._masked[mask])]) if mask else None

    def written(self, outline: str) -> str:
        """Part of the outline with its names and dates put back."""
        return _PRIVATE.sub(lambda mask: self.source[slice(*self._masked[mask.group()])], outline)

    def offset(self, position: int) -> int:
        """Where a position of the outline is in the chunk."""
        index = bisect_right(self._outline_starts, position) - 1
        return self._source_starts[index] + position - self._outline_starts[index]

    def words(self, start: int, end: int) -> Span | None:
        """The parse of some of the chunk's text. The sentence is parsed when this is first asked."""
        return self.annotation.span((self.start, self.end), start, end) if self.annotation else None

    def token(self, position: int) -> Token | None:
        if position >= len(self.text):
            return None
        offset = self.offset(position)
        span = self.words(offset, offset + 1)
        return span[0] if span else None

    def name_at(self, token: Token) -> FoundName | None:
        return next((found for found in self.names if found.start <= offset_of(token) < found.end), None)

    def quote(self, *names: FoundName) -> str:
        """The sentence, or if it is very long, the stretch of it around some of its names."""
        start, end = self.start, self.end
        inside = [found for found in names if start <= found.start < end]
        if end - start > QUOTE_CHARACTERS and inside:
            first, last = min(found.start for found in inside), max(found.end for found in inside)
            if first - start > QUOTE_CHARACTERS // 3:
                start = self.source.find(" ", first - QUOTE_CHARACTERS // 4, first) + 1 or first
            if end - last > QUOTE_CHARACTERS // 3:
                end = max(last, self.source.rfind(" ", last, last + QUOTE_CHARACTERS // 3))
        return self.source[start:end]
