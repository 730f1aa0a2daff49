"""Asking a knowledge base."""

from __future__ import annotations

import threading
from collections.abc import AsyncGenerator, Generator, Iterator
from contextlib import aclosing
from dataclasses import replace
from datetime import date
from functools import partial

from hoptrail.agent import loop, steering
from hoptrail.agent.guarded_state import GuardedStateDB
from hoptrail.agent.runs import Run, new_run
from hoptrail.api.base import Base
from hoptrail.api.threads import in_a_thread
from hoptrail.core.answers import Answer, Event
from hoptrail.core.usage import Budget
from hoptrail.graph.timeline import optional_date
from hoptrail.reporting.live import follow
from hoptrail.retrieval.filters import Where
from hoptrail.retrieval.search import checked_query


def _new_run(
    question: str,
    budget: Budget | None,
    where: Where | None,
    as_of: str | date | None,
    whole: bool,
    conversation: str | None,
    review: steering.Review | None,
    may_pause: bool,
) -> Run:
    return new_run(
        question=checked_query(question),
        budget=budget or Budget(),
        where=where,
        as_of=optional_date(as_of),
        whole=whole,
        conversation=conversation,
        steering={"may_pause": may_pause or bool(review), "review": review},
    )


class AskMethods(Base):
    @property
    def last_answer(self) -> Answer | None:
        """Of this thread's last `ask`. After an interruption, it has the trail so far."""
        return getattr(self._latest, "answer", None)

    def ask(
        self,
        question: str,
        *,
        budget: Budget | None = None,
        where: Where | None = None,
        as_of: str | date | None = None,
        whole: bool = False,
        conversation: str | None = None,
        review: steering.Review | None = None,
        may_pause: bool = True,
    ) -> Answer:
        """Answer from the documents, or say what is missing. `stream` describes the options."""
        stream = partial(self.stream, question, budget=budget, where=where, as_of=as_of, whole=whole)
        return self._follow(question, stream(conversation=conversation, review=review, may_pause=may_pause))

    async def aask(
        self,
        question: str,
        *,
        budget: Budget | None = None,
        where: Where | None = None,
        as_of: str | date | None = None,
        whole: bool = False,
        conversation: str | None = None,
        review: steering.Review | None = None,
        may_pause: bool = True,
    ) -> Answer:
        """`ask`, without blocking the event loop. Cancelling it stops the run."""
        stream = partial(self.astream, question, budget=budget, where=where, as_of=as_of, whole=whole)
        async with aclosing(stream(conversation=conversation, review=review, may_pause=may_pause)) as events:
            answers = [event.answer async for event in events if event.answer]
        self._latest.answer = answers[-1]
        return answers[-1]

    def astream(
        self,
        question: str,
        *,
        budget: Budget | None = None,
        where: Where | None = None,
        as_of: str | date | None = None,
        whole: bool = False,
        conversation: str | None = None,
        review: steering.Review | None = None,
        may_pause: bool = True,
    ) -> AsyncGenerator[Event, None]:
        """`stream`, for `async for`. Cancelling or closing it stops the run."""
        run = _new_run(question, budget, where, as_of, whole, conversation, review, may_pause)
        return in_a_thread(lambda cancel: self._play(run, GuardedStateDB(self._connection.folder), cancel))

    def stream(
        self,
        question: str,
        *,
        budget: Budget | None = None,
        where: Where | None = None,
        as_of: str | date | None = None,
        whole: bool = False,
        conversation: str | None = None,
        review: steering.Review | None = None,
        may_pause: bool = True,
    ) -> Iterator[Event]:
        """`ask`, step by step: the plan, each hop, and last the answer.

        It uses the documents that meet `where` and the facts that held on `as_of`. With `whole`, a model reads them all
        in one prompt. Questions of one `conversation` can follow each other up. `review` pauses for a person after the
        "plan" or after each of the "hops" that is kept. Without `may_pause`, it goes without what it would have asked.
        """
        run = _new_run(question, budget, where, as_of, whole, conversation, review, may_pause)
        return self._play(run, GuardedStateDB(self._connection.folder))

    def resume(self, run_id: str, reply: steering.Reply) -> Answer:
        """Go on with a paused run, from any process. `reply` answers its `pause`."""
        state_db = GuardedStateDB(self._connection.folder)
        catalog = self._connection.read(state_db.reading).catalog
        with replace(self._runner, state_db=state_db).resumed(run_id, reply, catalog) as run:
            return self._follow(run.question, self._play(run, state_db))

    def _play(self, run: Run, state_db: GuardedStateDB, cancel: threading.Event | None = None) -> Iterator[Event]:
        runner = replace(self._runner, state_db=state_db)
        return self._connection.read_stream(lambda shown: runner.stream(run, state_db.reading(shown), cancel))

    def _follow(self, question: str, events: Iterator[Event]) -> Answer:
        trail = []
        try:
            for event in follow(question, events):
                trail += [event.hop] if event.hop else []
        except KeyboardInterrupt:
            if isinstance(events, Generator):
                events.close()  # so that what it spent is settled now
            self._latest.answer = loop.interrupted(question, self._runner.reasoner.name, trail)
            raise
        assert event.answer is not None
        self._latest.answer = event.answer
        return event.answer
