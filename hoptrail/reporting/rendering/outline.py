"""What is said about a result, apart from any format. Notebooks, reports and memos all set the same outline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from hoptrail.core.answers import Hop
from hoptrail.core.passages import Citation, Passage

Tone = Literal["plain", "good", "warn", "bad"]


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Text:
    """A paragraph or a table's cell, with the quotes that it rests on."""

    text: str = ""
    citations: Sequence[Citation] = ()
    style: Literal["plain", "lead", "item", "note", "warning", "number", "date"] = "plain"
    badge: Badge | None = None
    has_markers: bool = False  # [1] in it means its card's first source
    folded: str | None = None  # if given, these words and the quotes open on a click


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Text]]
    is_whole: bool = False  # even a notebook shows every row


@dataclass(frozen=True)
class Chart:
    title: str
    periods: Sequence[str]
    lines: Mapping[str, Sequence[tuple[float, str] | None]]  # a value and its words for each period
    suffix: str = ""


@dataclass(frozen=True)
class Branch:
    depth: int
    label: Text
    note: str = ""


@dataclass(frozen=True)
class Tree:
    branches: Sequence[Branch]  # depth first


@dataclass(frozen=True)
class ChainStep:
    relation: str
    is_forward: bool
    name: str


@dataclass(frozen=True)
class Chain:
    start: str
    steps: Sequence[ChainStep]


@dataclass(frozen=True)
class Sources:
    citations: Sequence[Citation]
    passages: Sequence[Passage] = ()


@dataclass(frozen=True)
class Trail:
    hops: Sequence[Hop]


@dataclass(frozen=True)
class Series:
    """Cards of one kind inside another card."""

    noun: str
    cards: Sequence[Card]


@dataclass(frozen=True)
class Card:
    kind: str
    title: str
    blocks: Sequence[Block] = ()
    badges: Sequence[Badge] = ()
    details: Sequence[str] = ()


Block = Text | Heading | Table | Tree | Chain | Sources | Trail | Series | Chart


def section(heading: str, block: Block, contents: Sequence[object]) -> list[Block]:
    """A block under its heading, or nothing if it has no contents."""
    return [Heading(heading), block] if contents else []


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float | None) -> str:
    return "not stated" if share is None else f"{share:.6g}%"
