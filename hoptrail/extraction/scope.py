"""What one chunk needs to know of the rest of its document."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from hoptrail.types import Name, digest

Via = Literal["name", "alias", "reference"]


@dataclass(frozen=True)
class Term:
    """Words that the document uses for a name. With no name, they are a defined term that is no entity."""

    surface: str
    name: Name | None
    via: Via = "reference"


@dataclass(frozen=True)
class Scope:
    """Extraction sees a chunk's text and this, and nothing else, so that its result can be cached on the two."""

    kind: str = ""  # of the document, or of the exhibit that the chunk is in
    subject: Name | None = None
    speaker: Name | None = None  # who "we" is
    about: tuple[Name, ...] = ()
    terms: tuple[Term, ...] = ()  # only those that the chunk uses
    person: Name | None = None  # who "he" or "she" is as the chunk opens
    agreement: Name | None = None  # the one that the chunk is part of
    topic: str = ""  # what a list or table is of: "subsidiaries", "owners", "officers", "directors", "signatures"
    notes: tuple[tuple[str, str], ...] = ()  # a footnote's mark and the name of a row that carries it
    date: str | None = None  # only where a fact takes its date from the document

    @property
    def key(self) -> str:
        return digest(repr(self))
