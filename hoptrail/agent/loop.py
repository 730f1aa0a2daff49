"""The one loop. It runs the tools, keeps the trail and owns the budget; a reasoner only plans, grades and concludes."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from hoptrail.agent.tools import Tool
from hoptrail.agent.wording import compose_text
from hoptrail.errors import QueryError
from hoptrail.snapshot import Snapshot
from hoptrail.types import Answer, Budget, Chunk, Event, Hop, Status, Usage, Verdict

Result = TypeVar("Result")


@dataclass(frozen=True)
class Question:
    text: str
    as_of: str | None = None


@dataclass(frozen=True)
class Spending:
    """A live view of the budget, so that a reasoner can keep its last hop for what matters most."""

    budget: Budget
    trail: Sequence[Hop]

    @property
    def hops_left(self) -> int:
        return self.budget.hops - len(self.trail)


@dataclass(frozen=True)
class Quote:
    chunk: Chunk
    text: str


@dataclass(frozen=True)
class Act:
    """A reasoner's request to run a tool. The loop sends back the tool's result."""

    goal: str
    tool: Tool[Any]
    parents: Sequence[int] = ()


@dataclass(frozen=True)
class Grade:
    """A reasoner's verdict on the last result, due before the next `Act`. The loop sends back the hop's index."""

    verdict: Verdict
    score: float
    reason: str
    evidence: Sequence[Quote] = ()
    finding: str | None = None


@dataclass(frozen=True)
class Conclusion:
    """What a reasoner has to show. `support` holds the hops that held, in order, as (goal, finding, quotes)."""

    passages: list[tuple[Chunk, float]]
    short: str | list[str] | None = None
    confidence: float = 0.0
    support: list[tuple[str, str, Sequence[Quote]]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


Moves = Generator[Act | Grade, Any, Result]


class Inquiry(Protocol):
    """A reasoner at work on one question."""

    def plan(self) -> str: ...

    def moves(self) -> Moves[None]: ...

    def conclude(self) -> Conclusion:
        """The best that can be said now. It is also called when the budget cuts `moves` short."""


class Reasoner(Protocol):
    @property
    def name(self) -> str: ...

    def begin(self, question: Question, snapshot: Snapshot, spending: Spending) -> Inquiry: ...


def run(reasoner: Reasoner, question: Question, snapshot: Snapshot, budget: Budget) -> Iterator[Event]:
    started = time.perf_counter()
    trail: list[Hop] = []
    inquiry = reasoner.begin(question, snapshot, Spending(budget, trail))
    yield Event(kind="plan", message=inquiry.plan())

    spent = None
    moves = inquiry.moves()
    act = next(moves, None)
    while act is not None:
        assert isinstance(act, Act)
        hop_started = time.perf_counter()
        seconds_left = budget.seconds - (hop_started - started)
        if len(trail) >= budget.hops or (result := _run_in_time(act.tool, snapshot, seconds_left)) is None:
            spent = f"{budget.hops} hops" if len(trail) >= budget.hops else f"{budget.seconds:g} seconds"
            spent = f"The budget of {spent} ran out before: {act.goal}"
            moves.close()
            break
        grade = moves.send(result)
        assert isinstance(grade, Grade)
        trail.append(_hop(act, grade, snapshot, time.perf_counter() - hop_started))
        yield Event(kind="hop", message=f"{grade.verdict}: {act.goal}", hop=trail[-1])
        try:
            act = moves.send(len(trail) - 1)
        except StopIteration:
            act = None

    conclusion = inquiry.conclude()
    status = _status(conclusion, spent is not None)
    gaps = [*conclusion.gaps, spent] if spent and status != "answered" else conclusion.gaps
    support = [
        (goal, finding, [snapshot.cite(quote.chunk, quote.text) for quote in quotes])
        for goal, finding, quotes in conclusion.support
    ]
    citations = list(dict.fromkeys(citation for _, _, cited in support for citation in cited))
    answer = Answer(
        question=question.text,
        status=status,
        short=conclusion.short,
        text=compose_text(conclusion.short, support, citations, gaps),
        confidence=conclusion.confidence,
        gaps=gaps,
        citations=citations,
        passages=snapshot.passages(conclusion.passages),
        trail=trail,
        reasoner=reasoner.name,
        usage=Usage(seconds=time.perf_counter() - started),
        revision=snapshot.published.revision,
    )
    yield Event(kind="answer", message=answer.text, answer=answer)


def _run_in_time(tool: Tool[Result], snapshot: Snapshot, seconds: float) -> Result | None:
    """The tool's result, or None if the time is up before or during it."""
    if seconds <= 0:
        return None
    started = time.perf_counter()
    try:
        return tool.run(snapshot, seconds)
    except QueryError:
        if time.perf_counter() - started < seconds:
            raise
        return None


def _hop(act: Act, grade: Grade, snapshot: Snapshot, seconds: float) -> Hop:
    return Hop(
        goal=act.goal,
        tool=act.tool.name,
        query=act.tool.query,
        parameters=act.tool.parameters,
        evidence=[snapshot.cite(quote.chunk, quote.text) for quote in grade.evidence],
        finding=grade.finding,
        verdict=grade.verdict,
        score=grade.score,
        reason=grade.reason,
        parents=sorted(set(act.parents)),
        seconds=seconds,
    )


def _status(conclusion: Conclusion, budget_spent: bool) -> Status:
    if conclusion.short is not None and not conclusion.gaps:
        return "answered"
    if budget_spent:
        return "budget_spent"
    return "partial" if conclusion.support else "not_found"
