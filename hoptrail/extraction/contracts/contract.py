"""A document put together again from its chunks, to be read by clause, definition or sentence."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from hoptrail.core.documents import Chunk
from hoptrail.extraction.contracts.numbering import Clause, clauses_of
from hoptrail.extraction.structure.sections import CONTENTS, SEPARATOR
from hoptrail.extraction.text.sentences import sentence_spans

LEAST_WORDS = 6  # fewer make a heading, which goes with the sentence after it
LONGEST_DEFINITION = 6000
_DEFINED = re.compile(
    r"[“\"](?P<listed>[A-Za-z][^“”\"\n]{1,60}?),?[”\"](?:[^.;:“\"]{0,90}?\b(?:means?|ha(?:s|ve) the meaning"
    r"|shall be deemed)\b|:)"
    r"|\((?:[^()“\"]{0,60}\s)?[“\"](?P<inline>[A-Z][^“”\"\n]{1,60}?)[.,]?[”\"](?=[^()]{0,80}\))"
)
_REFERENCE = re.compile(
    r"\b(?:(?i:section|clause|article|paragraph)s? ((?:\d\d?(?:\.\d\d?){0,3}|[IVX]+\b)(?:\(\w{1,4}\))*)"
    r"|((?i:schedule|exhibit|annex|appendix) [A-Z\d]{1,3}\b))"
)


class Part(NamedTuple):
    """A stretch of one chunk. `start` is its offset in the document."""

    chunk: Chunk
    text: str
    start: int


class Provision(NamedTuple):
    """A sentence, with the headings above it and the words that lead into its list."""

    chunk: Chunk
    text: str
    start: int
    heading: str
    lead_in: str


class DefinedTerm(NamedTuple):
    term: str
    start: int
    end: int
    is_listed: bool  # it says "means", and is not a name given in brackets


class Contract:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self.chunks = chunks
        self._bodies = [
            Part(one, one.text[max(len(one.text) - (one.end - one.start), 0) :], one.start)
            for one in chunks
            if one.section != CONTENTS
        ]
        self._starts = [one.start for one in self._bodies]
        pieces, at = [], 0
        for body in self._bodies:
            gap = body.start - at
            pieces += [" " if gap == 1 and body.chunk.kind == "prose" else "\n" * gap, body.text]
            at = max(at, body.start) + len(body.text)
        self.text = "".join(pieces)

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of(self.text)

    def clause(self, number: str) -> Clause | None:
        wanted = re.sub(r"(?i)^(?:section|clause|article|paragraph|§) ?", "", number.strip()).rstrip(".")
        return next((one for one in self.clauses if _plain(one.number) == _plain(wanted)), None)

    def clauses_at(self, offset: int) -> list[Clause]:
        """Those that hold this place, the outermost first."""
        held: list[Clause] = []
        for at in reversed(range(bisect_right(self._clause_starts, offset))):
            clause = self.clauses[at]
            if clause.end > offset:
                held.insert(0, clause)
                if clause.level == 1:
                    break
        return held

    @cached_property
    def _clause_starts(self) -> list[int]:
        return [one.start for one in self.clauses]

    def number_of(self, chunk: Chunk, quote: str) -> str | None:
        """The smallest clause that holds all of a quote, apart from any headings that it opens with."""
        if (at := chunk.text.find(quote)) < 0:
            return None
        start = chunk.end - len(chunk.text) + at
        last = self.clauses_at(start + len(quote) - 1)
        whole = [one for one in last if one.start <= start or len(quote[: one.start - start].split()) < 2 * LEAST_WORDS]
        return next((one.number for one in reversed(whole or self.clauses_at(start))), None)

    def parts(self, start: int, end: int) -> list[Part]:
        bodies = self._bodies[max(bisect_right(self._starts, start) - 1, 0) : bisect_right(self._starts, end - 1)]
        cut = (
            Part(one.chunk, one.text[max(start - one.start, 0) : end - one.start].strip(), max(start, one.start))
            for one in bodies
        )
        return [one for one in cut if one.text]

    def references(self, clause: Clause) -> list[str]:
        """The numbers of the other clauses that it cites."""
        cited = (self.clause(one[1] or one[2]) for one in _REFERENCE.finditer(self.text, clause.start + 1, clause.end))
        return list(dict.fromkeys(one.number for one in cited if one and one is not clause))

    @cached_property
    def provisions(self) -> list[Provision]:
        return list(self._provisions())

    def _provisions(self) -> Iterator[Provision]:
        lead_in = ""
        for body in self._bodies:
            spans, opening = list(sentence_spans(body.text)), None
            for start, end in spans:
                opening = start if opening is None else opening
                if body.text.count(" ", start, end) + 1 < LEAST_WORDS and end != spans[-1][1]:
                    continue
                text = body.text[opening:end].strip()
                titles = [
                    one.title for one in self.clauses_at(body.start + start + min(20, end - start - 1)) if one.title
                ]
                heading = " ".join(titles[-2:] or body.chunk.section.split(SEPARATOR)[1:][-2:])
                lead_in = lead_in if re.match(r"\W*(?:\w{1,4}\)|[a-z•]|\d+(?:\.\d+)+ [a-z])", text) else ""
                yield Provision(body.chunk, text, body.start + opening, heading, lead_in)
                lead_in, opening = text[-200:] if text.endswith((":", "—")) else lead_in, None

    @cached_property
    def defined_terms(self) -> list[DefinedTerm]:
        found = list(_DEFINED.finditer(self.text))
        listed = [one.start() for one in found if one["listed"]]
        starts = [one.start for one in self.provisions]
        terms = []
        for match in found:
            sentence = self.provisions[max(bisect_right(starts, match.start()) - 1, 0)]
            start, end = sentence.start, sentence.start + len(sentence.text)
            if match["listed"]:
                start, following = match.start(), listed[bisect_right(listed, match.start()) :][:1]
                end = min(self._end_of_definition(end), start + LONGEST_DEFINITION, *following)
            terms.append(DefinedTerm(match["listed"] or match["inline"], start, end, bool(match["listed"])))
        return terms

    def _end_of_definition(self, end_of_sentence: int) -> int:
        """The end of its paragraph, or of the list that it opens."""
        stop = re.compile(r"\.[”\")]?\n\n|\.(?= \d+\.\d)|\Z").search(self.text, end_of_sentence - 2)
        return stop.end() if stop else end_of_sentence

    def definition(self, term: str) -> DefinedTerm | None:
        """An entry that only points elsewhere gives way to the place where the term is given its meaning."""
        own = [one for one in self.defined_terms if _plain(one.term).rstrip("s") == _plain(term).rstrip("s")]

        def only_points(one: DefinedTerm) -> bool:
            return one.is_listed and bool(re.search(r"ha(?:s|ve) the meaning", self.text[one.start : one.end][:150]))

        return min(own, key=lambda one: (only_points(one), not one.is_listed), default=None)


def _plain(text: str) -> str:
    return re.sub(r"(?<![\d])0(?=\d)|[\s“”\"']", "", text.casefold())
