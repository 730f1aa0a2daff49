"""What a reasoner and the loop say to each other."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from hoptrail.agent.steering import Journal, Steering
from hoptrail.core.answers import Event, Hop, Pause, Verdict
from hoptrail.core.documents import Chunk
from hoptrail.core.passages import Citation
from hoptrail.core.usage import Budget, Usage
from hoptrail.core.values import digest
from hoptrail.models.chat.meter import Meter
from hoptrail.retrieval.snapshot import Snapshot

Result = TypeVar("Result")
Output = TypeVar("Output", covariant=True)


class Tool(Protocol[Output]):
    """One call of a tool, as a value: its query and parameters are what the trail shows."""

    @property
    def name(self) -> str: ...

    @property
    def query(self) -> str: ...

    @property
    def parameters(self) -> dict[str, Any]: ...

    def run(self, snapshot: Snapshot, timeout: float) -> Output: ...


@dataclass(frozen=True)
class Question:
    text: str
    as_of: str | None = None
    whole: bool = False  # answer from all the documents in one prompt
    steering: Steering = field(default_factory=Steering)
    journal: Journal = field(default_factory=Journal)
    recalled: Mapping[str, Any] = field(default_factory=dict)


class ExternalPassage(Chunk):
    """A result that is no document's, in the shape of a passage so that it is quoted and checked like one."""

    tool: str
    query: str

    @classmethod
    def of(cls, tool: str, query: str, place: str, text: str, key: str = "") -> ExternalPassage:
        source = {"id": digest(key or place, text), "document_id": f"tool:{tool}", "context": place}
        return cls(**source, position=0, text=text, tool=tool, query=query)

    def cite(self, quote: str) -> Citation:
        source = {"document_id": self.document_id, "document_hash": digest(self.text), "chunk_id": self.id}
        return Citation(**source, quote=quote, location=self.context, tool=self.tool, query=self.query)


@dataclass(frozen=True)
class Spending:
    """A live view of the budget, so that a reasoner can keep its last hop for what matters most."""

    budget: Budget
    trail: Sequence[Hop]
    meter: Meter

    @property
    def hops_left(self) -> int:
        return self.budget.hops - len(self.trail)


@dataclass(frozen=True)
class ChunkQuote:
    chunk: Chunk
    text: str

    def __hash__(self) -> int:
        return hash((self.chunk.id, self.text))


@dataclass(frozen=True)
class ToolStep:
    """A reasoner's request to run a tool. The loop sends back the tool's result."""

    goal: str
    tool: Tool[Any]
    parents: Sequence[int] = ()


@dataclass(frozen=True)
class ParallelSteps:
    """Steps that do not depend on each other. The loop runs them side by side, and sends back their results."""

    acts: Sequence[ToolStep]


@dataclass(frozen=True)
class Grade:
    """A verdict on the oldest result that has none, due before the next step. The loop sends back the hop's index."""

    verdict: Verdict
    score: float
    reason: str
    evidence: Sequence[ChunkQuote] = ()
    finding: str | None = None
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Computed:
    expression: str
    value: float
    quotes: Sequence[ChunkQuote]


@dataclass(frozen=True)
class Conclusion:
    """What a reasoner has to show. `support` holds the hops that held, in order, as (goal, finding, quotes)."""

    passages: list[tuple[Chunk, float]]
    short: str | list[str] | None = None
    confidence: float = 0.0
    support: list[tuple[str, str, Sequence[ChunkQuote]]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    doubt: Pause | None = None  # what a person could say that would lead to an answer
    calculations: Sequence[Computed] = ()
    leads: Sequence[
        tuple[str, str, Sequence[ChunkQuote]]
    ] = ()  # as (text, reason, quotes); `confidence` is then the first's


# An `Event` is passed on to whoever is watching.
Moves = Generator[ToolStep | ParallelSteps | Grade | Event, Any, Result]


class ReasoningRun(Protocol):
    """A reasoner at work on one question."""

    def plan(self) -> str: ...

    def moves(self) -> Moves[None]: ...

    def conclude(self) -> Conclusion:
        """The best that can be said now. It is also called when the budget cuts `moves` short."""


class Reasoner(Protocol):
    @property
    def name(self) -> str: ...

    def begin(self, question: Question, snapshot: Snapshot, spending: Spending) -> ReasoningRun: ...
