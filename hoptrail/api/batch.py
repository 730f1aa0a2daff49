"""Many questions at once: a list, a review table, or a set with known answers."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial

import pandas as pd

from hoptrail.agent.batch import sign_offs
from hoptrail.agent.batch.answer_file import ANSWER_COLUMNS, AnswerFile, answer_row
from hoptrail.agent.batch.budget import BatchBudget
from hoptrail.agent.batch.review import review as review_documents
from hoptrail.agent.guarded_state import GuardedStateDB
from hoptrail.agent.runs import new_run
from hoptrail.api.ask import AskMethods
from hoptrail.api.query import QueryMethods
from hoptrail.core.errors import HoptrailError
from hoptrail.core.frames import frame
from hoptrail.core.reviews import Cell, Review, SignOff
from hoptrail.core.usage import Budget
from hoptrail.extraction.readers.lists import Listed, read_list
from hoptrail.graph.timeline import optional_date
from hoptrail.ingestion.progress import Progress, showing
from hoptrail.models.chat.options import JOB_DOLLARS
from hoptrail.retrieval.filters import Where
from hoptrail.retrieval.search import checked_query
from hoptrail.retrieval.snapshot import Snapshot


class BatchMethods(AskMethods, QueryMethods):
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
        answers = AnswerFile(out, [state, reasoner, where, when])
        batch_budget, rows = BatchBudget(budget or Budget(), dollars), []
        with showing(progress, "Asking") as show:
            for number, question in enumerate(listed):
                show(number / len(listed), question)
                state_db = GuardedStateDB(self._connection.folder)
                self._connection.read(state_db.reading)
                ask = partial(batch_budget.spend, play=partial(self._play, state_db=state_db))
                run = new_run(question=question, where=where, as_of=when)
                rows.append(answer_row(answers.get(run, ask, state_db if self._runner.uses_model else None)))
        return frame(rows, ANSWER_COLUMNS)

    def review(
        self,
        questions: Listed,
        *,
        where: Where | None = None,
        budget: Budget | None = None,
        dollars: float = JOB_DOLLARS,
        progress: bool | Progress = True,
        fresh: bool = False,
        on_row: Callable[[list[Cell]], None] | None = None,
    ) -> Review:
        """Put each question to each document that meets `where`, each within `budget` and all within `dollars`.

        A model's cells are kept until their document changes, so a rerun pays only for the rest. `fresh` asks anew.
        `on_row` is given each document's cells as they are filled.
        """
        listed = list(dict.fromkeys(map(checked_query, read_list(questions, "question"))))
        batch_budget = BatchBudget(budget or Budget(), dollars)

        def review(shown: Snapshot) -> Review:
            state_db = GuardedStateDB(self._connection.folder)
            snapshot, runner = state_db.reading(shown).within(where), replace(self._runner, state_db=state_db)
            return review_documents(snapshot, runner, listed, batch_budget, show, fresh=fresh, on_row=on_row)

        with showing(progress, "Reviewing") as show:
            return self._connection.read(review)

    def sign_off(
        self, cell: Cell, *, by: str | None = None, value: str | None = None, note: str = "", confirm: bool = True
    ) -> SignOff:
        """Confirm a cell of a review, or correct it with a `value`. With `confirm=False`, only add the `note`."""
        if not isinstance(cell, Cell):
            raise HoptrailError("Give a cell of a review, such as review.cell(document_id, question).")
        state_db = GuardedStateDB(self._connection.folder)
        manifest = self._connection.read(lambda shown: state_db.reading(shown).known_manifest(cell.document_id))
        return sign_offs.add(state_db, cell, manifest, by, value, note, confirm)

    def evaluate(
        self, questions: str | os.PathLike[str], *, limit: int | None = None, budget: Budget | None = None
    ) -> pd.DataFrame:
        """Score `ask` and the search baselines on a JSONL file of questions with known answers."""
        from hoptrail.evaluation.runner import evaluate, load_questions, summarise

        ask = partial(self.ask, budget=budget, may_pause=False)
        return summarise(evaluate(ask, self.search, load_questions(questions)[:limit]))
