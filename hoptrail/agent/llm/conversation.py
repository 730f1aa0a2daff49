"""One conversation with a model, a step at a time. A step grades the last hops, and ends in calls or in a draft."""

from __future__ import annotations

import json
import re
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from pydantic import ValidationError
from pydantic_core import from_json

from hoptrail.agent.llm.evidence import Evidence, ToolResult
from hoptrail.agent.llm.replies import Draft, Grades, HopGrade
from hoptrail.agent.llm.transcript import Transcript
from hoptrail.agent.protocol import ChunkQuote, Grade
from hoptrail.core.answers import Event
from hoptrail.models.chat.prompt import ChatReply, InvalidModelReply, Tokens, ToolCall, first_fault
from hoptrail.models.chat.session import Session, Tally

CALLS_A_TURN = 6
REPLIES_A_STEP = 3
_GUIDES = ("documents", "outline", "schema")


@dataclass
class PendingHop:
    """A hop whose result the model has been shown."""

    number: int
    call: ToolCall
    goal: str
    found: ToolResult
    tally: Tally
    grade: Grade | None = None

    def __post_init__(self) -> None:
        """The model is asked to grade only what has words to judge."""
        found = self.found
        if found.error:
            self.grade = Grade("prune" if found.is_down else "retry", 0.0, found.error)
        elif self.call.name == "calculate":
            self.grade = Grade("keep", 1.0, "worked out by code", finding=f"{found.shown['value']:.12g}")
        elif self.call.name in _GUIDES:
            self.grade = Grade("keep", 1.0, "a guide to where to look")
        elif not found.chunks and any(value for name, value in found.shown.items() if name in ("rows", "id")):
            self.grade = Grade("retry", 0.0, "a lead only: it has no passage to cite")
        elif not found.chunks:
            self.grade = Grade("prune", 0.0, " ".join(found.shown.get("absent", ())) or "nothing was found")


@dataclass(eq=False)
class Conversation:
    question: str
    transcript: Transcript
    session: Session
    evidence: Evidence
    parents: Sequence[int] = ()  # the hops that the next ones build on
    taken: list[PendingHop] = field(default_factory=list)  # the last round's, until the loop has their grades
    hops: int = 0
    rounds: int = 0
    may_look: bool = True
    gap: str = ""
    tally: Tally = field(default_factory=Tally)  # of the calls since the last round
    replies: list[ChatReply] = field(default_factory=list)
    # How the last step ended: with calls, with a draft, or with a fault.
    calls: list[ToolCall] = field(default_factory=list)
    draft: Draft | None = None
    fault: str = ""
    _draft_call: ToolCall | None = None

    def step(self) -> Generator[Event, None, None]:
        self.calls, self.draft, self.fault = [], None, ""
        wants_json, was_reminded = False, False
        for _ in range(REPLIES_A_STEP):
            try:
                reply = yield from self._reply(wants_json)
            except InvalidModelReply as fault:
                self.fault = str(fault)
                break
            lookups = self._take(reply)
            ungraded = [one.number for one in self.taken if one.grade is None]
            if self.draft is None and lookups and self.may_look and (was_reminded or not ungraded):
                self.calls = lookups[:CALLS_A_TURN]
                self._refuse(lookups[CALLS_A_TURN:], f"at most {CALLS_A_TURN} calls go in one turn")
                break
            if self.may_look and not self.hops and not self.evidence.chunks and not self.rounds:
                # A model that answers or gives up before it has looked is not the last word.
                self._refuse(lookups, "it came with an answer")
                self.send_back(problem="Nothing has been looked up yet. Here is a search for the question.")
                self.calls = [ToolCall(id="", name="search", arguments={"query": self.question})]
                break
            if self.draft:
                self._refuse(lookups, "it came with an answer")
                break
            was_reminded |= bool(lookups)
            why = f"call `grade` for hops {ungraded} in the same turn" if self.may_look else "call `answer` now"
            self._refuse(lookups, why)
            if wants_json := not (reply.calls or _calls_in(reply.text)):
                self.transcript.say(problem="Give your answer now, as the JSON object that `answer` takes.")
        else:
            self.fault = "gave neither an answer nor a call that could be run"
        self._grade_the_rest()

    def send_back(self, **fields: object) -> None:
        """In reply to its draft, so that it can go on."""
        if self._draft_call:
            self.transcript.give_back(self._draft_call, is_error=True, **fields)
        else:
            self.transcript.say(**fields)
        self.draft = self._draft_call = None

    def _reply(self, wants_json: bool) -> Generator[Event, None, ChatReply]:
        self.transcript.room_for(1)
        prompt, shown = replace(self.transcript.prompt(), shape=Draft if wants_json else None), ""
        with closing(self.session.stream(prompt, self.tally)) as texts:
            try:
                while True:
                    if (prose := _prose(next(texts))) and prose != shown:
                        yield Event(kind="draft", message=(shown := prose))
            except StopIteration as end:
                reply: ChatReply = end.value
        reply.check_finished()
        self.replies.append(reply)
        # A request for JSON may go without the tools, so its count says nothing of the next one's.
        self.transcript.add(reply.model_copy(update={"tokens": Tokens()}) if wants_json else reply)
        return reply

    def _take(self, reply: ChatReply) -> list[ToolCall]:
        """Notes its grades and its draft, and returns its other calls."""
        self._draft_call = None
        calls = reply.calls or _calls_in(reply.text)
        if not calls and "{" in reply.text:
            try:
                self.draft = reply.parse(Draft)
            except InvalidModelReply as fault:
                self.transcript.say(fault=f"You {fault}.")
        for call in calls:
            try:
                if call.name == "grade":
                    self._note(Grades.model_validate(call.arguments), call)
                elif call.name == "answer" and self.draft is None:
                    self.draft, self._draft_call = Draft.model_validate(call.arguments), call
                elif call.name == "answer":
                    self._refuse([call], "a turn has one answer")
            except ValidationError as error:
                self._refuse([call], f"the arguments do not fit ({first_fault(error)})")
        return [call for call in calls if call.name not in ("grade", "answer")]

    def _note(self, grades: Grades, call: ToolCall) -> None:
        self.gap, remarks = grades.gap.strip(), []
        for given in grades.grades:
            for taken in self.taken:
                if taken.number == given.hop and taken.grade is None:
                    taken.grade = _checked(given, taken.found)
                    remarks += [f"Hop {given.hop}: {taken.grade.reason}"] * (taken.grade.verdict != given.verdict)
        self.transcript.give_back(call, noted=remarks or True)

    def _grade_the_rest(self) -> None:
        """To cite a hop in the answer is to keep it."""
        draft = self.draft or Draft(claims=[], answer=[], confidence=0)
        cited = [(claim.text, self.evidence.verify(claim.citations)[0]) for claim in draft.claims]
        for taken in self.taken:
            ids = {chunk.id for chunk in taken.found.chunks}
            own = {text: [one for one in quotes if one.chunk.id in ids] for text, quotes in cited}
            quotes: list[ChunkQuote] = [one for some in own.values() for one in some]
            if quotes and (taken.grade is None or taken.grade.verdict != "keep"):
                finding = " ".join(text for text, some in own.items() if some)
                taken.grade = Grade(
                    "keep", draft.confidence, "the answer cites it", list(dict.fromkeys(quotes)), finding
                )
            elif taken.grade is None:
                why = "the answer has no quote from it" if self.draft else f"the model {self.fault or 'gave no grade'}"
                taken.grade = Grade("prune", 0.0, why)

    def _refuse(self, calls: Sequence[ToolCall], why: str) -> None:
        for call in calls:
            self.transcript.give_back(call, is_error=True, error=f"It was not run: {why}.")


def _calls_in(text: str) -> list[ToolCall]:
    """A server passes a model's calls on as text if its chat template does not tell it how to read them."""
    calls = []
    for written in dict.fromkeys(re.findall(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL)):
        try:
            calls.append(ToolCall(id="", **json.loads(written)))
        except (ValueError, TypeError):
            break  # what a small model writes after a broken call is seldom worth running
    return calls


def _checked(given: HopGrade, found: ToolResult) -> Grade:
    if given.verdict != "keep":
        return Grade(given.verdict, given.score, given.reason)
    retrieved = Evidence()
    retrieved.add(found.chunks)
    quotes, faults = retrieved.verify(given.citations)
    if not quotes:
        return Grade("retry", 0.0, f"the model kept it, but {faults[0] if faults else 'gave no quote'}")
    return Grade("keep", given.score, given.reason, quotes, given.finding or None)


def _prose(unfinished: str) -> str:
    """The sentences of a draft whose JSON is still arriving."""
    try:
        claims = from_json(unfinished, allow_partial="trailing-strings")["claims"]
        return " ".join(claim["text"] for claim in claims if claim.get("text"))
    except (ValueError, KeyError, TypeError, AttributeError):
        return ""  # nothing to show yet; the whole reply is judged when it ends
