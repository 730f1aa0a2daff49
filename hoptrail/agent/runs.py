"""One question from end to end: what is recalled before the loop, and what is logged, remembered or set aside after."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hoptrail.agent import loop, run_log, tracing
from hoptrail.agent.answer_text import describe_leads
from hoptrail.agent.llm.reasoner import ModelReasoner
from hoptrail.agent.memory.recall import Memory, Recalled
from hoptrail.agent.protocol import Question, Reasoner
from hoptrail.agent.steering import Journal, Reply, Steering, with_names, without_names
from hoptrail.core.answers import Answer, Event, Hop, Lead, Pause
from hoptrail.core.errors import HoptrailError, StateDBError
from hoptrail.core.usage import Budget, Usage
from hoptrail.graph.query.catalog import Catalog
from hoptrail.models.chat.meter import Meter
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.storage.state_db import ANY_DOCUMENT, StateDB, StateEntry

_PAUSED = "paused"
_NEEDS_A_MODEL = "The other sources in `tools` were not used: they need a model as the reasoner."
_NAME_A_MODEL = (
    "A language model can read further than the local reasoner. Name one with reasoner= or --reasoner, such as "
    "'claude', 'openai:MODEL' or, on this machine, 'ollama:MODEL'."
)
_CHANGED = "The knowledge base changed while this was paused, so its hops were taken again on the new revision."
_OVERSPENT = "The budget was passed: the provider reported more for a call than its worst case."


class Run(BaseModel):
    """All that it takes to ask a question, or to go on with it in another process."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    question: str
    budget: Budget = Budget()
    as_of: str | None = None
    whole: bool = False
    where: Any = None
    conversation: str | None = None
    steering: Steering = Field(default_factory=Steering)
    journal: Journal = Field(default_factory=Journal)
    recalled: Recalled | None = None
    # As it began, so that a process with other settings neither logs it nor forgets it.
    logs: bool = True
    shares_memory: bool | None = None
    # Filled when it pauses.
    pause: Pause | None = None
    reasoner: str = ""
    revision: int | None = None
    usage: Usage = Usage()

    def erased(self) -> Run:
        """What is left of it when a document is edited or removed: the user's own words, and ids."""
        asked, pause = self.question.casefold(), self.pause
        meanings = {name: meant for name, meant in self.steering.meanings.items() if name in asked}
        # Which of two names is meant draws on no passage, so it can be answered whatever has been edited.
        is_kept = pause and pause.kind == "entity" and pause.subject.casefold() in asked
        left = {
            "steering": self.steering.model_copy(update={"meanings": meanings, "pruned": [], "redirects": {}}),
            "pause": without_names(pause) if pause and is_kept else None,
        }
        return self.model_copy(update=left | {"journal": self.journal.erased(), "recalled": None})


def new_run(**fields: Any) -> Run:
    try:
        return Run(**fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise HoptrailError(f"Invalid `{fault['loc'][-1]}`: {fault['msg']}.") from None


def _is_past(usage: Usage, budget: Budget) -> bool:
    return (usage.dollars or 0) > budget.dollars + 1e-9 or (budget.tokens is not None and usage.tokens > budget.tokens)


@dataclass(frozen=True)
class Runner:
    reasoner: Reasoner
    state_db: StateDB
    logs: bool
    shares_memory: bool
    has_tools: bool

    @property
    def uses_model(self) -> bool:
        return isinstance(self.reasoner, ModelReasoner)

    def stream(self, run: Run, snapshot: Snapshot, cancel: threading.Event | None = None) -> Iterator[Event]:
        reasoner, snapshot = self.reasoner, snapshot.within(run.where)
        run.logs &= self.logs
        run.budget = reasoner.with_defaults(run.budget) if isinstance(reasoner, ModelReasoner) else run.budget
        run.shares_memory = self.shares_memory if run.shares_memory is None else run.shares_memory
        # Questions in bulk are no part of any conversation.
        memory = Memory(self.state_db, snapshot, run.conversation, run.shares_memory and run.steering.may_pause)
        run.recalled = run.recalled or memory.recall(run.question, rewrites=not self.uses_model)
        run.journal.read |= run.recalled.documents
        asked = Question(run.recalled.question, run.as_of, run.whole, run.steering, run.journal, run.recalled.context)
        meter = Meter(run.budget, run.usage, cancel)
        trail: list[Hop] = []
        events = tracing.traced(loop.run(reasoner, asked, snapshot, run.budget, meter), run.id, reasoner.name)
        try:
            for event in events:
                if event.answer:
                    break
                trail += [event.hop] if event.hop else []
                yield event
        except BaseException as error:
            events.close()  # first, so that a reply that is cut off is counted
            cut = loop.interrupted(run.question, reasoner.name, trail)
            usage = meter.usage()
            self._log(cut.model_copy(update={"run_id": run.id, "usage": usage}), run, isinstance(error, Exception))
            raise
        finally:
            events.close()
            run.usage = meter.usage()  # if it is played again, it goes on from what it has spent
        assert event.answer is not None
        answer = self._finish(run, event.answer, memory)
        yield Event(kind="answer", message=answer.text, answer=answer)

    @contextmanager
    def resumed(self, run_id: str, reply: Reply, catalog: Catalog) -> Iterator[Run]:
        """The paused run with the reply taken. It is claimed, so that two callers cannot both act on one approval.

        If it then fails, it is paused again at the same question, with the replies and steps that it has gained since.
        """
        entry = self.state_db.get(_PAUSED, run_id) if isinstance(run_id, str) else None
        gone = HoptrailError(f"No run {run_id!r:.40} is paused. It may have been resumed already.")
        if entry is None:
            raise gone
        run = Run.model_validate_json(entry.drawn or entry.body)
        if run.reasoner != self.reasoner.name:
            raise HoptrailError(f"This run began with reasoner={run.reasoner!r}. Resume it with that, and its tools.")
        if run.pause and not entry.drawn:
            run.pause = with_names(run.pause, catalog)
        unanswered = {"pause": run.pause, "steering": run.steering.model_copy(deep=True)}
        if run.pause:  # else an edit has erased it, and the run comes to its question again
            run.steering.take(run.pause, reply)
        if not self.state_db.drop(_PAUSED, [run_id]):
            raise gone
        try:
            yield run
        except BaseException:
            self._set_aside(run.model_copy(update=unanswered))
            raise

    def _set_aside(self, run: Run) -> None:
        bare, whole = (one.model_dump_json(fallback=str) for one in (run.erased(), run))
        self.state_db.put(_PAUSED, [StateEntry(run.id, bare, whole, [ANY_DOCUMENT])])

    def _finish(self, run: Run, answer: Answer, memory: Memory) -> Answer:
        assert run.recalled is not None
        warnings = [*answer.warnings, *run.recalled.warnings]
        warnings += [_NEEDS_A_MODEL] if self.has_tools and not self.uses_model else []
        warnings += [_CHANGED] if run.revision not in (None, answer.revision) else []
        warnings += [_OVERSPENT] if _is_past(answer.usage, run.budget) else []
        reading = run.recalled.question if run.recalled.question != run.question else None
        facts = {"question": run.question, "asked_as": reading, "run_id": run.id, "notes": run.recalled.notes}
        answer = answer.model_copy(update=facts)
        if run.recalled.doubt and answer.short is not None:  # it may be about anyone
            answer = _as_lead(answer, run.recalled.doubt)
        try:
            if answer.pause:
                # What a redirected hop found stays in the trail, though its evidence does not.
                run.journal.read |= {one.document_id for hop in answer.trail for one in hop.evidence}
                run.pause, run.reasoner, run.revision = answer.pause, answer.reasoner, answer.revision
                self._set_aside(run)
            else:
                memory.keep(answer, run.recalled, run.journal.method)
        except StateDBError as error:
            warnings.append(f"This run cannot be resumed or remembered. {error}")
        warnings += self._log(answer, run, False)
        lines = [*([f"Taken as: {reading}"] if reading else []), answer.text]
        lines += [f"Your note, not a source: {note}" for note in answer.notes] + [f"Warning: {one}" for one in warnings]
        lines += [_NAME_A_MODEL] if answer.reasoner == "local" and answer.status in ("not_found", "partial") else []
        return answer.model_copy(update={"warnings": warnings, "text": "\n".join(lines)})

    def _log(self, answer: Answer, run: Run, has_failed: bool) -> list[str]:
        """A folder that may only be read still answers, with a warning."""
        try:
            if run.logs:
                run_log.record(self.state_db, answer, run.conversation, run.journal.read, has_failed=has_failed)
        except StateDBError as error:
            return [f"This run is not in the log; log=False turns that off. {error}"]
        return []


def _as_lead(answer: Answer, reason: str) -> Answer:
    leads = [Lead(text=answer.best_guess or "", reason=reason, citations=answer.citations)]
    withdrawn = {"status": "partial", "short": None, "confidence": 0.0, "citations": [], "gaps": [reason]}
    return answer.model_copy(update=withdrawn | {"leads": leads, "text": describe_leads(leads)[0]})
