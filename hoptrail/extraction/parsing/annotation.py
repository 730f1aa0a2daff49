"""What spaCy says of a chunk. Most sentences of a business document name nobody, so it is asked only where needed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hoptrail.models.language import load_language

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

Stretch = tuple[int, int]
Tagged = tuple[int, int, str]  # an entity's start, end and label
_BATCH = 64
_START = "start"  # of a parsed stretch, in its chunk


class Annotation:
    def __init__(self, text: str, entities: list[Tagged], whole: Doc | None = None) -> None:
        self.entities = entities
        self._text, self._whole = text, whole
        self._parsed: dict[Stretch, Doc] = {}

    def span(self, sentence: Stretch, start: int, end: int) -> Span | None:
        """The words between two offsets in the chunk, in the parse of the sentence that they are in."""
        if self._whole is not None:
            return self._whole.char_span(start, end, alignment_mode="expand")
        if sentence not in self._parsed:
            self._parsed[sentence] = load_language()(self._text[slice(*sentence)], disable=["ner"])
            self._parsed[sentence].user_data[_START] = sentence[0]
        return self._parsed[sentence].char_span(start - sentence[0], end - sentence[0], alignment_mode="expand")


def offset_of(token: Token) -> int:
    """In its chunk."""
    return token.idx + int(token.doc.user_data.get(_START, 0))


def annotate_whole(texts: Sequence[str]) -> Iterator[Annotation]:
    for text, doc in zip(texts, load_language().pipe(texts, batch_size=_BATCH), strict=True):
        yield Annotation(text, _entities(doc, 0), doc)


def annotate_parts(texts: Sequence[tuple[str, list[Stretch]]]) -> Iterator[Annotation]:
    """Entities are looked for in these stretches of each text, and nothing is parsed yet."""
    language = load_language()
    parts = (text[start:end] for text, stretches in texts for start, end in stretches)
    docs = language.pipe(parts, batch_size=_BATCH, disable=[name for name in language.pipe_names if name != "ner"])
    for text, stretches in texts:
        yield Annotation(text, [entity for start, _ in stretches for entity in _entities(next(docs), start)])


def _entities(doc: Doc, start: int) -> list[Tagged]:
    return [(start + one.start_char, start + one.end_char, one.label_) for one in doc.ents]
