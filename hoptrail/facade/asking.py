"""Asking a knowledge base."""

from __future__ import annotations

import os
import threading
from collections.abc import AsyncGenerator, Generator, Iterator, Mapping
from contextlib import aclosing
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import pandas as pd

from hoptrail.agent import batches, loop, steering
from hoptrail.agent.reader_desk import ReaderDesk
from hoptrail.agent.runs import Run, new_run
from hoptrail.display import shown_live
from hoptrail.extraction.readers.lists import Listed, read_list
from hoptrail.facade.frames import exact_frame
from hoptrail.facade.parts import Parts
from hoptrail.facade.threads import in_a_thread
from hoptrail.graph.timeline import optional_date
from hoptrail.ingestion.progress import Progress, showing
from hoptrail.models.chat.options import JOB_DOLLARS
from hoptrail.results import Review, frame
from hoptrail.retrieval.filters import Where
from hoptrail.retrieval.search import checked_query
from hoptrail.snapshot import Snapshot
from hoptrail.types import Answer, Budget, Event, Passages, SearchMode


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


class Asking(Parts):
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
        return in_a_thread(lambda cancel: self._play(run, ReaderDesk(self._connection.folder), cancel))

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
        return self._play(run, ReaderDesk(self._connection.folder))

    def resume(self, run_id: str, reply: steering.Reply) -> Answer:
        """Go on with a paused run, from any process. `reply` answers its `pause`."""
        desk = ReaderDesk(self._connection.folder)
        catalog = self._connection.read(desk.reading).catalog
        with replace(self._runner, desk=desk).resumed(run_id, reply, catalog) as run:
            return self._follow(run.question, self._play(run, desk))

    def _play(self, run: Run, desk: ReaderDesk, cancel: threading.Event | None = None) -> Iterator[Event]:
        runner = replace(self._runner, desk=desk)
        return self._connection.read_stream(lambda shown: runner.stream(run, desk.reading(shown), cancel))

    def _follow(self, question: str, events: Iterator[Event]) -> Answer:
        trail = []
        try:
            for event in shown_live(question, events):
                trail += [event.hop] if event.hop else []
        except KeyboardInterrupt:
            if isinstance(events, Generator):
                events.close()  # so that what it spent is settled now
            self._latest.answer = loop.interrupted(question, self._runner.reasoner.name, trail)
            raise
        assert event.answer is not None
        self._latest.answer = event.answer
        return event.answer

    def ask_all(
        self,
        questions: Listed,
        *,
        out: str | os.PathLike[str] | None = None,
        budget: Budget | None = None,
        dollars: float = JOB_DOLLARS,
        where: Where | None = None,
        as_of: str | date | None = None,
        progress: bool | Progress = True,
    ) -> pd.DataFrame:
        """Ask a list or a file of questions, each within `budget` and all within `dollars`.

        Each answer goes into the JSONL file `out` as it comes, and serves until the knowledge base changes.
        """
        listed = [checked_query(one) for one in read_list(questions, "question")]
        state = self._connection.read(lambda shown: (shown.published.settings.id, shown.published.revision))
        reasoner, when = self._runner.reasoner.name, optional_date(as_of)
        answers = batches.Answers(out, [state, reasoner, where, when])
        purse, rows = batches.Purse(budget or Budget(), dollars), []
        with showing(progress, "Asking") as show:
            for number, question in enumerate(listed):
                show(number / len(listed), question)
                desk = ReaderDesk(self._connection.folder)
                self._connection.read(desk.reading)
                ask = partial(purse.spend, play=partial(self._play, desk=desk))
                run = new_run(question=question, where=where, as_of=when)
                rows.append(batches.answer_row(answers.get(run, ask, desk if self._runner.uses_model else None)))
        return frame(rows, batches.ANSWER_COLUMNS)

    def review(
        self,
        questions: Listed,
        *,
        where: Where | None = None,
        budget: Budget | None = None,
        dollars: float = JOB_DOLLARS,
        progress: bool | Progress = True,
        fresh: bool = False,
    ) -> Review:
        """Put each question to each document that meets `where`, each within `budget` and all within `dollars`.

        A model's cells are kept until their document changes, so a rerun pays only for the rest. `fresh` asks anew.
        """
        listed = list(dict.fromkeys(map(checked_query, read_list(questions, "question"))))
        purse = batches.Purse(budget or Budget(), dollars)

        def review(shown: Snapshot) -> Review:
            desk = ReaderDesk(self._connection.folder)
            snapshot, runner = desk.reading(shown).within(where), replace(self._runner, desk=desk)
            return batches.review(snapshot, runner, listed, purse, show, fresh=fresh)

        with showing(progress, "Reviewing") as show:
            return self._connection.read(review)

    def search(
        self, query: str, *, k: int = 10, mode: SearchMode = "hybrid", rerank: bool = False, where: Where | None = None
    ) -> Passages:
        """The `k` passages that best match the query, which is plain text whatever its punctuation.

        The documents that it names by company, period or party come first. Mode "phrase" finds the exact words.
        """

        return self._connection.read(lambda snapshot: snapshot.within(where).search(query, k, mode, rerank))

    def cypher(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = 30.0,
        max_rows: int = 100_000,
    ) -> pd.DataFrame:
        """Run a read-only query. Past `timeout` seconds or `max_rows` it is an error, never a shortened table.

        A column of integers with nulls is Int64.
        """
        columns, rows = self._connection.read(
            lambda snapshot: snapshot.cypher(query, parameters, timeout=timeout, max_rows=max_rows)
        )
        return exact_frame(rows, columns)

    def evaluate(
        self, questions: str | os.PathLike[str], *, limit: int | None = None, budget: Budget | None = None
    ) -> pd.DataFrame:
        """Score `ask` and the search baselines on a JSONL file of questions with known answers."""
        from hoptrail.evaluation.runner import evaluate, load_questions, summarise

        ask = partial(self.ask, budget=budget, may_pause=False)
        return summarise(evaluate(ask, self.search, load_questions(questions)[:limit]))
