"""A model's work on one question: research, check, send the reasons back once, and escalate what is still unsure."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from hoptrail.agent.answer_text import WEAK_EVIDENCE
from hoptrail.agent.external.registry import ToolRegistry
from hoptrail.agent.llm.checking import SURE, CheckedDraft, Checker
from hoptrail.agent.llm.conversation import Conversation, PendingHop
from hoptrail.agent.llm.evidence import ToolResult, passage
from hoptrail.agent.llm.external_tools import ExternalTools, written
from hoptrail.agent.llm.research import Research
from hoptrail.agent.llm.toolbox import Call, Toolbox
from hoptrail.agent.llm.whole import fits_whole, read_whole, too_large
from hoptrail.agent.protocol import (
    Computed,
    Conclusion,
    ExternalPassage,
    Grade,
    Moves,
    Question,
    Reasoner,
    Spending,
    ToolStep,
)
from hoptrail.agent.tools import TOOLS
from hoptrail.agent.tools.truncation import bounded
from hoptrail.core.documents import Chunk
from hoptrail.core.usage import Budget
from hoptrail.models.chat.meter import BudgetSpent
from hoptrail.models.chat.options import Role
from hoptrail.models.chat.prompt import ToolCall, UserTurn
from hoptrail.models.chat.roles import Models
from hoptrail.models.chat.session import Session
from hoptrail.retrieval import document_first
from hoptrail.retrieval.snapshot import Snapshot

ROLES: tuple[Role, ...] = ("synthesiser", "retriever", "checker", "expert")
PASSAGES = 10
LOCAL_SECONDS = 1800.0


@dataclass(frozen=True)
class ModelReasoner:
    models: Models
    local: Reasoner
    tools: ToolRegistry = field(default_factory=ToolRegistry)

    @property
    def name(self) -> str:
        return self.models.choice

    @property
    def recipe(self) -> str | None:
        """What an answer depends on beside the documents; None if that includes other sources, which can change."""
        return None if self.tools else " ".join([version("hoptrail"), *map(self.models.name, ROLES)])

    def with_defaults(self, budget: Budget) -> Budget:
        """A model on this machine is slow and costs nothing, so it gets longer unless the user set the seconds."""
        is_slow = "seconds" not in budget.model_fields_set and self.models["synthesiser"].is_local
        return budget.model_copy(update={"seconds": LOCAL_SECONDS}) if is_slow else budget

    def session_for(self, question: Question, snapshot: Snapshot, spending: Spending) -> Session:
        self.models.check(ROLES, local_only=snapshot.published.settings.local_only)
        replies = question.journal.replies
        return Session(self.models, spending.meter, dict(replies), replies, set(replies))

    def begin(self, question: Question, snapshot: Snapshot, spending: Spending) -> ModelRun:
        session = self.session_for(question, snapshot, spending)
        outside = ExternalTools(session, question, ToolRegistry() if question.whole else self.tools)
        toolbox = Toolbox(snapshot, question, self.local, outside)
        return ModelRun(session, question, snapshot, Research(session, question, snapshot, spending, toolbox))


class ModelRun:
    def __init__(self, session: Session, question: Question, snapshot: Snapshot, research: Research) -> None:
        self._session, self._question, self._snapshot, self._research = session, question, snapshot, research
        self._checker = Checker(session, question, snapshot, research.background, research.evidence)
        self._whole_tokens = min(session.models.options.whole_tokens, session.models["synthesiser"].context_tokens // 2)
        self._talk: Conversation | None = None
        self._documents: UserTurn | None = None
        self._best: CheckedDraft | None = None

    def plan(self) -> str:
        """The model's first calls are its plan, so that planning costs no call of its own."""
        question, research = self._question, self._research
        if question.whole:
            return "Read every document in scope, in one prompt."
        if not research.may_go_on(question.text):
            return "The budget allows no hop."
        method = [] if question.steering.guidance else question.recalled.get("method", [])
        hints = question.recalled.get("worked_before") or ([method] if method else [])
        self._talk = talk = research.begin("synthesiser", question.text, worked_before=hints)
        # A call that depends on no earlier result can be made again as it was, with no model.
        first = [step["call"] for step in method if step["call"] and not step["needs"]]
        talk.calls = [ToolCall(id="", **call) for call in first if call["name"] in TOOLS]
        if not talk.calls:
            deque(talk.step(), 0)
            research.note_named_documents([talk])
        lines = [f"{number}. {call.name} {written(call.arguments)}" for number, call in enumerate(talk.calls, 1)]
        if lines and fits_whole(self._snapshot, self._whole_tokens):
            lines.append("These documents also fit one cached prompt: ask with whole=True to use it.")
        return "\n".join(lines) or "Nothing to look up."

    def moves(self) -> Moves[None]:
        research = self._research
        yield from research.note_outages()
        if self._question.whole:
            yield from self._read_whole()
        if self._talk:
            yield from self._answer(self._talk)
            with suppress(BudgetSpent):  # what the first model left stands
                yield from self._escalate()
        if research.cut and not (self._best and self._best.stands):
            raise research.cut

    def _answer(self, talk: Conversation) -> Moves[None]:
        research, may_send_back, may_point_outside = self._research, True, True
        while True:
            yield from research.run([talk])
            if talk.draft is None:
                self._consider(CheckedDraft(failures=[f"The model {talk.fault}."]))
                return
            if not talk.draft.answer and may_point_outside and talk.may_look and research.untried_sources:
                may_point_outside = False
                talk.send_back(problem=f"These other sources may settle it: {', '.join(research.untried_sources)}.")
                continue
            checked = self._checker.by_code(talk.draft, research.expressions)
            if not (checked.failures and may_send_back):
                self._consider(checked := self._checker.by_model(checked))
            if not (checked.failures and may_send_back):
                return
            may_send_back = False
            talk.send_back(rejected=checked.failures, next="Mend these or leave them out, and answer again in full.")

    def _escalate(self) -> Moves[None]:
        """An honest "not found" is not escalated, since a stronger model would read the same documents."""
        models, research, best = self._session.models, self._research, self._best
        if best is None or models.name("expert") == models.name("synthesiser") or not research.evidence.chunks:
            return
        if best.confidence < SURE if best.answer else best.failures:
            room = models["expert"].context_tokens // 2
            shown = {} if self._documents else bounded({"sources": [passage(one) for one in self._kept()]}, room)
            talk = research.begin("expert", self._question.text, self._documents, rejected=best.failures, **shown)
            yield from self._answer(talk)

    def _consider(self, checked: CheckedDraft) -> None:
        """A later draft has seen more, so it stands unless it came to nothing through a fault."""
        if self._best is None or not checked.failures or checked.merit >= self._best.merit:
            self._best = checked

    def _read_whole(self) -> Moves[None]:
        if (whole := read_whole(self._snapshot, self._whole_tokens)) is None:
            raise too_large(self._whole_tokens)
        chunks, self._documents = whole
        yield ToolStep(self._question.text, Call("read", "every passage in scope", {}, lambda *_: ToolResult()))
        if not chunks:
            yield Grade("prune", 0.0, "no document is in scope")
            return
        self._research.evidence.add(chunks)
        self._question.journal.read |= {chunk.document_id for chunk in chunks}
        self._talk = talk = self._research.begin("synthesiser", self._question.text, self._documents, hop=1)
        talk.hops, call = 1, ToolCall(id="", name="read", arguments={})
        talk.taken = [PendingHop(1, call, self._question.text, ToolResult(chunks=chunks), talk.tally)]

    def _kept(self) -> list[Chunk]:
        return list(
            {quote.chunk.id: quote.chunk for one in self._research.kept for quote in one.grade.evidence}.values()
        )

    def conclude(self) -> Conclusion:
        best, kept = self._best or CheckedDraft(), [one for one in self._research.kept if one.grade.evidence]
        numbers = {one.index: number for number, one in enumerate(kept, 1)}
        method: list[dict[str, Any]] = [
            {
                "question": one.taken.goal,
                "needs": [numbers[index] for index in one.parents if index in numbers],
                "call": {"name": one.taken.call.name, "arguments": one.taken.call.arguments},
            }
            for one in kept
        ]
        self._question.journal.method = [] if self._question.whole else method
        support = [("", text, quotes) for text, quotes in best.claims]
        if self._best is None:
            # No claim has been checked, so only the quotes themselves are shown.
            support = [(one.taken.goal, "See", list(one.grade.evidence)) for one in kept]
        gaps = best.gaps + best.failures
        quotes = [quote for _, _, cited in support for quote in cited]
        is_weak = bool(best.answer) and best.confidence < SURE
        if not gaps and (is_weak or not best.answer):
            gaps = [f"No passage establishes: {self._question.text}"]
        return Conclusion(
            self._passages([quote.chunk for quote in quotes]),
            None if is_weak else best.short,
            best.confidence,
            list(support),
            [*gaps, *self._research.outages],
            leads=[("; ".join(best.answer), WEAK_EVIDENCE, list(dict.fromkeys(quotes)))] if is_weak else [],
            calculations=[
                Computed(one.expression.text, float(one.expression.value), one.quotes) for one in best.calculations
            ],
        )

    def _passages(self, cited: list[Chunk]) -> list[tuple[Chunk, float]]:
        ranked = {chunk.id: chunk for chunk in (*cited, *self._kept())}
        seen = [one for one in self._research.evidence.chunks.values() if not isinstance(one, ExternalPassage)]
        if self._question.whole or not seen:
            seen = [hit.chunk for hit in document_first.search(self._snapshot, self._question.text, PASSAGES)]
        ranked |= {chunk.id: chunk for chunk in seen[:PASSAGES]}
        return [(chunk, 1 / place) for place, chunk in enumerate(ranked.values(), 1)]
