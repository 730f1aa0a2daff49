"""Runs conversations through the loop, round by round, until each has a draft.

Those side by side move in step. The trail's order then does not depend on which reply comes first.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from hoptrail.agent.llm import instructions, opening
from hoptrail.agent.llm.conversation import Conversation, PendingHop
from hoptrail.agent.llm.evidence import Evidence, ToolResult, label, passage
from hoptrail.agent.llm.replies import Split
from hoptrail.agent.llm.toolbox import Call, Toolbox
from hoptrail.agent.llm.transcript import Transcript
from hoptrail.agent.protocol import ExternalPassage, Grade, Moves, ParallelSteps, Question, Spending, ToolStep
from hoptrail.agent.tools.truncation import bounded
from hoptrail.core.answers import Event
from hoptrail.models.chat.meter import BudgetSpent
from hoptrail.models.chat.options import Role
from hoptrail.models.chat.prompt import ToolCall, UserTurn, as_data, as_json, first_fault, text_of
from hoptrail.models.chat.session import Session, Tally
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.storage.state_db import ANY_DOCUMENT

ROUNDS = 8
KEPT_FOR_THE_ANSWER = 0.3  # of the budget


@dataclass(frozen=True)
class Kept:
    taken: PendingHop
    grade: Grade
    index: int  # in the trail
    parents: Sequence[int]


class Research:
    def __init__(
        self, session: Session, question: Question, snapshot: Snapshot, spending: Spending, toolbox: Toolbox
    ) -> None:
        self.evidence = Evidence()
        self.kept: list[Kept] = []
        self.expressions: list[str] = []
        self.cut: BudgetSpent | None = None  # why looking stopped early, if it did
        self.background = opening.background(question, snapshot)
        self._down = dict(toolbox.outside.outages)  # why each source cannot be used
        self._has_tried_outside = False
        self._session, self._question, self._snapshot = session, question, snapshot
        self._spending, self._toolbox = spending, toolbox
        self._listed = opening.listed_documents(snapshot)

    @property
    def outages(self) -> list[str]:
        return [f"The source {name} could not be used. {why}" for name, why in self._down.items()]

    @property
    def untried_sources(self) -> list[str]:
        outside = self._toolbox.outside
        standing = [one.name for one in outside.specs if outside.source_of(one.name) not in self._down]
        return [] if self._has_tried_outside else standing

    def begin(self, role: Role, question: str, documents: UserTurn | None = None, **told: Any) -> Conversation:
        """`documents` takes the catalogue's place."""
        first = documents or as_data(catalogue=opening.catalogue(self._snapshot, self._listed))
        asked = as_data(question=question, **self.background, **{name: value for name, value in told.items() if value})
        tools = [*self._toolbox.specs, instructions.GRADE, instructions.ANSWER]
        tools += [] if role == "retriever" or documents else [instructions.SPLIT]
        context = self._session.models[role].context_tokens
        transcript = Transcript(role, tools, [replace(first, is_stable=True), asked], context)
        return Conversation(question, transcript, self._session, self.evidence, [one.index for one in self.kept[-1:]])

    def note_outages(self) -> Moves[None]:
        """A pruned hop for each source that was down from the start."""
        for name, why in self._toolbox.outside.outages:
            yield ToolStep(f"Connect to {name}.", Call(name, "its list of tools", {}, lambda *_: ToolResult()))
            yield Grade("prune", 0.0, why)

    def may_go_on(self, goal: str) -> bool:
        if self._spending.hops_left <= 0:
            self.cut = BudgetSpent(f"{self._spending.budget.hops} hops", goal)
        elif self._session.share_left < KEPT_FOR_THE_ANSWER:
            self.cut = BudgetSpent("seconds, tokens or dollars for looking things up", goal)
        return self.cut is None

    def run(self, talks: Sequence[Conversation], *, is_main: bool = True) -> Moves[None]:
        """A conversation that has calls waiting starts with those."""
        active = [talk for talk in talks if talk.draft is None and not talk.fault]
        while active:
            yield from self._look_up([talk for talk in active if talk.calls])
            for talk in active:
                if talk.may_look and (talk.rounds >= ROUNDS or not self.may_go_on(talk.gap or talk.question)):
                    talk.may_look = False
                    talk.transcript.say(note="No more can be looked up. Call `answer` with what you have.")
            try:
                if is_main:
                    yield from active[0].step()
                else:
                    self._session.each(lambda talk: deque(talk.step(), 0), active)
            finally:
                self.note_named_documents(active)
            yield from self._record(active)
            active = [talk for talk in active if talk.calls]

    def note_named_documents(self, talks: Sequence[Conversation]) -> None:
        """The model's words go into the log, and may repeat a line of the catalogue."""
        said, asked = " ".join(text_of(one) for talk in talks for one in talk.replies).casefold(), self._question.text
        for one in self._listed:
            words = set(f"{one.title} {one.subject}".casefold().split()) - set(asked.casefold().split())
            if one.id.casefold() in said or any(word in said for word in words if len(word) > 4):
                self._question.journal.read.add(one.id)

    def _record(self, talks: Sequence[Conversation]) -> Moves[None]:
        has_hops = any(talk.taken for talk in talks)
        for talk in talks:
            kept = []
            for taken in talk.taken:
                assert taken.grade is not None
                index = yield replace(taken.grade, usage=taken.tally.usage)
                kept += [Kept(taken, taken.grade, index, talk.parents)] if taken.grade.verdict == "keep" else []
            self.kept += kept
            talk.parents, talk.taken = [one.index for one in kept] or talk.parents, []
        if has_hops:
            found = " ".join(one.grade.finding for one in self.kept if one.grade.finding and one.grade.evidence)
            left = [gap for talk in talks for gap in (talk.draft.gaps if talk.draft else [talk.gap]) if gap]
            yield Event(kind="partial", message=found or "Nothing has been found yet.", gaps=left)

    def _look_up(self, talks: Sequence[Conversation]) -> Moves[None]:
        wanted: list[tuple[Conversation, ToolCall, Call, Tally]] = []
        for talk in talks:
            calls, talk.calls, talk.rounds = talk.calls, [], talk.rounds + 1
            for asked in calls:
                if asked.name == "split" and instructions.SPLIT in talk.transcript.prompt().tools:
                    yield from self._split(talk, asked)
                    continue
                # The first hop of a round bears the cost of the reply that asked for it.
                tally, talk.tally = talk.tally, Tally()
                call = self._toolbox.call(asked.name, asked.arguments, tally)
                if instead := self._question.steering.redirects.get(call.goal):
                    self.background.setdefault("user_redirects", {})[call.goal] = instead
                    talk.transcript.give_back(asked, error="The user has set this step aside.")
                    talk.transcript.say(user_asks_instead=instead)
                else:
                    wanted.append((talk, asked, call, tally))
        left = max(self._spending.hops_left, 0)
        for talk, asked, call, _ in wanted[left:]:
            self.cut = BudgetSpent(f"{self._spending.budget.hops} hops", call.goal)
            talk.transcript.give_back(asked, is_error=True, error="It was not run: the budget allows no more hops.")
        wanted = wanted[:left]
        acts = [ToolStep(call.goal, call, talk.parents) for talk, _, call, _ in wanted]
        results: list[ToolResult] = (yield ParallelSteps(acts)) if acts else []
        rooms = {talk: talk.transcript.room_for(max(sum(one[0] is talk for one in wanted), 1)) for talk in talks}
        for (talk, asked, call, tally), found in zip(wanted, results, strict=True):
            talk.hops += 1
            shown = {"error": found.error} if found.error else bounded(found.shown, rooms[talk])
            text = as_json(shown)
            found = replace(found, chunks=[one for one in found.chunks if label(one) in text])
            talk.transcript.give_back(asked, is_error=bool(found.error), hop=talk.hops, **shown)
            talk.taken.append(PendingHop(talk.hops, asked, call.goal, found, tally))
            self._note(asked, found)

    def _note(self, asked: ToolCall, found: ToolResult) -> None:
        outside, read = self._toolbox.outside, self._question.journal.read
        self.evidence.add(found.chunks)
        read |= {chunk.document_id for chunk in found.chunks}
        if asked.name == "calculate":
            self.expressions += [] if found.error else [found.shown["expression"]]
        elif asked.name in outside:
            self._down |= {outside.source_of(asked.name): found.error} if found.is_down else {}
            self._has_tried_outside |= not found.is_down
        elif (
            found.error
            or "passages" not in found.shown
            or any(isinstance(one, ExternalPassage) for one in found.chunks)
        ):
            read.add(ANY_DOCUMENT)  # rows, lists and the names in an error may come from any document

    def _split(self, talk: Conversation, asked: ToolCall) -> Moves[None]:
        try:
            questions = Split.model_validate(asked.arguments).questions
        except ValidationError as error:
            talk.transcript.give_back(asked, is_error=True, error=f"The arguments do not fit ({first_fault(error)}).")
            return
        yield Event(kind="plan", message="\n".join(f"{number}. {one}" for number, one in enumerate(questions, 1)))
        helpers = [self.begin("retriever", one) for one in questions]
        yield from self.run(helpers, is_main=False)
        reports = []
        sources: dict[str, Any] = {}
        for helper in helpers:
            claims = helper.draft.claims if helper.draft else []
            held = [(claim.text, quotes) for claim in claims if (quotes := self.evidence.verify(claim.citations)[0])]
            sources |= {quote.chunk.id: passage(quote.chunk) for _, quotes in held for quote in quotes}
            found = [{"text": text, "sources": sorted({label(q.chunk) for q in quotes})} for text, quotes in held]
            gaps = helper.draft.gaps if helper.draft else [f"The helper {helper.fault}."]
            reports.append({"question": helper.question, "unchecked_findings": found, "gaps": gaps})
        talk.parents = [index for helper in helpers for index in helper.parents]
        result = {"reports": reports, "passages": list(sources.values())}
        talk.transcript.give_back(asked, **bounded(result, 2 * talk.transcript.room_for(2)))
