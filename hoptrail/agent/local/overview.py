"""Questions about the documents as a whole, answered from the graph's communities."""

from __future__ import annotations

import re

from hoptrail.agent.protocol import Conclusion, Grade, Moves, Question, ToolStep
from hoptrail.agent.themes import Theme, Themes
from hoptrail.extraction.text.lexicon import word_set

CONFIDENCE = 0.5  # the grouping is one reading of the graph, and no fact
_WHOLE = "documents files filings corpus collection room base dataset data texts articles papers reports contracts"
_ASKS = re.compile(r"\b(themes?|topics|subjects|communities|clusters|overview|summar\w+|about|cover(ed)?)\b")
_FRAME = word_set(
    f"{_WHOLE} what which are is do does the this these those all my our a an of in across throughout within from me "
    "give list describe tell can you please main major key top central common recurring overall broad big biggest "
    "largest most important principal high level knowledge whole entire here there discussed mainly mostly emerge "
    "run through appear that and s"
)


def asks_for_themes(question: str) -> bool:
    """Any word beyond the frame, such as a name, makes it a question about something in particular."""
    text = question.casefold()
    return bool(_ASKS.search(text)) and set(re.findall(r"\w+", _ASKS.sub(" ", text))) <= _FRAME


class Overview:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._themes: list[Theme] = []

    def plan(self) -> str:
        return "Sum up the largest communities of the graph."

    def moves(self) -> Moves[None]:
        self._themes, total = yield ToolStep(self._question.text, Themes())
        quotes = [quote for theme in self._themes for _, quote in theme.statements]
        reason = f"the {len(self._themes)} largest of {total} communities"
        yield Grade("keep", CONFIDENCE, reason, quotes) if quotes else Grade("prune", 0.0, "the graph has no community")

    def conclude(self) -> Conclusion:
        if not self._themes:
            return Conclusion([], gaps=["No group of related entities was found."])
        support = [
            (
                f"{theme.names[0]}, {theme.passages} passage{'s' * (theme.passages > 1)}:",
                " ".join(text for text, _ in theme.statements),
                [quote for _, quote in theme.statements],
            )
            for theme in self._themes
        ]
        chunks = {quote.chunk.id: quote.chunk for _, _, quotes in support for quote in quotes}
        passages = [(chunk, 1 / place) for place, chunk in enumerate(chunks.values(), 1)]
        return Conclusion(passages, [theme.title for theme in self._themes], CONFIDENCE, list(support))
