"""Flattens outlines into a memo's paragraphs and tables, where each quote becomes a numbered source."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hoptrail.core.answers import Hop
from hoptrail.core.passages import Citation
from hoptrail.reporting.rendering.answers import VERDICTS
from hoptrail.reporting.rendering.outline import Block, Card, Chain, Heading, Series, Sources, Table, Text, Trail, Tree

DEEPEST = 8  # levels of a list; a deeper line states its level


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["heading", "plain", "strong", "note", "item", "quote"] = "plain"
    level: int = 0


Rows = list[list[str]]  # the first is the header
Part = Paragraph | Rows


def memo(cards: Sequence[Card], title: str) -> Iterator[Part]:
    yield Paragraph(title, "heading")
    for card in cards:
        yield from _Section().parts(card)


class _Section:
    """One result. Its sources are numbered from 1, so that an answer's own markers hold."""

    def __init__(self) -> None:
        self._sources: list[Citation] = []
        self._numbers: dict[Citation, int] = {}

    def parts(self, card: Card) -> Iterator[Part]:
        yield Paragraph(f"{card.kind}: {card.title}", "heading", 1)
        yield from self._body(card)
        yield from self._source_list(heading=True)

    def _body(self, card: Card) -> Iterator[Part]:
        if details := [*(badge.text for badge in card.badges), *card.details]:
            yield Paragraph(" · ".join(details), "note")
        for block in card.blocks:
            yield from self._block(block)

    def _block(self, block: Block) -> Iterator[Part]:
        match block:
            case Heading():
                yield Paragraph(block.text, "heading", 2)
            case Text(style="lead"):
                yield Paragraph(self._words(block), "strong")
            case Text(style="item" | "note" as style):
                yield Paragraph(self._words(block), style)
            case Text():
                yield Paragraph(self._words(block) if block.text else f"Evidence: {self._words(block)}")
            case Table() if block.columns:
                yield [list(block.columns), *([self._words(cell) for cell in row] for row in block.rows)]
            case Tree():
                for branch in block.branches:
                    notes = [branch.note, f"level {branch.depth}" if branch.depth > DEEPEST else ""]
                    words = self._words(branch.label) + "".join(f" ({note})" for note in notes if note)
                    yield Paragraph(words, "item", min(branch.depth, DEEPEST))
            case Chain():
                arrows = (("— {} → {}" if step.is_forward else "← {} — {}") for step in block.steps)
                steps = (
                    arrow.format(step.relation, step.name) for arrow, step in zip(arrows, block.steps, strict=True)
                )
                yield Paragraph(" ".join([block.start, *steps]))
            case Sources():
                self._sources = list(block.citations)
                yield from self._source_list(heading=False)
            case Trail():
                hops = [_hop(number, hop) for number, hop in enumerate(block.hops, 1)]
                yield [["Hop", "Goal", "Verdict", "Finding", "Reason"], *hops]
            case Series():
                for card in block.cards:
                    yield Paragraph(card.title, "strong")
                    yield from self._body(card)

    def _words(self, text: Text) -> str:
        for citation in text.citations:
            if citation not in self._numbers:
                self._sources.append(citation)
                self._numbers[citation] = len(self._sources)
        markers = "".join(f"[{self._numbers[citation]}]" for citation in text.citations)
        words = ": ".join(filter(None, (text.badge.text if text.badge else "", text.text)))
        return f"{words} {markers}".strip()

    def _source_list(self, *, heading: bool) -> Iterator[Part]:
        if self._sources and heading:
            yield Paragraph("Sources", "heading", 2)
        for number, citation in enumerate(self._sources, 1):
            yield Paragraph(f"[{number}] {citation.location}")
            yield Paragraph(citation.quote, "quote")
        self._sources, self._numbers = [], {}


def _hop(number: int, hop: Hop) -> list[str]:
    after = f" (after {', '.join(str(parent + 1) for parent in hop.parents)})" if hop.parents else ""
    verdict = f"{VERDICTS[hop.verdict].text} {hop.score:.2f}, by {hop.tool}"
    return [f"{number}{after}", hop.goal, verdict, hop.finding or "", hop.reason]
