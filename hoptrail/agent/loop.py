"""The one loop. It runs the tools, keeps the trail and owns the budget; a reasoner only plans, grades and concludes."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import Any

from hoptrail.agent.answer_text import compose_text
from hoptrail.agent.protocol import (
    ChunkQuote,
    Conclusion,
    ExternalPassage,
    Grade,
    Moves,
    ParallelSteps,
    Question,
    Reasoner,
    Spending,
    ToolStep,
)
from hoptrail.agent.steering import Paused, Steering, approve_hop, approve_plan
from hoptrail.core.answers import Answer, Calculation, Event, Hop, Lead, Status
from hoptrail.core.errors import QueryError
from hoptrail.core.passages import Citation
from hoptrail.core.usage import Budget
from hoptrail.models.chat.meter import BudgetSpent, Meter
from hoptrail.retrieval.snapshot import Snapshot

PARALLEL_HOPS = 4


def run(
    reasoner: Reasoner, question: Question, snapshot: Snapshot, budget: Budget, meter: Meter | None = None
) -> Iterator[Event]:
    steering = question.steering
    snapshot = snapshot.without({one.chunk_id for hop in steering.pruned for one in hop.evidence})
    loop = _Loop(snapshot, meter or Meter(budget), steering)
    reasoning = reasoner.begin(question, snapshot, Spending(budget, loop.trail, loop.meter))
    spent = None
    try:
        yield Event(kind="plan", message=(plan := reasoning.plan()))
        if steering.review == "plan" and not steering.allows(approve_plan(plan)):
            conclusion = Conclusion([], gaps=["The plan was not approved."])
        else:
            yield from loop.drive(reasoning.moves())
            conclusion = reasoning.conclude()
    except BudgetSpent as cut:
        spent = str(cut)
        yield from loop.abandon("the budget ran out before it was graded")
        conclusion = reasoning.conclude()
    except Paused as paused:
        conclusion = Conclusion([], doubt=paused.pause)
    answer = loop.answer(question, reasoner.name, conclusion, spent)
    for named in conclusion.doubt.candidates if conclusion.doubt else ():  # the gaps may name them
        question.journal.read |= set(snapshot.catalog.documents_of(named.id))
    if conclusion.doubt and steering.may_pause:
        pause = conclusion.doubt
        answer = answer.model_copy(update={"status": "paused", "pause": pause, "text": f"Paused. {pause.message}"})
    yield Event(kind="answer", message=answer.text, answer=answer)


def last(events: Iterable[Event]) -> Answer:
    answer = deque(events, maxlen=1)[0].answer
    assert answer is not None
    return answer


def interrupted(question: str, reasoner: str, trail: list[Hop]) -> Answer:
    gap = f"It was interrupted after {len(trail)} hops."
    return Answer(question=question, status="interrupted", text=gap, gaps=[gap], trail=trail, reasoner=reasoner)


class _Loop:
    def __init__(self, snapshot: Snapshot, meter: Meter, steering: Steering) -> None:
        self.meter = meter
        self.trail = list(steering.pruned)
        self._steering = steering
        self._snapshot = snapshot
        self._ungraded: deque[tuple[ToolStep, float]] = deque()

    def drive(self, moves: Moves[None]) -> Iterator[Event]:
        reply: Any = None
        with closing(moves):
            while True:
                try:
                    move, reply = moves.send(reply), None
                except StopIteration:
                    return
                match move:
                    case ToolStep():
                        (reply,) = self._perform([move])
                    case ParallelSteps():
                        reply = self._perform(move.acts)
                    case Grade():
                        reply = len(self.trail)
                        yield self._record(move)
                        if self._steering.review == "hops" and move.verdict == "keep" and move.evidence:
                            self._steering.allows(approve_hop(self.trail[-1]))
                    case Event():
                        yield move

    def abandon(self, reason: str) -> Iterator[Event]:
        while self._ungraded:
            yield self._record(Grade("prune", 0.0, reason))

    def answer(self, question: Question, reasoner: str, conclusion: Conclusion, spent: str | None) -> Answer:
        warnings = [str(missing)] if (missing := self._snapshot.unfinished()) else []
        if missing and (missing.unread or not self._rests_on_text(conclusion, reasoner)):
            conclusion, warnings = replace(conclusion, gaps=[*conclusion.gaps, *warnings]), []
        status = _status(conclusion, spent is not None)
        gaps = [*conclusion.gaps, spent] if spent and status != "answered" else conclusion.gaps
        support = [(goal, finding, self._cite(quotes)) for goal, finding, quotes in conclusion.support]
        citations = list(dict.fromkeys(citation for _, _, cited in support for citation in cited))
        calculations = [
            Calculation(expression=one.expression, value=one.value, citations=self._cite(one.quotes))
            for one in conclusion.calculations
        ]
        leads = [Lead(text=text, reason=why, citations=self._cite(quotes)) for text, why, quotes in conclusion.leads]
        return Answer(
            question=question.text,
            status=status,
            short=conclusion.short,
            text=compose_text(conclusion.short, support, citations, gaps, calculations, leads),
            confidence=0.0 if conclusion.short is None else conclusion.confidence,
            gaps=gaps,
            citations=citations,
            leads=leads,
            calculations=calculations,
            passages=self._snapshot.passages(conclusion.passages),
            trail=self.trail,
            reasoner=reasoner,
            usage=self.meter.usage(),
            revision=self._snapshot.published.revision,
            warnings=warnings,
        )

    def _rests_on_text(self, conclusion: Conclusion, reasoner: str) -> bool:
        """Whether it is one value read from a passage or a table. A model's may be a count, or say that none exists."""
        by_graph = any(hop.verdict == "keep" and hop.tool in ("cypher", "facts") for hop in self.trail)
        return isinstance(conclusion.short, str) and reasoner == "local" and not by_graph

    def _perform(self, acts: Sequence[ToolStep]) -> list[Any]:
        assert not self._ungraded, "each hop is graded before another is taken"
        if (left := self.meter.budget.hops - len(self.trail)) < len(acts):
            raise BudgetSpent(f"{self.meter.budget.hops} hops", acts[max(left, 0)].goal)
        started = self.meter.seconds
        if len(acts) == 1:
            results = [self._run_in_time(acts[0])]
        else:
            with ThreadPoolExecutor(PARALLEL_HOPS) as pool:
                results = list(pool.map(self._run_in_time, acts))
        self._ungraded.extend((act, started) for act in acts)
        return results

    def _run_in_time(self, act: ToolStep) -> Any:
        if (seconds := self.meter.seconds_left) > 0:
            try:
                return act.tool.run(self._snapshot, min(seconds, 86_400))
            except QueryError:
                if self.meter.seconds_left > 0:
                    raise
        raise self.meter.out_of_time(act.goal)

    def _record(self, grade: Grade) -> Event:
        act, started = self._ungraded.popleft()
        hop = Hop(
            goal=act.goal,
            tool=act.tool.name,
            query=act.tool.query,
            parameters=act.tool.parameters,
            evidence=self._cite(grade.evidence),
            finding=grade.finding,
            verdict=grade.verdict,
            score=grade.score,
            reason=grade.reason,
            parents=sorted(set(act.parents)),
            seconds=self.meter.seconds - started,
            usage=grade.usage,
        )
        self.trail.append(hop)
        return Event(kind="hop", message=f"{grade.verdict}: {act.goal}", hop=hop)

    def _cite(self, quotes: Sequence[ChunkQuote]) -> list[Citation]:
        return [
            one.chunk.cite(one.text)
            if isinstance(one.chunk, ExternalPassage)
            else self._snapshot.cite(one.chunk, one.text)
            for one in quotes
        ]


def _status(conclusion: Conclusion, budget_spent: bool) -> Status:
    if conclusion.short is not None and not conclusion.gaps:
        return "answered"
    if budget_spent:
        return "budget_spent"
    return "partial" if conclusion.support or (conclusion.leads and conclusion.confidence) else "not_found"
